"""How far to trust each residual, judged from the residuals around it.

A residual is white noise, which averages out, plus what lasts: natural currents, faults, and
whatever the fit still lacks. Its weight is one over the variance that it adds to a long mean,

    white + persistence * lasting,

apart along the field and across it. So storms, daytime currents, bad attitude and spikes lose
their say with no threshold, and a source gains weight as the fit comes to explain it.
"""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.calibration.solver.windows import Windows, changes

LOCAL_S = 600.0
SHARP_S = 120.0
"""What changes within this time is sharp. Nature mostly is not."""
_PERSISTENCE_S = 480.0
"""How long a residual lasts."""
_BEYOND_CHANCE = 2.0
_HUBER_SIGMAS = 2.0


@dataclass(frozen=True)
class Weights:
    """For each row, W = across (I - u u') + along u u', with u the field's direction; 1/nT²."""

    direction: Floats
    along: Floats
    across: Floats

    @staticmethod
    def of(direction: Floats, along: Floats, across: Floats) -> "Weights":
        """The two are pooled unless the one along the field is clearly the greater."""
        alike = along < _BEYOND_CHANCE * across
        pooled = 3 * along * across / np.where(alike, 2 * along + across, 1)
        return Weights(direction, np.where(alike, pooled, along), np.where(alike, pooled, across))

    def __getitem__(self, rows: Ints | Bools | slice) -> "Weights":
        return Weights(self.direction[rows], self.along[rows], self.across[rows])

    def scaled(self, factor: Floats | Bools | float) -> "Weights":
        return Weights(self.direction, self.along * factor, self.across * factor)

    def beside(self, windows: Windows, nature_nt2s: Floats | float) -> "Weights":
        """Beside natural fields, given as their variance times their duration.

        They may look like an offset for a day, however steady the residual is.
        """
        variance = nature_nt2s / windows.step_s
        return Weights(
            self.direction, *(each / (1 + each * variance) for each in (self.along, self.across))
        )

    def __matmul__(self, vectors: Floats) -> Floats:
        """For vectors of shape (rows, 3) or (rows, 3, any)."""
        columns = vectors if vectors.ndim == 3 else vectors[:, :, None]
        part = np.einsum("ni,nik->nk", self.direction, columns)
        extra = (self.along - self.across)[:, None] * self.direction
        weighted = self.across[:, None, None] * columns + extra[:, :, None] * part[:, None]
        return np.reshape(weighted, vectors.shape)

    def product(self, one: Floats, other: Floats) -> Floats:
        """one' W other, for shapes (rows, 3)."""
        products: Floats = np.einsum("ni,ni->n", one, self @ other)
        return products

    @property
    def mean(self) -> Floats:
        """Over the three directions, and in single precision as the features are."""
        return ((self.along + 2 * self.across) / 3).astype(np.float32)

    @property
    def matrices(self) -> Floats:
        return self @ np.broadcast_to(np.eye(3), (len(self.along), 3, 3))


def along_and_across(vectors: Floats, direction: Floats) -> tuple[Floats, Floats]:
    """Shapes (rows, 1) and (rows, 3)."""
    along = np.einsum("ni,ni->n", vectors, direction)[:, None]
    return along, vectors - along * direction


def squares(vectors: Floats) -> Floats:
    summed: Floats = np.einsum("ni,ni->n", vectors, vectors)
    return summed


def level_weights(
    windows: Windows,
    residual: Floats,
    direction: Floats,
    zones: list[Bools],
) -> Weights:
    """Across the field only rows in one of `zones` count, and each zone is judged on its own."""
    along, across = along_and_across(residual, direction)
    weight = np.zeros(len(residual))
    for rows in filter(np.any, zones):
        weight[rows] = 1 / _lasting_variance(windows, across[rows], 2)
    return Weights.of(direction, 1 / _lasting_variance(windows, along, 1), weight)


def _lasting_variance(windows: Windows, part: Floats, components: int) -> Floats:
    white = windows.variance(squares(changes(part)), components, LOCAL_S) / 2
    rows = windows.rows(SHARP_S) | 1
    smooth = windows.mean_square(squares(windows.mean(part, SHARP_S)), LOCAL_S) * rows / components
    return white + _PERSISTENCE_S / SHARP_S * np.maximum(smooth - _BEYOND_CHANCE * white, 0)


def scatter_weights(
    windows: Windows, jumps: Floats, direction: Floats, width_s: float, *, across: bool = True
) -> Weights:
    """For differences between neighbours: one over their variance nearby, or of late if more."""
    weights = []
    for part, components in zip(along_and_across(jumps, direction), (1, 2), strict=True):
        near, wide = (
            windows.variance(squares(part), components, width) for width in (width_s, 10 * width_s)
        )
        weights.append(1 / np.maximum(near, wide))
    return Weights.of(direction, weights[0], across * weights[1]).scaled(windows.paired)


def huber(weights: Weights, residual: Floats) -> Weights:
    """Beyond a few standard deviations, a residual pulls no harder."""
    along, across = along_and_across(residual, weights.direction)
    tamed = [
        weight / np.maximum(np.sqrt(weight * squares(part) / components) / _HUBER_SIGMAS, 1)
        for weight, part, components in ((weights.along, along, 1), (weights.across, across, 2))
    ]
    return Weights.of(weights.direction, *tamed)
