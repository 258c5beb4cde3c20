"""Faults that come and go faster than nature does."""

import numpy as np
from scipy.ndimage import median_filter, percentile_filter

from platmag.arrays import Bools, Floats
from platmag.frames import lengths
from platmag.producer.application.outliers.evidence import (
    BRIEF_S,
    FINEST_S,
    LASTING_S,
    SIGMAS,
    FaultEvidence,
    exceeds,
    sizes,
)
from platmag.producer.application.outliers.windows import covered, one_per_cell

_SOURCE_S = 45.0
"""The time to fly as far as the ionosphere's currents and the crust lie below a satellite."""
_SIDE, _SURROUNDINGS = 2, 21
"""Cells on either side in a median, and cells from which the scatter is measured."""
_CELLS_S = FINEST_S * 2 ** np.arange(np.log2(BRIEF_S / FINEST_S))
_QUARTILE = 75
_TILT = 0.25
"""How much of an auroral arc may show along the field."""
_ARC = 2.0
"""The step across a thin current sheet with calm on both sides, over `FaultEvidence.local`."""


def glitches(evidence: FaultEvidence) -> Bools:
    """Rows that stand out from the running median, at any time scale up to `BRIEF_S`.

    Each scale looks at one row in each cell of time, so that the sampling does not matter.
    A median follows a step, which is therefore no glitch.
    """
    found = np.zeros(len(evidence.seconds), bool)
    nature, tried = evidence.local * evidence.gain, 0
    for cell_s in _CELLS_S:
        left = np.flatnonzero(~found)
        nodes = left[one_per_cell(evidence.seconds[left], cell_s)]
        if len(nodes) <= _SIDE or len(nodes) == tried:
            continue
        tried, calm = len(nodes), evidence.calm[nodes]
        smooth = np.array(
            [median_filter(part[nodes], 2 * _SIDE + 1, mode="mirror") for part in evidence.parts]
        )
        scatter = _scatter(sizes(evidence.parts[:, nodes] - smooth))
        share = np.tile(_bend(evidence.seconds[nodes]), (2, 1))
        share[1, ~calm] = 1  # field-aligned currents flow at the satellite, and have any width
        limit = SIGMAS * np.maximum(evidence.noise[:, nodes], scatter) + share * nature[:, nodes]
        # A row between two nodes may lie anywhere between their medians.
        before = np.maximum(np.cumsum(np.bincount(nodes, minlength=len(found))) - 1, 0)
        after = np.minimum(before + 1, len(nodes) - 1)
        after[nodes] = before[nodes]
        away = np.empty_like(evidence.parts)
        for part, median, out in zip(evidence.parts, smooth, away, strict=True):
            ends = median[before], median[after]
            out[:] = part - np.clip(part, np.minimum(*ends), np.maximum(*ends))
        limit = np.maximum(limit.take(before, axis=1), limit.take(after, axis=1))
        found |= _beyond(sizes(away), limit, evidence.calm)
    return found


def jumps(evidence: FaultEvidence) -> Bools:
    """The rows after which the residual changes faster than nature does.

    However sharp an auroral arc is, the rows on its two sides are disturbed too.
    """
    calm, local = evidence.calm[1:], evidence.local[1:]
    size = sizes(np.diff(evidence.parts))
    share = np.minimum(np.diff(evidence.seconds) / _SOURCE_S, 1)
    nature = evidence.usual[1:] + share * evidence.gain[:, 1:] * local
    nature[1, ~calm] = np.maximum(nature[1], _ARC * local)[~calm]
    noise = np.maximum(evidence.noise[:, 1:], _scatter(size))
    return np.append(_beyond(size, SIGMAS * noise + nature, calm), False)


def between_jumps(evidence: FaultEvidence, jump: Bools) -> Bools:
    """Rows between a jump and the one that undoes it."""
    seconds, parts, rows = evidence.seconds, evidence.parts.T, np.flatnonzero(jump)
    first, last = rows[:-1] + 1, rows[1:]
    away, back = parts[first] - parts[first - 1], parts[last + 1] - parts[last]
    undone = 2 * lengths(away + back) < lengths(away)
    # Between two faults, the rows are nearer to the reference than those outside.
    worse = lengths(parts[first]) > lengths(parts[first - 1])
    # A small step that lasts is for the calibration to correct.
    longest_s = np.where(lengths(away) > evidence.local[first], LASTING_S, BRIEF_S)
    paired = undone & worse & (seconds[last] - seconds[first] <= longest_s)
    return covered(first[paired], last[paired], len(seconds))


def _bend(seconds: Floats) -> Floats:
    """The share of a distant source's field that can stand out from the nodes on both sides."""
    padded = np.pad(seconds, _SIDE, constant_values=(-np.inf, np.inf))
    sides = np.array([seconds - padded[: -2 * _SIDE], padded[2 * _SIDE :] - seconds])
    share: Floats = np.minimum(sides / _SOURCE_S, 1).prod(axis=0)
    return share


def _scatter(pair: Floats) -> Floats:
    """Of the surroundings: about a standard deviation, whatever a few of them hold."""
    return np.array(
        [percentile_filter(size, _QUARTILE, _SURROUNDINGS, mode="mirror") for size in pair]
    )


def _beyond(size: Floats, limit: Floats, calm: Bools) -> Bools:
    along, across = size
    return exceeds(np.array([np.maximum(along - _TILT * across * ~calm, 0), across]), limit)
