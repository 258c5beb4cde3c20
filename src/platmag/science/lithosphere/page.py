"""The page of a map of the lithosphere."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from platmag.product.schema import LOW_LATITUDE
from platmag.reference.constants import REFERENCE_RADIUS_KM
from platmag.science.output import CIRCULARITY
from platmag.validation.pages.maps import colour_limit, world_map
from platmag.validation.pages.page import Page, Picture, Section, Table, number
from platmag.validation.reading.month import COMPONENTS

_COLUMNS = {
    "correlation": "Correlation",
    "slope": "Slope",
    "rms": "Map's rms",
    "model_rms": "Model's rms",
    "difference_rms": "Difference's rms",
}
_REGIONS = {
    "low_latitude": f"below {LOW_LATITUDE:g}° quasi-dipole latitude",
    "all_latitudes": "at all latitudes",
}


def crust_page(grid: xr.Dataset, numbers: dict[str, Any], *, simulated: bool) -> Page:
    centre, low = numbers["low_latitude"]["centre"], _REGIONS["low_latitude"]
    height_km = np.nanmean(grid["Radius"]) / 1000 - REFERENCE_RADIUS_KM
    tables = [
        Table(
            f"Agreement {words}, nT, in {numbers[region]['bins']:,} bins",
            ["Component", *_COLUMNS.values()],
            [
                [name, *(number(numbers[region][name][key]) for key in _COLUMNS)]
                for name in COMPONENTS
            ],
            range(1, 6),
        )
        for region, words in _REGIONS.items()
    ]
    headline = f"The centre component {low} has an rms of {number(centre['rms'])} nT"
    if np.isfinite(centre["correlation"]):
        headline += f", and a correlation of {centre['correlation']:.2f} with the model."
    else:
        headline += ". The model has no lithosphere to compare it with."
    return Page(
        f"The lithosphere from {numbers['product']}",
        f"{numbers['rows']:,} quiet rows at a mean height of {height_km:.0f} km, in bins of "
        f"{numbers['bin_degrees']:g}°. The model is {numbers['model']}.",
        simulated,
        headline,
        notes=[CIRCULARITY, "Near the poles the map also holds the field of auroral currents."],
        sections=[
            Section("agreement", "Agreement", blocks=[*tables]),
            *(_maps(grid, index) for index in (2, 0, 1)),
        ],
    )


def _maps(grid: xr.Dataset, index: int) -> Section:
    name = COMPONENTS[index]
    measured, model = (grid[key].values[..., index] for key in ("B_NEC", "B_MODEL_NEC"))
    limit = colour_limit(measured[grid["AbsQDLatitude"].values < LOW_LATITUDE], 98)
    draw = partial(world_map, limit=limit, label=f"{name.title()} (nT)")
    maps = {
        "map": ("The field minus core and magnetosphere. Grey bins have no rows.", measured),
        "model": ("The model, on the same rows.", model),
        "difference": ("The map minus the model.", measured - model),
    }
    pictures = [
        Picture(f"{name}_{kind}", caption, partial(draw, values=values), 3.6)
        for kind, (caption, values) in maps.items()
    ]
    return Section(name, name.title(), blocks=[pictures])
