"""The product's rows before calibration, kept on disk a month at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times


@dataclass(frozen=True)
class Rows:
    """Fields are in nT and angles in degrees."""

    time: Times
    latitude: Floats
    longitude: Floats
    radius_km: Floats
    qd_latitude: Floats
    qd_longitude: Floats
    mlt: Floats
    q_satellite_to_nec: Floats
    readings: Floats
    """Shape (rows, sensors, 3), in each sensor's own axes; NaN where a sensor gave none."""
    core_nec: Floats
    lithosphere_nec: Floats
    external_nec: Floats
    reference_satellite: Floats
    kp: Floats
    dst: Floats
    kp_dst_flag: Bools
    quiet: Bools
    """By the mission's own limits."""
    b_flag: Ints
    """The bits that are known before calibration."""

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Rows":
        return Rows(**{name: array[rows] for name, array in vars(self).items()})

    @staticmethod
    def concatenate(parts: list["Rows"]) -> "Rows":
        names = (field.name for field in fields(Rows))
        return Rows(
            **{name: np.concatenate([vars(part)[name] for part in parts]) for name in names}
        )


class RowStore:
    """Rows are numbered through the whole mission."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.months: list[slice] = []

    def __len__(self) -> int:
        return self.months[-1].stop if self.months else 0

    def append(self, rows: Rows) -> None:
        month = slice(len(self), len(self) + len(rows))
        np.savez(self._path(month), **vars(rows))
        self.months.append(month)

    def load(self, month: slice) -> Rows:
        with np.load(self._path(month)) as arrays:
            return Rows(**arrays)

    def take(self, numbers: Ints) -> Rows:
        """`numbers` is sorted."""
        return Rows.concatenate(list(self._parts(numbers)))

    def _parts(self, numbers: Ints) -> Iterator[Rows]:
        for month in self.months:
            first, end = np.searchsorted(numbers, [month.start, month.stop])
            if end > first:
                yield self.load(month)[numbers[first:end] - month.start]

    def _path(self, month: slice) -> Path:
        return self._folder / f"rows_{month.start}.npz"
