"""All the tests, in the order of their cost."""

from typing import Self

import numpy as np

from platmag.arrays import Floats, Times, evenly
from platmag.producer.features.feature import Scaling
from platmag.producer.features.leakage.angles import ANGLE, AngleTest
from platmag.producer.features.leakage.bends import ColumnBends
from platmag.producer.features.leakage.copies import CopyTest
from platmag.producer.features.leakage.differences import DifferenceScreen
from platmag.producer.features.leakage.evidence import NOTABLE
from platmag.producer.features.leakage.witness import Witness
from platmag.producer.preparation.rows import AlignedRows

_ROWS = 2000
_MANY_LEVELS, _FILL_SHARE = 100, 0.003
_WIDEST_DIFFERENCE = 0.2
"""As a share of the field. A command that is worked out from the field spans all of it."""


class LeakageScreen:
    """Recognises a column from its values, whatever it is called and in whatever unit."""

    def __init__(self, rows: AlignedRows) -> None:
        self._prepare(Witness.of(rows.time, rows.readings, rows.reference_satellite, rows))

    @classmethod
    def without_position(cls, time: Times, readings: Floats, reference: Floats) -> Self:
        """`readings` is (rows, sensors, 3) or (rows, 3), in any unit, with NaN in its gaps.

        `reference` is (rows, 3) in the satellite frame, or (rows,) for its strength.
        """
        screen = cls.__new__(cls)
        screen._prepare(Witness.of(time, readings, reference))
        return screen

    def _prepare(self, witness: Witness) -> None:
        self._rows = evenly(witness.in_order, _ROWS)
        self._copies, self._angles = CopyTest(witness, self._rows), AngleTest(witness)
        self._differences = DifferenceScreen(witness)
        self._widest = _WIDEST_DIFFERENCE * float(np.nanmedian(witness.strength(self._rows))) or 1

    def kind(self, values: Floats, scaling: Scaling) -> str | None:
        """Why the column may not be used. `values` is on the screen's rows, with NaN in gaps."""
        values = np.clip(values, scaling.lowest, scaling.highest, dtype=float)
        some = values[self._rows]
        levels, counts = np.unique(some[np.isfinite(some)], return_counts=True)
        if len(levels) < 2:
            return None
        if len(levels) > _MANY_LEVELS and counts.max() > _FILL_SHARE * len(some):
            common = levels[np.argmax(counts)]  # it may be a fill value
            some[some == common] = np.nan
            if common in (levels[0], levels[-1]):
                values[values == common] = np.nan
        kind, field_share = self._copies.judge(some) if len(levels) > 2 else (None, 0)
        if kind:
            return kind
        if field_share > NOTABLE and self._angles.finds(values):
            return ANGLE
        kind = self._differences.kind(ColumnBends(values, float(np.nanstd(some)) / self._widest))
        return None if kind and self._copies.is_rate(some, field_share) else kind
