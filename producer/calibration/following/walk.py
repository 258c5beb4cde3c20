"""A number that walks at random, and shows in the residual times a known vector."""

import numpy as np
import scipy.linalg
import scipy.sparse

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.following.residuals import ResidualSeries
from platmag.producer.calibration.solver.blocks import hats
from platmag.producer.calibration.solver.solution import inverse
from platmag.producer.calibration.solver.windows import ORBIT_S

WANDERS = np.geomspace(1e-4, 1, 9)
"""How far it may walk in one orbit. The data chooses."""


class RandomWalk:
    """A knot for each orbit of data, tied to the next; a drift; and a jump for each of `begun`."""

    def __init__(
        self,
        series: ResidualSeries,
        vectors: Floats,
        begun: list[Floats],
        as_fitted: ResidualSeries | None = None,
    ) -> None:
        rows, seconds = len(vectors), series.windows.seconds
        self.knots = max(2, round(rows / series.windows.rows(ORBIT_S)) + 1)
        self.knot_rows = np.linspace(0, rows - 1, self.knots).astype(int)
        drift = (seconds - seconds.mean()) / max(seconds[-1], 1)
        free = (each[:, None] for each in (drift, *begun))
        parts = [hats(self.knot_rows * 1.0, np.arange(rows) * 1.0), *free]
        self.design = scipy.sparse.hstack([scipy.sparse.csr_array(each) for each in parts], "csr")
        weighted = (as_fitted or series).weights @ vectors
        self._information = np.einsum("ni,ni->n", weighted, vectors)
        self._score = np.einsum("ni,ni->n", weighted, series.values)
        steps = np.diff(np.eye(self.knots, self.design.shape[1]), axis=0)
        self._roughness = steps.T / np.diff(seconds[self.knot_rows]) @ steps * ORBIT_S
        self._sums: dict[bytes, tuple[Floats, Floats]] = {}

    def solve(self, wander: float, rows: Bools | None = None) -> Floats:
        gram, right = self._equations(rows)
        return np.asarray(scipy.linalg.solve(gram + self._prior(wander), right, assume_a="pos"))

    def sizes(self, wander: float, rows: Bools | None = None) -> Floats:
        size: Floats = self.design @ self.solve(wander, rows)
        return size

    def gains(self, wander: float, half: Bools) -> Floats:
        """In chi-square, for each orbit."""
        size = np.where(half, self.sizes(wander, ~half), self.sizes(wander, half))
        return np.add.reduceat(
            size * (2 * self._score - size * self._information), self.knot_rows[:-1]
        )

    def freedom(self, wander: float) -> float:
        gram, _ = self._equations(None)
        return float(np.sum(inverse(gram + self._prior(wander)) * gram))

    def _prior(self, wander: float) -> Floats:
        prior: Floats = self._roughness / wander**2 + 1e-3 * np.eye(len(self._roughness))
        return prior

    def _equations(self, rows: Bools | None) -> tuple[Floats, Floats]:
        key = b"" if rows is None else rows.tobytes()
        if key not in self._sums:
            used = 1.0 if rows is None else rows
            weighted = self.design.T * (self._information * used)
            self._sums[key] = (
                (weighted @ self.design).toarray(),
                self.design.T @ (self._score * used),
            )
        return self._sums[key]
