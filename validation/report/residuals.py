"""Tables and pictures of the residual against the reference field."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from platmag.product.schema import LOW_LATITUDE
from platmag.validation.bins import Bins
from platmag.validation.pages.maps import colour_limit, polar_maps, world_map
from platmag.validation.pages.page import Picture, Table, number
from platmag.validation.pages.style import BLUE, FAINT, INK, ORANGE, legend_below
from platmag.validation.reading.month import COMPONENTS
from platmag.validation.report.overview import Overview

_ZONES = {"low_latitudes": f"below {LOW_LATITUDE:g}°", "all_latitudes": "at all latitudes"}
_SPLITS = ("training", "test")
_STATISTICS = {"mae": "MAE (nT)", "mse": "MSE (nT²)", "std": "std. dev. (nT)"}
_POLAR_PERCENTILE = 98


def monthly_tables(months: dict[str, Any]) -> list[Table]:
    columns = [
        f"{split.capitalize()} {name}"
        for name in ("rows", *_STATISTICS.values())
        for split in _SPLITS
    ]
    tables = []
    for zone, words in _ZONES.items():
        rows = [
            [name, *(number(month[split][zone]["rows"]) for split in _SPLITS)]
            + [number(_pooled(month[split][zone], key)) for key in _STATISTICS for split in _SPLITS]
            for name, month in months.items()
        ]
        caption = f"Residual {words} by month, over all three components"
        tables.append(Table(caption, ["Month", *columns], rows, numbers=range(1, 9)))
    return tables


def _pooled(statistics: dict[str, Any], key: str) -> float:
    if key not in statistics:
        return np.nan
    power = 2 if key == "std" else 1
    return float(np.mean(np.array([*statistics[key].values()]) ** power) ** (1 / power))


def gap_pictures(months: dict[str, Any]) -> Iterator[Picture]:
    if months:
        caption = f"Mean absolute residual below {LOW_LATITUDE:g}°, on training and test rows."
        yield Picture("train_test_gap", caption, partial(_draw_gap, months=months), 2.7)


def _draw_gap(figure: Figure, months: dict[str, Any]) -> None:
    axes = figure.subplots()
    for split, colour, marker in zip(_SPLITS, (BLUE, ORANGE), ("o-", "x--"), strict=True):
        mae = [_pooled(month[split]["low_latitudes"], "mae") for month in months.values()]
        axes.plot(mae, marker, color=colour, markersize=5, label=split.capitalize())
    every = len(months) // 6 + 1
    axes.set_xticks(range(0, len(months), every), list(months)[::every])
    axes.set(xlim=(-0.5, len(months) - 0.5), ylim=(0, 1.15 * axes.get_ylim()[1]))
    axes.set(xlabel="Month", ylabel="MAE (nT)")
    legend_below(figure, axes)


def map_pictures(overview: Overview) -> Iterator[Picture]:
    """Each component's world map, beside its polar view."""
    if not overview.world.count.any():
        return
    world, poles = overview.world.mean, overview.poles.mean
    world_limit = max(10.0, colour_limit(world[:, np.abs(overview.world.centres(0)) < 45], 98))
    polar_limit = max(10.0, colour_limit(poles, _POLAR_PERCENTILE))
    for index, name in enumerate(COMPONENTS):
        label = f"{name.capitalize()} residual (nT)"
        yield Picture(
            f"map_{name}",
            f"Mean {name} residual of quiet rows, in bins of 4°. Grey bins have no rows.",
            partial(world_map, values=world[index], limit=world_limit, label=label),
            3.4,
        )
        if overview.poles.count.any():
            yield Picture(
                f"poles_{name}",
                f"Mean {name} residual by quasi-dipole latitude and magnetic local time. "
                "The reference has no polar currents, so they should show here.",
                partial(
                    polar_maps,
                    values=poles[index],
                    edge=LOW_LATITUDE,
                    limit=polar_limit,
                    label=label,
                ),
                3.4,
            )


def profile_pictures(overview: Overview) -> Iterator[Picture]:
    profiles = {name: bins for name, bins in overview.profiles.items() if bins.count.any()}
    for year, names in groupby(profiles, key=lambda name: name[:4]):
        months = {name: profiles[name] for name in names}
        for index, name in enumerate(COMPONENTS):
            yield Picture(
                f"latitude_{name}_{year}",
                f"{name.capitalize()} residual of quiet rows against latitude in {year}: "
                "each month's mean, within a band of one standard deviation.",
                partial(_draw_profiles, months=months, component=index),
                max(2.6, 1.2 + 0.5 * len(months)),
            )


def _draw_profiles(figure: Figure, months: dict[str, Bins], component: int) -> None:
    """The months share two axes, one above another, which is far quicker than axes for each."""
    mean = np.array([bins.mean[component] for bins in months.values()])
    std = np.array([bins.std[component] for bins in months.values()])
    latitude = next(iter(months.values())).centres(1)
    reach = colour_limit(np.abs(mean) + std, 97)
    zeros = -2 * reach * np.arange(len(months))
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, side, colour in ((left, 1, BLUE), (right, 0, ORANGE)):
        axes.hlines(zeros, -90, 90, color=FAINT, linewidth=0.8, zorder=0)
        lines = mean[:, side] + zeros[:, None]
        for line, band in zip(lines, std[:, side], strict=True):
            axes.fill_between(latitude, line - band, line + band, color=colour, alpha=0.4, lw=0)
        axes.plot(latitude, lines.T, color=INK, linewidth=0.9)
        axes.set(xlim=(-90, 90), xticks=[-60, 0, 60], xlabel="QD latitude (°)")
        axes.set_title("Ascending" if side else "Descending")
    name = f"{COMPONENTS[component].capitalize()} residual"
    if len(months) == 1:
        left.set_ylabel(f"{name}, {next(iter(months))} (nT)")
    else:
        left.set(
            yticks=zeros,
            yticklabels=list(months),
            ylabel=f"{name}\n(months {2 * reach:g} nT apart)",
        )
