"""What estimators take and give. Fields are in nT, in the satellite frame."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.producer.features.feature import FeatureValues
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import LOW_LATITUDE

_BLOCK_ROWS = 16_384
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
    """Shape (rows, 3), or (rows,) if only the strength is known."""
    qd_latitude: Floats
    quiet: Bools
    fold: Ints
    """Rows of one day share a fold."""
    orbit: AlignedRows | None = None
    """The same rows with their places, if those are known."""

    @staticmethod
    def of(rows: AlignedRows, fold: Ints) -> "Targets":
        return Targets(rows.reference_satellite, rows.qd_latitude, rows.quiet, fold, rows)

    @property
    def trusted(self) -> Bools:
        """Where the reference is the truth."""
        return self.quiet & self.low_latitude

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
        return Targets(*(None if each is None else each[rows] for each in vars(self).values()))  # type: ignore[arg-type]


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

    def on(self, rows: Bools) -> "Prediction":
        return Prediction(*(array[rows] for array in vars(self).values()))

    @staticmethod
    def gathered(parts: list[tuple[Ints, "Prediction"]]) -> "Prediction":
        """From predictions on rows that together make up all rows."""
        order = np.argsort(np.concatenate([rows for rows, _ in parts]), kind="stable")
        arrays = zip(*(vars(part).values() for _, part in parts), strict=True)
        return Prediction(*(np.concatenate(pieces)[order] for pieces in arrays))


@dataclass(frozen=True)
class Calibrated:
    """A prediction that has also seen the orbit."""

    prediction: Prediction
    late_s: Floats
    """How much later each row was read, beyond the magnetometers' common shift."""
    followed: list[dict[str, Any]]
    unsettled: Bools | bool = False
    """Where a followed state is known to be wrong."""


def in_blocks(count: int) -> list[Ints]:
    """Row numbers, in blocks that bound the memory and stay in the processor's cache."""
    return np.split(np.arange(count), range(_BLOCK_ROWS, count, _BLOCK_ROWS))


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
