"""The statistics of two products' paired rows, gathered a month at a time."""

from typing import Any

import numpy as np

from platmag.arrays import Floats, evenly
from platmag.product.schema import LOW_LATITUDE
from platmag.science.moments import Moments
from platmag.science.rows import ProductRows
from platmag.validation.bins import Bins
from platmag.validation.reading.month import COMPONENTS

_HISTOGRAM_REACH_NT = 300
_LATITUDE_BINS = 36


class Differences:
    """Differences are B minus A, on rows that are good in both."""

    def __init__(self, drawn_a_month: int) -> None:
        self._drawn_a_month = drawn_a_month
        self.samples: list[Floats] = []
        """For drawing: A's field and the difference, (2, rows, 3)."""
        self.overall = Moments()
        self.notes: set[str] = set()
        self._latitudes = Bins((-90, 90, _LATITUDE_BINS))
        self._months: dict[str, Any] = {}
        self._residuals = Moments(), Moments()
        self._counts = np.zeros((2, 3, 2 * _HISTOGRAM_REACH_NT + 1), int)

    def add(self, month: np.datetime64, a: ProductRows, b: ProductRows) -> None:
        good = a.good & b.good
        if not good.any():
            return
        a, b = a[good], b[good]
        difference, latitude = b.b_nec - a.b_nec, a.magnetic_latitude()
        this_month, grid = Moments(), Bins((-90, 90, _LATITUDE_BINS))
        for moments in (self.overall, this_month):
            moments.add(a.b_nec, difference)
        for bins in (self._latitudes, grid):
            bins.add(difference, latitude)
        self._months[str(month)] = {
            "rows": len(a),
            **this_month.by_component("mean", "std", "rms"),
            "mean_by_latitude": dict(zip(COMPONENTS, grid.mean, strict=True)),
        }
        drawn = evenly(np.arange(len(a)), self._drawn_a_month)
        self.samples.append(np.array([a.b_nec[drawn], difference[drawn]]))
        low = np.abs(latitude) < LOW_LATITUDE
        self._add_residuals(a[low], b[low])

    def _add_residuals(self, a: ProductRows, b: ProductRows) -> None:
        own = np.array([a.reference, b.reference])
        references = np.where(np.isnan(own), own[::-1], own)
        for name, lacks in zip("AB", np.isnan(own).any(axis=(1, 2)), strict=True):
            if lacks and np.isfinite(references).any():
                self.notes.add(f"Where {name} has no reference field, the other's stands in.")
        if np.isnan(np.fmax(a.disturbed, b.disturbed)).any():
            self.notes.add("Neither side flags magnetic activity, so the residuals include storms.")
        kept = np.isfinite(references).all(axis=(0, 2)) & (a.disturbed != 1) & (b.disturbed != 1)
        if (np.abs(np.diff(references[:, kept & (a.time == b.time)], axis=0)) > 0.1).any():
            self.notes.add("The reference fields differ, and each residual is from a side's own.")
        edges = np.arange(-_HISTOGRAM_REACH_NT, _HISTOGRAM_REACH_NT + 2) - 0.5
        for side, residual in enumerate((np.array([a.b_nec, b.b_nec]) - references)[:, kept]):
            self._residuals[side].add(residual, residual)
            self._counts[side] += [np.histogram(values, edges)[0] for values in residual.T]

    def numbers(self) -> dict[str, Any]:
        residuals = {
            side: {
                component: statistics | {"counts": counts[index]}
                for index, (component, statistics) in enumerate(
                    moments.by_component("mean", "std", "rms").items()
                )
            }
            for side, moments, counts in zip("ab", self._residuals, self._counts, strict=True)
        }
        bins = self._latitudes
        return {
            "difference": self.overall.by_component("mean", "std", "rms", "slope", "intercept"),
            "residuals": {
                "rows": self._residuals[0].rows,
                "bin_centres": np.arange(-_HISTOGRAM_REACH_NT, _HISTOGRAM_REACH_NT + 1),
                **residuals,
            },
            "by_latitude": {
                "qd_latitude": bins.centres(0),
                "rows": bins.count.astype(int),
                **{
                    component: {"mean": bins.mean[index], "std": bins.std[index]}
                    for index, component in enumerate(COMPONENTS)
                },
            },
            "by_month": self._months,
        }
