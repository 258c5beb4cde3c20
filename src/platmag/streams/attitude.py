"""The satellite's attitude at any time, by spherical interpolation."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints
from platmag.errors import InputError
from platmag.frames import lengths, nec_to_itrf, to_geocentric
from platmag.mission.streams import MeasuredAttitude
from platmag.streams.earth import Earth
from platmag.streams.neighbours import LONGEST_BRIDGED_GAP_US, find_neighbours, first_usable
from platmag.streams.orbit import Positions
from platmag.streams.stream import Stream

_NORM_TOLERANCE = 0.01


@dataclass(frozen=True)
class Attitude:
    known: Bools
    satellite_to_frame: Rotation
    """For the known times only. The frame is LVLH if the stream's is, and otherwise ITRF."""
    across_gap: Bools


class AttitudeReader:
    def __init__(
        self, stream: Stream, table: MeasuredAttitude, orbit: Positions, earth: Earth
    ) -> None:
        stream.require(table.quaternion.columns, "quaternion")
        self.stream, self._table, self._orbit, self._earth = stream, table, orbit, earth

    def at(self, tai_us: Ints) -> Attitude:
        """`tai_us` is sorted, and not empty."""
        samples_us, quaternions = self._samples(int(tai_us[0]), int(tai_us[-1]))
        if not len(samples_us):
            nothing = np.zeros(len(tai_us), bool)
            return Attitude(nothing, Rotation.identity(0), ~nothing)
        near = find_neighbours(samples_us, tai_us)
        # Just past the last sample, carry on at the rate seen over as long a time before it.
        origin = np.where(near.bridged, near.before, near.nearest)
        ahead_us = tai_us - samples_us[origin]
        mirrored = find_neighbours(samples_us, samples_us[origin] - ahead_us)
        other = np.where(
            near.bridged, near.after, np.where(ahead_us > 0, mirrored.before, mirrored.after)
        )
        baseline_us = samples_us[other] - samples_us[origin]
        extended = (
            (near.distance_us <= self.stream.max_gap_us)
            & (near.distance_us <= np.abs(baseline_us))
            & (np.abs(baseline_us) <= LONGEST_BRIDGED_GAP_US)
        )
        known = near.bridged | extended
        fraction = ahead_us[known] / np.where(baseline_us[known] == 0, 1, baseline_us[known])
        turned = _slerp(quaternions[origin[known]], quaternions[other[known]], fraction)
        return Attitude(
            known, Rotation.from_quat(turned), near.distance_us > self.stream.max_gap_us
        )

    def _samples(self, first_us: int, last_us: int) -> tuple[Ints, Floats]:
        margin_us = 2 * LONGEST_BRIDGED_GAP_US
        window = self.stream.window(first_us - margin_us, last_us + margin_us)
        quaternions = self.stream.numbers(window, self._table.quaternion.columns)
        norm = lengths(quaternions)
        usable = np.abs(norm - 1) <= _NORM_TOLERANCE
        if usable.sum() < (norm > 0).sum() / 2:
            raise InputError(
                f"{window.pieces[0].file.path}: the quaternions have length "
                f"{np.median(norm[norm > 0]):.3g}, not 1. Correct `quaternion` in [attitude]."
            )
        rows = first_usable(window.tai_us, usable)
        samples_us, quaternions = window.tai_us[rows], quaternions[rows] / norm[rows, None]
        if self._table.direction == "frame_to_satellite":
            quaternions[:, :3] *= -1
        if self._table.frame == "nec" and len(rows):
            # North and east swing round near a pole, too fast to interpolate.
            position = self._orbit.at(samples_us).position_km
            placed = np.isfinite(position[:, 0])
            to_itrf = nec_to_itrf(*to_geocentric(position[placed])[:2])
            return samples_us[placed], (to_itrf * Rotation.from_quat(quaternions[placed])).as_quat()
        if self._table.frame == "gcrs" and len(rows):
            to_itrf = self._earth.gcrs_to_itrf(samples_us)
            return samples_us, (to_itrf * Rotation.from_quat(quaternions)).as_quat()
        return samples_us, quaternions


def _slerp(start: Floats, end: Floats, fraction: Floats) -> Floats:
    """Turn steadily the short way from one unit quaternion to another, or on past either."""
    cosine = np.einsum("ni,ni->n", start, end)
    turns = np.arccos(np.minimum(np.abs(cosine), 1)) / np.pi
    # The sinc form has no trouble with equal quaternions.
    start_weight = (1 - fraction) * np.sinc((1 - fraction) * turns)
    end_weight = fraction * np.sinc(fraction * turns) * np.where(cosine < 0, -1, 1)
    turned: Floats = start * start_weight[:, None] + end * end_weight[:, None]
    return turned
