"""The product's rows before calibration, kept on disk a month at a time."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.indices import Activity
from platmag.mission.settings import RowSelection
from platmag.mission.spans import is_excluded
from platmag.product.schema import QUIET_MAX_DST_NT, QUIET_MAX_KP, BFlag
from platmag.times import SECOND_US, utc_to_tai


@dataclass(frozen=True)
class AlignedRows:
    """Fields are in nT and angles in degrees."""

    time: Times
    latitude: Floats
    longitude: Floats
    radius_km: Floats
    qd_latitude: Floats
    qd_longitude: Floats
    mlt: Floats
    orbit_angle: Floats
    sun_angle: Floats
    """Along the orbit, in radians: from its northernmost point, and from that nearest the Sun."""
    q_satellite_to_nec: Floats
    readings: Floats
    """Shape (rows, sensors, 3), in each sensor's own axes; NaN where a sensor gave none."""
    core_nec: Floats
    lithosphere_nec: Floats
    external_nec: Floats
    reference_satellite: Floats
    """At the instant of the reading, which a time shift sets apart from `time`."""
    reference_rate: Floats
    """Its change in nT a second."""
    kp: Floats
    dst: Floats
    kp_dst_flag: Bools
    quiet: Bools
    """By the mission's own limits."""
    b_flag: Ints
    """The bits that are known before calibration."""

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Ints | Bools | slice) -> "AlignedRows":
        return AlignedRows(**{name: array[rows] for name, array in vars(self).items()})

    @property
    def reference_nec(self) -> Floats:
        return self.core_nec + self.lithosphere_nec + self.external_nec

    @staticmethod
    def concatenate(parts: list["AlignedRows"]) -> "AlignedRows":
        names = (field.name for field in fields(AlignedRows))
        return AlignedRows(
            **{name: np.concatenate([vars(part)[name] for part in parts]) for name in names}
        )


@dataclass(frozen=True)
class AlignedMonth:
    path: Path
    """An npz file of the arrays that do not depend on the indices or the selection."""
    rows: slice
    """Rows are numbered through the whole mission."""


@dataclass(frozen=True)
class RowStore:
    months: list[AlignedMonth]
    activity: Activity
    selection: RowSelection
    shift_s: float = 0.0

    def shifted(self, seconds: float) -> "RowStore":
        """For readings that were taken so much later than their times say."""
        return replace(self, shift_s=seconds)

    def load(self, month: AlignedMonth, rows: Ints | slice = slice(None)) -> AlignedRows:
        """`rows` counts from the start of the month."""
        with np.load(month.path) as file:
            arrays = dict(file)
        reference, rate = _at_shift(
            arrays["time"], arrays.pop("reference_satellite"), rows, self.shift_s
        )
        arrays = {name: array[rows] for name, array in arrays.items()}
        time, across_gap = arrays["time"], arrays.pop("across_gap")
        quiet, b_flag = self.selected(time, across_gap)
        return AlignedRows(
            **arrays,
            reference_satellite=reference,
            reference_rate=rate,
            kp=self.activity.kp.at(time),
            dst=self.activity.dst.at(time),
            kp_dst_flag=~self.activity.quiet(time, QUIET_MAX_KP, QUIET_MAX_DST_NT),
            quiet=quiet,
            b_flag=b_flag,
        )

    def take(self, numbers: Ints) -> AlignedRows:
        """`numbers` is sorted, and not empty."""
        parts = np.split(
            numbers, np.searchsorted(numbers, [month.rows.stop for month in self.months[:-1]])
        )
        pairs = zip(self.months, parts, strict=True)
        return AlignedRows.concatenate(
            [self.load(month, own - month.rows.start) for month, own in pairs if len(own)]
        )

    def selected(self, time: Times, across_gap: Bools) -> tuple[Bools, Ints]:
        """Which rows are quiet, and their B_FLAG."""
        b_flag = (
            across_gap * int(BFlag.INTERPOLATED_ACROSS_GAP)
            | self.activity.unknown(time) * int(BFlag.INDEX_MISSING)
            | is_excluded(time, self.selection.exclude) * int(BFlag.EXCLUDED)
        )
        quiet = self.activity.quiet(time, self.selection.max_kp, self.selection.max_dst)
        return quiet, b_flag.astype(np.int8)


def _at_shift(
    time: Times, reference: Floats, rows: Ints | slice, shift_s: float
) -> tuple[Floats, Floats]:
    """The reference and its rate so long after some of the times, by a spline through all."""
    seconds = (utc_to_tai(time) - utc_to_tai(time[:1])) / SECOND_US
    spline = make_interp_spline(seconds, reference, k=min(3, len(time) - 1))
    wanted = seconds[rows] + shift_s
    return spline(wanted) if shift_s else reference[rows], spline(wanted, nu=1)
