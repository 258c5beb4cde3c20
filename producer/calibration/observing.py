"""Which observations a fit may use.

Quiet rows at low latitudes give the vector. Near the poles, where currents turn the field, rows
give only its strength. Disturbed rows count next to nothing as levels. The change from one row to
the next counts everywhere, as far as nature is smooth there: it sizes whatever switches.
"""

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.frames import unit_vectors
from platmag.producer.calibration.data import Targets
from platmag.producer.calibration.effects.nature import storms_nt2s
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.calibration.solver.weights import (
    SHARP_S,
    huber,
    level_weights,
    scatter_weights,
)
from platmag.producer.calibration.solver.windows import ORBIT_S, Windows, changes


def observe(
    windows: Windows,
    misfit: Floats,
    direction: Floats,
    targets: Targets,
    usable: Bools,
    polar_vectors: bool,
    searching: bool,
) -> list[Observations]:
    """The levels and the changes of `misfit`, which has shape (rows, 3, sensors)."""
    mean, quiet, low = misfit.mean(axis=2), targets.quiet, targets.low_latitude
    has_vector = targets.reference.ndim > 1
    zones = [quiet & low, ~quiet & low, quiet & ~low & polar_vectors] if has_vector else []
    weights = level_weights(windows, mean, direction, [each & usable for each in zones])
    if targets.orbit is not None:
        weights = weights.beside(windows, storms_nt2s(targets.orbit))
    rows, trusted = np.flatnonzero(usable), usable & targets.trusted
    levels = Observations(rows, False, misfit[rows], weights[rows], targets.fold[rows])
    along = weights.along[trusted]

    # The field turns between two rows, which would carry a polar current into the strength.
    strength = np.einsum("ni,nis->ns", direction, misfit)
    between, change = unit_vectors(2 * direction - changes(direction)), changes(misfit)
    missing = changes(strength) - np.einsum("ni,nis->ns", between, change)
    change += between[:, :, None] * missing[:, None]
    mean = change.mean(axis=2)
    weights = huber(scatter_weights(windows, mean, between, SHARP_S, across=has_vector), mean)
    if not searching:
        # Lasting errors make the levels count for less. The changes may find a source then, but
        # must not gain in sizing it: a column's changes may be its noise, or come a row late.
        scatter = np.mean(np.minimum(along * strength[trusted].mean(axis=1) ** 2, 9))
        weights = weights.scaled(min(scatter, 1))
    rows = np.flatnonzero(windows.paired & usable & np.roll(usable, 1))
    folds = np.unique(targets.fold)
    fold = folds[(windows.seconds[rows] // (ORBIT_S / 2)).astype(int) % len(folds)]
    return [
        levels,
        Observations(rows, True, change[rows], weights[rows], fold),
    ]
