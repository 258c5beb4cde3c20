"""Column names and patterns in the mission file."""

from fnmatch import fnmatchcase

from platmag.streams.files import plain_name


def matches_any(column: str, patterns: list[str]) -> bool:
    plain = plain_name(column)
    return any(plain == each or fnmatchcase(plain, each) for each in map(plain_name, patterns))
