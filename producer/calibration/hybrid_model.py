"""What the default method has fitted, and how it is applied."""

from dataclasses import replace
from typing import Literal

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.combination import Combination
from platmag.producer.calibration.data import (
    MIN_ROWS,
    Calibrated,
    Measurements,
    Prediction,
    in_blocks,
    require_served,
)
from platmag.producer.calibration.effects.pointing import Pointing
from platmag.producer.calibration.effects.refinement import Refinement
from platmag.producer.calibration.estimator import Model
from platmag.producer.calibration.following.states import Following, follow
from platmag.producer.calibration.linear.model import Linear
from platmag.producer.calibration.linear.terms import design_matrix
from platmag.producer.calibration.small_network import SmallNetwork
from platmag.producer.calibration.uncertainty import Uncertainty
from platmag.producer.preparation.rows import AlignedRows


class HybridModel(Model):
    method: Literal["hybrid"] = "hybrid"
    linear: Linear
    daytime_field_fitted: bool = False
    network: SmallNetwork | None = None
    """Only format 1 has one. It lacks all that comes after `combination`."""
    refinement: Refinement | None = None
    combination: Combination
    sensor_shifts_s: list[float] | None = None
    """How much later each sensor reads, beyond the magnetometers' common shift."""
    pointing: Pointing | None = None
    following: Following | None = None
    uncertainty: Uncertainty | None = None

    def predict(self, measurements: Measurements) -> Prediction:
        """From the readings and the housekeeping alone."""
        return self.combination.predict(self._fields(measurements))

    def calibrate(self, measurements: Measurements, rows: AlignedRows, usable: Bools) -> Calibrated:
        if not (self.following and self.uncertainty):
            return super().calibrate(measurements, rows, usable)
        parts = [
            self._steady(measurements.on(block), rows[block]) for block in in_blocks(len(rows))
        ]
        fields, covariance = map(np.concatenate, zip(*parts, strict=True))
        late_s = np.full(len(rows), np.mean(self.sensor_shifts_s or 0))
        extra_noise, listed, unsettled = None, [], np.zeros(len(rows), bool)
        if usable.sum() >= MIN_ROWS:
            states = follow(self.following, self.combination, fields[usable], rows[usable])
            last = np.maximum(np.cumsum(usable) - 1, 0)
            fields -= states.offsets[last]
            if states.clock:
                fields -= (states.clock.late_s[last, None] * rows.reference_rate)[:, None]
                late_s += states.clock.late_s[last]
            covariance += states.covariance[last]
            extra_noise, listed = states.extra_noise[last], states.listed()
            unsettled = states.unsettled[last]
        else:
            covariance += self.following.unfollowed(rows)
        prediction = self.combination.predict(fields, extra_noise)
        covariance += self.uncertainty.scaled(prediction.covariance, rows)
        return Calibrated(replace(prediction, covariance=covariance), late_s, listed, unsettled)

    def feature_roles(self) -> dict[str, str]:
        roles: dict[str, dict[str, None]] = {}
        for term in self.linear.terms:
            for factor in term.shape:
                roles.setdefault(factor.feature, {})[term.role] = None
        return {name: "selected: " + ", ".join(kinds) for name, kinds in roles.items()}

    def _fields(self, measurements: Measurements) -> Floats:
        fields = self.linear.fields(measurements)
        require_served(measurements.time, fields)
        if self.network:
            fields += self.network.correction(measurements.features, fields)
        if self.refinement:
            fields += self.refinement.correction(measurements.time, fields)
        return fields

    def _steady(self, measurements: Measurements, rows: AlignedRows) -> tuple[Floats, Floats]:
        """Each sensor's field before any state is followed, and the covariance from the fit."""
        assert self.uncertainty
        fields, linear = self._fields(measurements), self.linear
        # Not the readings, lest a wild one widen its own uncertainty.
        field = rows.reference_satellite
        design = design_matrix(
            field / FIELD_SCALE_NT, rows.time, linear.timeline, linear.terms, measurements.features
        )
        errors = (design @ self.uncertainty.draws).reshape(len(rows), 3, -1)
        if self.sensor_shifts_s:
            fields -= np.array(self.sensor_shifts_s)[:, None] * rows.reference_rate[:, None]
        if self.pointing:
            corrections = self.pointing.corrections(rows, field)
            fields += corrections[:, None, :, 0]
            errors += corrections[:, :, 1:]
        return fields, errors @ errors.mT / errors.shape[2]
