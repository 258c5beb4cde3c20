"""The product's variables: the one description that files, checks and docs are made from."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Literal

FileKind = Literal["calcorr", "chaos"]

# The limits behind KP_DST_FLAG, whatever a mission selects for calibration.
QUIET_MAX_KP = 2.0
QUIET_MAX_DST_NT = 30.0
# Quasi-dipole latitudes: below the first the reference is trusted as a vector; above the
# second lie the field-aligned currents.
LOW_LATITUDE = 50.0
POLAR_LATITUDE = 60.0


class BFlag(IntFlag):
    OUTLIER = 1
    INTERPOLATED_ACROSS_GAP = 2
    INDEX_MISSING = 4
    FEATURE_OUT_OF_RANGE = 8
    EXCLUDED = 16


class NanFlag(IntEnum):
    NOTHING_FILLED_IN = 0
    FEATURE_FILLED_IN = 1


class KpDstFlag(IntEnum):
    QUIET = 0
    DISTURBED_OR_UNKNOWN = 1


class Split(IntEnum):
    UNUSED = 0
    TRAINING = 1
    TEST = 2


@dataclass(frozen=True)
class Axis:
    """The second dimension of a vector variable."""

    name: str
    labels: tuple[str, ...]


NEC = Axis("NEC", ("N", "E", "C"))
XYZ = Axis("XYZ", ("X", "Y", "Z"))
QUATERNION = Axis("quaternion", ("x", "y", "z", "w"))


@dataclass(frozen=True)
class Variable:
    name: str
    long_name: str
    description: str
    unit: str
    valid_range: tuple[float, float]
    axis: Axis | None = None
    dtype: str = "float64"
    files: tuple[FileKind, ...] = ("calcorr",)
    """The daily CDF files that hold it. The monthly netCDF files hold every variable."""
    meanings: type[IntEnum] | type[IntFlag] | None = None
    """For a flag: what its values or bits stand for."""


TIME = "Timestamp"
"""The record dimension of every file: UTC, strictly increasing, to the millisecond."""
TIME_DESCRIPTION = "UTC, strictly increasing, to the millisecond"

_BOTH: tuple[FileKind, ...] = ("calcorr", "chaos")
_FIELD_RANGE = (-100_000.0, 100_000.0)

# fmt: off
VARIABLES = (
    Variable("Latitude", "Latitude", "Geocentric latitude, ITRF",
             "degrees_north", (-90, 90), files=_BOTH),
    Variable("Longitude", "Longitude", "Geocentric longitude, ITRF",
             "degrees_east", (-180, 180), files=_BOTH),
    Variable("Radius", "Radius", "Distance from the Earth's centre",
             "m", (6.45e6, 8.4e6), files=_BOTH),
    Variable("QDLatitude", "Quasi-dipole latitude", "Quasi-dipole latitude",
             "degree", (-90, 90)),
    Variable("QDLongitude", "Quasi-dipole longitude", "Quasi-dipole longitude",
             "degree", (-180, 180)),
    Variable("MLT", "Magnetic local time", "Magnetic local time",
             "hour", (0, 24)),
    Variable("B_MAG", "Magnetic field, satellite axes", "Calibrated field in the satellite frame",
             "nT", _FIELD_RANGE, XYZ),
    Variable("B_NEC", "Magnetic field, NEC", "Calibrated field: north, east, centre",
             "nT", _FIELD_RANGE, NEC),
    Variable("B_ERR", "Uncertainty of B_NEC", "One standard deviation of each component of B_NEC",
             "nT", (0, 100_000), NEC),
    Variable("q_FGM_NEC", "Attitude quaternion", "Scalar last; B_NEC = R(q) B_MAG",
             "1", (-1, 1), QUATERNION),
    Variable("B_COR_NEC", "Core field", "Reference field: the core",
             "nT", _FIELD_RANGE, NEC, files=("chaos",)),
    Variable("B_LIT_NEC", "Lithospheric field", "Reference field: the lithosphere",
             "nT", (-5_000, 5_000), NEC, files=("chaos",)),
    Variable("B_EXT_NEC", "Magnetospheric field",
             "Reference field: the magnetosphere, with the field that it induces",
             "nT", (-5_000, 5_000), NEC, files=("chaos",)),
    Variable("B_FLAG", "B_FLAG",
             "Bits: 1 outlier, 2 interpolated across a gap, 4 an activity index is missing, "
             "8 housekeeping is unlike what training saw, 16 excluded by the producer",
             "1", (0, 31), dtype="int8", meanings=BFlag),
    Variable("NaN_FLAG", "NaN-Flag", "1 where a feature that the calibration uses was filled in",
             "1", (0, 1), dtype="int8", meanings=NanFlag),
    Variable("KP_DST_FLAG", "KP_Dst_Flag", "1 where Kp > 2 or |Dst| > 30 nT, or either is unknown",
             "1", (0, 1), dtype="int8", meanings=KpDstFlag),
    Variable("SPLIT", "Training and test split",
             "0 not quiet or not good, 1 quiet training row, 2 held out for testing",
             "1", (0, 2), dtype="int8", meanings=Split),
)
# fmt: on
