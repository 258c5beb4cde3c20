"""Measures of how two series go together, which neither a spike nor a storm can dominate."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats

SIGMAS = 5.0
"""Chance alone does not reach this among thousands of columns."""
NOTABLE = 0.12
"""The least correlation, or share of the variance, that counts."""
TINY = 1e-300
_RIDGE = 1e-9


@dataclass(frozen=True)
class Association:
    """Between two series about zero. Along a leading axis, their values need not be independent."""

    correlation: float
    slope: float
    """Of the first on the second."""
    sigmas: float

    @staticmethod
    def of(first: Floats, second: Floats) -> "Association":
        products = np.atleast_2d(first * second).sum(axis=0)
        total, squares = products.sum(), np.vdot(second, second) + TINY
        return Association(
            float(total / np.sqrt(np.vdot(first, first) * squares + TINY)),
            float(total / squares),
            float(total / np.sqrt(products @ products + TINY)),
        )

    def holds(self, sigmas: float = SIGMAS) -> bool:
        return self.correlation > NOTABLE and self.sigmas > sigmas

    def has_unit_slope(self, within_factor: float) -> bool:
        return 1 / within_factor < self.slope < within_factor


class Regressors:
    """Least squares on a fixed design, whose last axis counts the regressors."""

    def __init__(self, design: Floats) -> None:
        self.design = design.reshape(-1, design.shape[-1])
        gram = self.design.T @ self.design
        self._inverse = np.linalg.inv(gram + (_RIDGE * gram.trace() + TINY) * np.eye(len(gram)))

    def fit(self, target: Floats) -> tuple[Floats, float]:
        """The coefficients, and the share of the target's square that they explain."""
        cross = target.ravel() @ self.design
        coefficients = self._inverse @ cross
        return coefficients, float(coefficients @ cross / (np.vdot(target, target) + TINY))

    def left(self, target: Floats) -> Floats:
        return target - (self.design @ self.fit(target)[0]).reshape(target.shape)


def run_weights(sizes: Floats) -> Floats:
    """From the sizes of each run's bends. Runs that are louder than most then count alike."""
    each = sizes.mean(axis=0)
    weights: Floats = 1 / (each + (np.median(each) or 1.0))
    return weights


def tamed(bends: Floats) -> Floats:
    """With the runs that stand far out scaled down."""
    squares = np.einsum("ij,ij->j", bends, bends)
    scaled: Floats = bends / np.sqrt(1 + squares / (4 * squares.mean() + TINY))
    return scaled
