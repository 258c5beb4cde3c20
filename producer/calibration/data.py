"""What estimators take and give. Fields are in nT, in the satellite frame."""

from dataclasses import dataclass, replace

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.producer.features.feature import FeatureValues
from platmag.product.schema import LOW_LATITUDE

MIN_ROWS = 200
"""Of a sensor's training rows at low latitudes, in each period between breaks."""


@dataclass(frozen=True)
class Measurements:
    """All that a prediction may see."""

    time: Times
    readings: Floats
    """Shape (rows, sensors, 3), in each sensor's own axes; NaN where a sensor gave none."""
    features: FeatureValues

    def on(self, rows: Bools | Ints) -> "Measurements":
        return Measurements(self.time[rows], self.readings[rows], self.features.on(rows))

    def with_features(self, names: list[str]) -> "Measurements":
        return replace(self, features=self.features.select(names))


@dataclass(frozen=True)
class Targets:
    """What training adds."""

    reference: Floats
    qd_latitude: Floats
    mlt: Floats
    q_satellite_to_nec: Floats
    natural_shapes: Floats
    """Columns for natural fields that the reference lacks, and that no feature may mimic."""
    fold: Ints
    """Rows of one day share a fold."""

    @property
    def low_latitude(self) -> Bools:
        """Where the reference holds as a vector. Elsewhere only its strength is trusted."""
        return np.abs(self.qd_latitude) < LOW_LATITUDE

    @property
    def validation(self) -> Bools:
        """One fold, for a step that is too costly to fit once for each."""
        last: Bools = self.fold == self.fold.max()
        return last

    def on(self, rows: Bools | Ints) -> "Targets":
        return Targets(**{name: array[rows] for name, array in vars(self).items()})


@dataclass(frozen=True)
class Prediction:
    field: Floats
    covariance: Floats
    """Shape (rows, 3, 3)."""
    disputed: Bools
    """Where the sensors disagree."""
    outvoted: Bools
    """Where they disagree, but `field` comes from a majority that agrees."""
    filled: Bools
    """Where the method had to make up a missing reading."""

    @staticmethod
    def gathered(parts: list[tuple[Ints, "Prediction"]]) -> "Prediction":
        """From predictions on rows that together make up all rows."""
        order = np.argsort(np.concatenate([rows for rows, _ in parts]), kind="stable")
        arrays = zip(*(vars(part).values() for _, part in parts), strict=True)
        return Prediction(*(np.concatenate(pieces)[order] for pieces in arrays))


class TooFewRowsError(Exception):
    """Some period has too few training rows. The message says which."""


class ShortPeriodError(TooFewRowsError):
    """The period between two breaks has."""


def require_served(time: Times, fields: Floats) -> None:
    """Each row of `fields` (rows, sensors, 3) needs a sensor that could be calibrated."""
    unserved = time[np.isnan(fields[:, :, 0]).all(axis=1)]
    if len(unserved):
        raise ShortPeriodError(
            f"no sensor that reads at {unserved[0].astype('M8[s]')} has {MIN_ROWS} of them "
            "between the `breaks` on either side"
        )
