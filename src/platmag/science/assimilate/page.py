"""The page of an assimilation: spectra, and the lithosphere at the surface."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from platmag.arrays import Floats
from platmag.reference.constants import REFERENCE_RADIUS_KM
from platmag.reference.gauss import Gauss
from platmag.science.assimilate.model import FieldModel
from platmag.science.assimilate.state import FilterHistory
from platmag.science.output import CIRCULARITY
from platmag.science.rows import static_field
from platmag.validation.pages.maps import colour_limit, world_map
from platmag.validation.pages.page import Page, Picture, Section, Table, number
from platmag.validation.pages.style import BLUE, GREEN, ORANGE, legend_below

_QUANTITIES = {"field": ("Field", "nT²"), "secular_variation": ("Secular variation", "nT²/yr²")}
_CURVES: dict[str, dict[str, Any]] = {
    "mean": {"label": "Mean", "color": BLUE},
    "std": {"label": "Uncertainty", "color": GREEN, "linestyle": "--"},
    "difference": {"label": "Difference", "color": ORANGE, "linestyle": "", "marker": "."},
}
_WORST_MISFIT = 1.5
_SYSTEMATIC_ERRORS = (
    "The uncertainty allows for a platform's offsets, scale and alignment. Other errors that "
    "repeat from orbit to orbit make the true error larger, at low degrees most of all."
)


def assimilation_page(
    history: FilterHistory, model: FieldModel, given: Gauss | None, numbers: dict[str, Any]
) -> Page:
    degree, misfit = history.priors.lithosphere.degree, numbers["misfit"]
    page = Page(
        f"Field model for {numbers['epoch'][:10]}",
        f"A Kalman filter over data from {numbers['start'][:10]} to {numbers['end'][:10]}",
        history.simulated,
        headline=f"{history.values:,} values give the field to degree {degree}.",
        notes=[f"Their misfit is {misfit:.2f} times what the priors and their errors predict."],
    )
    if misfit > _WORST_MISFIT:
        page.notes.append("So the uncertainties are too small. Raise [noise] in the priors.")
    if history.platforms:
        page.notes += [CIRCULARITY, _SYSTEMATIC_ERRORS]
    against = f", and of the difference from {numbers['model']}" if given else ""
    spectra = [
        Picture(f"spectrum_{name}", f"{title}.", partial(_draw_spectra, numbers[name], unit))
        for name, (title, unit) in _QUANTITIES.items()
    ]
    priors = [
        [name.replace("_", "-"), ", ".join(f"{key} {value:g}" for key, value in table.items())]
        for name, table in history.priors.model_dump().items()
    ]
    made = [
        Table("Inputs", ["Input"], [[name] for name in history.inputs]),
        Table("Priors", ["Source", "Prior"], priors),
    ]
    page.sections = [
        Section(
            "spectra",
            "Spectra",
            f"Power at the Earth's surface of the mean and its uncertainty{against}.",
            blocks=[spectra, *(_table(name, numbers[name]) for name in _QUANTITIES)],
        ),
        Section(
            "lithosphere",
            "Lithosphere",
            f"The downward field at the surface, degrees {model.core_degree + 1} to {degree}.",
            blocks=[_maps(model, given, numbers["model"])],
        ),
        Section("inputs", "Inputs and priors", blocks=[*made]),
    ]
    return page


def _table(name: str, spectra: dict[str, Floats]) -> Table:
    title, unit = _QUANTITIES[name]
    columns = [
        "Degree",
        *(_CURVES[key]["label"] if key in _CURVES else key.title() for key in spectra),
    ]
    rows = [
        [number(degree), *(f"{x:.3g}" if np.isfinite(x) else "none" for x in row)]
        for degree, row in enumerate(zip(*spectra.values(), strict=True), 1)
    ]
    return Table(f"{title} by degree, {unit}", columns, rows, range(len(columns)))


def _draw_spectra(spectra: dict[str, Floats], unit: str, figure: Figure) -> None:
    axes = figure.subplots()
    for key, style in _CURVES.items():
        if key in spectra:
            axes.plot(np.arange(len(spectra[key])) + 1, spectra[key], **style)
    axes.set(xlabel="Degree", ylabel=f"Power ({unit})", yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    # Its labels are written as mathematics, which the style does not parse.
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    legend_below(figure, axes)


def _maps(model: FieldModel, given: Gauss | None, given_name: str) -> list[Picture]:
    longitude, latitude = np.meshgrid(np.arange(-179.5, 180), np.arange(-89.5, 90))
    radius = np.full(latitude.size, REFERENCE_RADIUS_KM)

    def downward(field: Floats) -> Floats:
        b_nec = static_field(model.crust(field), latitude.ravel(), longitude.ravel(), radius)
        return b_nec[:, 2].reshape(latitude.shape)

    maps = {"lithosphere": ("This model.", ours := downward(model.mean.field))}
    if given is not None and model.crust(given.field).any():
        theirs = downward(given.field)
        maps["lithosphere_model"] = f"{given_name}.", theirs
        maps["lithosphere_difference"] = f"This model minus {given_name}.", ours - theirs
    draw = partial(world_map, limit=colour_limit(ours, 98), label="Downward field (nT)")
    return [
        Picture(name, caption, partial(draw, values=values), 3.6)
        for name, (caption, values) in maps.items()
    ]
