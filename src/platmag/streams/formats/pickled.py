"""The plain values in a pickle, read from its listing. Nothing is unpickled, so nothing is run."""

import pickletools

Plain = str | float | None

_CONSTANTS: dict[str, Plain] = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = ("UNICODE", "STRING", "INT", "INT1", "INT2", "FLOAT", "LONG", "LONG1")
_STRUCTURE = {"MARK", "FRAME", "APPEND", "APPENDS"}
_END = {"TUPLE", "STOP"}


def listed_values(pickle: bytes) -> list[Plain] | None:
    """The items of the first list; None if there is none, or it holds other objects."""
    values: list[Plain] | None = None
    memo: dict[int, Plain | type[object]] = {}
    last: Plain | type[object] = object
    for operation, argument, _ in pickletools.genops(pickle):
        name = operation.name
        if name == "MEMOIZE" or name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = last
            continue
        if name in _CONSTANTS:
            last = _CONSTANTS[name]
        elif name.endswith(_LITERALS):
            last = argument
        elif name.endswith("GET") and argument in memo:
            last = memo[argument]
        else:
            last = object
        if values is None:
            values = [] if name in ("LIST", "EMPTY_LIST") else None
        elif name in _END:
            return values
        elif not isinstance(last, type):
            values.append(last)
        elif name not in _STRUCTURE:
            return None
    return None


def value_after(pickle: bytes, key: str) -> str | None:
    """The text that a pickled dictionary holds under a key."""
    arguments = [
        argument
        for operation, argument, _ in pickletools.genops(pickle)
        if not operation.name.endswith("PUT")
    ]
    value = arguments[arguments.index(key) + 1] if key in arguments else None
    return value if isinstance(value, str) else None
