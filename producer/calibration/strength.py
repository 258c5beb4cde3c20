"""A calibration while it is fitted to the field's strength alone.

Plain least squares would cheat: shrinking the readings shrinks their noise, and housekeeping that
follows the orbit can supply the strength. So the columns are made from the readings as they would
be without their misfit (Gauss-Helmert), and the noise then has no say in the scale.
"""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from platmag.arrays import Floats
from platmag.frames import lengths, unit_vectors
from platmag.producer.calibration.adjustment import BASE, Adjustment
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.linear.terms import base_columns
from platmag.producer.calibration.solver.blocks import Series
from platmag.producer.calibration.solver.observations import Observations

_MOST_STEPS = 15
_SETTLED = 0.05
"""A step's change of the strength, as a share of the misfit."""
_TURNS_PER_STEP = 30.0


class StrengthAdjustment(Adjustment):
    def observations(self) -> list[Observations]:
        """A strength is blind to a turn of the field, but only to first order. So a slight weight
        across the field keeps each step's turn to where the second order is below the noise."""
        levels, changes = super().observations()
        along, strength = levels.weights.along, self.targets.reference[levels.rows]
        across = _TURNS_PER_STEP * np.sqrt(along) / strength / len(levels)
        weights = replace(levels.weights, across=np.minimum(across, along))
        return [replace(levels, weights=weights), changes]

    def refit(
        self, on_trial: Iterable[Hashable] = (), only: Iterable[Hashable] | None = None
    ) -> None:
        """Steps until it settles. Blocks are tried after that."""
        doubtful, only = list(on_trial), None if only is None else list(only)
        misfit = self._linearise()
        for _ in range(_MOST_STEPS):
            super().refit(only=only)
            before, misfit = misfit, self._linearise()
            if np.median(np.abs(misfit - before)) < _SETTLED * np.median(np.abs(misfit)):
                break
        if doubtful:
            super().refit(doubtful, only)
            self.refit(only=None if only is None else self.blocks.keys() & only)

    def _linearise(self) -> Floats:
        """Make the columns anew. Returns the misfit of the rows that have a reading."""
        time, readings = self.measurements.time, self.measurements.readings
        period, fields = self.timeline.period(time), self.fields()
        misfit = self.targets.reference[:, None] - lengths(fields)
        aligned = np.stack([each.apply(readings, period) for each in self.alignments], 1)
        self.field = self.mean_of(aligned + misfit[:, :, None] * unit_vectors(fields))
        self.field /= FIELD_SCALE_NT
        old = self.blocks[BASE]
        base = np.ascontiguousarray(base_columns(self.field, time, self.timeline).T)
        self.blocks[BASE] = Series(base, prior_nt=old.prior_nt, families=old.families)
        self.use_features(self.measurements.features)
        return misfit[self.present]
