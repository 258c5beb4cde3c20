"""Small tools of the robust fits."""

import numpy as np

from platmag.arrays import Floats

_CAUCHY_SIGMAS = 3.0
_MAD_TO_SIGMA = 1.4826
_SMALLEST_SIGMA_NT = 1e-3


def robust_sigma(residuals: Floats) -> Floats:
    """Of each column, about zero."""
    sigma: Floats = _MAD_TO_SIGMA * np.median(np.abs(residuals), axis=0)
    return np.maximum(sigma, _SMALLEST_SIGMA_NT)


def cauchy_weights(misfit: Floats) -> Floats:
    """For sizes of residuals. A gross one weighs next to nothing, even when squared."""
    weights: Floats = 1 / (1 + np.square(misfit / (_CAUCHY_SIGMAS * robust_sigma(misfit))))
    return weights


def with_constant(vectors: Floats) -> Floats:
    return np.column_stack([np.ones(len(vectors)), vectors])
