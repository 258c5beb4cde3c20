"""The published method: one network from readings and all features to the field."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.caching import Cache
from platmag.extras import require_extra
from platmag.mission.calibration import NeuralRecipe
from platmag.mission.spans import period_of
from platmag.producer.calibration.alignment import Alignment, fit_alignments
from platmag.producer.calibration.combination import robust_covariance
from platmag.producer.calibration.data import (
    Measurements,
    Prediction,
    Targets,
    in_blocks,
    require_served,
)
from platmag.producer.calibration.estimator import Estimator, Model
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.layers import Layers
from platmag.producer.calibration.timeline import Timeline
from platmag.times import periods


class NetworkInputs(Fitted):
    """The network's inputs: roughly calibrated readings and the features, from -1 to 1."""

    timeline: Timeline
    alignments: list[Alignment]
    features: list[str]
    limits: Array
    """Shape (2, inputs)."""

    @staticmethod
    def fit(
        measurements: Measurements, targets: Targets, breaks: list[datetime]
    ) -> "NetworkInputs":
        timeline = Timeline(breaks=sorted(breaks), drift_knots=[])
        alignments = [alignment for alignment, _ in fit_alignments(measurements, targets, timeline)]
        readings, _ = _aligned(measurements, alignments, timeline)
        values = measurements.features.values
        limits = [
            np.concatenate([end(readings, axis=0), end(values, axis=1)]) for end in (np.min, np.max)
        ]
        names = measurements.features.names
        return NetworkInputs(
            timeline=timeline, alignments=alignments, features=names, limits=np.array(limits)
        )

    def __call__(
        self, measurements: Measurements, dtype: type[np.floating]
    ) -> tuple[Floats, Bools]:
        """Shape (rows, inputs), and where a missing reading was made up."""
        readings, filled = _aligned(measurements, self.alignments, self.timeline)
        inputs = np.empty((len(readings), self.limits.shape[1]), dtype)
        inputs[:, : readings.shape[1]] = readings
        inputs[:, readings.shape[1] :] = measurements.features.select(self.features).values.T
        half_range = (self.limits[1] - self.limits[0]) / 2
        inputs -= self.limits.mean(axis=0)
        inputs /= np.where(half_range > 0, half_range, np.inf)
        return inputs, filled


def _aligned(
    measurements: Measurements, alignments: list[Alignment], timeline: Timeline
) -> tuple[Floats, Bools]:
    period = timeline.period(measurements.time)
    fields = np.stack([each.apply(measurements.readings, period) for each in alignments], axis=1)
    require_served(measurements.time, fields)
    missing = np.isnan(fields)
    fields = np.where(missing, np.nanmean(fields, axis=1, keepdims=True), fields)
    return fields.reshape(len(fields), -1), missing.sum(axis=(1, 2)) > 0


class NeuralModel(Model):
    method: Literal["neural"] = "neural"
    inputs: NetworkInputs
    months: list[datetime]
    """A month without its own network takes the latest one before it, or else the first."""
    networks: list[Layers]
    covariance: Array

    def predict(self, measurements: Measurements) -> Prediction:
        count = len(measurements.time)
        field, filled = np.empty((count, 3)), np.empty(count, bool)
        number = period_of(measurements.time, self.months[1:])
        for each in np.unique(number):
            own = np.flatnonzero(number == each)
            for rows in (own[block] for block in in_blocks(len(own))):
                inputs, filled[rows] = self.inputs(measurements.on(rows), np.float64)
                field[rows] = self.networks[each](inputs)
        nowhere = np.zeros(count, bool)
        return Prediction(field, np.tile(self.covariance, (count, 1, 1)), nowhere, nowhere, filled)

    def feature_roles(self) -> dict[str, str]:
        return dict.fromkeys(self.inputs.features, "an input of the network")


@dataclass
class Neural(Estimator[NeuralModel]):
    recipe: NeuralRecipe
    breaks: list[datetime]
    seed: int = 0
    cache: Cache | None = None
    """Where training saves its progress, to go on from there after an interruption."""
    quiet: bool = False

    def _fit(self, measurements: Measurements, targets: Targets) -> NeuralModel:
        require_extra("neural", "Training the neural method")
        from platmag.producer.calibration.neural_training import Stage, Trainer

        recipe, inputs = self.recipe, NetworkInputs.fit(measurements, targets, self.breaks)
        months = list(periods(measurements.time, "M"))
        everything = slice(0, len(measurements.time))
        stages = [
            Stage("all months", everything, recipe.epochs, recipe.learning_rate, recipe.decay)
        ]
        if recipe.monthly_epochs:
            stages += [
                Stage(str(month), rows, recipe.monthly_epochs, recipe.monthly_learning_rate, 1)
                for month, rows in months
            ]
        zone = np.searchsorted(recipe.latitude_edges, np.abs(targets.qd_latitude))
        weights = np.array(recipe.latitude_weights)[zone]
        trainer = Trainer(
            inputs(measurements, np.float32)[0], targets.reference, weights, recipe, self.seed
        )
        trained = trainer.run(stages, self.cache, quiet=self.quiet)
        networks = trained[1:] or trained
        starts = [month.astype("M8[ms]").item() for month, _ in months][: len(networks)]
        model = NeuralModel(inputs=inputs, months=starts, networks=networks, covariance=np.eye(3))
        low = targets.low_latitude
        residuals = model.predict(measurements.on(low)).field - targets.reference[low]
        return model.model_copy(update={"covariance": robust_covariance(residuals)})
