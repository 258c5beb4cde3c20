"""Solve normal equations, with priors that the data narrows."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from platmag.arrays import Floats, Ints
from platmag.producer.calibration.solver.equations import Equations

_EVIDENCE_STEPS = 12
_NARROWEST = 1e12


@dataclass(frozen=True)
class Solution:
    coefficients: dict[Hashable, Floats]
    """Each of shape (size, sensors)."""
    places: dict[Hashable, Ints]
    factor: Floats
    """The upper Cholesky factor of the precision of the sensors' mean coefficients."""

    def draws(self, count: int) -> dict[Hashable, Floats]:
        """Errors that the coefficients may as well have, each of shape (size, count)."""
        noise = np.random.default_rng(0).standard_normal((len(self.factor), count))
        errors = scipy.linalg.solve_triangular(self.factor, noise)
        return {key: errors[place] for key, place in self.places.items()}


def solve(equations: Equations, keys: list[Hashable], penalty: Floats) -> Solution:
    """With the blocks of `keys` alone."""
    keys = sorted(keys, key=lambda key: equations.blocks[key].common)
    used = equations.places_of(keys)
    gram = equations.gram.sum(axis=0)[np.ix_(used, used)] + np.diag(penalty[used])
    right = equations.right.sum(axis=0)[used]
    factor = scipy.linalg.cholesky(gram, check_finite=False)
    mean = scipy.linalg.cho_solve((factor, False), right.mean(axis=1, keepdims=True))
    # What sets the sensors apart is left to the blocks that are not common, which come first.
    own = sum(equations.blocks[key].size for key in keys if not equations.blocks[key].common)
    apart = np.zeros(right.shape)
    apart[:own] = scipy.linalg.cho_solve(
        (factor[:own, :own], False), (right - right.mean(axis=1, keepdims=True))[:own]
    )
    ends = np.cumsum([0, *(equations.blocks[key].size for key in keys)])
    places = {key: np.arange(*ends[n : n + 2]) for n, key in enumerate(keys)}
    return Solution({key: (mean + apart)[place] for key, place in places.items()}, places, factor)


def narrowed_penalty(equations: Equations) -> Floats:
    """Each family's prior, where the evidence for it is greatest (MacKay 1992).

    A family that the data gives no sign of shrinks to nothing, and so cannot be extrapolated.
    """
    penalty, family = equations.penalty, np.full(equations.gram.shape[1], -1)
    common = np.zeros(len(family), bool)
    for key, block in equations.blocks.items():
        common[equations.places[key]] = block.common
        if block.families is not None:
            own = np.where(block.families < 0, -1, block.families + family.max() + 1)
            family[equations.places[key]] = own
    free, fixed = np.flatnonzero(family >= 0), np.flatnonzero(family < 0)
    if not len(free):
        return penalty
    gram, right = equations.gram.sum(axis=0), equations.right.sum(axis=0)
    held = scipy.linalg.cho_factor(gram[np.ix_(fixed, fixed)] + np.diag(penalty[fixed]))
    transfer = scipy.linalg.cho_solve(held, gram[np.ix_(fixed, free)]).T
    gram = gram[np.ix_(free, free)] - transfer @ gram[np.ix_(fixed, free)]
    right, family, widest = right[free] - transfer @ right[fixed], family[free], penalty[free]
    narrowing = np.ones(family.max() + 1)
    for _ in range(_EVIDENCE_STEPS):
        own = widest * narrowing[family]
        covariance = inverse(gram + np.diag(own))
        fit = covariance @ right
        size = np.where(
            common[free], fit.mean(axis=1) ** 2, (fit**2).mean(axis=1) / equations.sensors
        )
        fixed_by_data = np.bincount(family, 1 - own * np.diag(covariance))
        power = np.bincount(family, size * widest)
        narrowing = np.clip(fixed_by_data / np.maximum(power, 1e-300), 1, _NARROWEST)
    penalty[free] = widest * narrowing[family]
    return penalty


def inverse(matrix: Floats) -> Floats:
    """Of a positive definite matrix."""
    upper, _ = scipy.linalg.lapack.dpotri(scipy.linalg.cholesky(matrix, check_finite=False))
    whole: Floats = upper + np.triu(upper, 1).T
    return whole
