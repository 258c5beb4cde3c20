"""Spherical harmonic synthesis: the field of Gauss coefficients, of internal or external sources.

Coefficients are Schmidt semi-normalised, in nT, from degree 1 in the order g10, g11, h11, g20 ...
Several sets are evaluated together and share the Legendre functions: the powers of time of a
spline, say, or an identity matrix, whose fields are the columns of a design matrix.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, Self

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.reference.constants import REFERENCE_RADIUS_KM
from platmag.reference.kernels import BLOCK, UNROLL, sum_series

Source = Literal["internal", "external"]


@dataclass(frozen=True)
class Recursion:
    """The terms up to some degree, order by order, and what their recursion needs."""

    degree: Ints
    order: Ints
    starts: Ints
    """The first term of each order, and the end of the last."""
    factors: Floats
    scale: Floats
    """Turns `kernels.legendre_rows` into Schmidt semi-normalised functions."""


@cache
def recursion(max_degree: int) -> Recursion:
    """Scale the three-term recursion in degree so that only one of its factors is left."""
    m = np.arange(max_degree + 1)[:, None]
    k = np.arange(max_degree + UNROLL)
    root = np.sqrt(k * (k + 2.0 * m))  # sqrt(n^2 - m^2), where n = m + k
    scale = np.ones_like(root)
    scale[2:, :2] = np.cumprod(np.sqrt(1 - 0.5 / m[2:]), axis=0)
    scale[:, 2:] = root[:, 1:-1] / root[:, 2:]
    for parity in (0, 1):
        scale[:, parity::2] = np.cumprod(scale[:, parity::2], axis=1)
    factors = np.zeros_like(root)
    factors[:, 1:] = (2 * (m + k[1:]) - 1) / root[:, 1:] * scale[:, :-1] / scale[:, 1:]
    counts = (max_degree - m + UNROLL) // UNROLL * UNROLL
    kept = k < counts
    return Recursion(
        degree=(m + k)[kept],
        order=np.broadcast_to(m, kept.shape)[kept],
        starts=np.append(0, np.cumsum(counts)),
        factors=np.append(factors[kept], [0.0, 0.0]),
        scale=scale[kept],
    )


@dataclass(frozen=True)
class Points:
    """Positions, as (5, n): sine and cosine of latitude, the same of longitude, and r/a."""

    values: Floats

    @classmethod
    def geocentric(cls, latitude: Floats, longitude: Floats, radius_km: Floats) -> Self:
        lat, lon = np.radians(latitude), np.radians(longitude)
        radius = radius_km / REFERENCE_RADIUS_KM
        return cls(np.array([np.sin(lat), np.cos(lat), np.sin(lon), np.cos(lon), radius]))

    def __getitem__(self, rows: Ints) -> Self:
        return replace(self, values=self.values[:, rows])


@dataclass(frozen=True)
class Expansion:
    """Sets of Gauss coefficients, arranged for the kernel."""

    source: Source
    terms: Recursion
    weights: Floats

    @classmethod
    def of(cls, coefficients: Floats, source: Source) -> Self:
        """Arrange coefficients of shape (sets, N(N + 2))."""
        max_degree = math.isqrt(coefficients.shape[1])
        terms = recursion(max_degree)
        n, m = terms.degree, terms.order

        def complex_coefficients(order: Ints) -> Floats:
            exists = (n >= 1) & (n <= max_degree) & (order >= 0)
            h_index = np.where(exists, n * n - 1 + 2 * order, 0)
            g, h = coefficients[:, h_index - (order > 0)], coefficients[:, h_index] * (order > 0)
            pairs: Floats = np.stack([g, -h], axis=-1) * (exists * terms.scale)[:, None]
            return pairs

        # The derivative in latitude of order m - 1 has a part in the function of order m.
        step = np.sqrt((n - m + 1) * (n + m) / np.where(m == 1, 2.0, 1.0))
        radial = -(n + 1) if source == "internal" else n
        own, lower = complex_coefficients(m), complex_coefficients(m - 1)
        series = [own * radial[:, None], own * m[:, None], lower * step[:, None]]
        weights = np.concatenate(series, axis=-1).reshape(len(coefficients), -1)
        return cls(source, terms, np.ascontiguousarray(weights))

    def fields(self, points: Points) -> Floats:
        """The field of each set: (3, sets, n), north, east and centre in nT."""
        count, sets = points.values.shape[1], len(self.weights)
        blocks = -(-count // BLOCK)
        padded = np.ones((5, blocks * BLOCK))
        padded[:, :count] = points.values
        sin_lat, cos_lat, sin_lon, cos_lon, radius = padded.reshape(5, blocks, BLOCK)
        rho = 1 / radius if self.source == "internal" else radius
        rho_sin = rho * cos_lat
        geometry = _aligned_zeros(blocks, 4 * BLOCK)
        parts = [rho * sin_lat, rho * rho, rho_sin * cos_lon, rho_sin * sin_lon]
        np.concatenate(parts, axis=1, out=geometry)
        rows = _aligned_zeros((int(self.terms.starts[1]) + 2) * BLOCK)
        sums = _aligned_zeros(blocks, sets, 6 * BLOCK)
        sum_series(self.terms.factors, self.terms.starts, self.weights, geometry, rows, sums)

        radial, _, real, imaginary, stepped, _ = sums.reshape(blocks, sets, 6, BLOCK).transpose(
            2, 1, 0, 3
        )
        falloff = rho * rho if self.source == "internal" else 1 / rho
        x, y = falloff * rho * cos_lon, falloff * rho * sin_lon
        b_nec = np.empty((3, sets, blocks, BLOCK))
        b_nec[0] = sin_lat * (x * real - y * imaginary) - falloff * rho_sin * stepped
        b_nec[1] = x * imaginary + y * real
        b_nec[2] = falloff * radial
        return b_nec.reshape(3, sets, blocks * BLOCK)[..., :count]

    def combined(self, points: Points, amounts: Floats) -> Floats:
        """The field, (n, 3), when each point has its own amount, (sets, n), of each set."""
        b_nec: Floats = np.einsum("csn,sn->cn", self.fields(points), amounts).T
        return b_nec


def _aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + 8)
    return spare[-spare.ctypes.data % 64 // 8 :][:size].reshape(shape)
