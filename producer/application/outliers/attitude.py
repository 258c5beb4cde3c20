"""Bad attitude: a lasting turn of the field with no change in its strength."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

from platmag.arrays import Bools
from platmag.producer.application.outliers.evidence import (
    BRIEF_S,
    FINEST_S,
    LASTING_S,
    FaultEvidence,
    sizes,
)
from platmag.producer.application.outliers.windows import grown

TESTABLE_LATITUDE = 40.0
_SIGMAS = 5.0
_HIDDEN_S = 1500.0
"""A turn about the field's own direction does not show, for up to a quarter of an orbit."""
_POLAR_PASS_S = 2100.0
_TURN_PER_STRENGTH = 3.0
"""Natural currents at low latitudes turn the field no more than this."""


def bad_attitude(evidence: FaultEvidence, testable: Bools, jump: Bools) -> Bools:
    seconds, rows = evidence.seconds, np.flatnonzero(testable)
    # A clock that runs only while there are testable rows, and the row at each of its ticks.
    clock = np.cumsum(np.minimum(np.diff(seconds[rows], prepend=seconds[rows[:1]]), BRIEF_S / 2))
    if not len(rows) or clock[-1] < BRIEF_S:
        return np.zeros(len(seconds), bool)
    ticks = np.arange(0, clock[-1], FINEST_S)
    nodes = rows[np.rint(np.interp(ticks, clock, np.arange(len(rows)))).astype(int)]
    brief, lasting, hidden = (
        min(round(span / FINEST_S), len(nodes) - 1) | 1 for span in (BRIEF_S, LASTING_S, _HIDDEN_S)
    )
    along, across = sizes(evidence.parts[:, nodes])
    strength = maximum_filter1d(median_filter(along, lasting, mode="mirror"), hidden)
    noise = evidence.noise[1, nodes]
    limit = _SIGMAS * noise + evidence.usual[nodes] + _TURN_PER_STRENGTH * strength
    turn = median_filter(across, brief, mode="mirror")
    # A local anomaly may turn the field too, but by little, not for long, and not at a stroke.
    sudden = np.diff(np.cumsum(jump & testable)[nodes], prepend=0) > 0
    unnatural = (
        (turn > evidence.local[nodes] + noise)
        | (median_filter(across, lasting, mode="mirror") > limit)
        | maximum_filter1d(sudden, brief)
    )
    turned = turn > limit
    bad = grown(turned & unnatural, turned, np.ones(len(nodes) - 1, bool))
    # Close the breaks in a run, and let a long run reach further than it is seen.
    bad = minimum_filter1d(maximum_filter1d(bad, hidden), hidden)
    bad = maximum_filter1d(bad, brief) | maximum_filter1d(minimum_filter1d(bad, lasting), hidden)
    bad = bad[np.minimum(clock // FINEST_S, len(ticks) - 1).astype(int)]
    # Near the poles the fault cannot be seen, so a pass shares the fate of both its ends.
    before = np.maximum(np.cumsum(testable) - 1, 0)
    after = np.minimum(before + (rows[before] < np.arange(len(seconds))), len(rows) - 1)
    ends = (
        bad[end] & (np.abs(seconds - seconds[rows[end]]) <= _POLAR_PASS_S)
        for end in (before, after)
    )
    flagged: Bools = np.logical_or(*ends)
    return flagged
