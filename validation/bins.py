"""Means and scatter on a regular grid, gathered a batch at a time."""

import numpy as np

from platmag.arrays import Floats

GridAxis = tuple[float, float, int]
"""Lowest edge, highest edge and number of bins."""


class Bins:
    """Rows that are off the grid or not finite are left out. An empty bin gives NaN."""

    def __init__(self, *axes: GridAxis, components: int = 3) -> None:
        self._axes = axes
        self.count = np.zeros([bins for _, _, bins in axes])
        self._sums = np.zeros((2, components, *self.count.shape))

    def add(self, values: Floats, *coordinates: Floats) -> None:
        """`values` is (rows, components), and each coordinate is (rows,)."""
        kept, cell = np.isfinite(values).all(axis=1), np.zeros(len(values))
        for place, (low, high, bins) in zip(coordinates, self._axes, strict=True):
            kept &= (place >= low) & (place <= high)
            cell = cell * bins + np.minimum(np.floor((place - low) / (high - low) * bins), bins - 1)
        cells, size, shape = cell[kept].astype(int), self.count.size, self.count.shape
        self.count += np.bincount(cells, minlength=size).reshape(shape)
        for component, each in enumerate(values[kept].T):
            for sums, terms in zip(self._sums, (each, each**2), strict=True):
                sums[component] += np.bincount(cells, terms, size).reshape(shape)

    def centres(self, axis: int) -> Floats:
        low, high, bins = self._axes[axis]
        return low + (np.arange(bins) + 0.5) * (high - low) / bins

    @property
    def mean(self) -> Floats:
        """Shape (components, *grid)."""
        return self._moment(0)

    @property
    def std(self) -> Floats:
        return np.sqrt(np.maximum(self._moment(1) - self.mean**2, 0))

    def _moment(self, index: int) -> Floats:
        moment: Floats = self._sums[index] / np.where(self.count > 0, self.count, np.nan)
        return moment
