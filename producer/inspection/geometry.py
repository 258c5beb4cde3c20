"""Where the satellite is and how it points, as the mission file has it or as it might be."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints
from platmag.frames import lvlh_to_itrf, nec_to_itrf, to_geocentric
from platmag.mission.streams import AttitudeFrame
from platmag.streams.earth import Earth
from platmag.streams.track import TrackReader
from platmag.times import SECOND_US

_SEPARATE_READ_US = 3 * 3600 * SECOND_US


@dataclass(frozen=True)
class Geometry:
    tai_us: Ints
    position_km: Floats
    velocity_km_s: Floats
    quaternions: Floats
    """From the satellite to the attitude's own frame. Like the others, NaN where unknown."""

    def __getitem__(self, rows: Any) -> "Geometry":
        return Geometry(*(array[rows] for array in vars(self).values()))

    @property
    def known(self) -> Bools:
        return np.asarray(np.isfinite(self.position_km[..., 0] + self.quaternions[..., 0]))

    def frame_to_itrf(self, frame: AttitudeFrame, earth: Earth) -> Rotation:
        match frame:
            case "itrf":
                return Rotation.identity(len(self.tai_us))
            case "gcrs":
                return earth.gcrs_to_itrf(self.tai_us)
            case "nec":
                return nec_to_itrf(*to_geocentric(self.position_km)[:2])
        return lvlh_to_itrf(self.position_km, self.velocity_km_s)

    def to_itrf(self, frame: AttitudeFrame, earth: Earth) -> Rotation:
        return self.frame_to_itrf(frame, earth) * Rotation.from_quat(self.quaternions)


def close_groups(tai_us: Ints) -> list[Ints]:
    """Sorted times, split where reading across would be a waste."""
    groups = np.split(tai_us, np.flatnonzero(np.diff(tai_us) > _SEPARATE_READ_US) + 1)
    return groups if len(tai_us) else []


def read_geometry(reader: TrackReader, tai_us: Ints) -> Geometry:
    """At times of any shape and order."""
    distinct, places = np.unique(tai_us, return_inverse=True)
    parts = [np.empty((0, 10)), *(_read(reader, group) for group in close_groups(distinct))]
    position, velocity, quaternions = np.split(np.concatenate(parts), [3, 6], axis=1)
    return Geometry(distinct, position, velocity, quaternions)[places.reshape(tai_us.shape)]


def _read(reader: TrackReader, tai_us: Ints) -> Floats:
    flight = reader.orbit.at(tai_us)
    position = np.where(flight.across_gap[:, None], np.nan, flight.position_km)
    quaternions = np.tile([0.0, 0.0, 0.0, 1.0], (len(tai_us), 1))
    if reader.attitude:
        attitude = reader.attitude.at(tai_us)
        known = attitude.known & ~attitude.across_gap & np.isfinite(position[:, 0])
        quaternions[~known] = np.nan
        if known.any():
            turn = attitude.satellite_to_frame[known[attitude.known]]
            frame = reader.magnetometers.mission.settings.attitude.frame
            if frame != "lvlh":  # the reader has turned these to ITRF
                placed = Geometry(tai_us, position, flight.velocity_km_s, quaternions)[known]
                turn = placed.frame_to_itrf(frame, reader.earth).inv() * turn
            quaternions[known] = turn.as_quat()
    return np.hstack([position, flight.velocity_km_s, quaternions])
