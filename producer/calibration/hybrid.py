"""The default method. Each sensor is calibrated on its own, and then they are combined."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from platmag.arrays import Floats
from platmag.producer.calibration.combination import Combination
from platmag.producer.calibration.data import Measurements, Prediction, Targets, require_served
from platmag.producer.calibration.daytime import fit_daytime_field
from platmag.producer.calibration.daytime_splines import daytime_shapes
from platmag.producer.calibration.estimator import Estimator, Model
from platmag.producer.calibration.linear.fitting import FULL, ROUGH, LinearFit
from platmag.producer.calibration.linear.model import Linear
from platmag.producer.calibration.refinement import Refinement, fit_refinement
from platmag.producer.calibration.small_network import SmallNetwork
from platmag.producer.calibration.timeline import Timeline
from platmag.progress import say


class HybridModel(Model):
    method: Literal["hybrid"] = "hybrid"
    linear: Linear
    daytime_field_fitted: bool = False
    network: SmallNetwork | None = None
    refinement: Refinement | None = None
    combination: Combination

    def predict(self, measurements: Measurements) -> Prediction:
        fields = self.linear.fields(measurements)
        require_served(measurements.time, fields)
        if self.network:
            fields += self.network.correction(measurements.features, fields)
        if self.refinement:
            fields += self.refinement.correction(measurements.time, fields)
        return self.combination.predict(fields)

    def feature_roles(self) -> dict[str, str]:
        roles: dict[str, dict[str, None]] = {}
        for term in self.linear.terms:
            for factor in term.shape:
                roles.setdefault(factor.feature, {})[term.role] = None
        return {name: "selected: " + ", ".join(kinds) for name, kinds in roles.items()}


def first_fit(measurements: Measurements, targets: Targets, timeline: Timeline) -> HybridModel:
    """A quick linear fit, from which every method's outliers and time shifts are found."""
    fit = LinearFit(measurements, targets, timeline, ROUGH)
    linear = fit.solve(fit.select(targets), targets)
    return HybridModel(
        linear=linear, combination=Combination.fit(linear.fields(measurements), targets)
    )


@dataclass
class Hybrid(Estimator[HybridModel]):
    timeline: Timeline
    seed: int = 0

    def _fit(self, measurements: Measurements, targets: Targets) -> HybridModel:
        linear, daytime = self._fit_linear(measurements, targets)
        targets = _plus(targets, daytime)
        fields = linear.fields(measurements)
        if refinement := fit_refinement(measurements.time, fields, targets):
            fields += refinement.correction(measurements.time, fields)
        return HybridModel(
            linear=linear,
            daytime_field_fitted=daytime is not None,
            refinement=refinement,
            combination=Combination.fit(fields, targets),
        )

    def _fit_linear(
        self, measurements: Measurements, targets: Targets
    ) -> tuple[Linear, Floats | None]:
        say("Selecting terms")
        fit = LinearFit(measurements, targets, self.timeline, FULL)
        linear = fit.solve(fit.select(targets), targets)
        daytime = fit_daytime_field(linear, measurements, targets)
        if daytime is None:
            return linear, None
        say("Selecting terms again, beside the daytime currents")
        shapes = np.column_stack(
            [targets.natural_shapes, daytime_shapes(targets, measurements.time)]
        )
        terms = fit.select(replace(_plus(targets, daytime), natural_shapes=shapes))
        daytime = fit_daytime_field(fit.solve(terms, targets), measurements, targets)
        return fit.solve(terms, _plus(targets, daytime)), daytime


def _plus(targets: Targets, natural: Floats | None) -> Targets:
    return targets if natural is None else replace(targets, reference=targets.reference + natural)
