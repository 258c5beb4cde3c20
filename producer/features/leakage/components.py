"""Columns that are a component of a reading less a model, in any frame."""

from functools import cached_property

import numpy as np

from platmag.arrays import Floats
from platmag.frames import lengths
from platmag.producer.features.leakage.auroral_runs import AuroralRuns
from platmag.producer.features.leakage.bends import ColumnBends, ResidualBends, in_all_frames
from platmag.producer.features.leakage.evidence import SIGMAS, Association, Regressors, run_weights
from platmag.producer.features.leakage.witness import Witness

_LOUDER, _LOUDER_WITHOUT_LATITUDE = 1.5, 2.5
"""Runs that are chosen by the strength differ in the field's direction, so a source differs too."""
_SLOPE_FACTOR = 1.25
_LOUD_CORRELATION = 0.5
_MISFIT_SHARE = 0.5


class ComponentTest:
    """At low latitudes, learn how the residual gives the column. Then predict it in the aurora.

    For a source, the prediction holds an aurora that the column lacks.
    """

    def __init__(self, witness: Witness, runs: AuroralRuns) -> None:
        self._witness, self._runs = witness, runs

    def finds(self, column: ColumnBends) -> bool:
        runs = self._runs
        least = _LOUDER if runs.knows_latitude else _LOUDER_WITHOUT_LATITUDE
        if runs.louder < least or not runs.coupled_at_low_latitudes(low := column.on(runs.low)):
            return False
        loud = column.on(runs.loud)
        axes, residual, _ = max(self._frames, key=lambda each: each[2].fit(loud * self._loud[2])[1])
        recipe = residual.fit(low * runs.low_weights)[0]
        expected = (residual.design @ recipe).reshape(low.shape)
        if not column.responds(expected, residual.design):
            return False
        for bends, (along, across, weights) in (
            (column.on(runs.polar), self._polar),
            (loud, self._loud),
        ):
            parallel, aurora = along[..., axes] @ recipe, across[..., axes] @ recipe
            # What goes with the strength is not the aurora.
            strength = Regressors((parallel * weights)[..., None])
            link = Association.of(strength.left(bends * weights), strength.left(aurora * weights))
            if not (link.sigmas > SIGMAS and link.has_unit_slope(_SLOPE_FACTOR)):
                return False
        if link.correlation < _LOUD_CORRELATION:
            return False
        usual = np.median(np.square(low - expected / runs.low_weights))
        excess = np.median(np.square(loud - parallel - aurora)) - usual
        return bool(excess < _MISFIT_SHARE * np.median(aurora**2)) and not runs.is_source(loud)

    @cached_property
    def _frames(self) -> list[tuple[slice, Regressors, Regressors]]:
        """Each frame's axes, and the residual in them at low latitudes and in the loud runs."""
        along, across, weights = self._loud
        low, loud = self._runs.low_residual.design, (along + across) * weights[:, None]
        frames = [slice(first, first + 3) for first in range(0, low.shape[1] - 1, 3)]
        return [(axes, Regressors(low[:, axes]), Regressors(loud[..., axes])) for axes in frames]

    @cached_property
    def _loud(self) -> tuple[Floats, Floats, Floats]:
        return self._parts(self._runs.loud)

    @cached_property
    def _polar(self) -> tuple[Floats, Floats, Floats]:
        return self._parts(self._runs.polar)

    def _parts(self, bends: ResidualBends) -> tuple[Floats, Floats, Floats]:
        """The residual along the field and across it, and the runs' weights."""
        along = bends.along[..., None] * bends.direction
        first, second = (
            in_all_frames(self._witness, bends, each) for each in (along, bends.vector - along)
        )
        return first, second, run_weights(lengths(bends.vector))
