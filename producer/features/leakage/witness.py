"""What a column is compared with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats, Ints, Times
from platmag.frames import EARTH_ROTATION_RAD_S, from_geocentric, lengths, nec_to_itrf
from platmag.producer.preparation.rows import AlignedRows


@dataclass(frozen=True)
class Witness:
    """The readings and the reference on the screen's rows, which may be in any order."""

    seconds: Floats
    """Since a midnight."""
    readings: Floats
    """Shape (rows, sensors, 3), with NaN in the gaps."""
    reference: Floats
    """Shape (rows, 3) in the satellite frame, or (rows,) if only its strength is known."""
    located: AlignedRows | None

    @staticmethod
    def of(
        time: Times, readings: Floats, reference: Floats, located: AlignedRows | None = None
    ) -> "Witness":
        seconds = (time - time.min().astype("M8[D]")) / np.timedelta64(1, "s")
        return Witness(seconds, readings.reshape(len(time), -1, 3), reference, located)

    @cached_property
    def in_order(self) -> Ints:
        """A row for each time."""
        return np.unique(self.seconds, return_index=True)[1]

    @property
    def has_vector(self) -> bool:
        return self.reference.ndim == 2

    def strength(self, rows: Ints) -> Floats:
        return lengths(self.reference[rows]) if self.has_vector else self.reference[rows]

    def poleward(self, rows: Ints) -> Floats:
        """Grows towards the magnetic poles, as the field's strength does."""
        return np.abs(self.located.qd_latitude[rows]) if self.located else self.strength(rows)

    def of_each_sensor(self, rows: Ints) -> list[Floats]:
        """The readings, with first the sensor that is least often missing or stuck."""
        sensors = self.readings[rows].swapaxes(0, 1)
        return sorted(sensors, key=lambda each: -np.sum(np.abs(np.diff(each, axis=0)) > 0))

    def in_all_frames(self, rows: Ints) -> list[Floats]:
        """The reference vector: in the satellite frame, and then in `frames`."""
        vectors = [self.reference[rows]] if self.has_vector else []
        return vectors + [frame.apply(vectors[0]) for frame in self.frames(rows)]

    def frames(self, rows: Ints) -> list[Rotation]:
        """From the satellite frame to NEC, ITRF and an inertial frame. None without a position."""
        if not self.located:
            return []
        nec = Rotation.from_quat(self.located.q_satellite_to_nec[rows])
        itrf = nec_to_itrf(self.located.latitude[rows], self.located.longitude[rows]) * nec
        return [nec, itrf, self._spin(rows) * itrf]

    def orbit(self, rows: Ints) -> list[Floats]:
        """The inertial position, if it is known."""
        if not self.located:
            return []
        place = self.located.latitude, self.located.longitude, self.located.radius_km
        return [self._spin(rows).apply(from_geocentric(*(each[rows] for each in place)))]

    def _spin(self, rows: Ints) -> Rotation:
        return Rotation.from_rotvec(np.outer(self.seconds[rows], [0, 0, EARTH_ROTATION_RAD_S]))
