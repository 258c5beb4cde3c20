"""The field at the magnetic equator, orbit by orbit, and the storms in which it follows Dst."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from platmag.arrays import Floats, Times
from platmag.frames import lengths
from platmag.indices import IndexSeries
from platmag.validation.reading.month import ReleaseMonth

STORM_DST_NT = -50
EQUATORIAL_LATITUDE = 20
"""Wide enough to average a platform's own errors, and still within 6% of the equator's signal."""

_BEFORE, _AFTER = np.timedelta64(24, "h"), np.timedelta64(72, "h")
_LONGEST_GAP_IN_A_CROSSING = np.timedelta64(10, "m")
_LONGEST_HALF_ORBIT = np.timedelta64(70, "m")
_NOON_MLT = (10, 14)
"""Here the equatorial electrojet rivals a moderate storm, and changes from day to day."""


@dataclass(frozen=True)
class Storm:
    """Orbits from a day before a storm to three days after it."""

    name: str
    crossings: pd.DataFrame
    orbits: pd.DataFrame
    """Means of `product`, `reference` and `dst`."""


def equator_crossings(month: ReleaseMonth, dst: IndexSeries) -> pd.DataFrame:
    """Means over each crossing, in nT of horizontal field beyond core and lithosphere."""
    rows = np.flatnonzero(month.is_good & (np.abs(month["QDLatitude"]) <= EQUATORIAL_LATITUDE))
    time, ascending = month.time[rows], month.is_ascending[rows]
    internal = month["B_COR_NEC"][rows] + month["B_LIT_NEC"][rows]

    def beyond_internal(field: Floats) -> Floats:
        return lengths(field[:, :2]) - lengths(internal[:, :2])

    starts = np.ones(len(rows), bool)
    starts[1:] = (np.diff(time) > _LONGEST_GAP_IN_A_CROSSING) | (ascending[1:] != ascending[:-1])
    table = pd.DataFrame(
        {
            "product": beyond_internal(month["B_NEC"][rows]),
            "reference": beyond_internal(internal + month["B_EXT_NEC"][rows]),
            "dst": dst.at(time),
        }
    )
    means = table.groupby(np.cumsum(starts)).mean(skipna=False)
    place = {"time": time, "ascending": ascending, "mlt": month["MLT"][rows]}
    means = means.assign(**{name: values[starts] for name, values in place.items()})
    return means.dropna(subset="dst")


def find_storms(crossings: pd.DataFrame, dst: IndexSeries) -> list[Storm]:
    """Storms that overlap are one. Each is named after the day of its lowest Dst."""
    if crossings.empty:
        return []
    time = crossings["time"].to_numpy()
    hours: Times = np.arange(time.min() - _AFTER, time.max() + _BEFORE, np.timedelta64(1, "h"))
    stormy = hours[dst.at(hours) <= STORM_DST_NT]
    storms = []
    for run in np.split(stormy, np.flatnonzero(np.diff(stormy) > _BEFORE + _AFTER) + 1):
        if len(run):
            within = crossings[(time >= run[0] - _BEFORE) & (time <= run[-1] + _AFTER)]
            name = str(run[np.argmin(dst.at(run))].astype("M8[D]"))
            storms += [Storm(name, within, orbit_means(within))] if len(within) else []
    return storms


def orbit_means(crossings: pd.DataFrame) -> pd.DataFrame:
    """The mean of an orbit's two crossings; on a noon orbit, the one at night."""
    values = crossings[["product", "reference", "dst"]]
    up = crossings["ascending"].to_numpy()
    at_noon = crossings["mlt"].between(*_NOON_MLT).to_numpy()
    for side in (up, ~up):
        if at_noon[side].sum() > side.sum() / 2:
            return values[~side]
    follows = np.diff(crossings["time"].to_numpy()) <= _LONGEST_HALF_ORBIT
    first = np.flatnonzero(up[:-1] & ~up[1:] & follows)
    return (values.iloc[first] + values.iloc[first + 1].to_numpy()) / 2
