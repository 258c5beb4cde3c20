"""Keep pycdfpp in processes of its own. It trusts a file's offsets, so damage can crash it."""

import atexit
import os
import pickle
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from platmag.errors import PlatmagError

# A damaged file can also send the library round in circles.
_PATIENCE_S, _SLOWEST_BYTES_A_SECOND = 60, 100_000
_DIED = (EOFError, OSError, pickle.UnpicklingError)


class _CdfProcess:
    """Runs `child.py`, which ends at any fault and when its input is closed."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        try:
            pickle.load(self._replies)
        except _DIED as error:
            self.close()
            raise PlatmagError(
                f"Cannot read CDF files: {sys.executable} cannot import pycdfpp. Install it again."
            ) from error

    def ask(self, request: tuple[Any, ...]) -> Any:
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            reply = pickle.load(self._replies)
        except BaseException:
            self.close()
            raise
        _idle[os.getpid()].append(self)
        return reply

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):  # a request that was never taken
            self._process.communicate()


_idle: defaultdict[int, list[_CdfProcess]] = defaultdict(list)
"""By the process that started them, since a fork must not share its parent's."""


def in_isolation(task: Literal["describe", "records"], path: Path, *arguments: Any) -> Any:
    """What that function of `child.py` gives for the file. Raises if it gives nothing."""
    seconds = _PATIENCE_S + path.stat().st_size / _SLOWEST_BYTES_A_SECOND
    request = seconds, task, str(path.absolute()), arguments
    # A used process may have been harmed by an earlier file, so only a new one can blame this one.
    with suppress(IndexError, *_DIED):
        return _idle[os.getpid()].pop().ask(request)
    return _CdfProcess().ask(request)


@atexit.register
def _close_all() -> None:
    for process in _idle.pop(os.getpid(), []):
        process.close()
