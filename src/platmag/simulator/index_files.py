"""Simulated Kp, F10.7 and Dst, in the formats of their publishers. Storms are those of RC."""

from pathlib import Path

import numpy as np
import pandas as pd

from platmag.arrays import Floats, Times
from platmag.reference.rc_index import RcIndex
from platmag.simulator.chance import Chance
from platmag.simulator.plan import DAY_S, HOUR_S, LABEL, Plan
from platmag.times import mjd2000

_MARGIN_DAYS = 45
_AP_OF_KP_THIRDS = np.array(
    [
        *(0, 2, 3, 4, 5, 6, 7, 9, 12, 15, 18, 22, 27, 32),
        *(39, 48, 56, 67, 80, 94, 111, 132, 154, 179, 207, 236, 300, 400),
    ]
)
_FIRST_BARTELS_DAY = np.datetime64("1832-02-08")
_SOLAR_MINIMUM_MJD2000 = 3270.0  # December 2008


def write_indices(plan: Plan, chance: Chance, rc: RcIndex, space_weather: Path, dst: Path) -> None:
    first, last = plan.span.astype("M8[D]")
    days = np.arange(first - _MARGIN_DAYS, last + _MARGIN_DAYS + 1)
    hours = mjd2000(days)[:, None] + (np.arange(24) + 0.5) / 24
    # Where the margin passes an end of the RC index, the index holds its last value.
    ring = np.interp(hours.ravel(), rc.days_mjd2000, rc.external + rc.induced)
    seconds = hours.ravel() * DAY_S

    change = np.abs(np.diff(ring, prepend=ring[0]))
    stirring = (0.5 * np.maximum(-ring, 0) + 4 * change).reshape(-1, 3).mean(axis=1)
    kp = 0.62 * np.sqrt(stirring) - 0.45 + 0.4 * chance.wander("Kp", seconds[::3], 6 * HOUR_S)
    kp_thirds = np.clip(np.round(3 * kp), 0, 27).astype(int).reshape(-1, 8)
    _write_celestrak(space_weather, days, kp_thirds, _solar_flux(chance, mjd2000(days)))

    values = ring - 2 + 2.5 * chance.wander("Dst", seconds, 5 * HOUR_S)
    _write_wdc(dst, days, np.round(values).reshape(-1, 24))


def _solar_flux(chance: Chance, days_mjd2000: Floats) -> Floats:
    cycle = np.sin(np.pi * (days_mjd2000 - _SOLAR_MINIMUM_MJD2000) / (11 * 365.25)) ** 2
    regions = 0.3 * chance.wander("F10.7", days_mjd2000 * DAY_S, 5 * DAY_S)
    flux: Floats = 66 + (4 + 75 * cycle) * np.exp(regions + 0.2 * np.sin(days_mjd2000 / 4.3))
    return flux


def _write_celestrak(path: Path, days: Times, kp_thirds: np.ndarray, flux: Floats) -> None:
    tenths = np.round(kp_thirds * 10 / 3).astype(int)
    ap = _AP_OF_KP_THIRDS[kp_thirds]
    windows = [pd.Series(flux).rolling(81, min_periods=1, center=c) for c in (True, False)]
    centred, trailing = (window.mean().to_numpy() for window in windows)
    lines = [
        "DATATYPE CssiSpaceWeather",
        "VERSION 1.2",
        f"# {LABEL}",
        "# Kp follows the RC index. Cp, C9 and the sunspot number are not simulated.",
        f"NUM_OBSERVED_POINTS {len(days)}",
        "BEGIN OBSERVED",
    ]
    for k, day in enumerate(days):
        rotation, rotation_day = divmod(int((day - _FIRST_BARTELS_DAY).astype(int)), 27)
        means = f"{centred[k]:6.1f}{trailing[k]:6.1f}"
        lines.append(
            f"{day.item():%Y %m %d}{rotation + 1:5d}{rotation_day + 1:3d}"
            + "".join(f"{value:3d}" for value in tenths[k])
            + f"{round(kp_thirds[k].sum() * 10 / 3):4d}"
            + "".join(f"{value:4d}" for value in (*ap[k], round(ap[k].mean())))
            + f" 0.0 0   0{flux[k]:6.1f} 0{means}{flux[k]:6.1f}{means}"
        )
    path.write_text("\n".join([*lines, "END OBSERVED", ""]), encoding="utf-8")


def _write_wdc(path: Path, days: Times, dst: Floats) -> None:
    lines = [f"# {LABEL} Dst follows the RC index."]
    for day, values in zip(days.tolist(), dst, strict=True):
        numbers = "".join(f"{round(value):4d}" for value in (0, *values, values.mean()))
        lines.append(f"DST{day:%y%m*%d}  X2{day.year // 100}{numbers}")
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")
