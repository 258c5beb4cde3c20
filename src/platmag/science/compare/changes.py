"""What differs between the settings and inputs of two releases."""

from collections.abc import Iterator
from typing import Any

from platmag.product.manifest import Manifest

_RESULTS = {"files", "days", "inputs"}


def changed_settings(a: Manifest, b: Manifest) -> list[dict[str, Any]]:
    old, new = (dict(_leaves(each.model_dump(mode="json", exclude=_RESULTS))) for each in (a, b))
    return [
        {"key": key, "a": old.get(key), "b": new.get(key)}
        for key in sorted(old | new)
        if old.get(key) != new.get(key)
    ]


def changed_inputs(a: Manifest, b: Manifest) -> list[dict[str, str]]:
    old, new = ({(file.role, file.path): file.sha256 for file in each.inputs} for each in (a, b))
    return [
        {
            "role": key[0],
            "path": key[1],
            "change": "only in B" if key not in old else "differs" if key in new else "only in A",
        }
        for key in sorted(old | new)
        if old.get(key) != new.get(key)
    ]


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _leaves(each, f"{key}.{name}" if key else name)
    else:
        yield key, value
