"""The only calls of pycdfpp. A script, which `isolation.py` runs and sends its requests to."""

import faulthandler
import os
import pickle
import signal
import sys
from typing import Any

import numpy as np
import pycdfpp

_SECONDS_TO_1970 = 62_167_219_200


def describe(file: Any, wanted: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The file's attributes of these names, and each variable's type, shape and attributes."""
    own = {
        name.upper(): _plain(entries[0])
        for name, entries in file.attributes.items()
        if name.upper() in wanted and len(entries)
    }
    variables = {}
    for name, variable in file.items():
        found = {key: _attribute(variable, key) for key in wanted if key in variable.attributes}
        variables[name] = variable.type.name, tuple(variable.shape), not variable.is_nrv, found
    return own, variables


def records(file: Any, names: list[str], rows: slice) -> dict[str, tuple[Any, Any]]:
    """Each variable's values, and its fill value."""
    return {name: _records(file[name], rows) for name in names}


def _records(variable: Any, rows: slice) -> tuple[Any, Any]:
    values = np.array(variable.values[rows])
    if fields := values.dtype.names:  # times; their fill values lie far outside any mission
        whole = values[fields[0]]
        return (whole - _SECONDS_TO_1970 + 1e-12 * values[fields[1]] if fields[1:] else whole), None
    return values, _attribute(variable, "FILLVAL") if "FILLVAL" in variable.attributes else None


def _attribute(variable: Any, name: str) -> Any:
    return _plain(variable.attributes[name].value)


def _plain(value: Any) -> Any:
    """Text or numbers; None for the library's own types of time."""
    return value if np.asarray(value).dtype.kind in "fiuU" else None


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what an interrupt ends
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the library prints must not pass for a reply
    tasks: dict[str, Any] = {"describe": describe, "records": records}
    reply: Any = "ready"
    while True:
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
        del reply
        seconds, task, path, arguments = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply = tasks[task](pycdfpp.load(path), *arguments)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
