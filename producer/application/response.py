"""Measure how a calibration responds to a change in the readings, as evidence for the gate."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from platmag.arrays import Bools
from platmag.producer.calibration.data import Measurements, Prediction
from platmag.product.response import Response

RESPONSE_ROWS = 3000
_NUDGE_NT = 0.01


def measure_response(
    predict: Callable[[Measurements], Prediction], all_rows: Measurements, good: Bools, count: int
) -> Response:
    """On up to `count` of the good rows."""
    candidates = np.flatnonzero(good)
    chosen = np.zeros(len(good), bool)
    chosen[np.random.default_rng(0).permutation(candidates)[:count]] = True
    rows = all_rows.on(chosen)
    response = np.full((*rows.readings.shape[:2], 3, 3), np.nan)
    if chosen.any():
        field = predict(rows).field
        for sensor, axis in np.ndindex(rows.readings.shape[1:]):
            nudged = rows.readings.copy()
            nudged[:, sensor, axis] += _NUDGE_NT
            change = predict(replace(rows, readings=nudged)).field - field
            response[:, sensor, :, axis] = change / _NUDGE_NT
    response[np.isnan(rows.readings[:, :, 0])] = np.nan
    return Response(rows.time, response)


def joined(parts: Sequence[Response]) -> Response:
    return Response(
        np.concatenate([part.time for part in parts]),
        np.concatenate([part.response for part in parts]),
    )
