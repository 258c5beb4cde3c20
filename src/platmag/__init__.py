"""Calibrate satellite platform magnetometers into validated, published data products."""

from platmag.errors import InputError, PlatmagError, RefusedError
from platmag.workflows import build, demo, publish, release, simulate, validate

__all__ = [
    "InputError",
    "PlatmagError",
    "RefusedError",
    "build",
    "demo",
    "publish",
    "release",
    "simulate",
    "validate",
]
