"""`residuals`: on quiet rows, the product is close to the reference field and unbiased."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.product.schema import LOW_LATITUDE, NEC, Split
from platmag.validation.judging.check import Check
from platmag.validation.judging.limits import OVERALL
from platmag.validation.measures.scatter import DailyScatter
from platmag.validation.reading.month import COMPONENTS, ReleaseMonth
from platmag.validation.reading.subject import Subject


@dataclass(frozen=True)
class _Mean:
    month: str
    is_training: bool
    nec: Floats
    rows: int
    with_daytime: bool

    @property
    def place(self) -> str:
        return f"{self.month} training" if self.is_training else self.month


class ResidualsCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._mae = self.limit(
            "mae", "the mean absolute residual", self.gate.max_residual_mae, "nT"
        )
        self._means: list[_Mean] = []
        self._scatter = DailyScatter()
        self._test_rows = 0
        self._summed_test_error = np.float64(0)
        self.values = {
            "months": {},
            "months_judged_on_all_quiet_rows": [],
            "months_without_quiet_rows": [],
        }

    def observe(self, month: ReleaseMonth) -> None:
        residual = month.residual_nec
        self.values["months"][month.name] = {
            split.name.lower(): {
                "all_latitudes": _statistics(residual[month.good_rows(split)]),
                "low_latitudes": _statistics(residual[month.judged_rows(split)]),
            }
            for split in (Split.TRAINING, Split.TEST)
        }
        test, training = month.judged_rows(Split.TEST), month.judged_rows(Split.TRAINING)
        quiet = test | training
        self._test_rows += int(test.sum())
        self._summed_test_error += np.abs(residual[test]).mean(axis=1).sum()
        night = quiet & ~month.is_daytime
        self._scatter.add(month, night, residual)
        if test.sum() >= self.gate.min_test_rows:
            self._judge(month, test, night)
            if training.sum() >= self.gate.min_test_rows:
                self._judge(month, training, night, is_training=True)
        elif quiet.any():
            self.values["months_judged_on_all_quiet_rows"].append(month.name)
            self._judge(month, quiet, night)
        else:
            self.values["months_without_quiet_rows"].append(month.name)

    def _judge(
        self, month: ReleaseMonth, rows: Bools, night: Bools, is_training: bool = False
    ) -> None:
        with_daytime = bool((rows & night).sum() < self.gate.min_test_rows)
        residual = month.residual_nec[rows if with_daytime else rows & night]
        mean = _Mean(month.name, is_training, residual.mean(axis=0), len(residual), with_daytime)
        self._means.append(mean)
        mae = np.abs(month.residual_nec[rows]).mean(axis=0)
        by_component = zip(COMPONENTS, mae, strict=True)
        detail = ", ".join(f"{name} {value:.1f}" for name, value in by_component)
        self._mae.record(mean.place, mae.mean(), detail)

    def conclude(self) -> str:
        test_mae = float(self._summed_test_error / self._test_rows)
        self._mae.record(OVERALL, test_mae, f"{self._test_rows:,} test rows")
        self.values["test_mae"] = test_mae
        largest_mean = self._judge_means()
        summary = (
            f"Test MAE below {LOW_LATITUDE:g} degrees is {test_mae:.2f} nT; at most "
            f"{self._mae.worst:.2f} nT in a month. The largest mean is {largest_mean:.2f} nT."
        )
        if months := self.values["months_judged_on_all_quiet_rows"]:
            summary += f" Judged on all quiet rows: {', '.join(months)}."
        if months := self.values["months_without_quiet_rows"]:
            summary += f" No quiet rows to judge: {', '.join(months)}."
        return summary

    def _judge_means(self) -> float:
        base = self.gate.max_residual_mean
        limit = self.limit("mean", "the size of the mean residual", base, "nT")
        # However much a release scatters, it does not earn a limit wider than this.
        widest = max(base, self.gate.max_residual_mae)
        first = {mean.month: mean for mean in self._means if not mean.is_training}
        margin = self._scatter.margin(means=max(len(first), 1) * len(NEC.labels))
        for mean in self._means:
            # Training rows are never held to a tighter limit than their month's test rows.
            rows = min(mean.rows, first[mean.month].rows)
            bounds = np.minimum(base + margin / np.sqrt(rows), widest)
            if mean.with_daytime or first[mean.month].with_daytime:
                bounds[:] = widest
            hours = "at all local times" if mean.with_daytime else "outside daytime"
            for name, value, bound in zip(COMPONENTS, mean.nec, bounds, strict=True):
                detail = f"{value:+.2f} nT over {mean.rows:,} rows {hours}"
                limit.record(f"{mean.place} {name}", abs(value), detail, float(bound))
            key = "training_mean" if mean.is_training else "judged_mean"
            self.values["months"][mean.month][key] = {
                "mean": _by_component(mean.nec),
                "limit": _by_component(bounds),
                "rows": mean.rows,
                "with_daytime": mean.with_daytime,
            }
        return limit.worst


def _statistics(residual: Floats) -> dict[str, Any]:
    """In nT, and nT squared for the MSE."""
    if not len(residual):
        return {"rows": 0}
    return {
        "rows": len(residual),
        "mae": _by_component(np.abs(residual).mean(axis=0)),
        "mse": _by_component(np.square(residual).mean(axis=0)),
        "std": _by_component(residual.std(axis=0)),
        "mean": _by_component(residual.mean(axis=0)),
    }


def _by_component(values: Floats) -> dict[str, float]:
    return dict(zip(NEC.labels, np.round(values, 4).tolist(), strict=True))
