"""A daily CDF file, with ISTP attributes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from cdflib.cdfwrite import CDF  # type: ignore[import-untyped]

from platmag.arrays import Times
from platmag.product import statements
from platmag.product.identity import Identity
from platmag.product.schema import TIME, TIME_DESCRIPTION, VARIABLES, Axis, FileKind, Variable

# CDF_EPOCH counts milliseconds from the year 0, with no leap seconds. A double holds them exactly.
_UNIX_EPOCH_MS = 62_167_219_200_000
_VALID_TIMES = np.array(["1950-01-01", "2100-01-01"], "M8[ms]")
_FLOAT_FILL = -1e31
_MAX_CATDESC_LENGTH = 80
_NOT_STATED = "Not stated"  # For attributes that ISTP does not allow to be left out.
_UNITS = {"1": " ", "degrees_north": "degree", "degrees_east": "degree"}
# By the schema's type: the CDF type, and the fill value and display format that ISTP asks for.
_TYPES = {"float64": ("CDF_DOUBLE", _FLOAT_FILL, "F14.5"), "int8": ("CDF_INT1", -128, "I4")}
_CONTENTS = {"calcorr": "Calibrated magnetic field", "chaos": "Reference magnetic field"}


def write_cdf(
    path: Path, identity: Identity, kind: FileKind, time: Times, values: Mapping[str, np.ndarray]
) -> None:
    variables = [variable for variable in VARIABLES if kind in variable.files]
    attributes = _global_attributes(identity, kind, time[0])
    with CDF(path, {"Majority": "row_major", "Encoding": CDF.IBMPC_ENCODING}) as cdf:
        cdf.write_globalattrs({name: {0: text} for name, text in attributes.items() if text})
        cdf.write_var(_layout(TIME, "CDF_EPOCH"), _time_attributes(), _cdf_epoch(time))
        for variable in variables:
            array = values[variable.name]
            layout = _layout(variable.name, _TYPES[variable.dtype][0], array.shape[1:])
            cdf.write_var(layout, _variable_attributes(variable), array)
        for axis in dict.fromkeys(variable.axis for variable in variables if variable.axis):
            _write_labels(cdf, axis)


def _cdf_epoch(time: Times) -> np.ndarray:
    return (time.astype(np.int64) + _UNIX_EPOCH_MS).astype(np.float64)


def _layout(name: str, cdf_type: str, shape: tuple[int, ...] = ()) -> dict[str, Any]:
    return {
        "Variable": name,
        "Data_Type": getattr(CDF, cdf_type),
        "Num_Elements": 1,
        "Rec_Vary": True,
        "Dim_Sizes": list(shape),
        "Compress": 0,  # gzip would stamp the clock time into the file.
    }


def _global_attributes(
    identity: Identity, kind: FileKind, day: np.datetime64
) -> dict[str, str | None]:
    credit, product = identity.credit, identity.product_type(kind)
    label = " (simulated)" if identity.simulated else ""
    return {
        "TITLE": statements.title(identity),
        "Project": "platmag>Calibrated platform magnetometer data",
        "Mission_group": identity.name,
        "Source_name": f"{identity.code}>{identity.name}{label}",
        "Discipline": "Space Physics>Magnetospheric Science",
        "Descriptor": f"{product.partition('_')[0]}>{_CONTENTS[kind]}",
        "Data_type": f"{product.partition('_')[2]}>{_CONTENTS[kind]}",
        "Instrument_type": "Magnetic Fields (space)",
        "Data_version": identity.version,
        "Logical_file_id": f"{identity.code}_{product}_{day.item():%Y%m%d}_v{identity.version}",
        "Logical_source": f"{identity.code}_{product}",
        "Logical_source_description": f"{_CONTENTS[kind]} at {identity.name}{label}",
        "TEXT": f"{statements.summary(identity)} {statements.GOOD_ROWS}",
        "Caveats": " ".join(statements.caveats(identity)),
        "Simulated": str(identity.simulated).lower(),
        "Reference_field": identity.reference.description,
        "Software_version": f"platmag {identity.platmag_version}",
        "PI_name": credit.author or _NOT_STATED,
        "PI_affiliation": credit.institution or _NOT_STATED,
        "Contact": credit.contact,
        "Rules_of_use": credit.license,
        "DOI": credit.doi,
        "Citation": statements.citation(identity),
        "Acknowledgement": credit.acknowledgement,
    }


def _time_attributes() -> dict[str, Any]:
    earliest, latest = _cdf_epoch(_VALID_TIMES)
    return {
        "FIELDNAM": "Time",
        "CATDESC": TIME_DESCRIPTION,
        "VAR_TYPE": "support_data",
        "UNITS": "ms",
        "LABLAXIS": "Time (UTC)",
        "FILLVAL": [_FLOAT_FILL, "CDF_EPOCH"],
        "VALIDMIN": [earliest, "CDF_EPOCH"],
        "VALIDMAX": [latest, "CDF_EPOCH"],
        "MONOTON": "INCREASE",
        "TIME_BASE": "0 AD",
        "TIME_SCALE": "UTC",
    }


def _variable_attributes(variable: Variable) -> dict[str, Any]:
    cdf_type, fill, display_format = _TYPES[variable.dtype]
    lowest, highest = np.array(variable.valid_range, variable.dtype)
    brief = len(variable.description) <= _MAX_CATDESC_LENGTH
    label = {"LABL_PTR_1": variable.axis.name} if variable.axis else {"LABLAXIS": variable.name}
    return {
        "FIELDNAM": variable.long_name,
        "CATDESC": variable.description if brief else variable.long_name,
        "VAR_NOTES": variable.description,
        "VAR_TYPE": "data",
        "DEPEND_0": TIME,
        "DISPLAY_TYPE": "time_series",
        "UNITS": _UNITS.get(variable.unit, variable.unit),
        "FORMAT": display_format,
        "FILLVAL": [fill, cdf_type],
        "VALIDMIN": [lowest, cdf_type],
        "VALIDMAX": [highest, cdf_type],
        **label,
    }


def _write_labels(cdf: CDF, axis: Axis) -> None:
    width = max(map(len, axis.labels))
    layout = _layout(axis.name, "CDF_CHAR", (len(axis.labels),))
    attributes = {
        "FIELDNAM": f"{axis.name} labels",
        "CATDESC": f"Names of the components along {axis.name}",
        "VAR_TYPE": "metadata",
        "FORMAT": f"A{width}",
    }
    cdf.write_var(
        layout | {"Num_Elements": width, "Rec_Vary": False}, attributes, list(axis.labels)
    )
