"""The satellite's position from two-line element sets, each time from the nearest set."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from sgp4.api import Satrec
from sgp4.io import verify_checksum

from platmag.arrays import Ints
from platmag.errors import InputError
from platmag.frames import spin_velocity
from platmag.mission import Mission
from platmag.mission.streams import ElementSets
from platmag.streams.earth import Earth
from platmag.streams.neighbours import find_neighbours
from platmag.streams.orbit import Flight
from platmag.streams.stream import declared_span_us
from platmag.times import DAY_US, SECOND_US, UNIX_EPOCH_JD, tai_to_utc, utc_to_tai

_LINE_LENGTH = 69
_MAX_BYTES = 100_000_000


class ElementReader:
    def __init__(self, mission: Mission, table: ElementSets, earth: Earth) -> None:
        self._table, self._earth = table, earth
        self.paths = mission.data_files("orbit", table.files)
        sets = {_epoch_us(found): found for path in self.paths for found in _read(path)}
        if len(numbers := {found.satnum_str for found in sets.values()}) > 1:
            raise InputError(
                f"{self.paths[0]}: [orbit] has elements of {len(numbers)} satellites. "
                "Keep only those of this mission's."
            )
        self.epochs_us = np.array(sorted(sets))
        self._sets = [sets[epoch] for epoch in self.epochs_us]

    def require_fresh(self, tai_us: Ints) -> None:
        start_us, end_us = declared_span_us(self._table)
        tai_us = tai_us[(tai_us >= start_us) & (tai_us < end_us)]
        age_days = find_neighbours(self.epochs_us, tai_us).distance_us / DAY_US
        if (age_days > self._table.max_age).any():
            day = tai_to_utc(tai_us[[age_days.argmax()]])[0][0].astype("M8[D]")
            raise InputError(
                f"{self.paths[0]}: the nearest element set is {age_days.max():.1f} days from the "
                f"readings of {day}, too old to place the satellite. Add sets of that date to "
                f"`files` in [orbit], or raise its `max_age` ({self._table.max_age:g} days)."
            )

    def at(self, tai_us: Ints) -> Flight:
        """`tai_us` is sorted."""
        near = find_neighbours(self.epochs_us, tai_us)
        position, velocity = np.empty((2, len(tai_us), 3))
        chosen = near.nearest
        for first, end in pairwise([*np.flatnonzero(np.diff(chosen, prepend=-1)), len(chosen)]):
            elements, epoch_us = self._sets[chosen[first]], self.epochs_us[chosen[first]]
            days = elements.jdsatepochF + (tai_us[first:end] - epoch_us) / DAY_US
            failed, position[first:end], velocity[first:end] = elements.sgp4_array(
                np.full(len(days), elements.jdsatepoch), days
            )
            position[first:end][failed != 0] = np.nan
        start_us, end_us = declared_span_us(self._table)
        position[(tai_us < start_us) | (tai_us >= end_us)] = np.nan
        to_itrf = self._earth.teme_to_itrf(tai_us)
        position = to_itrf.apply(position)
        across_gap = near.distance_us > (self._table.max_gap or np.inf) * SECOND_US
        return Flight(position, to_itrf.apply(velocity) - spin_velocity(position), across_gap)


def _epoch_us(elements: Satrec) -> int:
    utc_us = round((elements.jdsatepoch - UNIX_EPOCH_JD + elements.jdsatepochF) * DAY_US)
    return int(utc_to_tai(np.array([utc_us], "M8[us]"))[0])


def _read(path: Path) -> Iterator[Satrec]:
    remedy = "Give two-line elements as they were published, in `files` of [orbit]."
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: too large for element sets (100 MB). {remedy}")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = [line for line in map(str.strip, text.splitlines()) if line[:2] in ("1 ", "2 ")]
    if not lines or len(lines) % 2:
        raise InputError(f"{path}: holds no element set, or one that is cut short. {remedy}")
    for first, second in zip(lines[::2], lines[1::2], strict=True):
        try:
            verify_checksum(first, second)
            if (first[0], second[0], len(first), len(second)) != ("1", "2", *[_LINE_LENGTH] * 2):
                raise ValueError(first)
            yield Satrec.twoline2rv(first, second)
        except ValueError as error:
            raise InputError(
                f"{path}: the set that starts '{first[:32]}' is damaged or cut short. {remedy}"
            ) from error
