"""Calibrate satellite platform magnetometers into validated, published data products."""

from platmag.errors import InputError, PlatmagError, RefusedError
from platmag.workflows.archive import open, publish, verify, withdraw
from platmag.workflows.calibration import build, cache, explain, tune
from platmag.workflows.gate import validate
from platmag.workflows.inputs import fetch, inspect
from platmag.workflows.simulation import simulate
from platmag.workflows.studies import assimilate, compare, lithosphere
from platmag.workflows.whole_path import demo, release

__all__ = [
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
