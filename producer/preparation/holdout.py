"""Which rows are held out for testing, and the validation folds among the others.

Neighbouring rows are nearly equal, so whole days are held out. The choice depends on times and
activity alone, never on a reading.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from platmag.arrays import Bools, Ints, Times
from platmag.mission.spans import period_of

TEST_SHARE = 0.2
FOLDS = 5
_FEWEST_DAYS = 5
# A block with less than this share of a full block's rows makes a poor test.
_THIN_BLOCK = 0.1
_SHARE_TOLERANCE = 0.05


@dataclass(frozen=True)
class Holdout:
    unit: Literal["days", "orbits", "rows"]
    test: Bools
    fold: Ints


def hold_out(
    time: Times,
    orbit: Ints,
    informative: Bools,
    seed: int,
    *,
    breaks: Sequence[datetime] = (),
    random_rows: bool = False,
) -> Holdout:
    """`informative` marks the rows that can calibrate or test: quiet, and at low latitudes."""
    random = np.random.default_rng(seed)
    day = time.astype("M8[D]")
    block = (day - day[0]).astype(np.int32)
    by_day = len(_full_blocks(block, informative)) >= _FEWEST_DAYS
    block = block if by_day else orbit
    candidates = _full_blocks(block, informative)
    if breaks:  # the fullest block of each period between them is always trained on
        period = period_of(time[informative], breaks)
        fullest = [
            np.bincount(block[informative][period == each]).argmax() for each in np.unique(period)
        ]
        candidates = np.setdiff1d(candidates, fullest)
    rows = np.bincount(block, informative)
    month = time[np.searchsorted(block, candidates)].astype("M8[M]")
    test_block = np.zeros(len(rows), bool)
    for each in [] if random_rows else np.unique(month):
        blocks = candidates[month == each]
        test_block[blocks[_spread_choice(rows[blocks].astype(int), random)]] = True
    fold = np.cumsum((rows > 0) & ~test_block) % FOLDS
    test = random.random(len(time)) < TEST_SHARE if random_rows else test_block[block]
    unit: Literal["days", "orbits"] = "days" if by_day else "orbits"
    return Holdout("rows" if random_rows else unit, test, fold.astype(np.int8)[block])


def _full_blocks(block: Ints, informative: Bools) -> Ints:
    rows = np.bincount(block, informative)
    return np.flatnonzero(rows > _THIN_BLOCK * rows.max())


def _spread_choice(rows: Ints, random: np.random.Generator) -> Ints:
    """Evenly spaced blocks, from a random start that puts near a fifth of the rows in them."""
    if len(rows) < 2:
        return np.empty(0, int)
    count = max(1, round(TEST_SHARE * len(rows)))
    starts = random.random(16)
    choices = ((starts[:, None] + np.arange(count)) * len(rows) / count).astype(int)
    miss = np.abs(rows[choices].sum(axis=1) / rows.sum() - TEST_SHARE)
    choice: Ints = choices[np.argmin(np.maximum(miss, _SHARE_TOLERANCE))]
    return choice
