"""A monthly netCDF-4 file, with CF and ACDD attributes."""

import math
from collections.abc import Mapping
from enum import IntFlag
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from platmag.arrays import Times
from platmag.product import statements
from platmag.product.identity import Identity
from platmag.product.schema import TIME, TIME_DESCRIPTION, VARIABLES, Axis, Variable
from platmag.threads import NETCDF_LOCK

_MAX_CHUNK_ROWS = 2**18
_STANDARD_NAMES = {
    "Latitude": "latitude",
    "Longitude": "longitude",
    "Radius": "distance_from_geocenter",
}
_POSITION = ("Latitude", "Longitude", "Radius")
_TIME_ATTRIBUTES = {
    "standard_name": "time",
    "long_name": "Time",
    "comment": TIME_DESCRIPTION,
    "units": "milliseconds since 1970-01-01 00:00:00",
    "calendar": "standard",
    "units_metadata": "leap_seconds: none",
    "axis": "T",
    "coverage_content_type": "coordinate",
}


def write_netcdf(
    path: Path, identity: Identity, time: Times, values: Mapping[str, np.ndarray]
) -> None:
    # Equal chunks, since a chunk takes its full room on disk even when nearly empty.
    chunk_rows = math.ceil(len(time) / math.ceil(len(time) / _MAX_CHUNK_ROWS))

    def along_time(
        array: np.ndarray, axis: Axis | None, attributes: Mapping[str, Any]
    ) -> xr.Variable:
        dimensions = (TIME, axis.name) if axis else (TIME,)
        # With a `_FillValue`, xarray would read the flags as floats.
        encoding = {"chunksizes": (chunk_rows, *array.shape[1:]), "_FillValue": None}
        return xr.Variable(dimensions, array, _stated(attributes), encoding)

    variables = {TIME: along_time(time.astype(np.int64), None, _TIME_ATTRIBUTES)}
    variables |= {each.axis.name: _labels(each.axis) for each in VARIABLES if each.axis}
    for each in VARIABLES:
        variables[each.name] = along_time(values[each.name], each.axis, _variable_attributes(each))
    dataset = xr.Dataset(variables, attrs=_stated(_global_attributes(identity, time, values)))
    with NETCDF_LOCK:
        dataset.to_netcdf(path, engine="netcdf4", unlimited_dims=[TIME])


def _labels(axis: Axis) -> xr.Variable:
    """As characters: CF has no coordinate variables of strings, yet xarray selects by these."""
    encoding = {"dtype": "S1", "char_dim_name": "letter"}
    return xr.Variable(axis.name, np.array(axis.labels), {"long_name": "Component"}, encoding)


def _stated(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if value is not None}


def _global_attributes(
    identity: Identity, time: Times, values: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    credit = identity.credit
    return {
        "Conventions": "CF-1.11, ACDD-1.3",
        "standard_name_vocabulary": "CF Standard Name Table v93",
        "title": statements.title(identity),
        "summary": statements.summary(identity),
        "comment": statements.GOOD_ROWS,
        "keywords": "geomagnetic field, platform magnetometer, satellite, calibration",
        "source": "simulation" if identity.simulated else "satellite platform magnetometers",
        "history": f"Calibrated by platmag {identity.platmag_version}, method {identity.method}",
        "id": Path(identity.netcdf_path(time[0])).stem,
        "platform": identity.name,
        "instrument": "platform magnetometer",
        "processing_level": "calibrated",
        "product_version": identity.version,
        "simulated": str(identity.simulated).lower(),
        "reference_field": identity.reference.description,
        "time_coverage_start": f"{time[0]}Z",
        "time_coverage_end": f"{time[-1]}Z",
        "time_coverage_duration": _duration(time[-1] - time[0]),
        "time_coverage_resolution": _duration(np.median(np.diff(time))) if len(time) > 1 else None,
        **_extent("lat", values["Latitude"]),
        **_extent("lon", values["Longitude"]),
        "creator_name": credit.author,
        "institution": credit.institution,
        "contact": credit.contact,
        "license": credit.license,
        "doi": credit.doi,
        "references": statements.citation(identity),
        "acknowledgement": credit.acknowledgement,
    }


def _duration(span: np.timedelta64) -> str:
    return f"PT{span / np.timedelta64(1, 's')}S"


def _extent(coordinate: str, degrees: np.ndarray) -> dict[str, float]:
    prefix = f"geospatial_{coordinate}"
    return {f"{prefix}_min": np.nanmin(degrees), f"{prefix}_max": np.nanmax(degrees)}


def _variable_attributes(variable: Variable) -> dict[str, Any]:
    attributes: dict[str, Any] = {
        "long_name": variable.long_name,
        "standard_name": _STANDARD_NAMES.get(variable.name),
        "comment": variable.description,
        "units": variable.unit,
        "valid_range": np.array(variable.valid_range, variable.dtype),
        "coverage_content_type": _content_type(variable),
    }
    if meanings := variable.meanings:
        key = "flag_masks" if issubclass(meanings, IntFlag) else "flag_values"
        attributes[key] = np.array(list(meanings), variable.dtype)
        attributes["flag_meanings"] = " ".join(meanings.__members__).lower()
    return attributes


def _content_type(variable: Variable) -> str:
    if variable.name in _POSITION:
        return "coordinate"
    if variable.meanings or variable.name == "B_ERR":
        return "qualityInformation"
    if "calcorr" not in variable.files:
        return "modelResult"
    return "physicalMeasurement" if variable.unit == "nT" else "auxiliaryInformation"
