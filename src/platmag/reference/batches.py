"""Check rows of time and position, and split them for work."""

from collections.abc import Callable, Iterator

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError
from platmag.threads import in_threads
from platmag.times import from_mjd2000

BATCH_ROWS = 4096


def in_batches(work: Callable[[slice], None], count: int) -> None:
    """Call `work` on each batch of rows, with a thread for each core.

    The batches do not depend on the threads. The pool ends with the call, so a fork is safe.
    """
    batches = [slice(first, first + BATCH_ROWS) for first in range(0, count, BATCH_ROWS)]
    in_threads(work, batches)


def interval_of(edges: Floats, days: Floats) -> Ints:
    """Which interval holds each value. An inner edge belongs to the later one."""
    return np.searchsorted(edges[1:-1], days, side="right")


def by_interval(edges: Floats, days: Floats) -> Iterator[tuple[int, Ints]]:
    """Each interval that holds some of the values, with their rows."""
    intervals = interval_of(edges, days)
    for interval in np.flatnonzero(np.bincount(intervals)):
        yield int(interval), np.flatnonzero(intervals == interval)


def checked_positions(
    time: Times, latitude: Floats, longitude: Floats, radius_km: Floats
) -> list[Floats]:
    """Latitude, longitude and radius as doubles, one for each time."""
    lat, lon, radius = (
        np.broadcast_to(np.asarray(values, dtype=np.float64), len(time))
        for values in (latitude, longitude, radius_km)
    )
    # The bounds on the radius catch metres, and heights given as radii.
    possible = (np.abs(lat) <= 90) & np.isfinite(lon) & (radius >= 6300) & (radius <= 100_000)
    if not possible.all():
        row = int(np.argmin(possible))
        raise InputError(
            f"The position at {time[row]} is impossible: latitude {lat[row]:g}, longitude "
            f"{lon[row]:g}, radius {radius[row]:g} km. Check the orbit's frame, columns and unit."
        )
    return [lat, lon, radius]


def within(time: Times, span_mjd2000: Floats) -> Bools:
    start, end = from_mjd2000(span_mjd2000[[0, -1]])
    inside: Bools = (time >= start) & (time <= end)
    return inside


def check_dates(time: Times, span_mjd2000: Floats, owner: str, remedy: str) -> None:
    """Refuse any time before the first or after the last value of `span_mjd2000`."""
    inside = within(time, span_mjd2000)
    if not inside.all():
        start, end = from_mjd2000(span_mjd2000[[0, -1]])
        first, last, date = np.datetime_as_string([start, end, time[np.argmin(inside)]], unit="s")
        raise InputError(f"{owner} covers {first} to {last}, but not {date}. {remedy}")
