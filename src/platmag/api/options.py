"""Keywords that several functions take, each list in one place."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import Parameter, signature
from typing import Any, ParamSpec, TypedDict, TypeVar, get_args

from platmag.api import PathLike

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class BuildOptions(TypedDict, total=False):
    method: str | None
    calibration: PathLike | None
    scheduler: str | None
    data: PathLike | None
    reference: PathLike | None


class AccessOptions(TypedDict, total=False):
    ca_file: PathLike | None
    allow_plain_password: bool


class _ReaderOptions(TypedDict, total=False):
    public_url: str | None


class PublishOptions(_ReaderOptions, AccessOptions):
    pass


class ReleaseOptions(BuildOptions, PublishOptions):
    pass


def pick(group: type, options: Mapping[str, object]) -> dict[str, Any]:
    """Those of the options that belong to a group."""
    return {name: value for name, value in options.items() if name in group.__annotations__}


def spelled_out(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make the keys of `**options: Unpack[Group]` real keywords, for callers, `help` and Typer.

    A switch is off by default, and any other option None. The annotation is read at once, so the
    function's module cannot use `from __future__ import annotations`.
    """
    declared = signature(function)
    *own, options = declared.parameters.values()
    (group,) = get_args(options.annotation)
    keywords = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=_default(kind), annotation=kind)
        for name, kind in group.__annotations__.items()
    ]
    whole = declared.replace(parameters=own + keywords)

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for name in kwargs:
            if name not in whole.parameters:
                raise TypeError(
                    f"{function.__name__}() got an unexpected keyword argument {name!r}"
                )
        return function(*args, **kwargs)

    checked.__signature__ = whole  # type: ignore[attr-defined]
    return checked


def _default(kind: object) -> bool | None:
    return False if bool in (kind, *get_args(kind)) else None
