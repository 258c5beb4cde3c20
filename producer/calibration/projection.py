"""A calibration whose columns are made from the readings as they would be without their misfit.

Plain least squares cheats, for shrinking the readings shrinks their noise. It does so along an axis
on which the field hardly varies, and on all axes if housekeeping can supply the field's strength.
With these columns (Gauss-Helmert) the noise has no say in the scale, so the changes from row to row
may size them too.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.frames import lengths
from platmag.producer.calibration.adjustment import BASE, Adjustment
from platmag.producer.calibration.alignment import FIELD_SCALE_NT, Alignment
from platmag.producer.calibration.data import Measurements, Targets
from platmag.producer.calibration.linear.terms import Term, base_columns, base_families
from platmag.producer.calibration.solver.blocks import UNKNOWN_NT, Series
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.calibration.timeline import Timeline

_MOST_STARTS, _MOST_STEPS = 8, 8
_SETTLED = 0.1
"""A step's change of the misfit, as a share of it."""
_TURNS_PER_STEP = 30.0
_MATRIX_NT, _BEND_NT = 5000.0, 500.0
"""The widest priors of the matrix's correction, and of what makes the gain vary. Along a direction
that the field hardly takes, nothing else bounds them."""


class ProjectedAdjustment(Adjustment):
    @staticmethod
    def first_fit(
        measurements: Measurements,
        targets: Targets,
        timeline: Timeline,
        alignments: list[tuple[Alignment, Bools]],
    ) -> "ProjectedAdjustment":
        """The matrix's prior pulls toward the alignments. If the data moves it beyond that prior,
        they were wrong and would bias the scale, so the fit starts again from where it got to."""
        for _ in range(_MOST_STARTS):
            fit = ProjectedAdjustment(measurements, targets, timeline, alignments)
            fit.refit()
            if np.linalg.matrix_norm(fit._corrections[:, :, 1:], ord=2).max() < _MATRIX_NT:
                break
            alignments = list(zip(fit._corrected_alignments(), fit.present.T, strict=True))
        return fit

    def observations(self, *, searching: bool = False) -> list[Observations]:
        """A strength is blind to a turn of the field, but only to first order. So a slight weight
        across the field keeps each step's turn to where the second order is below the noise."""
        levels, *others = super().observations(searching=searching)
        if self.targets.reference.ndim == 1:
            along, strength = levels.weights.along, self.targets.reference[levels.rows]
            across = np.minimum(_TURNS_PER_STEP * np.sqrt(along) / strength / len(levels), along)
            levels = replace(levels, weights=replace(levels.weights, across=across))
        return [levels, *others]

    def series_of(self, term: Term) -> Series:
        series = super().series_of(term)
        return replace(series, sharp=True, prior_nt=_BEND_NT) if term.kind == "gain" else series

    def refit(
        self, on_trial: Iterable[Hashable] = (), only: Iterable[Hashable] | None = None
    ) -> None:
        """Steps until it settles. Blocks are tried after that."""
        doubtful, only = list(on_trial), None if only is None else list(only)
        misfit = self._project()
        least, best = np.inf, self.coefficients.copy()
        for _ in range(_MOST_STEPS):
            super().refit(only=only)
            before, misfit = misfit, self._project()
            size = float(np.median(lengths(misfit)))
            if size > (1 + _SETTLED) * least:  # the steps need not descend, and may run away
                self.coefficients = best
                self._project()
                break
            if size < least:
                least, best = size, self.coefficients.copy()
            if np.median(lengths(misfit - before)) < _SETTLED * size:
                break
        if doubtful:
            count = len(self.blocks)
            super().refit(doubtful, only)
            if len(self.blocks) < count:
                self.refit(only=only and [key for key in only if key in self.blocks])

    @property
    def _corrections(self) -> Floats:
        """Of the alignments, from 1 and the scaled field: shape (sensors, periods, 4, 3)."""
        own = self._coefficients(BASE)[: 12 * self.timeline.periods]
        return own.T.reshape(self.sensors, -1, 4, 3)

    def _corrected_alignments(self) -> Iterator[Alignment]:
        for each, correction in zip(self.alignments, self._corrections, strict=True):
            maps = each.maps + each.maps @ correction[:, 1:] / FIELD_SCALE_NT
            maps[:, 0] += correction[:, 0]
            yield Alignment(sensor=each.sensor, maps=maps)

    def _project(self) -> Floats:
        """Make the columns anew. Returns the misfit of each reading."""
        time, readings = self.measurements.time, self.measurements.readings
        period, fields = self.timeline.period(time), self.fields() - self.followed
        misfit = self._reference(fields) - fields
        aligned = np.stack([each.apply(readings, period) for each in self.alignments], 1)
        gains = np.eye(3) + self._corrections[:, :, 1:] / FIELD_SCALE_NT
        aligned += np.einsum("nsi,snij->nsj", misfit, np.linalg.pinv(gains)[:, period])
        self.field = self.mean_of(aligned) / FIELD_SCALE_NT
        families = base_families(self.timeline)
        prior = np.where(families < 0, _MATRIX_NT, _BEND_NT)
        prior[: 4 * self.timeline.periods : 4] = UNKNOWN_NT
        base = np.ascontiguousarray(base_columns(self.field, time, self.timeline).T)
        self.blocks[BASE] = Series(base, prior_nt=prior.repeat(3), families=families.repeat(3))
        self.use_features(self.measurements.features)
        return misfit[self.present]
