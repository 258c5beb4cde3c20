"""`dst`: storms survive calibration, so that the field at the equator follows Dst."""

from typing import Any

import numpy as np
import pandas as pd

from platmag.product.schema import QUIET_MAX_DST_NT, BFlag
from platmag.validation.judging.check import Check, NothingToTestError
from platmag.validation.judging.limits import OVERALL
from platmag.validation.measures.storms import (
    STORM_DST_NT,
    Storm,
    equator_crossings,
    find_storms,
    orbit_means,
)
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject

_MIN_ORBITS = 20
_MIN_SPAN_NT = 50
_MAX_OUTLIER_SHARE, _MIN_STORM_HOURS = 0.5, 8
# Dst is no perfect yardstick, and noise hides a weak storm. So the limits give way to keep this
# room from what the reference's own magnetosphere would score with the release's quiet-time noise.
_CORRELATION_ROOM = 0.15
_SLOPE_ROOM = (0.75, 1.4)
_LOWEST_LIMITS = (0.5, 0.4)
"""Of correlation and of slope, however far they give way."""


class DstCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._dst = subject.activity.dst
        self._crossings: list[pd.DataFrame] = []
        self._outlier_shares: list[float] = []
        """Of each hour of storm."""
        self.storms: list[Storm] = []

    def observe(self, month: ReleaseMonth) -> None:
        self._crossings.append(equator_crossings(month, self._dst))
        stormy = self._dst.at(month.time) <= STORM_DST_NT
        outlier = pd.Series(month["B_FLAG"][stormy] & BFlag.OUTLIER != 0)
        self._outlier_shares += outlier.groupby(month.time[stormy].astype("M8[h]")).mean().tolist()

    def conclude(self) -> str:
        if not self._crossings:
            return ""
        if len(self._outlier_shares) >= _MIN_STORM_HOURS:
            # Or a release could flag its storms away, and have this check skipped.
            self.limit("outliers", "the share of outliers in storms", _MAX_OUTLIER_SHARE).record(
                OVERALL, float(np.mean(self._outlier_shares))
            )
        crossings = pd.concat(self._crossings, ignore_index=True)
        self.storms = find_storms(crossings, self._dst)
        rows = [_score(storm.name, storm.orbits) for storm in self.storms if len(storm.orbits) > 2]
        self.values["storms"] = rows
        if not rows:
            raise NothingToTestError(
                f"No storm: no orbits near a Dst of {STORM_DST_NT} nT or less."
            )
        judged = [row for row in rows if row["judged"]]
        names = {row["storm"] for row in judged or rows}
        orbits = pd.concat(storm.orbits for storm in self.storms if storm.name in names)
        pooled = _score("all storms", orbits)
        every_orbit = orbit_means(crossings)
        self.values |= {"slope": pooled["slope"], "together": pooled}
        if len(every_orbit) > 2:
            self.values["whole_mission"] = _score("whole mission", every_orbit)
        finding = (
            f"Over {pooled['orbits']:,} orbits in {len(names)} storm{'s' * (len(names) > 1)}, "
            f"the correlation with Dst is {pooled['correlation']:.2f} "
            f"and the slope {pooled['slope']:.2f}."
        )
        if not judged:
            self.values["correlation"] = pooled["correlation"]
            raise NothingToTestError(
                f"No storm has {_MIN_ORBITS} orbits that span {_MIN_SPAN_NT} nT. {finding}"
            )
        quiet = every_orbit[every_orbit["dst"].abs() <= QUIET_MAX_DST_NT]
        noise = np.nan_to_num((quiet["product"] - quiet["reference"]).std())
        self.values["quiet_noise"] = float(noise)
        return finding + self._judge(judged + [pooled] * (len(judged) > 1), noise)

    def _judge(self, rows: list[dict[str, Any]], noise_nt: float) -> str:
        gate, slope = self.gate, "the slope on Dst"
        correlation = self.limit(
            "correlation", "the correlation with Dst", gate.min_dst_correlation, at_least=True
        )
        lowest = self.limit("lowest_slope", slope, gate.min_dst_slope, at_least=True)
        highest = self.limit("highest_slope", slope, gate.max_dst_slope)
        for row in rows:
            name, detail = row["storm"], f"{row['orbits']} orbits"
            spread = row["reference_spread"]
            reachable = row["reference_correlation"] * spread / np.hypot(spread, noise_nt)
            low, high = (room * row["reference_slope"] for room in _SLOPE_ROOM)
            weakest, low = np.fmax([reachable - _CORRELATION_ROOM, low], _LOWEST_LIMITS).tolist()
            correlation.record(name, row["correlation"], detail, min(correlation.bound, weakest))
            lowest.record(name, row["slope"], detail, min(lowest.bound, low))
            highest.record(name, row["slope"], detail, max(highest.bound, high))
        eased = [each for each in correlation.measures if each.value < correlation.bound]
        return "".join(
            f" Beside {noise_nt:.0f} nT of noise, {each.place} need reach only {each.limit:.2f}."
            for each in eased[:1]
        )


def _score(name: str, orbits: pd.DataFrame) -> dict[str, Any]:
    dst = orbits["dst"].to_numpy()
    row = {
        "storm": name,
        "orbits": len(dst),
        "span": float(np.ptp(dst)),
        "judged": bool(len(dst) >= _MIN_ORBITS and np.ptp(dst) >= _MIN_SPAN_NT),
    }
    for column, prefix in (("product", ""), ("reference", "reference_")):
        (dst_variance, covariance), (_, variance) = np.cov(dst, orbits[column].to_numpy())
        row[f"{prefix}correlation"] = float(covariance / np.sqrt(dst_variance * variance))
        row[f"{prefix}slope"] = float(covariance / dst_variance)
        row[f"{prefix}spread"] = float(np.sqrt(variance))
    return row
