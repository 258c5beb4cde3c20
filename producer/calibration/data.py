"""What estimators take and give. Fields are in nT."""

from dataclasses import dataclass

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.producer.features.feature import FeatureValues


@dataclass(frozen=True)
class Measurements:
    """All that a prediction may see: neither the reference, the position nor the attitude."""

    time: Times
    readings: Floats
    """Shape (rows, sensors, 3); NaN where a sensor gave none."""
    features: FeatureValues

    def on(self, rows: Bools) -> "Measurements":
        return Measurements(self.time[rows], self.readings[rows], self.features.on(rows))


@dataclass(frozen=True)
class Targets:
    """What training adds. Vectors are in the satellite frame."""

    reference: Floats
    low_latitude: Bools
    """Where the reference holds as a vector. Elsewhere only its strength is trusted."""
    fold: Ints

    def on(self, rows: Bools | Ints) -> "Targets":
        return Targets(self.reference[rows], self.low_latitude[rows], self.fold[rows])


@dataclass(frozen=True)
class Prediction:
    """In the satellite frame."""

    field: Floats
    covariance: Floats
    """Shape (rows, 3, 3)."""
    disputed: Bools
    """Where the sensors disagree."""
    outvoted: Bools
    """Where they disagree, but `field` comes from a majority that agrees."""


class TooFewRowsError(Exception):
    """Some period has too few training rows. The message says which."""
