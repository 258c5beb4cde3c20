"""An affine map that brings a sensor's readings into the satellite frame, however it is mounted."""

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.calibration.affine import Affine
from platmag.producer.calibration.data import MIN_ROWS, Measurements, ShortPeriodError, Targets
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
    measurements: Measurements, targets: Targets, timeline: Timeline
) -> list[tuple[Alignment, Bools]]:
    """For each sensor with enough rows: its alignment, and where it is not grossly wrong."""
    period, low = timeline.period(measurements.time), targets.trusted
    found = []
    for sensor, readings in enumerate(measurements.readings.swapaxes(0, 1)):
        maps, sound = np.full((timeline.periods, 4, 3), np.nan), np.zeros(len(readings), bool)
        for number in range(timeline.periods):
            rows = np.flatnonzero((period == number) & np.isfinite(readings[:, 0]))
            if low[rows].sum() >= MIN_ROWS:
                affine = Affine.fit(readings[rows], targets.reference[rows])
                maps[number], sound[rows] = affine.coefficients, affine.fitted
        if sound.any():
            found.append((Alignment(sensor=sensor, maps=maps), sound))
    if not found:
        raise ShortPeriodError(f"no sensor has {MIN_ROWS} of them between two `breaks`")
    return found
