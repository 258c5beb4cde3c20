"""The physical parameters of an analytic calibration.

A sensor reads E = S P R B + b: R turns the satellite's axes into orthogonal ones, P leans them
together (the rows of P are the sensor's axes), S scales each, and b is the offset.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.linalg
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.analytic import AnalyticModel
from platmag.producer.calibration.data import Measurements
from platmag.producer.calibration.linear.model import Sensor
from platmag.producer.calibration.linear.terms import PRODUCTS
from platmag.producer.features.feature import Feature, FeatureValues


def analytic_report(
    model: AnalyticModel, features: Mapping[str, Feature], training: Measurements
) -> list[dict[str, Any]]:
    """An entry for each period and sensor. Parameters hold at the features' training means."""
    return [
        {
            "start": period.start,
            "sensor": sensor.alignment.sensor + 1,
            **_parameters(sensor, model, features),
            "disturbance": {
                group: _disturbance(sensor, names, training.features.on(rows))
                for group, names in model.currents.items()
            },
        }
        for period, rows in model.split(training.time)
        for sensor in period.linear.sensors
    ]


def _parameters(
    sensor: Sensor, model: AnalyticModel, features: Mapping[str, Feature]
) -> dict[str, Any]:
    def physical(change: Floats) -> dict[str, Floats]:
        """With `change` (4, 3) added to the correction's offset and matrix."""
        correction, aligning = sensor.base_coefficients[:4] + change, sensor.alignment.maps[0]
        matrix = np.eye(3) + correction[1:] / FIELD_SCALE_NT
        return _decomposed(aligning[0] @ matrix + correction[0], aligning[1:] @ matrix)

    at_mean, effects = physical(np.zeros((4, 3))), _effects(sensor)
    per_unit = {name: effect / features[name].scaling.std for name, effect in effects.items()}
    warmer = {name: physical(per_unit[name]) for name in model.temperatures}
    return {
        **at_mean,
        "per_unit_of_temperature": {
            name: {key: moved[key] - at_mean[key] for key in ("offset_nT", "scale")}
            for name, moved in warmer.items()
        },
        "correction_nT_per_product_of_field_over_50000_nT": {
            "".join("xyz"[axis] for axis in axes): coefficients
            for axes, coefficients in zip(PRODUCTS, sensor.base_coefficients[4:], strict=True)
        },
        "disturbance_nT_per_unit_of_current": {
            name: -per_unit[name][0] for names in model.currents.values() for name in names
        },
    }


def _decomposed(offset: Floats, matrix: Floats) -> dict[str, Floats]:
    """From B = offset + E @ matrix."""
    sensing = np.linalg.inv(matrix).T
    turn, upper = scipy.linalg.qr(sensing.T)
    signs = np.sign(np.diag(upper))
    signs[2] *= np.linalg.det(turn * signs)  # a left-handed sensor gets a negative third scale
    lower, turn = (upper * signs[:, None]).T, (turn * signs).T
    scale = np.linalg.norm(lower, axis=1) * np.sign(np.diag(lower))
    axes = lower / scale[:, None]
    with warnings.catch_warnings(action="ignore"):  # gimbal lock only fixes one angle at zero
        angles = Rotation.from_matrix(turn).as_euler("XYZ", degrees=True)
    return {
        "offset_nT": -sensing @ offset,
        "scale": scale,
        "non_orthogonality_deg": np.degrees(np.arcsin([-axes[1, 0], axes[2, 0], axes[2, 1]])),
        "alignment_euler_123_deg": angles,
    }


def _effects(sensor: Sensor) -> dict[str, Floats]:
    """Each standardised feature's (4, 3) map from 1 and the scaled field to a correction."""
    effects: dict[str, Floats] = {}
    for term, matrix in zip(sensor.terms, sensor.term_matrices, strict=True):
        name = term.shape[0].feature
        effects[name] = effects.get(name, 0) + matrix
    return effects


def _disturbance(sensor: Sensor, names: list[str], features: FeatureValues) -> dict[str, Floats]:
    """About the group's mean. A time series would give the housekeeping away."""
    effects = _effects(sensor)
    vectors = np.reshape([effects[name][0] for name in names], (-1, 3))
    field = features.select(names).values.T @ vectors
    field -= field.mean(axis=0)
    return {"rms_nT": np.sqrt(np.mean(field**2, axis=0)), "largest_nT": np.abs(field).max(axis=0)}
