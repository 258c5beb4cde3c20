"""The classical method: for each month, a robust linear fit on columns that the user names."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from platmag.arrays import Ints, Times
from platmag.mission.spans import period_of
from platmag.producer.calibration.adjustment import Adjustment
from platmag.producer.calibration.alignment import fit_alignments
from platmag.producer.calibration.combination import Combination
from platmag.producer.calibration.data import Measurements, Prediction, Targets, require_served
from platmag.producer.calibration.estimator import Estimator, Model
from platmag.producer.calibration.fitted import Fitted
from platmag.producer.calibration.linear.model import Linear
from platmag.producer.calibration.linear.terms import Factor, Term
from platmag.producer.calibration.timeline import Timeline
from platmag.progress import steps
from platmag.times import periods

_FEWEST_ROWS, _FEWEST_DAYS = 1000, 3
_REWEIGHTINGS = 4


class Period(Fitted):
    start: datetime
    """It lasts until the next one starts. The first also serves any time before it."""
    linear: Linear
    combination: Combination


class AnalyticModel(Model):
    method: Literal["analytic"] = "analytic"
    temperatures: list[str]
    currents: dict[str, list[str]]
    periods: list[Period]

    def predict(self, measurements: Measurements) -> Prediction:
        parts = []
        for period, rows in self.split(measurements.time):
            fields = period.linear.fields(measurements.on(rows))
            require_served(measurements.time[rows], fields)
            parts.append((rows, period.combination.predict(fields)))
        return Prediction.gathered(parts)

    def split(self, time: Times) -> list[tuple[Period, Ints]]:
        number = period_of(time, [period.start for period in self.periods[1:]])
        return [(self.periods[each], np.flatnonzero(number == each)) for each in np.unique(number)]

    def feature_roles(self) -> dict[str, str]:
        roles = {
            name: f"named as a current of {group}"
            for group, names in self.currents.items()
            for name in names
        }
        return roles | dict.fromkeys(self.temperatures, "named as a temperature")


@dataclass
class Analytic(Estimator[AnalyticModel]):
    breaks: list[datetime]
    temperatures: list[str]
    currents: dict[str, list[str]]
    """The features of each group."""

    def _fit(self, measurements: Measurements, targets: Targets) -> AnalyticModel:
        offsets = dict.fromkeys(
            [*self.temperatures, *(name for names in self.currents.values() for name in names)]
        )
        terms = [Term((Factor(name),), "offset") for name in offsets]
        terms += [Term((Factor(name),), "gain") for name in self.temperatures]
        measurements = measurements.with_features(list(offsets))
        starts = self._starts(measurements.time[targets.low_latitude])
        number, fitted = period_of(measurements.time, starts[1:]), []
        for each, start in steps(list(enumerate(starts)), "Fitting each month"):
            part, wanted = measurements.on(number == each), targets.on(number == each)
            timeline = Timeline(breaks=[], drift_knots=[])
            fit = Adjustment(part, wanted, timeline, fit_alignments(part, wanted, timeline))
            fit.blocks |= {term: fit.series_of(term) for term in terms}
            for _ in range(_REWEIGHTINGS):
                fit.refit()
            linear = fit.linear()
            combination = Combination.fit(
                (fit.fields() - wanted.reference[:, None])[wanted.trusted]
            )
            fitted.append(Period(start=start, linear=linear, combination=combination))
        return AnalyticModel(temperatures=self.temperatures, currents=self.currents, periods=fitted)

    def _starts(self, time: Times) -> list[datetime]:
        """Each break and each month, except that a month with few rows joins its neighbour."""
        breaks = [each for each in sorted(self.breaks) if time[0] < np.datetime64(each) <= time[-1]]
        starts = [time[0].astype("M8[M]").astype("M8[ms]").item(), *breaks]
        number = period_of(time, breaks)
        for each in np.unique(number):
            own = time[number == each]
            months = [
                month.astype("M8[ms]").item()
                for month, rows in periods(own, "M")
                if len(own[rows]) >= _FEWEST_ROWS
                and len(np.unique(own[rows].astype("M8[D]"))) >= _FEWEST_DAYS
            ]
            starts += months[1:]
        return sorted(starts)
