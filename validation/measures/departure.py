"""How far a month's good rows depart from a plain fit of their own readings.

Storms and polar currents are in both, and cancel. What is left is the satellite's own field, which
the plain fit cannot remove, and any fault of the product.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from platmag.arrays import Floats, evenly
from platmag.frames import lengths
from platmag.validation.measures.scatter import orbit_number
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.sample import RowsWithReadings, fit_sensors
from platmag.validation.reading.subject import Subject

_BAND_DEGREES = 10
_MISFITS_ALLOWED = 2
_ROWS_TO_FIT = 4_000
_MIN_ORBITS = 3
"""Over fewer, the fit would take up natural signal."""
_MIN_ROWS_IN_A_CELL = 10


@dataclass(frozen=True)
class Departure:
    """Of the good rows that share a day, a band of QD latitude and a KP_DST_FLAG."""

    day: np.datetime64
    place: str
    rows: int
    mean_nt: float
    misfit_nt: float
    limit_nt: float


def worst_departures(subject: Subject, month: ReleaseMonth) -> list[Departure]:
    """For each day, the one that is furthest beyond its limit, or nearest to it."""
    cells = _cells(subject, month)
    base = subject.mission.settings.gate.max_departure
    cells["limit"] = base + _MISFITS_ALLOWED * cells["misfit"]
    cells["share"] = cells["departure"] / cells["limit"]
    worst = []
    # NaN is sorted last, so it counts as the worst.
    for cell in cells.sort_values(["day", "share"]).groupby("day").tail(1).to_dict("records"):
        day, band = np.datetime64(cell["day"], "D"), int(cell["band"])
        activity = "disturbed" if cell["disturbed"] else "quiet"
        place = f"{day}, {band} to {band + _BAND_DEGREES} degrees, {activity}"
        worst.append(
            Departure(day, place, cell["rows"], cell["departure"], cell["misfit"], cell["limit"])
        )
    return worst


def _cells(subject: Subject, month: ReleaseMonth) -> pd.DataFrame:
    """A row for each day, KP_DST_FLAG (`disturbed`) and band (its southern edge), in nT.

    `departure` is the mean over the cell's `rows`. `misfit` is the rms that the plain fit leaves on
    the band's quiet rows or at that day's low latitudes, whichever is more. The product's field
    has no part in it, so a fault cannot widen its own limit.
    """
    good = np.flatnonzero(month.is_good)
    sample = RowsWithReadings.of(subject, month, good)
    departure, misfit = _distances(sample)
    square = misfit**2
    rows = pd.DataFrame(
        {
            "day": sample.time.astype("M8[D]").astype(np.int64),
            "disturbed": month["KP_DST_FLAG"][good] != 0,
            "band": np.minimum(sample.qd_latitude, 89.9) // _BAND_DEGREES * _BAND_DEGREES,
            "departure": departure,
            "square": square,
            "quiet": np.where(sample.is_quiet, square, np.nan),
            "low": np.where(month.is_low_latitude[good], square, np.nan),
        }
    )[np.isfinite(misfit)]
    grouped = rows.groupby(["day", "disturbed", "band"])
    sums, counts = grouped.sum(), grouped.count()

    def mean_square(column: str, *over: str) -> "pd.Series[float]":
        total, count = (each[column].groupby([*over]).transform("sum") for each in (sums, counts))
        return total / count

    in_band = mean_square("quiet", "band").fillna(mean_square("square", "band"))
    cells = pd.DataFrame(
        {
            "rows": counts["square"],
            "departure": sums["departure"] / counts["departure"],
            "misfit": np.sqrt(np.fmax(in_band, mean_square("low", "day", "disturbed"))),
        }
    )
    return cells[cells["rows"] >= _MIN_ROWS_IN_A_CELL].reset_index()


def _distances(sample: RowsWithReadings) -> tuple[Floats, Floats]:
    """From the product, and from the reference, to the nearest sensor's plain fit.

    So a sensor that is off, or wrong, does not count. The second is NaN where there is no fit.
    """
    departure, misfit = np.full((2, len(sample.time)), np.nan)
    for period in np.unique(sample.period):
        first, last = np.searchsorted(sample.period, [period, period + 1])
        rows, fitted = slice(first, last), sample[evenly(np.arange(first, last), _ROWS_TO_FIT)]
        if len(np.unique(orbit_number(fitted.time))) < _MIN_ORBITS:
            continue
        for fit in fit_sensors(fitted, np.ones(len(fitted.time), bool)):
            plain = fit.field(sample.readings[rows, fit.sensor]) - sample.reference[rows]
            misfit[rows] = np.fmin(misfit[rows], lengths(plain))
            departure[rows] = np.fmin(departure[rows], lengths(plain - sample.residual[rows]))
    # To come nearer to the reference than the plain fit does is a calibration's job.
    return np.where(lengths(sample.residual) <= misfit, 0, departure), misfit
