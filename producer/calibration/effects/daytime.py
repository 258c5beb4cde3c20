"""Keep the daytime currents out of the calibration, though they follow the Sun as arrays do."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from platmag.arrays import Floats
from platmag.producer.calibration.adjustment import Adjustment
from platmag.producer.calibration.effects.nature import (
    DAY_TO_DAY,
    daytime_currents,
    usual_daytime_nt,
)
from platmag.producer.calibration.robust import robust_sigma
from platmag.producer.calibration.solver.blocks import Patterns, hats
from platmag.producer.calibration.solver.weights import SHARP_S
from platmag.producer.preparation.rows import AlignedRows

PATTERN, STRENGTH = DAYTIME = "daytime pattern", "daytime strength"

_SPELL_S, _MOST_SPELLS = 43_200.0, 120


class Daytime:
    """A pattern, and its strength from day to day.

    It acts only as far as the usual currents exceed the errors that the fit leaves in the dark.
    Below that it could not be told from them, and would only give them a place to hide.
    """

    def __init__(self, fit: Adjustment, rows: AlignedRows) -> None:
        self._fit, self._rows, self._usual_nt = fit, rows, usual_daytime_nt(rows)
        self._whole: Patterns | None = None
        seconds = fit.windows.seconds
        knots = np.linspace(0, seconds[-1], min(2 + int(seconds[-1] / _SPELL_S), _MOST_SPELLS))
        self._spells = hats(knots, seconds)

    def refit(self, on_trial: Iterable[Hashable] = ()) -> None:
        """The whole fit, with these blocks brought up to date."""
        fit = self._fit
        share = np.maximum(1 - self._errors_nt() / (self._usual_nt + 1e-9), 0)
        if not share[fit.targets.trusted].any():
            fit.drop(DAYTIME)
            fit.refit(on_trial)
            return
        self._whole = whole = self._whole or daytime_currents(self._rows)
        fit.blocks[PATTERN] = block = replace(whole, vectors=share[:, None, None] * whole.vectors)
        if PATTERN not in fit.coefficients:
            fit.refit()
        pattern: Floats = block.effect(fit.coefficients[PATTERN][:, :1]).mT
        fit.blocks[STRENGTH] = Patterns(pattern, self._spells, prior_nt=DAY_TO_DAY, common=True)
        fit.refit(on_trial)

    def _errors_nt(self) -> float:
        """Those that last, on the darker half of the trusted rows."""
        fit = self._fit
        rows = fit.targets.trusted & fit.complete
        rows &= self._usual_nt <= np.median(self._usual_nt[rows])
        residual = fit.mean_of(fit.fields() - fit.followed) - fit.targets.reference
        return float(robust_sigma(fit.windows.mean(residual[rows], SHARP_S)).max())
