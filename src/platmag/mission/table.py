"""What all tables of the mission file share."""

import re
from datetime import UTC, date, datetime, time
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class MissionTable(BaseModel):
    """A table of the mission file. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _as_datetime(value: object) -> object:
    if isinstance(value, int | float):
        raise ValueError("write a date, such as 2010-02-01T00:00:00")
    return datetime.combine(value, time()) if type(value) is date else value


def _as_utc(value: datetime) -> datetime:
    return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value


Text = Annotated[str, Field(min_length=1)]
Patterns = Annotated[list[Text], BeforeValidator(_as_list)]
"""One pattern, or a list of them."""
Files = Annotated[list[Text], Field(min_length=1), BeforeValidator(_as_list)]
UtcTime = Annotated[datetime, BeforeValidator(_as_datetime), AfterValidator(_as_utc)]

NAME_PATTERN = r"^[a-z0-9_]{1,64}$"
CODE_PATTERN = r"^[A-Za-z0-9_]{1,16}$"
VERSION_PATTERN = r"^[0-9]{4}$"
ARCHIVE_PATH_PATTERN = r"^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}(/[A-Za-z0-9_][A-Za-z0-9_-]{0,63}){0,7}$"


def _not_like_a_version(name: str) -> str:
    """So that no catalog entry can hide another, and no release lie inside another."""
    if clash := re.search(r"_v[0-9]{4}(?=_|$)|(?<![^/])[vV][0-9]{4}(?![^/])", name):
        raise ValueError(f"'{clash[0]}' is how an archive marks a version, so take it out")
    return name


MissionName = Annotated[str, Field(pattern=NAME_PATTERN), AfterValidator(_not_like_a_version)]
ArchivePath = Annotated[
    str, Field(pattern=ARCHIVE_PATH_PATTERN), AfterValidator(_not_like_a_version)
]
