"""The core field: Gauss coefficients that are piecewise polynomials in time."""

import math

import numpy as np

from platmag.arrays import Floats
from platmag.reference.batches import by_interval
from platmag.reference.synthesis import Expansion, Points


class Core:
    """`coefficients` is (pieces, powers, N(N + 2)), highest power of days into the piece first."""

    def __init__(self, breaks_mjd2000: Floats, coefficients: Floats) -> None:
        self.breaks_mjd2000 = breaks_mjd2000
        self.max_degree = math.isqrt(coefficients.shape[2])
        self._pieces = [Expansion.of(piece, "internal") for piece in coefficients]

    def field(self, days: Floats, points: Points) -> Floats:
        """North, east and centre in nT, (n, 3). The field is linear in the coefficients."""
        b_nec = np.empty((len(days), 3))
        for piece, rows in by_interval(self.breaks_mjd2000, days):
            expansion = self._pieces[piece]
            powers = np.vander(days[rows] - self.breaks_mjd2000[piece], len(expansion.weights))
            b_nec[rows] = expansion.combined(points[rows], np.ascontiguousarray(powers.T))
        return b_nec
