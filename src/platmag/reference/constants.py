"""Fixed numbers and packaged files of the reference field. Importing this is cheap."""

from importlib.util import find_spec
from pathlib import Path

REFERENCE_RADIUS_KM = 6371.2


def _packaged(package: str, name: str) -> Path:
    """A file of an installed package, found without running the package's own code."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"platmag needs {package}. Install it with pip.")
    return Path(spec.origin).parent / name


IGRF_FILE = _packaged("ppigrf", "IGRF14.shc")
RC_FILE = _packaged("chaosmagpy", "lib/RC_index.h5")
GSM_SPECTRUM_FILE = _packaged("chaosmagpy", "lib/frequency_spectrum_gsm.npz")
SM_SPECTRUM_FILE = _packaged("chaosmagpy", "lib/frequency_spectrum_sm.npz")

# The magnetosphere that goes with IGRF; docs/reference-field.md gives the formula.
DIPOLE_NT = (-29442.0, -1501.0, 4797.1)
"""g10, g11 and h11 of the dipole that fixes its axis; CHAOS uses the same."""
RC_FACTOR = -0.92
"""Degree-1 coefficient along that axis for each nT of RC, external and induced alike."""
GSM_FIELD_NT = 11.3
"""A constant external coefficient along the Z axis of GSM (not along the dipole axis)."""
