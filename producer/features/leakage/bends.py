"""How far a series departs from the line between its neighbours, some seconds either side.

Offsets, drifts and the errors of an on-board model are smooth, and so hardly show.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from platmag.arrays import Bools, Floats, Ints, evenly
from platmag.frames import lengths
from platmag.producer.features.leakage.residual import RoughResidual
from platmag.producer.features.leakage.witness import Witness

_LAGS_S = (4.0, 16.0, 48.0, 128.0)  # slow logs and smooth currents need the long ones
_CANDIDATE_RUNS, _FEWEST_RUNS = 16_000, 100
MOST_RUNS = 1200
"""That a test looks at."""
_RUN = np.arange(-2, 3)


@dataclass(frozen=True)
class Runs:
    """Runs of five rows at one lag. Arrays have a run in each column."""

    rows: Ints
    share: Floats
    """For the three inner rows: the weight of the earlier neighbour."""

    def __len__(self) -> int:
        return len(self.rows.T)

    def on(self, runs: Ints | Bools) -> "Runs":
        return Runs(self.rows[:, runs].copy(), self.share[:, runs].copy())

    def bends(self, on_rows: Floats) -> Floats:
        """Of the inner rows, from values or vectors on `rows`."""
        share = self.share if on_rows.ndim == 2 else self.share[..., None]
        return on_rows[1:-1] - on_rows[2:] - share * (on_rows[:-2] - on_rows[2:])


@dataclass(frozen=True)
class ResidualBends:
    """The mean of the sensors' bends, in the satellite frame."""

    runs: Runs
    vector: Floats
    direction: Floats
    """Of the field."""

    def on(self, runs: Ints | Bools) -> "ResidualBends":
        return ResidualBends(self.runs.on(runs), self.vector[:, runs], self.direction[:, runs])

    def apart(self, witness: Witness) -> "ResidualBends":
        """The runs that share no bend, so that none is counted twice."""
        seconds = witness.seconds[self.runs.rows]
        length = 1.5 * np.median(seconds[3] - seconds[1])
        return self.on(np.unique(seconds[2] // length, return_index=True)[1])

    @cached_property
    def along(self) -> Floats:
        along: Floats = np.einsum("...i,...i->...", self.vector, self.direction)
        return along

    @cached_property
    def across(self) -> Floats:
        """Its size."""
        return lengths(self.vector - self.along[..., None] * self.direction)


@dataclass(frozen=True)
class ColumnBends:
    values: Floats
    least_slope: float
    """If it changes by less for each nT, it holds too little of the residual to matter."""

    def on(self, residual: ResidualBends) -> Floats:
        """Zero for a run that touches a gap."""
        bends = residual.runs.bends(self.values[residual.runs.rows])
        bends[:, np.isnan(bends.sum(axis=0))] = 0
        return bends

    def responds(self, response: Floats, vectors: Floats) -> bool:
        """Whether this response to these vectors reaches the least slope."""
        return bool(np.mean(response**2) > self.least_slope**2 * np.mean(vectors**2))


def residual_bends(witness: Witness, residual: RoughResidual, rows: Ints) -> list[ResidualBends]:
    """One for each lag at which `rows`, in the order of time, have enough runs."""
    found = []
    for runs in _runs(witness.seconds[rows], rows) if residual else []:
        each = np.array([runs.bends(misfit) for misfit in residual.of_each_sensor(runs.rows)])
        direction = residual.direction(runs.rows[1:-1])
        known = np.isfinite(each).all(axis=(1, 3), keepdims=True)
        mean = np.where(known, each, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        usable = known.any(axis=0).ravel() & np.isfinite(direction).all(axis=(0, 2))
        vector = mean if witness.has_vector else mean * direction
        if usable.sum() >= _FEWEST_RUNS:
            found.append(ResidualBends(runs, vector, direction).on(usable))
    return found


def in_all_frames(witness: Witness, bends: ResidualBends, vectors: Floats) -> Floats:
    """The components of `vectors`, which go with `bends`, in each frame and along the field."""
    flat, frames = vectors.reshape(-1, 3), witness.frames(bends.runs.rows[1:-1].ravel())
    along = np.sum(flat * bends.direction.reshape(-1, 3), axis=1)
    components = np.column_stack([flat, *(frame.apply(flat) for frame in frames), along])
    return components.reshape(*vectors.shape[:-1], -1)


def _runs(times: Floats, numbers: Ints) -> list[Runs]:
    step, found = float(np.median(np.diff(times))), []
    for lag in step * np.unique(np.maximum(np.round(np.array(_LAGS_S) / step), 1)):
        centres = evenly(
            np.unique((times + step / 2) // lag, return_index=True)[1], _CANDIDATE_RUNS
        )
        wanted = times[centres] + lag * _RUN[:, None]
        nearest = np.searchsorted((times[1:] + times[:-1]) / 2, wanted)
        nearest = nearest[:, (np.abs(times[nearest] - wanted) < 0.4 * lag).all(axis=0)]
        at = times[nearest]
        found.append(Runs(numbers[nearest], (at[2:] - at[1:-1]) / (at[2:] - at[:-2])))
    return [runs for runs in found if len(runs) >= _FEWEST_RUNS]
