"""Features that repeat another, up to scale, sign and offset."""

import numpy as np

from platmag.arrays import Floats
from platmag.frames import lengths

_SKETCH_SIZE = 32
_SAME = 1 - 1e-7
_SAME_SKETCH = 1 - 1e-4


class Duplicates:
    """Compares short random sketches, and whole features only where those agree."""

    def __init__(self, rows: int) -> None:
        self._projection = np.random.default_rng(0).standard_normal(
            (_SKETCH_SIZE, rows), np.float32
        )
        self._sketches = np.empty((64, _SKETCH_SIZE))
        self._originals: list[tuple[str, Floats]] = []

    def original_of(self, name: str, standardised: Floats) -> str | None:
        """The earlier feature that this one repeats. If there is none, this one is remembered."""
        sketch = self._projection @ np.nan_to_num(standardised)
        sketch /= lengths(sketch)
        count = len(self._originals)
        for match in np.flatnonzero(np.abs(self._sketches[:count] @ sketch) > _SAME_SKETCH):
            other_name, other = self._originals[match]
            pair = np.nan_to_num(np.array([standardised, other], float))
            if abs(np.corrcoef(pair)[0, 1]) > _SAME:
                return other_name
        if count == len(self._sketches):
            self._sketches = np.tile(self._sketches, (2, 1))
        self._sketches[count] = sketch
        self._originals.append((name, standardised))
        return None
