"""The page of a comparison."""

import json
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from platmag.arrays import Floats
from platmag.product.schema import LOW_LATITUDE
from platmag.science.output import CIRCULARITY
from platmag.validation.pages.maps import colour_limit
from platmag.validation.pages.page import Page, Picture, Section, Table, number
from platmag.validation.pages.style import BLUE, DIVERGING, ORANGE, legend_below
from platmag.validation.reading.month import COMPONENTS

_TALL_INCHES = 5.4
_MOST_MONTH_LABELS = 5


def comparison_page(numbers: dict[str, Any], samples: Floats, *, simulated: bool) -> Page:
    overlap = numbers["overlap"]
    rms = ", ".join(f"{each['rms']:.2f} {name}" for name, each in numbers["difference"].items())
    page = Page(
        f"{numbers['a']['name']} (A) and {numbers['b']['name']} (B)",
        f"They overlap from {overlap['start'][:10]} to {overlap['end'][:10]}.",
        simulated,
        headline=f"On {overlap['good_rows']:,} good rows, the rms difference in nT is {rms}.",
        notes=[*numbers["notes"]],
    )
    if overlap["carried"]:
        page.notes.append(
            f"The times differ in {overlap['carried']:,} pairs. There IGRF carries B's row to A's "
            "place, and the difference also holds the field's own change over that way."
        )
    page.sections = [
        _residuals(numbers["residuals"]),
        _differences(numbers, samples),
        Section("changes", "Rows, settings and inputs", blocks=[*_changes(numbers)]),
    ]
    return page


def _residuals(residuals: dict[str, Any]) -> Section:
    if not residuals["rows"]:
        return Section("residuals", "Residuals", "No quiet shared row has a reference field.")
    text = (
        f"The field minus the reference, on {residuals['rows']:,} quiet rows below "
        f"{LOW_LATITUDE:g}° quasi-dipole latitude, rows used in training included. {CIRCULARITY}"
    )
    rows = [
        [name, *(number(residuals[side][name][key]) for key in ("mean", "std") for side in "ab")]
        for name in COMPONENTS
    ]
    columns = ["Component", "Mean, A", "Mean, B", "Deviation, A", "Deviation, B"]
    draw = partial(_draw_histograms, residuals)
    picture = Picture("residuals", "Residuals, in bins of 1 nT.", draw, _TALL_INCHES)
    table = Table("Residuals, nT", columns, rows, range(1, 5))
    return Section("residuals", "Residuals", text, blocks=[[picture], table])


def _differences(numbers: dict[str, Any], samples: Floats) -> Section:
    drawings = {
        "field": ("Against A's field: a sample of the rows, and the regression on all.",
                  partial(_draw_regression, numbers["difference"], samples)),
        "latitude": ("By latitude: the mean, and one standard deviation about it.",
                     partial(_draw_latitudes, numbers["by_latitude"])),
        "month": ("The mean by latitude and month.", partial(_draw_months, numbers["by_month"])),
    }  # fmt: skip
    pictures = [
        Picture(f"difference_by_{name}", caption, draw, _TALL_INCHES)
        for name, (caption, draw) in drawings.items()
    ]
    overall = [
        [name, *map(number, (each["mean"], each["rms"], each["intercept"], 1e6 * each["slope"]))]
        for name, each in numbers["difference"].items()
    ]
    monthly = [
        [month, number(each["rows"]), *(number(each[name]["rms"]) for name in COMPONENTS)]
        for month, each in numbers["by_month"].items()
    ]
    columns = ["Component", "Mean", "Rms", "Intercept", "Slope (ppm)"]
    tables = [
        Table("Difference, nT", columns, overall, range(1, 5)),
        Table(
            "Rms by month, nT", ["Month", "Rows", "North", "East", "Centre"], monthly, range(1, 5)
        ),
    ]
    text = "B minus A, on rows that are good in both, at all latitudes and in storms too."
    return Section("difference", "Difference", text, blocks=[pictures, *tables])


def _changes(numbers: dict[str, Any]) -> list[str | Table]:
    extents = {side.upper(): numbers[side]["in_shared_months"] for side in "ab"}
    rows = [
        [
            name,
            each["start"][:19],
            each["end"][:19],
            *map(number, (each["rows"], each["good_rows"])),
        ]
        for name, each in (extents | {"Paired": numbers["overlap"]}).items()
    ]
    columns = ["Side", "From", "To", "Rows", "Good"]
    blocks: list[str | Table] = [Table("In the months that both have", columns, rows, (3, 4))]
    for side, other in ("a", "b"), ("b", "a"):
        if alone := sorted(set(numbers[side]["months"]) - set(numbers[other]["months"])):
            blocks.append(f"Only {side.upper()} has {', '.join(alone)}.")
    if not (changes := numbers["changes"]):
        return [*blocks, "A folder of CDF files does not record its settings and inputs."]
    settings = [
        [each["key"], *(json.dumps(each[side], ensure_ascii=False) for side in "ab")]
        for each in changes["settings"]
    ]
    inputs = [list(each.values()) for each in changes["inputs"]]
    return [
        *blocks,
        Table("What differs in the manifests", ["Key", "A", "B"], settings)
        if settings
        else "The settings are the same.",
        Table("Inputs that differ", ["Role", "File", "Change"], inputs)
        if inputs
        else "The inputs are the same.",
    ]


def _panels(figure: Figure, x: str, y: str, *, shared: bool = True) -> dict[str, Axes]:
    panels = dict(zip(COMPONENTS, figure.subplots(3, sharex=shared), strict=True))
    for name, axes in panels.items():
        axes.set(title=name.title(), ylabel=y)
    panels["centre"].set_xlabel(x)
    return panels


def _draw_histograms(residuals: dict[str, Any], figure: Figure) -> None:
    centres = residuals["bin_centres"]
    edges = np.append(centres, centres[-1] + 1) - 0.5
    widest = max(each["rms"] for side in "ab" for each in residuals[side].values())
    reach = np.clip(4 * widest, 5, edges[-1])
    for name, axes in _panels(figure, "Residual (nT)", "Rows").items():
        for side, colour, dashes in ("a", BLUE, "-"), ("b", ORANGE, "--"):
            counts = residuals[side][name]["counts"]
            axes.stairs(counts, edges, color=colour, ls=dashes, lw=1.3, label=side.upper())
        axes.set_xlim(-reach, reach)
    legend_below(figure, axes)


def _draw_regression(difference: dict[str, Any], samples: Floats, figure: Figure) -> None:
    panels = _panels(figure, "A's field (µT)", "B - A (nT)", shared=False)
    for (name, axes), (field, change) in zip(
        panels.items(), samples.transpose(2, 0, 1), strict=True
    ):
        axes.plot(field / 1000, change, ".", color=BLUE, markersize=1, alpha=0.25)
        ends, line = np.array([field.min(), field.max()]), difference[name]
        axes.plot(ends / 1000, line["intercept"] + line["slope"] * ends, color=ORANGE)
        limit = max(colour_limit(change, 99.5), 0.01)
        axes.set_ylim(-limit, limit)


def _draw_latitudes(bins: dict[str, Any], figure: Figure) -> None:
    for name, axes in _panels(figure, "Quasi-dipole latitude (°)", "B - A (nT)").items():
        mean, std = bins[name]["mean"], bins[name]["std"]
        axes.fill_between(bins["qd_latitude"], mean - std, mean + std, color=BLUE, alpha=0.2, lw=0)
        axes.plot(bins["qd_latitude"], mean, color=BLUE)
        axes.set(xlim=(-90, 90), xticks=range(-90, 91, 30))


def _draw_months(months: dict[str, Any], figure: Figure) -> None:
    known = np.array(list(months), "M8[M]")
    span = np.arange(known[0], known[-1] + 1)
    grid = np.full((len(span), 3, len(months[str(known[0])]["mean_by_latitude"]["north"])), np.nan)
    grid[np.isin(span, known)] = [[*each["mean_by_latitude"].values()] for each in months.values()]
    limit, ticks = (
        max(colour_limit(grid), 0.01),
        range(0, len(span), 1 + len(span) // _MOST_MONTH_LABELS),
    )
    extent = (-0.5, len(span) - 0.5, -90, 90)
    for index, axes in enumerate(_panels(figure, "Month", "QD latitude (°)").values()):
        image = axes.imshow(grid[:, index].T, DIVERGING, origin="lower", extent=extent)
        image.set_clim(-limit, limit)
        axes.set(aspect="auto", yticks=(-60, 0, 60), xticks=ticks)
        axes.set_xticklabels([str(span[tick]) for tick in ticks])
    figure.colorbar(image, ax=figure.axes, label="B - A (nT)", extend="both", aspect=35)
