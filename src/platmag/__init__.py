"""Calibrate satellite platform magnetometers into validated, published data products."""

from platmag.errors import InputError, PlatmagError, RefusedError
from platmag.workflows.archive import open, publish, verify, withdraw
from platmag.workflows.calibration import build
from platmag.workflows.gate import validate
from platmag.workflows.simulation import simulate
from platmag.workflows.whole_path import demo, release

__all__ = [
    "InputError",
    "PlatmagError",
    "RefusedError",
    "build",
    "demo",
    "open",
    "publish",
    "release",
    "simulate",
    "validate",
    "verify",
    "withdraw",
]
