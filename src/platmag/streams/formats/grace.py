"""The YAML header of GRACE and GRACE-FO Level-1B text, which names the columns."""

from pathlib import Path

import yaml

from platmag.errors import InputError

_END = b"# End of YAML header"
_SAFE_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def grace_header(path: Path, head: list[bytes]) -> tuple[int, list[str]]:
    """The number of lines in the header, and the names of the columns."""
    try:
        end = [line.strip() for line in head].index(_END)
        variables = yaml.load(b"\n".join(head[:end]), _SAFE_LOADER)["header"]["variables"]
        names = [str(next(iter(variable))) for variable in variables]
    except (ValueError, KeyError, TypeError, StopIteration, yaml.YAMLError) as error:
        raise InputError(
            f"{path}: has no whole Level-1B header, which lists `variables` and ends in "
            f"'{_END.decode()}'. Copy the file again, or remove `format`."
        ) from error
    if "prod_flag" in names:
        raise InputError(
            f"{path}: its records vary in length, as in AHK1B, where prod_flag says which values "
            "each holds. These are not read: leave the file out of `files`."
        )
    return end + 1, names
