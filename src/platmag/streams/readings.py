"""The sensors' readings in nT, without those that a sensor gives when it is not measuring."""

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.mission.streams import NANOTESLA_PER_UNIT
from platmag.streams.stream import Stream, Window
from platmag.times import SECOND_US

# In low orbit the field changes by thousands of nT in this time.
_FROZEN_US, _FROZEN_TIMES = 60 * SECOND_US, 5


def read_sensors(stream: Stream, start_us: int, end_us: int) -> tuple[Window, Floats]:
    """All rows from start up to end, and their readings: (rows, sensors, 3), NaN for none."""
    table = stream.mission.settings.magnetometers
    # Wide enough that a frozen run is seen wherever the window cuts it.
    margin_us = 2 * (_FROZEN_US + _FROZEN_TIMES * stream.step_us)
    wide = stream.window(start_us - margin_us, end_us + margin_us, declared_only=False)
    readings = stream.numbers(wide, table.sensor_columns).reshape(-1, len(table.sensors), 3)
    for sensor in readings.transpose(1, 0, 2):
        x, y, z = sensor.T
        # A sensor that is switched off often reports three zeros.
        sensor[np.isnan(x + y + z) | ((x == 0) & (y == 0) & (z == 0))] = np.nan
        sensor[_frozen(wide.tai_us, sensor)] = np.nan
    rows = slice(*np.searchsorted(wide.tai_us, [start_us, end_us]))
    window = Window(wide.pieces, wide.order[rows], wide.tai_us[rows])
    return window, readings[rows] * (table.scale * NANOTESLA_PER_UNIT[table.unit])


def _frozen(tai_us: Ints, sensor: Floats) -> Ints:
    """The rows of long runs in which none of the three values changes."""
    rows = np.flatnonzero(np.isfinite(sensor[:, 0]))
    if not len(rows):
        return rows
    time, (x, y, z) = tai_us[rows], np.diff(sensor[rows], axis=0).T
    starts = np.flatnonzero(np.append(True, (x != 0) | (y != 0) | (z != 0)))
    ends = np.append(starts[1:], len(rows)) - 1
    times_so_far = np.cumsum(np.diff(time, prepend=-1) > 0)
    many = times_so_far[ends] - times_so_far[starts] + 1 >= _FROZEN_TIMES
    frozen: Bools = np.repeat(many & (time[ends] - time[starts] > _FROZEN_US), ends - starts + 1)
    return rows[frozen]
