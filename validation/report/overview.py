"""The binned statistics that the page is drawn from. No limit applies to them."""

import numpy as np
import pandas as pd

from platmag.product.schema import LOW_LATITUDE, BFlag, Split
from platmag.validation.bins import Bins
from platmag.validation.reading.month import ReleaseMonth

_FLAG_NAMES = {
    BFlag.OUTLIER: "Outlier",
    BFlag.INTERPOLATED_ACROSS_GAP: "Across a gap",
    BFlag.INDEX_MISSING: "Index missing",
    BFlag.FEATURE_OUT_OF_RANGE: "Out of range",
    BFlag.EXCLUDED: "Excluded",
}


class Overview:
    """Residuals are those of quiet good rows, training and test alike."""

    def __init__(self) -> None:
        self.world = Bins((-90, 90, 45), (-180, 180, 90))
        self.poles = Bins((0, 1, 2), (LOW_LATITUDE, 90, 20), (0, 24, 24))
        """By hemisphere (south first), quasi-dipole latitude and MLT."""
        self.profiles: dict[str, Bins] = {}
        """For each month: by direction (descending first) and quasi-dipole latitude."""
        self.days: list[pd.DataFrame] = []
        """The rows of each day that are of each kind."""
        self.problems: list[str] = []

    def observe(self, month: ReleaseMonth) -> None:
        """Never raises: a month that the page lacks must not change the verdict."""
        try:
            with np.errstate(all="ignore"):
                self._add(month)
        except Exception as error:
            self.problems.append(f"The figures leave out {month.name}: {error}")

    def _add(self, month: ReleaseMonth) -> None:
        training, test = month.good_rows(Split.TRAINING), month.good_rows(Split.TEST)
        rows = training | test
        residual, qd_latitude = month.residual_nec[rows], month["QDLatitude"][rows]
        self.world.add(residual, month["Latitude"][rows], month["Longitude"][rows])
        self.poles.add(residual, 1.0 * (qd_latitude > 0), np.abs(qd_latitude), month["MLT"][rows])
        profile = self.profiles[month.name] = Bins((0, 1, 2), (-90, 90, 90))
        profile.add(residual, 1.0 * month.is_ascending[rows], qd_latitude)
        kinds = {
            "Training": training,
            "Test": test,
            "Disturbed": month.is_good & ~rows,
            "Flagged": ~month.is_good,
            **{name: month["B_FLAG"] & bit != 0 for bit, name in _FLAG_NAMES.items()},
            "Filled in": month["NaN_FLAG"] != 0,
        }
        self.days.append(pd.DataFrame(kinds).groupby(month.time.astype("M8[D]")).sum())
