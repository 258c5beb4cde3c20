"""Pictures of what calibration does to the readings, and of what it leaves of the signal."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.linalg import polar

from platmag.arrays import Floats
from platmag.product.schema import LOW_LATITUDE, XYZ
from platmag.validation.checks.polar_signal import PolarSignalCheck
from platmag.validation.checks.signal_response import BAND_DEGREES, SignalResponseCheck
from platmag.validation.checks.uncertainty import UncertaintyCheck
from platmag.validation.control.comparison import Comparison
from platmag.validation.measures.departure import Departure
from platmag.validation.pages.maps import colour_limit
from platmag.validation.pages.page import Picture
from platmag.validation.pages.style import BLUE, DASHES, FAINT, INK, SERIES, legend_below, time_axis
from platmag.validation.reading.month import COMPONENTS, rotated


def histogram_pictures(check: SignalResponseCheck) -> Iterator[Picture]:
    if check.sample is None:
        return
    sample = check.sample[check.sample.is_quiet & (np.abs(check.sample.qd_latitude) < LOW_LATITUDE)]
    raw = np.full_like(sample.reference, np.nan)
    for fit in reversed(check.fits):
        rows = (sample.period == fit.period) & np.isfinite(sample.readings[:, fit.sensor, 0])
        raw[rows] = sample.readings[rows, fit.sensor] @ polar(fit.matrix)[0]
    rows_shown = f"on a sample of quiet rows below {LOW_LATITUDE:g}°"
    for name, residual, caption in (
        (
            "before",
            raw - sample.reference,
            f"The first sensor, only turned into line, {rows_shown}.",
        ),
        ("after", sample.residual, "The product, on the same rows. Note the scale."),
    ):
        if np.isfinite(residual).any():
            nec = rotated(sample.quaternion, residual)
            draw = partial(
                _draw_histogram, residual_nec=nec, title=f"{name.capitalize()} calibration"
            )
            yield Picture(f"histogram_{name}", caption, draw, 2.9)


def _draw_histogram(figure: Figure, residual_nec: Floats, title: str) -> None:
    axes, reach = figure.subplots(), colour_limit(residual_nec, 99.5)
    edges = np.linspace(-reach, reach, 81)
    for name, values, colour, dash in zip(COMPONENTS, residual_nec.T, SERIES, DASHES, strict=False):
        share = 100 * np.histogram(values, edges)[0] / len(values)
        axes.plot((edges[1:] + edges[:-1]) / 2, share, dash, color=colour, label=name.capitalize())
    axes.set(title=title, xlabel="Residual (nT)", ylim=(0, None))
    axes.set_ylabel(f"Rows per {reach / 40:g} nT (%)")
    legend_below(figure, axes)


def response_pictures(check: SignalResponseCheck) -> Iterator[Picture]:
    if bands := check.values.get("bands"):
        yield Picture(
            "response",
            "How much of a change in the field along each satellite axis reaches the product. "
            "The shaded band is the limit.",
            partial(_draw_response, bands=bands, limit=check.gate.max_response_error),
            2.9,
        )
    if check.departures:
        yield Picture(
            "departure",
            "How far good rows depart from a plain fit of the readings, in the band of latitude "
            "that is worst against its limit each day. Storms and polar currents cancel.",
            partial(_draw_departures, departures=check.departures),
            2.9,
        )


def _draw_departures(figure: Figure, departures: list[Departure]) -> None:
    axes, days = figure.subplots(), np.array([each.day for each in departures])
    means, limits = np.array([(each.mean_nt, each.limit_nt) for each in departures]).T
    axes.plot(days, means, "o", color=BLUE, markersize=3, label="Departure")
    axes.plot(days, limits, "_", color=INK, label="Limit")
    axes.set(xlim=(days[0] - 1, days[-1] + 1), ylim=(0, None), ylabel="Departure (nT)")
    time_axis(axes)
    legend_below(figure, axes)


def _draw_response(figure: Figure, bands: list[dict[str, Any]], limit: float) -> None:
    axes = figure.subplots()
    latitude = [band["from"] + BAND_DEGREES / 2 for band in bands]
    gains = np.array([np.diag(band["response"]) for band in bands]).T
    axes.axhspan(1 - limit, 1 + limit, color=FAINT, alpha=0.6, linewidth=0)
    for name, gain, colour, marker in zip(XYZ.labels, gains, SERIES, "os^", strict=False):
        axes.plot(latitude, gain, marker=marker, markersize=4, color=colour, label=name)
    axes.set(xlabel="QD latitude (°)", ylabel="Response (nT per nT)", xticks=range(-90, 91, 30))
    legend_below(figure, axes)


def polar_pictures(check: PolarSignalCheck) -> Iterator[Picture]:
    for name, comparison in check.comparisons.items():
        yield Picture(
            f"polar_signal_{name}",
            f"Residual across the main field in the {name}. Signal that is kept whole lies on the "
            "line.",
            partial(_draw_comparison, comparison=comparison, name=name),
        )


def _draw_comparison(figure: Figure, comparison: Comparison, name: str) -> None:
    axes, reach = figure.subplots(), colour_limit(comparison.control, 99.5)
    points = comparison.control.ravel(), comparison.product.ravel()
    axes.plot(*points, ".", color=BLUE, markersize=2.5, markeredgewidth=0, alpha=0.4)
    axes.axline((0, 0), slope=1, color=INK, linewidth=0.6)
    axes.set(
        xlim=(-reach, reach), ylim=(-reach, reach), xlabel="Control (nT)", ylabel="Product (nT)"
    )
    axes.set_title(f"{name.capitalize()}: slope {comparison.slope:.3f}")


def uncertainty_pictures(check: UncertaintyCheck) -> Iterator[Picture]:
    if check.histogram.any():
        caption = "Test residuals over their stated error. The shaded band is two B_ERR."
        yield Picture("uncertainty", caption, partial(_draw_uncertainty, check=check), 2.9)


def _draw_uncertainty(figure: Figure, check: UncertaintyCheck) -> None:
    axes, edges = figure.subplots(), check.edges
    axes.axvspan(-2, 2, color=FAINT, alpha=0.6, linewidth=0)
    density = check.histogram / check.histogram.sum() / np.diff(edges)
    axes.stairs(density, edges, fill=True, color=BLUE, alpha=0.75, label="Test rows")
    axes.plot(edges, np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi), color=INK, label="Normal")
    axes.set(xlabel="Residual over B_ERR (nT per nT)", ylabel="Probability density")
    legend_below(figure, axes)
