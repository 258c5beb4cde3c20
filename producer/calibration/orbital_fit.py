"""The part of the default fit that needs the orbit: nature, pointing and the followed states."""

from collections.abc import Hashable
from datetime import datetime

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.adjustment import BASE, Adjustment
from platmag.producer.calibration.data import MIN_ROWS
from platmag.producer.calibration.effects.daytime import DAYTIME, PATTERN, Daytime
from platmag.producer.calibration.effects.nature import polar_currents
from platmag.producer.calibration.effects.pointing import (
    Pointing,
    pointing_block,
    repeats_with_the_orbit,
)
from platmag.producer.calibration.effects.refinement import Refinement, refinement_block
from platmag.producer.calibration.effects.timing import clock_drift, sensor_shifts
from platmag.producer.calibration.following.loads import Load
from platmag.producer.calibration.following.noise import usual_noise, white_noise
from platmag.producer.calibration.following.states import FollowedStates, Following, follow
from platmag.producer.calibration.hybrid_model import HybridModel
from platmag.producer.calibration.solver.blocks import Patterns, Series
from platmag.producer.calibration.uncertainty import DRAWS, Uncertainty
from platmag.producer.preparation.rows import AlignedRows
from platmag.progress import say

_CLOCK = "clock"
_POINTING, _POLAR, _MONTHS, _SHIFTS, _STATES = "pointing", "polar", "months", "shifts", "states"


class OrbitalFit:
    def __init__(self, fit: Adjustment, *, clock: bool) -> None:
        self._fit, self.daytime = fit, Daytime(fit, self._rows_of(fit))
        self._knots: dict[Hashable, list[datetime]] = {}
        self._following = Following(clock=clock, noise_nt2=self._usual_noise())
        self._states: FollowedStates | None = None
        self._ring_nt: Floats | float = 0.0
        self._calm: Bools = np.ones(len(fit.field), bool)
        """Where no sensor is noisier than usual."""

    @staticmethod
    def _rows_of(fit: Adjustment) -> AlignedRows:
        assert fit.targets.orbit is not None
        return fit.targets.orbit

    @property
    def _rows(self) -> AlignedRows:
        return self._rows_of(self._fit)

    def follow(self) -> bool:
        """Take the states off the readings and give their sizes to the fit. True if any is new."""
        fit, rows = self._fit, self._rows
        usable, combination = fit.complete, fit.combination(self._calm)
        before = len(self._states.listed()) if self._states else 0
        # Housekeeping may have come to explain a load, so each is found anew.
        update = {"loads": [] if fit.terms else self._loads(), "noise_nt2": self._usual_noise()}
        self._following = self._following.model_copy(update=update)
        fit.drop([_STATES, _CLOCK])
        fields = fit.fields(without=DAYTIME)[usable]
        states = follow(self._following, combination, fields, rows[usable], discover=True)
        self._states, last = states, np.maximum(np.cumsum(usable) - 1, 0)
        self._calm = (states.extra_noise.sum(axis=1) == 0)[last]
        self._ring_nt = states.ring_nt[last, None]
        # Their means are left to the steady parts of the calibration.
        offsets = states.offsets - states.offsets.mean(axis=0)
        fit.followed = offsets[last] + self._ring_nt
        if clock := states.clock:
            late_s = (clock.late_s - clock.late_s.mean())[last]
            fit.followed += (late_s[:, None] * rows.reference_rate)[:, None]
            jumps = [1.0 * (last >= row) for row, _ in clock.jumps]
            fit.blocks[_CLOCK] = clock_drift(rows, jumps)
        steps = [step.begun for _, step in states.steps if step.row]
        self._following = self._following.model_copy(
            update={
                "stepping": bool(steps),
                "pace_nt": states.pace_nt,
                "clock_s": float(np.abs(late_s).max()) / 2 if clock else 0.0,
                "offset_nt": (np.abs(offsets).max(axis=(0, 1)) / 2).tolist(),
            }
        )
        if series := [*(own.mean for _, own in states.loads), *steps]:
            fit.blocks[_STATES] = Series(np.array([each - each.mean() for each in series])[:, last])
        return len(states.listed()) > before

    def refit(self, doubtful: list[Hashable], *, try_more: bool) -> bool:
        """True if the satellite has gained a block."""
        fit, rows = self._fit, self._rows
        new: dict[Hashable, Patterns] = {}
        if try_more:
            if _POINTING not in fit.blocks and repeats_with_the_orbit(rows, fit.observations()[0]):
                new[_POINTING], self._knots[_POINTING] = pointing_block(rows)
            if months := refinement_block(rows.time, fit.field, fit.timeline):
                new[_MONTHS], self._knots[_MONTHS] = months
            if self._following.clock:
                new[_CLOCK] = clock_drift(rows, [])
        if self._following.clock and (try_more or _CLOCK in fit.blocks):
            new[_SHIFTS] = sensor_shifts(rows.reference_rate)
        new = {key: block for key, block in new.items() if key not in fit.blocks}
        fit.blocks |= new
        # A block may only have stood in for what has been found since, so each is tried again.
        self.daytime.refit([_POINTING, _MONTHS, *(key for key in new if try_more), *doubtful])
        return bool(new.keys() & fit.blocks.keys())

    def reach_the_poles(self) -> None:
        """Let vectors count there too, beside the polar currents, if the pointing needs them."""
        fit = self._fit
        if _POINTING in fit.blocks:
            say("Fitting the pointing up to the poles")
            fit.blocks[_POLAR], fit.polar_vectors = polar_currents(self._rows), True
            self.daytime.refit()
            self.daytime.refit()

    def model(self) -> HybridModel:
        fit, rows = self._fit, self._rows
        assert fit.solution
        coefficients, draws = fit.coefficients, fit.solution.draws(DRAWS)
        combination, pointing, refinement = fit.combination(self._calm), None, None
        if isinstance(block := fit.blocks.get(_POINTING), Patterns):
            angles = block.unmixed(np.hstack([coefficients[_POINTING][:, :1], draws[_POINTING]]))
            pointing = Pointing(knots=self._knots[_POINTING], angles=angles)
        if isinstance(block := fit.blocks.get(_MONTHS), Patterns):
            maps = block.unmixed(coefficients[_MONTHS]).mT
            refinement = Refinement(knots=self._knots[_MONTHS], maps=maps)
        judged = rows.quiet & fit.complete & (self._calm | (self._calm.sum() < MIN_ROWS))
        fields = fit.fields(without=[_POLAR]) - fit.followed + self._ring_nt
        prediction = combination.predict(fields[judged])
        residual = prediction.field - rows.reference_satellite[judged]
        sigma = np.sqrt(np.einsum("nii->ni", prediction.covariance))
        errors = np.concatenate([draws[key] for key in (BASE, *fit.terms)]).reshape(-1, 3 * DRAWS)
        return HybridModel(
            linear=fit.linear(),
            daytime_field_fitted=PATTERN in fit.blocks,
            refinement=refinement,
            combination=combination,
            sensor_shifts_s=coefficients[_SHIFTS][0].tolist() if _SHIFTS in fit.blocks else None,
            pointing=pointing,
            following=self._following.model_copy(update={"loads": self._loads()}),
            uncertainty=Uncertainty.fit(errors, rows[judged], residual / sigma),
        )

    def _loads(self) -> list[Load]:
        """With their vectors as the fit has corrected them."""
        if not (self._states and self._states.loads):
            return []
        corrections = self._fit.coefficients[_STATES].reshape(-1, 3, self._fit.sensors).mT
        return [
            load.model_copy(
                update={"vectors_nt": load.vectors_nt - change, "mean_state": own.mean.mean()}
            )
            for (load, own), change in zip(self._states.loads, corrections, strict=False)
        ]

    def _usual_noise(self) -> Floats:
        fit = self._fit
        residuals = fit.fields() - fit.followed - fit.targets.reference[:, None]
        return usual_noise(white_noise(fit.windows, residuals, fit.targets.low_latitude))
