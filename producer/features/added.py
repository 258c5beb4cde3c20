"""Features that platmag adds to the telemetry: solar activity, season and attitude."""

import warnings

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats
from platmag.indices import IndexSeries
from platmag.producer.preparation.rows import AlignedRows

ADDED = "added by platmag"
"""Stands for the stream of these features."""
_MEAN_DAYS = 81


def added_features(rows: AlignedRows, f107: IndexSeries | None) -> dict[str, Floats]:
    """By name; NaN where unknown. The angles are those of `q_FGM_NEC`, in degrees."""
    day = rows.time.astype("M8[D]")
    with warnings.catch_warnings(action="ignore"):  # gimbal lock only fixes one angle at zero
        angles = Rotation.from_quat(rows.q_satellite_to_nec).as_euler("ZXZ", degrees=True)
    flux = mean_flux = np.full(len(rows), np.nan)
    if f107:
        mean = pd.Series(f107.values[:, 0]).rolling(_MEAN_DAYS, center=True, min_periods=1).mean()
        flux = f107.at(rows.time)
        mean_flux = IndexSeries(f107.first_day, mean.to_numpy()[:, None]).at(rows.time)
    return {
        "F10.7": flux,
        "F10.7_81_day_mean": mean_flux,
        "day_of_year": (day - day.astype("M8[Y]")).astype(float) + 1,
        **{f"euler_313_{number}": angle for number, angle in enumerate(angles.T, start=1)},
    }
