"""Each index from any of its makers' files, which are told apart by their content."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from platmag.indices import celestrak, gfz, omni, wdc
from platmag.indices.series import IndexSeries, read_index

_SPACE_WEATHER = "a CelesTrak, GFZ or OMNI2 file"
_BURST_RATIO, _BURST_WINDOW_DAYS = 1.3, 7


def read_kp(paths: Iterable[Path]) -> IndexSeries:
    """Three-hourly Kp in thirds: 2+ is 2.333."""
    layouts = celestrak.KP, gfz.KP, gfz.THREE_HOURLY_KP, omni.KP
    return read_index(paths, layouts, 8, _SPACE_WEATHER)


def read_dst(paths: Iterable[Path]) -> IndexSeries:
    """Hourly Dst in nT."""
    return read_index(paths, (wdc.DST, omni.DST), 24, "Dst in WDC format, or an OMNI2 file")


def read_f107(paths: Iterable[Path]) -> IndexSeries:
    """Daily observed F10.7 in solar flux units. A radio burst gives way to its week's median."""
    series = read_index(paths, (celestrak.F107, gfz.F107, omni.F107), 1, _SPACE_WEATHER)
    flux = pd.Series(series.values[:, 0])
    usual = flux.rolling(_BURST_WINDOW_DAYS, center=True, min_periods=1).median()
    return IndexSeries(
        series.first_day, flux.mask(flux > _BURST_RATIO * usual, usual).to_numpy()[:, None]
    )
