"""Whether housekeeping explains a step in the readings, which the calibration can then learn."""

import numpy as np

from platmag.arrays import Floats
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.streams import Housekeeping
from platmag.streams.channel import Unusable
from platmag.streams.housekeeping import HousekeepingReader
from platmag.times import DAY_US, SECOND_US, tai_to_utc

# Close to the step and far from it, so that neither a trend nor a chance switch will do.
_OFFSETS_US = np.geomspace(90 * SECOND_US, DAY_US, 100).astype(np.int64)
_FEWEST_VALUES = 20
_LEAST_SHARE_EXPLAINED = 0.97


def housekeeping_switches(mission: Mission, step_us: int) -> bool:
    """Does any column change its level at this time, and keep the new one?"""
    before_us, after_us = step_us - _OFFSETS_US[::-1], step_us + _OFFSETS_US
    # A state may have been logged long before.
    end = tai_to_utc(after_us[-1:])[0][0].item()
    for role, table in mission.settings.streams.items():
        if not isinstance(table, Housekeeping):
            continue
        try:
            until = table.model_copy(update={"end": min(end, table.end or end)})
            reader = HousekeepingReader(mission, role, until)
        except InputError:  # it starts later, or has a fault that reading it in earnest will name
            continue
        for _, channel in reader.channels(reader.columns):
            if not isinstance(channel, Unusable) and _steps(
                *map(channel.at, (before_us, after_us))
            ):
                return True
    return False


def _steps(before: Floats, after: Floats) -> bool:
    before, after = before[np.isfinite(before)], after[np.isfinite(after)]
    if min(len(before), len(after)) < _FEWEST_VALUES:
        return False
    within = before.var() * len(before) + after.var() * len(after)
    both = np.concatenate([before, after])
    return bool(np.ptp(both) and within < (1 - _LEAST_SHARE_EXPLAINED) * both.var() * len(both))
