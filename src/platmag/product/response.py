"""The calibration's response to its readings: all that the gate takes from the producer."""

from dataclasses import dataclass
from pathlib import Path

import xarray as xr

from platmag.arrays import Floats, Times
from platmag.product.schema import TIME
from platmag.threads import NETCDF_LOCK

RESPONSE_PATH = "calibration/response.nc"
_MEANING = "Change of B_MAG in nT for each nT of a sensor's reading, in that sensor's own axes"


@dataclass(frozen=True)
class Response:
    time: Times
    response: Floats
    """Shape (rows, sensors, 3 of B_MAG, 3 of the reading); NaN where a sensor is absent."""


def write_response(release: Path, response: Response, *, simulated: bool) -> None:
    dimensions = (TIME, "sensor", "component", "axis")
    dataset = xr.Dataset(
        {"response": (dimensions, response.response, {"long_name": _MEANING, "units": "1"})},
        {TIME: response.time},
        {"comment": "From simulated data."} if simulated else {},
    )
    encoding = {TIME: {"units": "milliseconds since 1970-01-01", "dtype": "int64"}}
    with NETCDF_LOCK:
        dataset.to_netcdf(release / RESPONSE_PATH, engine="netcdf4", encoding=encoding)


def read_response(release: Path) -> Response:
    with NETCDF_LOCK:
        dataset = xr.load_dataset(release / RESPONSE_PATH, engine="netcdf4")
    return Response(dataset[TIME].to_numpy().astype("M8[ms]"), dataset["response"].to_numpy())
