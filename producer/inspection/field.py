"""As much of the reference field as covers each date."""

from functools import cached_property

import numpy as np

from platmag.arrays import Floats, Ints, Times
from platmag.frames import nec_to_itrf, to_geocentric
from platmag.reference.field import ReferenceModel, load_reference
from platmag.times import tai_to_utc


class BestField:
    def __init__(self, model: ReferenceModel) -> None:
        self._model = model

    @cached_property
    def _igrf(self) -> ReferenceModel:
        return load_reference(None)

    def itrf(self, tai_us: Ints, position_km: Floats) -> Floats:
        """In nT, (n, 3)."""
        time, place = tai_to_utc(tai_us)[0], np.array(to_geocentric(position_km))
        internal, whole = self._model.covers(time)
        b_nec = np.empty((len(time), 3))
        b_nec[whole] = self._model.evaluate(time[whole], *place[:, whole]).total
        for rows, covered in ((internal & ~whole, True), (~internal, False)):
            if rows.any():
                model = self._model if covered else self._igrf
                b_nec[rows] = model.evaluate(time[rows], *place[:, rows], internal_only=True).total
        return nec_to_itrf(place[0], place[1]).apply(b_nec)

    def describe(self, time: Times) -> str:
        """What `itrf` uses at these times."""
        internal, whole = self._model.covers(time)
        name = self._model.description
        shares = {
            name: whole,
            f"{name} without the magnetosphere, for which it or RC ends": internal & ~whole,
            f"IGRF-14's core field alone, as {name} does not cover the dates": ~internal,
        }
        return "; ".join(
            what if rows.all() else f"{what} ({rows.mean():.0%} of the rows)"
            for what, rows in shares.items()
            if rows.any()
        )
