"""Robust least squares against the reference field."""

import numpy as np
import scipy.linalg

from platmag.arrays import Bools, Floats
from platmag.frames import lengths

HUBER_SIGMAS = 1.5
_ITERATIONS = 4
_MAD_TO_SIGMA = 1.4826
_SMALLEST_SIGMA_NT = 1e-3
_CAUCHY_SIGMAS = 3.0


def robust_sigma(residuals: Floats) -> Floats:
    """Of each column, about zero."""
    sigma: Floats = _MAD_TO_SIGMA * np.median(np.abs(residuals), axis=0)
    return np.maximum(sigma, _SMALLEST_SIGMA_NT)


def huber_weights(residuals: Floats, sigma: Floats | float) -> Floats:
    return 1 / np.maximum(np.abs(residuals) / (HUBER_SIGMAS * sigma), 1)


def cauchy_weights(misfit: Floats) -> Floats:
    """For sizes of residuals. A gross one weighs next to nothing, even when squared."""
    weights: Floats = 1 / (1 + np.square(misfit / (_CAUCHY_SIGMAS * robust_sigma(misfit))))
    return weights


def with_constant(vectors: Floats) -> Floats:
    return np.column_stack([np.ones(len(vectors)), vectors])


def fit_correction(
    design: Floats,
    aligned: Floats,
    reference: Floats,
    low_latitude: Bools,
    polar_weight: float,
    damping: Floats,
) -> Floats:
    """Coefficients (columns, 3) for which `aligned + design @ coefficients` meets the reference.

    At low latitudes it meets the vector. Higher up it meets only the strength, which
    field-aligned currents hardly change. `damping` is each column's ridge for one row.
    """
    low, high = design[low_latitude], design[~low_latitude]
    wanted = reference - aligned
    low_wanted, high_wanted = wanted[low_latitude], wanted[~low_latitude]
    high_reference = reference[~low_latitude]
    ridge = np.diag(damping * len(low))
    coefficients = np.linalg.solve(low.T @ low + ridge, low.T @ low_wanted)
    for iteration in range(_ITERATIONS):
        residuals = low_wanted - low @ coefficients
        sigma = robust_sigma(residuals)
        weights = huber_weights(residuals, sigma)
        normal = scipy.linalg.block_diag(*(_gram(low, weight) + ridge for weight in weights.T))
        right = (low.T @ (weights * low_wanted)).T.ravel()
        if len(high):
            high_residuals = high_wanted - high @ coefficients
            # Along this direction, the residual is exactly the difference in strength.
            field = high_reference - high_residuals
            along = (field + high_reference) / (lengths(field) + lengths(high_reference))[:, None]
            strength = np.einsum("ni,ni->n", along, high_residuals)
            # At first the poles are extrapolated to, and their misfit is not yet a natural one.
            scale = max(float(sigma.mean()), 0 if iteration else float(robust_sigma(strength)))
            weight = polar_weight * huber_weights(strength, scale)
            projected = (along[:, :, None] * high[:, None, :]).reshape(len(high), -1)
            normal += _gram(projected, weight)
            right += projected.T @ (weight * np.einsum("ni,ni->n", along, high_wanted))
        coefficients = np.linalg.solve(normal, right).reshape(3, -1).T
    return coefficients


def _gram(design: Floats, weights: Floats) -> Floats:
    weighted = design * np.sqrt(weights)[:, None]
    return weighted.T @ weighted
