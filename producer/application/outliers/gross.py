"""Faults too large for nature, followed out to where the residual is ordinary again."""

import numpy as np
import pandas as pd

from platmag.arrays import Bools, Floats
from platmag.frames import lengths
from platmag.producer.application.outliers.evidence import (
    BRIEF_S,
    EXTREME,
    LASTING_S,
    SIGMAS,
    FaultEvidence,
    exceeds,
    sizes,
)
from platmag.producer.application.outliers.windows import (
    covered,
    grown,
    mostly,
    one_per_cell,
    runs,
)

_BACKGROUND = "6h"
"""Several orbits, yet short enough to follow a storm."""


def beyond_doubt(evidence: FaultEvidence) -> Bools:
    limit = SIGMAS * evidence.noise.max(axis=0) + EXTREME * evidence.usual * evidence.gain
    return exceeds(sizes(evidence.parts), limit)


def with_flanks(evidence: FaultEvidence, gross: Bools, brief: Bools, bounded: Bools) -> Bools:
    """The whole of the faults that are gross, or brief, or bounded by jumps."""
    if not (gross | brief).any():
        return bounded
    seconds, pair, size = evidence.seconds, sizes(evidence.parts), lengths(evidence.parts.T)
    joined = np.diff(seconds) <= LASTING_S
    noise, background = SIGMAS / 2 * evidence.noise.max(axis=0), _background(evidence, size, gross)
    ordinary = np.maximum(noise + evidence.usual * evidence.gain, background)

    def bridged(unusual: Bools) -> Bools:  # a fault may swing through zero
        return unusual | mostly(unusual, seconds, BRIEF_S / 2)

    # A fault that ends in jumps takes no aurora with it, unless it plainly goes on beyond them.
    ended = bounded & ~evidence.calm
    seeds = grown(gross, exceeds(pair, 2 * ordinary), joined) & ~ended
    seen = (brief & ~ended) | grown(seeds, bridged(exceeds(pair, ordinary)), joined)
    # Under the aurora a flank is lost from sight long before it ends.
    possible = bridged(size > np.maximum(noise + evidence.usual, background))
    return bounded | grown(seen, possible & _within_reach(seen, seconds, size, joined), joined)


def _background(evidence: FaultEvidence, size: Floats, gross: Bools) -> Floats:
    """Twice the median size at low latitudes, lest a fault grow through a whole storm."""
    rows = np.flatnonzero(evidence.calm & ~gross)
    if not len(rows):
        return np.zeros(len(size))
    rows = rows[one_per_cell(evidence.seconds[rows], BRIEF_S)]
    series = pd.Series(size[rows], pd.to_timedelta(evidence.seconds[rows], unit="s"))
    median = series.rolling(_BACKGROUND, center=True).median().to_numpy()
    return 2 * np.interp(evidence.seconds, evidence.seconds[rows], median)


def _within_reach(seen: Bools, seconds: Floats, size: Floats, joined: Bools) -> Bools:
    """A fault that fades may go on for as long as it was seen. One that ends sharply does not."""
    first, last = runs(seen, joined)
    duration, padded = seconds[last] - seconds[first], np.pad(size, 1) + np.finfo(float).eps
    before = duration * np.minimum(padded[first] / padded[first + 1], 1)
    after = duration * np.minimum(padded[last + 2] / padded[last + 1], 1)
    return covered(
        np.searchsorted(seconds, seconds[first] - before),
        np.searchsorted(seconds, seconds[last] + after, "right") - 1,
        len(seen),
    )
