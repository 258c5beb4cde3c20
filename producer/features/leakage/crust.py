"""Columns that hold the crust's field, which no current on board and no on-board model has."""

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.frames import lengths
from platmag.producer.features.leakage.bends import (
    MOST_RUNS,
    ColumnBends,
    ResidualBends,
    in_all_frames,
)
from platmag.producer.features.leakage.evidence import (
    NOTABLE,
    SIGMAS,
    Association,
    Regressors,
    run_weights,
    tamed,
)
from platmag.producer.features.leakage.witness import Witness
from platmag.producer.preparation.rows import AlignedRows

_SLOPE_FACTOR = 2.0


class CrustTest:
    """The residual lacks the crust. So does a source, however well the residual explains it.

    A column made from a reading has the crust, in the same proportion as it has the residual.
    """

    def __init__(self, witness: Witness, bends: ResidualBends, located: AlignedRows) -> None:
        rows = bends.runs.rows.ravel()
        to_nec = Rotation.from_quat(located.q_satellite_to_nec[rows])
        on_rows = to_nec.apply(located.lithosphere_nec[rows], inverse=True)
        crust = bends.runs.bends(on_rows.reshape(-1, len(bends.runs), 3))
        weights = run_weights(lengths(bends.vector))
        clearest = np.sort(np.argsort(-lengths(crust).mean(axis=0) * weights)[:MOST_RUNS])
        self._bends, self._weights = bends.on(clearest), weights[clearest]
        residual, self._crust = (
            in_all_frames(witness, self._bends, each * self._weights[:, None])
            for each in (self._bends.vector, crust[:, clearest])
        )
        self._residual = Regressors(residual)

    def finds(self, column: ColumnBends) -> bool:
        bends = tamed(column.on(self._bends) * self._weights)
        recipe, share = self._residual.fit(bends)
        if share < NOTABLE or not column.responds(self._crust @ recipe, self._crust[..., :3]):
            return False
        link = Association.of(self._residual.left(bends), self._residual.left(self._crust @ recipe))
        return link.sigmas > SIGMAS and link.has_unit_slope(_SLOPE_FACTOR)
