"""Columns that never changed in training. If one changes later, the residual says if it matters."""

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.frames import lengths
from platmag.producer.calibration.data import MIN_ROWS, Prediction
from platmag.producer.calibration.following.residuals import CERTAIN, ResidualSeries
from platmag.producer.calibration.solver.windows import changes
from platmag.producer.features.feature import FeatureValues
from platmag.producer.preparation.rows import AlignedRows


def disturbed_by(
    departures: FeatureValues, rows: AlignedRows, prediction: Prediction, usable: Bools
) -> Bools:
    """Where a column is off its value, if the residual follows it by more than the stated error."""
    flagged = np.zeros(len(rows), bool)
    moving = [values for values in departures.values if values[usable].any()]
    if not moving or usable.sum() < MIN_ROWS:
        return flagged
    series = ResidualSeries.of(rows[usable], prediction.field[usable])

    tables = [
        (weights.matrices.reshape(-1, 9), weights @ residual)
        for weights, residual in (
            (series.lasting_weights, series.values),
            (series.change_weights, changes(series.values)),
        )
    ]
    error = np.sqrt(np.einsum("nii->n", prediction.covariance))
    for values in moving:
        own: Floats = values[usable].astype(float)
        pairs = list(zip((own, changes(own)), tables, strict=True))
        gram = np.sum([column**2 @ matrices for column, (matrices, _) in pairs], axis=0)
        right = sum(column @ pull for column, (_, pull) in pairs)
        vector = np.linalg.lstsq(gram.reshape(3, 3), right)[0]
        if vector @ right > CERTAIN:
            flagged |= np.abs(values) * lengths(vector) > error
    return flagged
