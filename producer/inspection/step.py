"""Does a sensor's calibration step, sharply and for good, where the mission file has no break?"""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.frames import lengths
from platmag.producer.calibration.affine import Affine
from platmag.producer.inspection.case import Case
from platmag.producer.inspection.misfit import FEWEST_ROWS
from platmag.producer.inspection.switches import housekeeping_switches
from platmag.times import tai_to_utc

_SMALLEST_STEP_NT = 50.0
# In residuals of a linear fit: enough to look closer, and enough to be sure.
_SUSPECT, _SURE = 1.5, 2.5
_WINDOWS_EACH_SIDE = _ORBITS_EACH_SIDE = 2


@dataclass(frozen=True)
class _Rows:
    tai_us: Ints
    readings: Floats
    reference: Floats

    def __getitem__(self, rows: slice | np.ndarray) -> "_Rows":
        return _Rows(self.tai_us[rows], self.readings[rows], self.reference[rows])

    def __len__(self) -> int:
        return len(self.tai_us)

    def fit(self) -> Affine:
        return Affine.fit(self.readings, self.reference)

    def misfits(self, affine: Affine) -> Floats:
        return affine.misfits(self.readings, self.reference)

    def misfit(self, affine: Affine) -> float:
        return float(np.median(self.misfits(affine)))


@dataclass(frozen=True)
class _Suspicion:
    sensor: int
    early: Affine
    late: Affine
    span: slice
    """Of the sampler's times: the step lies in it."""
    contrast: float

    def is_late(self, rows: _Rows) -> np.ndarray:
        return rows.misfits(self.late) < rows.misfits(self.early)


def step_finding(case: Case) -> str | None:
    sample, suspicions = case.sample, []
    for sensor in np.flatnonzero(np.isfinite(case.misfits)).tolist():
        segments = case.judge_of(sample, sensor).segments
        rows = _Rows(sample.tai_us, sample.readings[:, sensor], sample.reference)
        for segment in np.unique(segments):
            known = (segments == segment) & np.isfinite(rows.readings[:, 0])
            suspicions += _suspect(case, sensor, rows[known])
    if not suspicions:
        return None
    suspicion = max(suspicions, key=lambda each: each.contrast)
    index = _locate(case, suspicion)
    size_nt = _confirmed_size(case, suspicion, index)
    step_us = int(case.sampler.times_us[index])
    if not size_nt or housekeeping_switches(case.sampler.mission, step_us):
        return None
    time = tai_to_utc(np.array([step_us]))[0][0].astype("M8[s]")
    return (
        f"The calibration of sensor {suspicion.sensor + 1} steps by about {size_nt:,.0f} nT at "
        f"{time}. Add that time to `breaks` in [magnetometers]."
    )


def _suspect(case: Case, sensor: int, rows: _Rows) -> list[_Suspicion]:
    """The best split between two windows, if the two sides differ."""
    times, windows = case.sampler.times_us, case.sampler.windows()
    edges = np.searchsorted(rows.tai_us, [times[window.start] for window in windows])
    filled = np.flatnonzero(np.diff(edges, append=len(rows)) >= FEWEST_ROWS)
    splits = range(_WINDOWS_EACH_SIDE, len(filled) - _WINDOWS_EACH_SIDE + 1)
    if not splits:
        return []

    def sides(split: int) -> tuple[_Rows, _Rows]:
        return rows[: edges[filled[split]] : 2], rows[edges[filled[split]] :: 2]

    split = min(splits, key=lambda s: sum(np.log1p(x.misfits(x.fit())).sum() for x in sides(s)))
    before, after = sides(split)
    early, late = before.fit(), after.fit()
    noise = max(before.misfit(early), after.misfit(late), 1e-9)
    size = _size(rows, early, late)
    span = slice(windows[filled[split - 1]].start, windows[filled[split]].stop)
    suspicion = _Suspicion(sensor, early, late, span, size / noise)
    first, last = rows[: edges[filled[1]]], rows[edges[filled[-1]] :]
    lasting = suspicion.is_late(first).mean() < 0.5 < suspicion.is_late(last).mean()
    working = noise < case.good_fit_nt
    clear = size > max(_SUSPECT * noise, _SMALLEST_STEP_NT)
    return [suspicion] if lasting and working and clear else []


def _locate(case: Case, suspicion: _Suspicion) -> int:
    """The first row after the step, among the sampler's times."""
    orbit, (first, end) = case.sampler.rows_per_orbit, (suspicion.span.start, suspicion.span.stop)
    while end - first > 6 * orbit:
        middle = (first + end - orbit) // 2
        rows = _read(case, suspicion, middle, middle + orbit)
        if len(rows) and suspicion.is_late(rows).mean() > 0.5:
            end = middle + orbit
        else:
            first = middle
    for _ in range(2):  # the second look is at every row
        rows = _read(case, suspicion, first, end, at_most=2000)
        if not len(rows):
            break
        votes = np.cumsum(np.where(suspicion.is_late(rows), 1, -1))
        change = min(int(np.argmin(np.append(0, votes))), len(rows) - 1)
        index = int(np.searchsorted(case.sampler.times_us, rows.tai_us[change]))
        reach = 50 + (end - first) // 100
        first, end = index - reach, index + reach
    return int(first + end) // 2


def _confirmed_size(case: Case, suspicion: _Suspicion, index: int) -> float:
    """In nT, if each nearby orbit and the minutes at the step agree; a drift gives zero."""
    reach = _ORBITS_EACH_SIDE * case.sampler.rows_per_orbit
    before = _read(case, suspicion, index - reach, index, at_most=800)[::-1]
    after = _read(case, suspicion, index, index + reach, at_most=800)
    if min(len(before), len(after)) < 2 * FEWEST_ROWS:
        return 0
    early, late = before.fit(), after.fit()
    for rows, own, other in ((before, early, late), (after, late, early)):
        half = len(rows) // 2
        parts = (rows[:half], _SURE), (rows[half:], _SURE), (rows[: half // 5], 1)
        if any(part.misfit(other) < ratio * part.misfit(own) for part, ratio in parts):
            return 0
    size = _size(after, early, late)
    whole_change = _size(after, suspicion.early, suspicion.late)
    return size if size > max(_SMALLEST_STEP_NT, whole_change / 3) else 0


def _size(rows: _Rows, early: Affine, late: Affine) -> float:
    return float(np.median(lengths(late(rows.readings) - early(rows.readings))))


def _read(case: Case, suspicion: _Suspicion, first: int, end: int, at_most: int = 200) -> _Rows:
    sample = case.sampler.take([slice(max(first, 0), end)], rows=at_most)
    rows = _Rows(sample.tai_us, sample.readings[:, suspicion.sensor], sample.reference)
    return rows[np.isfinite(rows.readings[:, 0])]
