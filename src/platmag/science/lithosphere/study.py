"""`platmag lithosphere`: the quiet field minus core and magnetosphere, binned into a map."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from platmag.arrays import Floats
from platmag.errors import InputError
from platmag.product.schema import LOW_LATITUDE, NEC
from platmag.progress import steps
from platmag.reference.gauss import read_gauss
from platmag.science.lithosphere.page import crust_page
from platmag.science.moments import Moments
from platmag.science.output import (
    SIMULATED_LABEL,
    Study,
    is_simulated_model,
    study_folder,
    write_study,
)
from platmag.science.products import Product, open_product
from platmag.science.rows import static_field
from platmag.threads import NETCDF_LOCK
from platmag.validation.bins import Bins

_CORE_DEGREES = {"CHAOS": 20, "IGRF": 13}


def map_lithosphere(
    path: Path, out: Path, model: Path | None, bin_degrees: float, first_degree: int | None
) -> Study:
    if not 0.25 <= bin_degrees <= 30 or abs(180 / bin_degrees - round(180 / bin_degrees)) > 1e-6:
        raise InputError(
            f"Cannot map in bins of {bin_degrees:g} degrees. "
            "Give a size from 0.25 to 30 that divides 180."
        )
    if first_degree is not None and (model is None or first_degree < 1):
        raise InputError("--first-degree is a degree of --model. Give both, and 1 or more.")
    with study_folder(out) as folder:
        product = open_product(path)
        coefficients, name = None, "the product's own lithosphere"
        if model and product.months:
            first_degree = first_degree or _first_degree(path, product)
            coefficients = _crust(model, product.months[0], first_degree)
            name = f"{model.name} from degree {first_degree}"
        bins = _binned(product, coefficients, round(180 / bin_degrees))
        if not bins.count.any():
            raise InputError(
                f"{path}: has no good rows that are flagged as quiet and have a reference field. "
                "Give a release that has, or a folder with the model files too."
            )
        simulated = product.simulated or is_simulated_model(model)
        grid = _dataset(bins, product.name, name, simulated=simulated)
        with NETCDF_LOCK:
            grid.to_netcdf(folder / "lithosphere.nc", engine="netcdf4")
        numbers = {
            "product": product.name,
            "model": name,
            "bin_degrees": bin_degrees,
            "rows": int(bins.count.sum()),
            "low_latitude": _agreement(grid, LOW_LATITUDE),
            "all_latitudes": _agreement(grid, np.inf),
        }
        page = crust_page(grid, numbers, simulated=simulated)
        return Study(out, page.headline, write_study(folder, "lithosphere", page, numbers))


def _first_degree(path: Path, product: Product) -> int:
    """The core that is taken off holds the lithosphere up to its own last degree."""
    tag = product.manifest.reference.tag.rstrip("0123456789") if product.manifest else ""
    if tag not in _CORE_DEGREES:
        raise InputError(
            f"{path}: does not say at which degree its core field ends. "
            "Give the next one with --first-degree: 21 for CHAOS, 14 for IGRF."
        )
    return _CORE_DEGREES[tag] + 1


def _crust(model: Path, month: np.datetime64, first_degree: int) -> Floats:
    coefficients = read_gauss(model, month.astype("M8[ms]")).field
    coefficients[: first_degree**2 - 1] = 0
    if not coefficients.any():
        raise InputError(
            f"{model}: holds nothing from degree {first_degree} on. "
            "Give a model of the lithosphere, such as LCS-1.shc."
        )
    return coefficients


def _binned(product: Product, coefficients: Floats | None, rings: int) -> Bins:
    """The model is taken at the very rows, so that it has the map's heights and sampling."""
    bins = Bins((-90, 90, rings), (-180, 180, 2 * rings), components=8)
    for month in steps(product.months, "Mapping each month"):
        rows = product.read(month)
        rows = rows[rows.good & (rows.disturbed == 0)]
        model = rows.lithosphere
        if coefficients is not None:
            model = static_field(coefficients, *rows.position)
        measured = rows.b_nec - rows.core_and_external
        values = np.c_[measured, model, np.abs(rows.magnetic_latitude()), rows.radius_km]
        bins.add(values, rows.latitude, rows.longitude)
    return bins


def _dataset(bins: Bins, product: str, model: str, *, simulated: bool) -> xr.Dataset:
    mean, place = np.moveaxis(bins.mean, 0, -1), ("Latitude", "Longitude")
    variables = {
        "B_NEC": (mean[..., :3], "nT", "Mean quiet field minus core and magnetosphere"),
        "B_MODEL_NEC": (mean[..., 3:6], "nT", f"Mean on the same rows of {model}"),
        "AbsQDLatitude": (mean[..., 6], "degree", "Mean size of the quasi-dipole latitude"),
        "Radius": (1000 * mean[..., 7], "m", "Mean distance from the Earth's centre"),
        "rows": (bins.count.astype(np.int32), "1", "Rows in the bin"),
    }
    return xr.Dataset(
        {
            name: ((*place, NEC.name)[: values.ndim], values, {"units": unit, "long_name": meaning})
            for name, (values, unit, meaning) in variables.items()
        },
        coords={
            "Latitude": ("Latitude", bins.centres(0), {"units": "degrees_north"}),
            "Longitude": ("Longitude", bins.centres(1), {"units": "degrees_east"}),
            NEC.name: list(NEC.labels),
        },
        attrs={
            "title": f"Lithospheric field at the height of {product}",
            "simulated": str(simulated).lower(),
            **({"comment": SIMULATED_LABEL} if simulated else {}),
        },
    )


def _agreement(grid: xr.Dataset, below_latitude: float) -> dict[str, Any]:
    kept, moments = grid["AbsQDLatitude"].values < below_latitude, Moments()
    moments.add(grid["B_MODEL_NEC"].values[kept], grid["B_NEC"].values[kept])
    names = ("correlation", "slope", "rms", "difference_rms")
    return {"bins": moments.rows, **moments.by_component(*names, model_rms="x_rms")}
