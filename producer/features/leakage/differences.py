"""Columns made from a reading less a model, which look like a source until their bends are seen."""

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.features.leakage.auroral_runs import AuroralRuns
from platmag.producer.features.leakage.bends import ColumnBends, residual_bends
from platmag.producer.features.leakage.cadence import logged_rows
from platmag.producer.features.leakage.components import ComponentTest
from platmag.producer.features.leakage.crust import CrustTest
from platmag.producer.features.leakage.residual import RoughResidual
from platmag.producer.features.leakage.roughness import AuroralTie, RoughnessTest
from platmag.producer.features.leakage.strength import StrengthTest
from platmag.producer.features.leakage.witness import Witness

FROM_READINGS = "made from the readings: it holds the natural field"
FROM_STRENGTH = "made from the readings: it holds the measured strength"
AURORA = "follows the aurora"

_GLIMPSE_ROWS, _GLIMPSE_S = 2000, 2000.0
_SAME_LOG = 0.8
_LOGS_KEPT = 32


class DifferenceScreen:
    """Judges each column on the rows at which it was logged."""

    def __init__(self, witness: Witness) -> None:
        self._witness, self._residual = witness, RoughResidual(witness)
        self._in_order = witness.in_order
        times = witness.seconds[self._in_order]
        count = max(_GLIMPSE_ROWS, int(np.searchsorted(times, times[0] + _GLIMPSE_S)))
        self._glimpse = self._in_order[:count]
        self._on_all_rows = _BendTests(witness, self._residual, self._in_order)
        self._on_logs: list[tuple[Bools, _BendTests]] = []

    def kind(self, column: ColumnBends) -> str | None:
        return self._tests_for(column.values).kind(column)

    def _tests_for(self, values: Floats) -> "_BendTests":
        seconds = self._witness.seconds
        glimpse = logged_rows(seconds[self._glimpse], values[self._glimpse])
        if glimpse is None:
            return self._on_all_rows
        for known, tests in self._on_logs:  # the columns of a table share their times
            if np.count_nonzero(known & glimpse) > _SAME_LOG * np.count_nonzero(known | glimpse):
                return tests
        logged = logged_rows(seconds[self._in_order], values[self._in_order])
        if logged is None:
            return self._on_all_rows
        tests = _BendTests(self._witness, self._residual, self._in_order[logged])
        tests = tests if tests.apply else self._on_all_rows
        self._on_logs = [(glimpse, tests), *self._on_logs[: _LOGS_KEPT - 1]]
        return tests


class _BendTests:
    def __init__(self, witness: Witness, residual: RoughResidual, rows: Ints) -> None:
        lags, located = residual_bends(witness, residual, rows), witness.located
        self.apply = bool(lags)
        auroral = [AuroralRuns(witness, bends) for bends in lags if witness.has_vector]
        apart = [bends.apart(witness) for bends in lags]
        self._strength = [StrengthTest(witness, bends) for bends in apart]
        self._vector: list[CrustTest | ComponentTest] = []
        if located and located.lithosphere_nec.any():
            self._vector += [CrustTest(witness, bends, located) for bends in apart]
        self._vector += [ComponentTest(witness, runs) for runs in auroral]
        self._roughness = [RoughnessTest(runs) for runs in auroral]

    def kind(self, column: ColumnBends) -> str | None:
        if any(test.finds(column) for test in self._strength):
            return FROM_STRENGTH
        if any(test.finds(column) for test in self._vector):
            return FROM_READINGS
        ties = {test.tie(column) for test in self._roughness}
        if AuroralTie.EVERYWHERE in ties:
            return FROM_READINGS
        return AURORA if AuroralTie.AURORA_ONLY in ties else None
