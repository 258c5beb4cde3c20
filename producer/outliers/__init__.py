"""Rules that find rows whose values are wrong."""

from typing import Protocol

from platmag.arrays import Bools
from platmag.producer.calibration.data import Prediction
from platmag.producer.rows import Rows


class OutlierRule(Protocol):
    """Its limits come from training rows alone."""

    def flag(self, rows: Rows, prediction: Prediction) -> Bools:
        """`rows` follow one another in time."""
        ...
