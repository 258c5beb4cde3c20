"""Compiled loops of the reference field. They take plain arrays and check nothing.

Every inner loop runs over a fixed block of points, which the compiler turns into vector
instructions. They hold no lock and start no thread, so callers may run them side by side.
"""

import math

import numpy as np
from numba import njit

from platmag.arrays import Floats, Ints

BLOCK = 64
UNROLL = 4
"""Degrees handled in one pass over a block; each order is padded to a multiple of it."""

_compiled = njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")

# Rows of a block's geometry. rho is a/r for internal sources and r/a for external ones,
# and w is rho sin(colatitude) exp(i longitude).
RHO_COS, RHO_SQUARED, W_REAL, W_IMAGINARY = range(4)


@_compiled
def legendre_rows(factors: Floats, geometry: Floats, rows: Floats) -> None:
    """Fill `rows` (flat, a block for each degree) with the scaled functions of one order.

    Row k is rho^k P(m + k, m) / sin(colatitude)^m, over `Recursion.scale`. Without the sine, no
    value underflows and nothing is divided by zero at a pole. Two more rows are overwritten.
    """
    for i in range(BLOCK):
        rows[i] = 1.0
        rows[BLOCK + i] = factors[1] * geometry[RHO_COS * BLOCK + i]
    for k in range(0, len(factors) - 2, UNROLL):
        a, b, c, d = factors[k + 2], factors[k + 3], factors[k + 4], factors[k + 5]
        p = rows[k * BLOCK :]
        for i in range(BLOCK):
            z, rr = geometry[RHO_COS * BLOCK + i], geometry[RHO_SQUARED * BLOCK + i]
            p1 = p[BLOCK + i]
            p2 = a * z * p1 - rr * p[i]
            p3 = b * z * p2 - rr * p1
            p4 = c * z * p3 - rr * p2
            p[2 * BLOCK + i] = p2
            p[3 * BLOCK + i] = p3
            p[4 * BLOCK + i] = p4
            p[5 * BLOCK + i] = d * z * p4 - rr * p3


@_compiled
def _add_order(weights: Floats, rows: Floats, sums: Floats) -> None:
    """Add the rows of one order to six sums; `weights` is flat, six for each row."""
    for k in range(0, len(weights) // 6, UNROLL):
        w, p = weights[6 * k :], rows[k * BLOCK :]
        a0, a1, a2, a3, a4, a5 = w[0], w[1], w[2], w[3], w[4], w[5]
        b0, b1, b2, b3, b4, b5 = w[6], w[7], w[8], w[9], w[10], w[11]
        c0, c1, c2, c3, c4, c5 = w[12], w[13], w[14], w[15], w[16], w[17]
        d0, d1, d2, d3, d4, d5 = w[18], w[19], w[20], w[21], w[22], w[23]
        for i in range(BLOCK):
            a, b, c, d = p[i], p[BLOCK + i], p[2 * BLOCK + i], p[3 * BLOCK + i]
            sums[i] = sums[i] + a * a0 + b * b0 + c * c0 + d * d0
            sums[BLOCK + i] = sums[BLOCK + i] + a * a1 + b * b1 + c * c1 + d * d1
            sums[2 * BLOCK + i] = sums[2 * BLOCK + i] + a * a2 + b * b2 + c * c2 + d * d2
            sums[3 * BLOCK + i] = sums[3 * BLOCK + i] + a * a3 + b * b3 + c * c3 + d * d3
            sums[4 * BLOCK + i] = sums[4 * BLOCK + i] + a * a4 + b * b4 + c * c4 + d * d4
            sums[5 * BLOCK + i] = sums[5 * BLOCK + i] + a * a5 + b * b5 + c * c5 + d * d5


@_compiled
def sum_series(
    factors: Floats,
    starts: Ints,
    weights: Floats,
    geometry: Floats,
    rows: Floats,
    sums: Floats,
) -> None:
    """Add up three complex series over the orders by Horner's rule in w, for each set of weights.

    `weights` is (sets, 6 * terms), `geometry` (blocks, 4 * BLOCK), and `sums`, which must hold
    zeros, (blocks, sets, 6 * BLOCK). The first series starts at order 0, the others at order 1.
    """
    for block in range(len(geometry)):
        points = geometry[block]
        for order in range(len(starts) - 2, -1, -1):
            first, last = starts[order], starts[order + 1]
            legendre_rows(factors[first : last + 2], points, rows)
            for k in range(len(weights)):
                total = sums[block, k]
                for series in range(3 if order else 1):
                    part = total[2 * series * BLOCK :]
                    for i in range(BLOCK):
                        x, y = points[W_REAL * BLOCK + i], points[W_IMAGINARY * BLOCK + i]
                        real, imaginary = part[i], part[BLOCK + i]
                        part[i] = real * x - imaginary * y
                        part[BLOCK + i] = real * y + imaginary * x
                _add_order(weights[k, 6 * first : 6 * last], rows, total)


_COSINE_SERIES = tuple((-4 * math.pi**2) ** k / math.factorial(2 * k) for k in range(10, -1, -1))


@_compiled
def add_waves(waves: Floats, links: Ints, days: Floats, drivers: Floats, out: Floats) -> None:
    """Add driver * amplitude * cos(2 pi (frequency * days + phase)) to a row of `out`, per wave.

    `waves` is (waves, 3): amplitude, frequency, phase. `links` is (waves, 2): the rows of `out`
    and of `drivers`. The cosine is a power series, good to 1e-10, because that vectorises.
    """
    for k in range(len(waves)):
        amplitude, frequency, phase = waves[k, 0], waves[k, 1], waves[k, 2]
        target, driver = out[links[k, 0]], drivers[links[k, 1]]
        for i in range(len(days)):
            turns = frequency * days[i] + phase
            turns -= np.rint(turns)
            cosine = 0.0
            for coefficient in _COSINE_SERIES:
                cosine = cosine * (turns * turns) + coefficient
            target[i] += amplitude * driver[i] * cosine
