"""Follow all the states through a stretch of rows."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from platmag.arrays import Bools, Floats, Times
from platmag.frames import unit_vectors
from platmag.producer.calibration.combination import Combination
from platmag.producer.calibration.data import MIN_ROWS
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.following.clock import FollowedClock, follow_clock
from platmag.producer.calibration.following.loads import (
    Load,
    LoadStates,
    find_load,
    follow_load,
    sized_for_each_sensor,
)
from platmag.producer.calibration.following.noise import extra_noise, white_noise
from platmag.producer.calibration.following.offset import follow_offset, offset_pace
from platmag.producer.calibration.following.residuals import ResidualSeries
from platmag.producer.calibration.following.ring import RingCurrent
from platmag.producer.calibration.following.steps import Step, follow_steps, level_strays
from platmag.producer.calibration.solver.windows import Windows
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import LOW_LATITUDE

_MOST_LOADS = 3


class Following(Fitted):
    """What training learnt about the states. The states themselves are no part of it."""

    clock: bool
    """Whether the clock may be followed."""
    stepping: bool = False
    """Whether the offsets stepped in training, so that no one level holds."""
    pace_nt: list[float] = [0, 0, 0]
    """How far they wandered in an orbit, on each axis."""
    loads: list[Load] = []
    noise_nt2: Array
    clock_s: float = 0.0
    offset_nt: list[float] = [0, 0, 0]
    """How far the clock and the offsets strayed in training: half the farthest."""

    def unfollowed(self, rows: AlignedRows) -> Floats:
        """The covariance that the states add to rows that are too few to follow them."""
        late = self.clock_s * rows.reference_rate
        return np.asarray(late[:, :, None] * late[:, None] + np.diag(np.square(self.offset_nt)))


@dataclass
class FollowedStates:
    time: Times
    extra_noise: Floats
    """Shape (rows, sensors), in nT²."""
    offsets: Floats
    """What the loads and steps add to each sensor, in nT: shape (rows, sensors, 3)."""
    covariance: Floats
    """From doubt about the states: shape (rows, 3, 3)."""
    ring_nt: Floats
    """The natural field that was set aside: shape (rows, 3)."""
    unsettled: Bools
    """Where the offset leaves its level for too short a time to be corrected."""
    clock: FollowedClock | None = None

    pace_nt: list[float] = field(default_factory=list)
    wander_freedom: float = 0.0

    loads: list[tuple[Load, LoadStates]] = field(default_factory=list)
    steps: list[tuple[int | None, Step]] = field(default_factory=list)
    """Each with its sensor, or None for all."""

    def add(self, amount: Floats, variance: Floats, vectors: Floats) -> None:
        """`vectors` has shape (sensors or 1, 3)."""
        self.offsets += amount[:, None, None] * vectors
        self.doubt(variance, vectors.mean(axis=0))

    def doubt(self, variance: Floats, vectors: Floats) -> None:
        rows = np.flatnonzero(variance > 1e-6)
        own = np.broadcast_to(vectors, (len(variance), 3))[rows]
        self.covariance[rows] += variance[rows, None, None] * own[:, :, None] * own[:, None]

    def listed(self) -> list[dict[str, Any]]:
        """Each state with its degrees of freedom, for the release."""
        found: list[dict[str, Any]] = []
        if clock := self.clock:
            jumps = [{"time": self._at(row), "seconds": size} for row, size in clock.jumps]
            extremes = {"least_s": clock.late_s.min(), "most_s": clock.late_s.max()}
            found.append({"state": "clock", "freedom": clock.freedom, **extremes, "jumps": jumps})
        for number, (_, states) in enumerate(self.loads, start=1):
            found.append({"state": f"load {number}", "freedom": states.switches})
        if self.wander_freedom:
            found.append({"state": "wandering offset", "freedom": self.wander_freedom})
        for sensor, step in self.steps:
            found.append(
                {
                    "state": "step" if step.row else "offset",
                    "freedom": 4 if step.row else 3,
                    "sensor": "all" if sensor is None else sensor + 1,
                    "time": self._at(step.row),
                    "nT": step.size_nt.round(2).tolist(),
                }
            )
        for sensor, extra in enumerate(self.extra_noise.T, start=1):
            if extra.any():
                levels = 1 + int(np.count_nonzero(np.diff(extra)))
                most = {"sensor": sensor, "most_extra_nT": np.sqrt(extra.max())}
                found.append({"state": "noise", "freedom": levels, **most})
        return found

    def _at(self, row: int) -> str:
        return f"{self.time[min(row, len(self.time) - 1)]}Z"


def follow(
    following: Following,
    combination: Combination,
    fields: Floats,
    rows: AlignedRows,
    *,
    discover: bool = False,
) -> FollowedStates:
    """`fields` has shape (rows, sensors, 3). With `discover`, new loads are looked for too."""
    windows, reference, sensors = Windows.of(rows.time), rows.reference_satellite, fields.shape[1]
    direction = unit_vectors(np.nanmean(fields, axis=1) + reference)
    noise = white_noise(
        windows, fields - reference[:, None], np.abs(rows.qd_latitude) < LOW_LATITUDE
    )
    states = FollowedStates(
        rows.time,
        extra_noise(noise, following.noise_nt2),
        np.zeros(fields.shape),
        np.zeros((len(rows), 3, 3)),
        np.zeros((len(rows), 3)),
        np.zeros(len(rows), bool),
    )
    # Weights from the errors would cancel part of any state that the sensors see differently.
    by_noise = np.diag(np.repeat(following.noise_nt2, 3))
    combination = combination.model_copy(update={"covariance": by_noise})
    series = ResidualSeries.of(rows, combination.predict(fields, states.extra_noise).field)
    northward, ring, with_ring = rows.orbit_angle < 0, RingCurrent(series, rows), series

    def set_ring_aside(explained: Floats | float) -> ResidualSeries:
        states.ring_nt = ring.field(with_ring.values - explained)
        return with_ring.less(states.ring_nt)

    def clock_field(of: ResidualSeries) -> Floats | float:
        states.clock = follow_clock(of, rows.reference_rate, northward) if following.clock else None
        return states.clock.late_s[:, None] * rows.reference_rate if states.clock else 0.0

    series = set_ring_aside(0.0)
    timing = clock_field(series)
    known = list(following.loads)
    while known or (discover and len(states.loads) < _MOST_LOADS):
        rest = series.less(timing + states.offsets.mean(axis=1))
        found = (known[0], follow_load(rest, known.pop(0))) if known else find_load(rest, sensors)
        if not found:
            break
        if discover:
            left = fields - states.offsets - reference[:, None]
            found = sized_for_each_sensor(*found, series, left), found[1]
        states.loads.append(found)
        states.add(found[1].mean - found[0].mean_state, found[1].variance, found[0].vectors_nt)
    loads = states.offsets.mean(axis=1)
    if states.loads:
        series = set_ring_aside(timing + loads)
        timing = clock_field(series.less(loads))
    steps, states.unsettled = follow_steps(
        series.less(timing + loads), free_start=following.stepping
    )
    for step in steps:
        states.steps.append((None, step))
        states.add(step.begun, step.begun * (1 - step.begun), step.size_nt[None])
    if steps:
        latest = np.searchsorted([step.row for step in steps], np.arange(len(rows)), "right") - 1
        states.covariance += np.array([step.covariance for step in steps])[latest]
    rest = series.less(timing + states.offsets.mean(axis=1))
    states.pace_nt = offset_pace(rest, rows.quiet).tolist() if discover else following.pace_nt
    if any(states.pace_nt):
        offset, states.wander_freedom = follow_offset(rest, np.array(states.pace_nt))
        states.offsets += offset[:, None]
    if len(steps) > 1:
        clock_field(series.less(states.offsets.mean(axis=1)))
    if clock := states.clock:
        states.doubt(clock.variance_s2, rows.reference_rate)
    if sensors > 1:
        _follow_each_sensor(states, combination, fields - states.offsets, direction)
    return states


def _follow_each_sensor(
    states: FollowedStates, combination: Combination, fields: Floats, direction: Floats
) -> None:
    """Steps that set a sensor apart from the others. Nature cancels there, at every latitude."""
    combined = combination.predict(fields, states.extra_noise).field
    for sensor, apart in enumerate(fields.swapaxes(0, 1) - combined):
        rows = np.isfinite(apart[:, 0])
        if rows.sum() < MIN_ROWS:
            continue
        windows, everywhere = Windows.of(states.time[rows]), np.ones(rows.sum(), bool)
        if not level_strays(windows, apart[rows]):
            continue
        series = ResidualSeries(windows, apart[rows], direction[rows], everywhere)
        for step in follow_steps(series, free_start=False)[0]:
            begun = step.begun[np.maximum(np.cumsum(rows) - 1, 0)]
            states.steps.append((sensor, replace(step, begun=begun)))
            states.offsets[:, sensor] += begun[:, None] * step.size_nt
