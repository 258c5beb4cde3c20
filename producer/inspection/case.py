"""What every check starts from: the sample, and how well it fits as the mission file has it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from platmag.mission.spans import period_of
from platmag.producer.inspection.misfit import SensorJudge, spread
from platmag.producer.inspection.sample import ORBIT_US, InspectedRows, Sampler
from platmag.times import SECOND_US, tai_to_utc

CLOCK_NODES_S = (-80, -40, 40, 80)
ORBIT_STEP_S = 240
_SHIFTS_S = (*CLOCK_NODES_S, -ORBIT_STEP_S, ORBIT_STEP_S)
# Below this, nature and noise explain the residual, and nothing is worth mending.
_SMALL_MISFIT_NT = 20.0
_GOOD_FIT_SHARE = 0.15


@dataclass(frozen=True)
class Case:
    sampler: Sampler
    sample: InspectedRows

    @staticmethod
    def of(sampler: Sampler) -> "Case":
        shifts_us = tuple(shift * SECOND_US for shift in _SHIFTS_S)
        return Case(sampler, sampler.take(sampler.windows(), shifts_us))

    @staticmethod
    def shift_index(shift_s: int) -> int:
        """Into `sample.around`."""
        return 1 + _SHIFTS_S.index(shift_s)

    def judge_of(self, sample: InspectedRows, sensor: int) -> SensorJudge:
        time, _ = tai_to_utc(sample.tai_us)
        segments = period_of(time, self.sampler.settings.magnetometers.breaks)
        return SensorJudge(sample.readings[:, sensor], segments)

    @cached_property
    def misfits(self) -> list[float]:
        """Of each sensor. Over less than an orbit a linear fit mends anything, so none is made."""
        sensors = range(self.sample.readings.shape[1])
        covered_us = np.minimum(np.diff(self.sample.tai_us), ORBIT_US // 10).sum()
        if covered_us < 0.9 * ORBIT_US:
            return [np.inf for _ in sensors]
        return [self.judge_of(self.sample, s).misfit(self.sample.reference) for s in sensors]

    @cached_property
    def best_sensor(self) -> int:
        """Of those that are mostly there, the one that fits best."""
        rows = np.isfinite(self.sample.readings[:, :, 0]).sum(axis=0)
        return int(np.argmin(np.where(rows >= rows.max() / 2, self.misfits, np.inf)))

    @property
    def judge(self) -> SensorJudge:
        return self.judge_of(self.sample, self.best_sensor)

    @property
    def misfit(self) -> float:
        return self.misfits[self.best_sensor]

    @property
    def could_fit_better(self) -> bool:
        return _SMALL_MISFIT_NT < self.misfit < np.inf

    @cached_property
    def field_spread(self) -> float:
        return spread(self.sample.reference)

    @property
    def good_fit_nt(self) -> float:
        """A sensor with a smaller misfit does follow the field."""
        return _GOOD_FIT_SHARE * self.field_spread


def improvement(before_nt: float, after_nt: float) -> str:
    return f"the residual would fall from {before_nt:,.0f} to {after_nt:,.0f} nT"
