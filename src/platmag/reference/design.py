"""Design matrices: the field of each Gauss coefficient alone, by the synthesis's own recursion.

An `Expansion` of the identity matrix gives the same numbers, but sums every term for every
coefficient, which at degree 60 is a thousand times the work.
"""

import numpy as np
from numba import njit

from platmag.arrays import Floats, Ints
from platmag.reference.kernels import (
    BLOCK,
    RHO_COS,
    RHO_SQUARED,
    W_IMAGINARY,
    W_REAL,
    legendre_rows,
)
from platmag.reference.synthesis import Points, Source, recursion


def degrees_and_orders(max_degree: int) -> tuple[Ints, Ints]:
    """Of each coefficient, in the order g10, g11, h11, g20 ..."""
    degrees = np.arange(1, max_degree + 1)
    degree = np.repeat(degrees, 2 * degrees + 1)
    return degree, (np.arange(len(degree)) + 2 - degree**2) // 2


def design(points: Points, direction_nec: Floats, max_degree: int, source: Source) -> Floats:
    """(N(N + 2), n): the field of 1 nT of each coefficient along each point's direction, (n, 3)."""
    count = len(direction_nec)
    padded = np.ones((8, -(-count // BLOCK) * BLOCK))
    padded[:5, :count], padded[5:, :count] = points.values, direction_nec.T
    sin_lat, cos_lat, sin_lon, cos_lon, radius, north, east, centre = padded
    rho = 1 / radius if source == "internal" else radius
    falloff = rho * rho if source == "internal" else 1 / rho
    turn = rho * (cos_lon + 1j * sin_lon)
    geometry = np.empty((4, len(rho)))
    geometry[RHO_COS], geometry[RHO_SQUARED] = rho * sin_lat, rho * rho
    geometry[W_REAL], geometry[W_IMAGINARY] = cos_lat * turn.real, cos_lat * turn.imag
    sideways = falloff * turn * (north * sin_lat - 1j * east)
    shares = [falloff * centre, sideways.real, sideways.imag, -falloff * rho * cos_lat * north]
    degree = np.arange(max_degree + 1.0)
    radial = -(degree + 1) if source == "internal" else degree
    terms = recursion(max_degree)
    matrix = np.empty((max_degree * (max_degree + 2), len(rho)))
    _fill(terms.factors, terms.starts, terms.scale, radial, geometry, np.array(shares), matrix)
    return matrix[:, :count]


@njit(cache=True, nogil=True, error_model="numpy")
def _fill(
    factors: Floats,
    starts: Ints,
    scale: Floats,
    radial: Floats,
    geometry: Floats,
    shares: Floats,
    matrix: Floats,
) -> None:
    """The three series of `Expansion`, term by term. `shares` weighs them for each direction."""
    last = len(radial) - 1
    rows = np.zeros((len(scale) + 2) * BLOCK)
    for first in range(0, matrix.shape[1], BLOCK):
        block = slice(first, first + BLOCK)
        points = geometry[:, block].copy()
        for m in range(last + 1):
            own_factors = factors[starts[m] : starts[m + 1] + 2]
            legendre_rows(own_factors, points.ravel(), rows[starts[m] * BLOCK :])
        w = points[W_REAL] + 1j * points[W_IMAGINARY]
        power, lower_power = np.ones_like(w), np.zeros_like(w)
        down, stepped = shares[0, block], shares[3, block]
        for m in range(last + 1):
            sideways = m * lower_power * (shares[1, block] + 1j * shares[2, block])
            for part in range(2 if m else 1):
                wave = (power.imag if part else power.real).copy()
                side = (sideways.imag if part else sideways.real).copy()
                for n in range(max(m, 1), last + 1):
                    own = starts[m] + n - m
                    higher = starts[m + 1] + n - m - 1 if n > m else own
                    step = scale[higher] * np.sqrt((n - m) * (n + m + 1) / (1.0 if m else 2.0))
                    p, q = rows[own * BLOCK :], rows[higher * BLOCK :]
                    size, upward = scale[own], radial[n]
                    out = matrix[n * n - 1 + max(2 * m - 1, 0) + part, block]
                    for i in range(BLOCK):
                        own_part = size * p[i] * (upward * down[i] * wave[i] + side[i])
                        out[i] = own_part + step * q[i] * stepped[i] * wave[i]
            power, lower_power = power * w, power
