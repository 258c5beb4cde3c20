"""Least squares for the gate's own fits, which share nothing with the calibration's."""

import numpy as np

from platmag.arrays import Floats
from platmag.frames import lengths

_RIDGE = 1e-10
"""Relative to each column's own size: enough to tame columns that repeat one another."""
_REWEIGHTINGS = 2
_OUTLIER_MEDIANS = 3


def ridge(design: Floats, target: Floats) -> Floats:
    gram = design.T @ design
    size = np.sqrt(np.maximum(np.diag(gram), 1e-300))[:, None]
    gram = gram / size / size.T + _RIDGE * np.eye(len(gram))
    solution: Floats = np.linalg.solve(gram, design.T @ target / size) / size
    return solution


def robust_fit(design: Floats, target: Floats) -> tuple[Floats, float]:
    """The coefficients, with outlying rows weighted down, and the rms that they leave."""
    weight = np.ones((len(design), 1))
    for _ in range(_REWEIGHTINGS + 1):
        solution = ridge(design * weight, target * weight)
        misfit = lengths(target - design @ solution)[:, None] + 1e-12
        weight = np.minimum(1, _OUTLIER_MEDIANS * np.median(misfit) / misfit)
    return solution, float(np.sqrt(np.mean((weight * misfit) ** 2) / target.shape[1]))


def polynomial(vectors: Floats, degree: int) -> Floats:
    """Every product of up to `degree` components, the constant first: shape (n, terms)."""
    x, y, z = (np.vander(values, degree + 1, increasing=True) for values in vectors.T)
    powers = range(degree + 1)
    return np.column_stack(
        [
            x[:, i] * y[:, j] * z[:, k]
            for i in powers
            for j in powers
            for k in powers
            if i + j + k <= degree
        ]
    )
