"""Each storm as a row of a table and as a picture."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from platmag.indices import IndexSeries
from platmag.validation.checks.dst import DstCheck
from platmag.validation.measures.storms import Storm
from platmag.validation.pages.page import Picture, Table, number
from platmag.validation.pages.style import BLUE, INK, ORANGE, legend_below, time_axis

SIDES = (("Dusk side", True, BLUE, "o"), ("Dawn side", False, ORANGE, "^"))
"""Name, whether MLT is past noon, colour and marker."""

_COLUMNS = {
    "orbits": "Orbits",
    "span": "Span of Dst (nT)",
    "correlation": "Correlation",
    "slope": "Slope",
    "reference_correlation": "Reference's correlation",
    "reference_slope": "Reference's slope",
}


def storm_table(check: DstCheck) -> Table:
    scores = check.values.get("storms", [])
    others = ["together"] * (len(scores) > 1) + ["whole_mission"]
    rows = [
        [
            row["storm"]
            + ("" if row["judged"] and row["storm"] != "whole mission" else " (not judged)"),
            *(number(row[key], 0 if key == "span" else 2) for key in _COLUMNS),
        ]
        for row in scores + [check.values[key] for key in others if key in check.values]
    ]
    return Table("Orbit means against Dst", ["Storm", *_COLUMNS.values()], rows, range(1, 7))


def storm_pictures(check: DstCheck) -> Iterator[Picture]:
    for storm in check.storms:
        yield Picture(
            f"storm_{storm.name}",
            f"The storm of {storm.name}: horizontal field at each crossing of the magnetic "
            "equator, less core and lithosphere.",
            partial(_draw_storm, storm=storm, dst=check.subject.activity.dst),
        )


def _draw_storm(figure: Figure, storm: Storm, dst: IndexSeries) -> None:
    axes, crossings = figure.subplots(), storm.crossings
    time = crossings["time"].to_numpy()
    hours = np.arange(time.min().astype("M8[h]"), time.max().astype("M8[h]") + 2)
    axes.step(hours, dst.at(hours), where="post", color=INK, linewidth=1, label="Dst")
    for name, past_noon, colour, marker in SIDES:
        side = crossings[(crossings["mlt"] >= 12) == past_noon]
        if len(side):
            label = f"{name}, {side['mlt'].median():.0f} h MLT"
            axes.plot(
                side["time"], side["product"], marker, color=colour, markersize=3, label=label
            )
    axes.set_ylabel("Horizontal field (nT)")
    time_axis(axes)
    legend_below(figure, axes)
