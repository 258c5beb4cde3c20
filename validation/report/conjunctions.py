"""The table and pictures of conjunctions with the other satellite."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from platmag.indices import Activity
from platmag.validation.checks.conjunctions import ConjunctionsCheck
from platmag.validation.pages.maps import colour_limit
from platmag.validation.pages.page import Picture, Table, number
from platmag.validation.pages.style import FAINT, INK, legend_below, time_axis
from platmag.validation.report.storms import SIDES

_LONGEST_SHOWN = np.timedelta64(31, "D")
_GEOMETRY = {"mlt": "MLT (h)", "distance_km": "Distance (km)", "qd_latitude": "QD lat. (°)"}


def conjunction_table(check: ConjunctionsCheck) -> Table:
    rows = [
        [
            row["component"],
            _direction(row["direction"], row["dusk_share"]),
            number(row["pairs"]),
            f"{row['within'] / row['pairs']:.1%}",
            *(number(row[key]) for key in ("median", "mean", "std")),
        ]
        for row in check.values.get("table", [])
    ]
    within = f"Within {check.gate.max_conjunction_difference:g} nT"
    columns = ["Component", "Passes", "Pairs", within, "Median (nT)", "Mean (nT)", "Std. dev. (nT)"]
    return Table(f"Our residual minus that of {check.name}", columns, rows, range(2, 7))


def _direction(name: str, dusk_share: float) -> str:
    if name == "both" or 0.1 < dusk_share < 0.9:
        return name
    return f"{name} ({'dusk' if dusk_share > 0.5 else 'dawn'})"


def conjunction_pictures(check: ConjunctionsCheck) -> Iterator[Picture]:
    if check.pairs.empty:
        return
    time = check.pairs["time"].to_numpy()
    ends = np.searchsorted(time, time + _LONGEST_SHOWN)
    first = int(np.argmax(ends - np.arange(len(time))))
    pairs = check.pairs.iloc[first : ends[first]]
    part = "" if len(pairs) == len(time) else " These are the 31 days with the most pairs."
    yield Picture(
        "conjunctions_geometry",
        f"When and where the satellites met.{part}",
        partial(_draw_geometry, pairs=pairs, activity=check.subject.activity),
        5.6,
    )
    yield Picture(
        "conjunctions_differences",
        f"Our residual minus that of {check.name}. The shaded band is the limit.{part}",
        partial(_draw_differences, pairs=pairs, check=check),
        5.6,
    )


def _draw_geometry(figure: Figure, pairs: pd.DataFrame, activity: Activity) -> None:
    kp, dst, *others = figure.subplots(2 + len(_GEOMETRY), sharex=True)
    time = pairs["time"].to_numpy().astype("M8[h]")
    hours = np.arange(time[0], time[-1] + 2)
    for axes, series, label in ((kp, activity.kp, "Kp"), (dst, activity.dst, "Dst (nT)")):
        axes.step(hours, series.at(hours), where="post", color=INK, linewidth=0.8)
        axes.set_ylabel(label)
    for axes, (column, label) in zip(others, _GEOMETRY.items(), strict=True):
        _scatter(axes, pairs, column, label)
    _finish(figure, others[-1])


def _draw_differences(figure: Figure, pairs: pd.DataFrame, check: ConjunctionsCheck) -> None:
    bound, components = check.gate.max_conjunction_difference, list(check.components)
    reach = max(2 * bound, colour_limit(pairs[components].to_numpy(), 99))
    panels = figure.subplots(len(components), sharex=True, squeeze=False)[:, 0]
    for axes, name in zip(panels, components, strict=True):
        axes.axhspan(-bound, bound, color=FAINT, alpha=0.6, linewidth=0)
        _scatter(axes, pairs, name, f"{name.capitalize()} (nT)")
        axes.set_ylim(-reach, reach)
    _finish(figure, panels[-1])


def _scatter(axes: Axes, pairs: pd.DataFrame, column: str, label: str) -> None:
    for name, past_noon, colour, marker in SIDES:
        side = pairs[(pairs["mlt"] >= 12) == past_noon]
        axes.plot(side["time"], side[column], marker, color=colour, ms=2.2, mew=0, label=name)
    axes.set_ylabel(label)


def _finish(figure: Figure, lowest: Axes) -> None:
    time_axis(lowest)
    legend_below(figure, lowest)
