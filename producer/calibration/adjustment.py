"""A calibration while it is fitted: its blocks, their coefficients, and what they leave."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.frames import lengths, unit_vectors
from platmag.producer.calibration.alignment import FIELD_SCALE_NT, Alignment
from platmag.producer.calibration.combination import Combination
from platmag.producer.calibration.data import MIN_ROWS, Measurements, Targets
from platmag.producer.calibration.linear.model import Linear, Sensor
from platmag.producer.calibration.linear.terms import (
    Term,
    base_columns,
    base_families,
    features_of,
    shape_values,
)
from platmag.producer.calibration.observing import observe
from platmag.producer.calibration.solver.blocks import Block, Patterns, Series
from platmag.producer.calibration.solver.equations import Equations
from platmag.producer.calibration.solver.keeping import Trial
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.calibration.solver.solution import Solution, narrowed_penalty, solve
from platmag.producer.calibration.solver.windows import Windows
from platmag.producer.calibration.timeline import Timeline
from platmag.producer.features.feature import FeatureValues

BASE = "base"
_GROSS_SHARE = 0.1
"""Of the field: a reading that is further off is no reading."""
_MOSTLY = 0.9
_SMOOTH_S = 48.0
"""Patterns hardly change within this time, so they are fitted to means over it."""


class Adjustment:
    """Each sensor's aligned reading, plus the effects of all blocks, should meet the reference."""

    def __init__(
        self,
        measurements: Measurements,
        targets: Targets,
        timeline: Timeline,
        alignments: list[tuple[Alignment, Bools]],
    ) -> None:
        self.measurements, self.targets, self.timeline = measurements, targets, timeline
        self.windows = Windows.of(measurements.time)
        period = timeline.period(measurements.time)
        aligned = np.stack([each.apply(measurements.readings, period) for each, _ in alignments], 1)
        near = lengths(aligned - self._reference(aligned)) < _GROSS_SHARE * lengths(aligned)
        present = near | np.column_stack([fitted for _, fitted in alignments])
        # A sensor that mostly reads no field would spoil the mean, on which all are fitted.
        works = 2 * near.sum(axis=0) > present.sum(axis=0)
        used = np.flatnonzero(works | ~works.any())
        self.alignments, aligned = [alignments[each][0] for each in used], aligned[:, used]
        self.present: Bools = present[:, used]
        self.field = self.mean_of(aligned) / FIELD_SCALE_NT
        base = np.ascontiguousarray(base_columns(self.field, measurements.time, timeline).T)
        self.blocks: dict[Hashable, Block] = {
            BASE: Series(base, sharp=False, families=np.repeat(base_families(timeline), 3))
        }
        self.coefficients: dict[Hashable, Floats] = {}
        self.priors_nt: dict[Hashable, Floats] = {}
        """As the evidence last narrowed them."""
        self.followed: Floats | float = 0.0
        """What no block holds, and the sensors read too much: shape (rows, sensors, 3)."""
        self.polar_vectors = False
        """Whether a block takes the polar currents, so that vectors count there too."""
        self.solution: Solution | None = None

    @property
    def sensors(self) -> int:
        return len(self.alignments)

    @property
    def terms(self) -> list[Term]:
        return [key for key in self.blocks if isinstance(key, Term)]

    @property
    def series(self) -> list[Hashable]:
        return [key for key, block in self.blocks.items() if isinstance(block, Series)]

    def use_features(self, features: FeatureValues) -> None:
        self.measurements = replace(self.measurements, features=features)
        self.blocks |= {term: self.series_of(term) for term in self.terms}

    def series_of(self, term: Term) -> Series:
        values = shape_values(term.shape, self.measurements.features)
        columns = term.columns(values, self.field).T.astype(np.float32, order="C")
        return Series(columns, sharp=term.kind == "offset")

    def drop(self, keys: Iterable[Hashable]) -> None:
        for key in list(keys):
            for store in (self.blocks, self.coefficients, self.priors_nt):
                store.pop(key, None)

    def linear(self) -> Linear:
        terms = self.terms
        own = np.concatenate([self._coefficients(key) for key in (BASE, *terms)])
        sensors = [
            Sensor(alignment=alignment, terms=terms, coefficients=each.reshape(-1, 3))
            for alignment, each in zip(self.alignments, own.T, strict=True)
        ]
        return Linear(timeline=self.timeline, sensors=sensors)

    def fields(self, without: Iterable[Hashable] = ()) -> Floats:
        """Shape (rows, sensors, 3), with the effect of every block but these; NaN for none."""
        fields = self.linear().fields(self.measurements)
        for key in self.coefficients.keys() - {BASE, *self.terms, *without}:
            fields += self.blocks[key].effect(self.coefficients[key]).mT
        fields[~self.present] = np.nan
        return fields

    def mean_of(self, vectors: Floats) -> Floats:
        """Over the sensors that are present; zero where none is."""
        total = np.where(self.present[:, :, None], vectors, 0).sum(axis=1)
        mean: Floats = total / np.maximum(self.present.sum(axis=1), 1)[:, None]
        return mean

    @property
    def complete(self) -> Bools:
        """The rows with a reading and, unless most lack them, with the features in use."""
        features = self.measurements.features
        whole = np.ones(len(self.field), bool)
        for name in features_of(self.terms):
            whole &= ~(features.filled.get(name, ~whole) | features.far.get(name, ~whole))
        return np.asarray(self.present.any(axis=1) & (whole | (whole.mean() < 0.5)))

    def combination(self, preferred: Bools | None = None) -> Combination:
        """From the trusted rows, or the `preferred` ones of them if each sensor has enough."""
        rows = self.targets.trusted & self.complete
        if preferred is not None and self.present[rows & preferred].sum(axis=0).min() >= MIN_ROWS:
            rows &= preferred
        return Combination.fit(
            (self.fields() - self.followed - self.targets.reference[:, None])[rows]
        )

    def observations(self, *, searching: bool = False) -> list[Observations]:
        """The levels, and the changes. An absent sensor is given the others' misfit."""
        fields = self.fields() - self.followed
        reference = self._reference(fields)
        misfit = reference - fields
        mean = self.mean_of(misfit)
        misfit = np.where(self.present[:, :, None], misfit, mean[:, None])
        direction = unit_vectors(2 * self.mean_of(reference) - mean + 1e-9)
        return observe(
            self.windows,
            misfit.mT,
            direction,
            self.targets,
            self.complete,
            self.polar_vectors,
            searching,
        )

    def equations(self, blocks: dict[Hashable, Block], tables: list[Observations]) -> Equations:
        """The blocks that are left out keep their coefficients."""
        return Equations.of(blocks, tables, self.coefficients)

    def refit(
        self, on_trial: Iterable[Hashable] = (), only: Iterable[Hashable] | None = None
    ) -> None:
        """One reweighted step for all blocks, or `only` some. Those on trial go unless they earn
        their place."""
        tables = self.observations()
        blocks = self.blocks if only is None else {key: self.blocks[key] for key in only}
        doubtful = [key for key in dict.fromkeys(on_trial) if key in blocks]
        if any(isinstance(block, Patterns) for block in blocks.values()):
            tables[:1] = tables[0].averaged(self.windows.rows(_SMOOTH_S) | 1, self.windows.paired)
        if not doubtful:
            tables = [
                replace(each, fold=np.arange(len(each)) * 2 // len(each))
                for each in tables
                if len(each)
            ]
        equations = self.equations(blocks, tables)
        penalty = narrowed_penalty(equations)
        self.priors_nt |= {key: penalty[place] ** -0.5 for key, place in equations.places.items()}
        if doubtful:
            trial = Trial(equations, penalty, np.arange(len(penalty)))
            for key in doubtful:
                if trial.surplus(equations.places[key], common=blocks[key].common) <= 0:
                    trial.sweep.toggle(equations.places[key])
                    self.drop([key])
        self.solution = solve(
            equations, [key for key in equations.places if key in self.blocks], penalty
        )
        self.coefficients |= self.solution.coefficients
        for sensor in np.flatnonzero(
            self.present.mean(axis=0) < _MOSTLY * self.present.any(axis=1).mean()
        ):
            self._refit_sensor(int(sensor))

    def _refit_sensor(self, sensor: int) -> None:
        """On its own rows alone, for one that is often absent."""
        present, own = self.present[:, sensor], slice(sensor, sensor + 1)
        tables = [
            replace(table, misfit=table.misfit[:, :, own])[
                present[table.rows] & present[table.rows - table.are_changes]
            ]
            for table in self.observations()
        ]
        blocks = {key: self.narrowed(key) for key, block in self.blocks.items() if not block.common}
        equations = Equations.of(
            blocks, tables, {key: self._coefficients(key)[:, own] for key in blocks}
        )
        for key, fit in solve(equations, list(blocks), equations.penalty).coefficients.items():
            self.coefficients[key] = self._coefficients(key)
            self.coefficients[key][:, own] = fit

    def narrowed(self, key: Hashable) -> Block:
        block = self.blocks[key]
        return (
            block
            if block.families is None or key not in self.priors_nt
            else replace(block, prior_nt=self.priors_nt[key])
        )

    def _coefficients(self, key: Hashable) -> Floats:
        return self.coefficients.get(key, np.zeros((self.blocks[key].size, self.sensors)))

    def _reference(self, fields: Floats) -> Floats:
        """For each sensor. A known strength is laid along the sensor's own field."""
        reference = self.targets.reference
        if reference.ndim == 1:
            return reference[:, None, None] * unit_vectors(fields)
        return np.broadcast_to(reference[:, None], fields.shape)
