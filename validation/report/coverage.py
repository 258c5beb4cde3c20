"""Pictures of how many rows each day has, and of their flags."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from platmag.product.manifest import Manifest
from platmag.validation.pages.page import Picture
from platmag.validation.pages.style import (
    BLUE,
    DASHES,
    FAINT,
    INK,
    ORANGE,
    SERIES,
    legend_below,
    time_axis,
)
from platmag.validation.report.overview import Overview

_KINDS = {
    "Training": "#8ec6e6",
    "Test": BLUE,
    "Disturbed": FAINT,
    "Flagged": ORANGE,
    "Left out": INK,
}


def coverage_pictures(overview: Overview, manifest: Manifest) -> Iterator[Picture]:
    if not overview.days or not manifest.days:
        return
    days = pd.date_range(min(manifest.days), max(manifest.days))
    counts = pd.concat(overview.days).groupby(level=0).sum().reindex(days, fill_value=0)
    left_out = {pd.Timestamp(day): n.input - n.written for day, n in manifest.days.items()}
    counts["Left out"] = pd.Series(left_out).reindex(days, fill_value=0)
    yield Picture(
        "coverage",
        "Each day's input rows. Disturbed rows are good data that calibration does not use.",
        partial(_draw_rows, counts=counts),
    )
    if counts["Flagged"].any():
        caption = "The share of each day's rows with each flag."
        yield Picture("flags", caption, partial(_draw_flags, counts=counts))


def _edges(counts: pd.DataFrame) -> np.ndarray:
    days = counts.index.to_numpy().astype("M8[D]")
    return np.append(days, days[-1] + 1)


def _draw_rows(figure: Figure, counts: pd.DataFrame) -> None:
    axes = figure.subplots()
    stacked = np.pad(counts[list(_KINDS)].to_numpy().T, ((0, 0), (0, 1)), mode="edge")
    axes.stackplot(
        _edges(counts), stacked, labels=_KINDS, colors=_KINDS.values(), step="post", lw=0
    )
    axes.set(ylabel="Rows a day", xmargin=0)
    time_axis(axes)
    legend_below(figure, axes, columns=3)


def _draw_flags(figure: Figure, counts: pd.DataFrame) -> None:
    axes = figure.subplots()
    flags, written = counts.drop(columns=list(_KINDS)), counts[list(_KINDS)[:-1]].sum(axis=1)
    for index, name in enumerate(flags):
        share = np.pad((100 * flags[name] / written).to_numpy(), (0, 1), mode="edge")
        if flags[name].any():
            style = DASHES[index % 3]
            axes.step(
                _edges(counts), share, style, where="post", color=SERIES[index % 4], label=name
            )
    axes.set(ylabel="Rows (%)", ylim=(0, None), xlim=_edges(counts)[[0, -1]])
    time_axis(axes)
    legend_below(figure, axes, columns=3)
