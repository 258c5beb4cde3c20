"""The functions in which the quasi-dipole direction is fitted, shared with the fit's generator."""

from pathlib import Path

import numpy as np

from platmag.arrays import Floats

FIT_FILE = Path(__file__).with_name("quasi_dipole.npz")
SURFACE_DEGREE = 6
HEIGHT_POWERS = 4
SUN_HEIGHT_KM = 318_550.0
"""Magnetic noon is the quasi-dipole longitude of the point 50 Earth radii toward the Sun."""
_MEAN_RADIUS_KM = 6371.009


def surface_functions(normal: Floats) -> Floats:
    """(49, n): polynomials that span the harmonics to degree 6, of ellipsoid normals (n, 3)."""
    x, y, z = np.ascontiguousarray(normal.T)
    functions = np.empty(((SURFACE_DEGREE + 1) ** 2, len(z)))
    real, imaginary = np.ones_like(z), np.zeros_like(z)
    row = 0
    for order in range(SURFACE_DEGREE + 1):
        for part in (real, imaginary) if order else (real,):
            functions[row] = part
            for _ in range(SURFACE_DEGREE - order):
                row += 1
                np.multiply(functions[row - 1], z, out=functions[row])
            row += 1
        real, imaginary = real * x - imaginary * y, real * y + imaginary * x
    return functions


def height_functions(height_km: Floats) -> Floats:
    """(4, n): powers of R / (R + height)."""
    ratio = _MEAN_RADIUS_KM / (_MEAN_RADIUS_KM + height_km)
    return np.array([ratio**power for power in range(HEIGHT_POWERS)])
