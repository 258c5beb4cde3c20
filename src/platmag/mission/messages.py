"""Turn pydantic's findings about a mission file into sentences."""

import difflib
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from platmag.mission.settings import Settings
from platmag.mission.streams import ElementSets, MeasuredAttitude
from platmag.mission.table import MissionTable

_SPELLING = {
    "name": "up to 64 lower-case letters, digits and underscores",
    "code": "up to 16 letters, digits and underscores",
    "archive_path": "folder names of letters, digits, hyphens and underscores, joined by /",
}


def explain(error: ValidationError) -> list[str]:
    """A sentence for each finding. Unknown keys come first: they often cause the others."""
    findings = sorted(error.errors(), key=lambda finding: finding["type"] != "extra_forbidden")
    return [_sentence(finding) for finding in findings]


def _sentence(finding: ErrorDetails) -> str:
    keys = [key for key in finding["loc"] if isinstance(key, str) and not key.startswith("<")]
    key, parents = keys[-1], keys[:-1]
    place = f" in [{'.'.join(parents)}]" if parents else ""
    if isinstance(finding["loc"][1:2] and finding["loc"][1], int):
        place += f" (entry {int(finding['loc'][1]) + 1})"
    or_elements = " (or tle)" if keys == ["orbit", "frame"] else ""
    match finding["type"]:
        case "extra_forbidden":
            if "<elements>" in finding["loc"]:
                known = list(ElementSets.model_fields)
                return f'`{key}`{place} has no use with frame = "tle". Keep to {", ".join(known)}.'
            known = list(_table_at(parents).model_fields)
            close = difflib.get_close_matches(key.lower(), known, n=1)
            advice = f"Change it to `{close[0]}`" if close else f"Use one of {', '.join(known)}"
            return f"unknown key `{key}`{place}. {advice}, or remove it."
        case "missing":
            choices = get_args(_table_at(parents).model_fields[key].annotation)
            listed = choices and all(isinstance(choice, str) for choice in choices)
            hint = f": {', '.join(choices)}" if listed else ""
            return f"`{key}` is missing{place}, and has no default. Add it{hint}{or_elements}."
        case "string_pattern_mismatch" if key in _SPELLING:
            return f"`{key}` is {finding['input']!r}. Change it to {_SPELLING[key]}."
        case "value_error":
            return f"`{key}`{place}: {finding['ctx']['error']}."
        case "list_type" if key == "housekeeping":
            return "write [[housekeeping]], with double brackets: a mission may have several."
        case "model_type":
            return f"`{key}`{place} is {finding['input']!r}. Change it to a table."
    wanted = finding["msg"].replace("Input should", "it should").replace(" after validation", "")
    advice = f"{wanted[0].lower()}{wanted[1:]}{or_elements}"
    return f"`{key}`{place} is {finding['input']!r}. Change it: {advice}."


def _table_at(keys: list[str]) -> type[MissionTable]:
    table: type[MissionTable] = Settings
    for key in keys:
        annotation = MeasuredAttitude if key == "attitude" else table.model_fields[key].annotation
        table = next(_tables_in(annotation))
    return table


def _tables_in(annotation: Any) -> Iterator[type[MissionTable]]:
    if isinstance(annotation, type) and issubclass(annotation, MissionTable):
        yield annotation
    for argument in get_args(annotation):
        yield from _tables_in(argument)
