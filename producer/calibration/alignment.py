"""An affine map that brings a sensor's readings into the satellite frame, however it is mounted."""

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.calibration.affine import Affine
from platmag.producer.calibration.data import MIN_ROWS, Measurements, ShortPeriodError, Targets
from platmag.producer.calibration.ellipsoid import ellipsoid_distance, fit_ellipsoid, sound_rows
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.timeline import Timeline

FIELD_SCALE_NT = 50_000.0
# No field in low orbit comes near this. It keeps a wild reading's polynomial finite.
_LARGEST_FIELD_NT = 90_000.0


class Alignment(Fitted):
    sensor: int
    """Its place in `sensors` of the mission file, from 0."""
    maps: Array
    """Shape (periods, 4, 3), from 1 and the reading; NaN where the sensor had too few rows."""

    def apply(self, readings: Floats, period: Ints) -> Floats:
        """From all sensors' readings to this one's field."""
        aligned = np.empty((len(readings), 3))
        for number, affine in enumerate(self.maps):
            rows = slice(None) if len(self.maps) == 1 else period == number
            aligned[rows] = affine[0] + readings[rows, self.sensor] @ affine[1:]
        return np.clip(aligned, -_LARGEST_FIELD_NT, _LARGEST_FIELD_NT)


def fit_alignments(
    measurements: Measurements, targets: Targets, timeline: Timeline, fewest_rows: int = MIN_ROWS
) -> list[tuple[Alignment, Bools]]:
    """For each sensor with enough rows: its alignment, and where it is not grossly wrong.

    If only the strength is known, the frame is that of one of the sensors.
    """
    period, readings = timeline.period(measurements.time), measurements.readings
    sensors, reads = readings.shape[1], np.isfinite(readings[:, :, 0])
    maps, sound = np.full((sensors, timeline.periods, 4, 3), np.nan), np.zeros(reads.shape, bool)
    for number in range(timeline.periods):
        rows = reads & (period == number)[:, None]
        rows &= rows[targets.trusted].sum(axis=0) >= fewest_rows
        for sensor, affine in _affines(readings, targets.reference, rows, fewest_rows).items():
            maps[sensor, number] = affine.coefficients
            sound[rows[:, sensor], sensor] = affine.fitted
    if not sound.any():
        raise ShortPeriodError(f"no sensor has {fewest_rows} of them between two `breaks`")
    return [
        (Alignment(sensor=sensor, maps=maps[sensor]), sound[:, sensor])
        for sensor in np.flatnonzero(sound.any(axis=0)).tolist()
    ]


def _affines(readings: Floats, reference: Floats, rows: Bools, fewest: int) -> dict[int, Affine]:
    """Of each sensor on its own column of `rows`."""
    pairs = {
        sensor: (readings[own, sensor], reference[own])
        for sensor, own in enumerate(rows.T)
        if own.any()
    }
    if reference.ndim > 1 or not pairs:
        return {sensor: Affine.fit(*pair) for sensor, pair in pairs.items()}
    affines = {sensor: fit_ellipsoid(*pair) for sensor, pair in pairs.items()}
    best = min(pairs, key=lambda each: ellipsoid_distance(affines[each], *pairs[each]))
    for sensor in pairs.keys() - {best}:
        if (both := rows[:, sensor] & rows[:, best]).sum() >= fewest:
            affine = Affine.fit(readings[both, sensor], affines[best](readings[both, best]))
            affines[sensor] = Affine(affine.coefficients, sound_rows(affine, *pairs[sensor]))
    return affines
