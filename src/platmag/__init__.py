"""Calibrate satellite platform magnetometers into validated, published data products."""

from typing import TYPE_CHECKING

from platmag.api.archive import open, publish, verify, withdraw
from platmag.api.calibration import build, cache, explain, tune
from platmag.api.gate import validate
from platmag.api.inputs import fetch, inspect
from platmag.api.simulation import simulate
from platmag.api.studies import assimilate, compare, lithosphere
from platmag.api.whole_path import demo, release
from platmag.errors import InputError, PlatmagError, RefusedError

if TYPE_CHECKING:
    from platmag.producer.in_memory.calibrator import Calibrator

__all__ = [
    "Calibrator",
    "InputError",
    "PlatmagError",
    "RefusedError",
    "assimilate",
    "build",
    "cache",
    "compare",
    "demo",
    "explain",
    "fetch",
    "inspect",
    "lithosphere",
    "open",
    "publish",
    "release",
    "simulate",
    "tune",
    "validate",
    "verify",
    "withdraw",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # lest a type checker accept any name

    def __getattr__(name):
        """`Calibrator` needs scikit-learn, which is slow to import."""
        if name != "Calibrator":
            raise AttributeError(f"module 'platmag' has no attribute '{name}'")
        from platmag.producer.in_memory.calibrator import Calibrator

        return Calibrator
