"""Calibrate satellite platform magnetometers into validated, published data products."""

from platmag.api.archive import open, publish, verify, withdraw
from platmag.api.calibration import build, cache, explain, tune
from platmag.api.gate import validate
from platmag.api.inputs import fetch, inspect
from platmag.api.simulation import simulate
from platmag.api.studies import assimilate, compare, lithosphere
from platmag.api.whole_path import demo, release
from platmag.errors import InputError, PlatmagError, RefusedError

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
