"""Apply a calibration to a span of months."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.application.retiming import isolated, on_time
from platmag.producer.application.watching import disturbed_by
from platmag.producer.calibration.data import Measurements, Prediction
from platmag.producer.calibration.stored import Calibration
from platmag.producer.features.feature import Feature
from platmag.producer.features.values import FeatureStore
from platmag.producer.preparation.rows import AlignedMonth, AlignedRows, RowStore
from platmag.product.schema import BFlag, Split

_NO_EVIDENCE = int(BFlag.INTERPOLATED_ACROSS_GAP | BFlag.EXCLUDED)


@dataclass(frozen=True)
class CalibratedSpan:
    measurements: Measurements
    values: dict[str, np.ndarray]
    """Each variable of the product."""
    followed: list[dict[str, Any]]


@dataclass(frozen=True)
class Applier:
    store: RowStore
    feature_store: FeatureStore
    calibration: Calibration
    watched: list[Feature]
    """Those of the calibration's that change in this mission."""

    def apply(self, months: list[AlignedMonth], held_out: Bools) -> CalibratedSpan:
        rows = AlignedRows.concatenate([self.store.load(month) for month in months])
        numbers = slice(months[0].rows.start, months[-1].rows.stop)
        features = self.feature_store.load(self.calibration.features, numbers, rows)
        measurements = Measurements(rows.time, rows.readings, features)
        far, filled = features.any_far(), features.any_filled()
        known = (rows.b_flag & _NO_EVIDENCE == 0) & ~far & ~filled
        calibrated = self.calibration.model.calibrate(measurements, rows, known)
        prediction, late_s = calibrated.prediction, self.store.shift_s + calibrated.late_s
        filled |= prediction.filled
        outlier = self.calibration.outliers.flag(rows, replace(prediction, filled=filled | far))
        outlier |= calibrated.unsettled
        if late_s.any():
            outlier |= isolated(rows.time)
        departures = self.feature_store.load(self.watched, numbers, rows)
        far |= disturbed_by(departures, rows, prediction, known)
        b_flag = rows.b_flag | outlier * int(BFlag.OUTLIER) | far * int(BFlag.FEATURE_OUT_OF_RANGE)
        prediction = replace(prediction, covariance=self._with_fill_error(measurements, prediction))
        if late_s.any():
            moved = on_time(rows, prediction, b_flag, filled, late_s)
            is_format_1 = self.calibration.format_version == 1  # which keeps its B_ERR
            prediction = replace(moved, covariance=prediction.covariance) if is_format_1 else moved
        values = _product_values(rows, prediction, b_flag, filled, held_out)
        return CalibratedSpan(measurements, values, calibrated.followed)

    def _with_fill_error(self, measurements: Measurements, prediction: Prediction) -> Floats:
        """A feature that was filled in may as well have been one standard deviation off."""
        covariance, predict = prediction.covariance.copy(), self.calibration.model.predict_in_blocks
        for name, filled in measurements.features.filled.items():
            part = measurements.on(filled)
            moved = part.features.values + (np.array(part.features.names) == name)[:, None]
            other = predict(replace(part, features=replace(part.features, values=moved)))
            change = other.field - predict(part).field
            covariance[filled] += change[:, :, None] * change[:, None, :]
        return covariance


def _product_values(
    rows: AlignedRows, prediction: Prediction, b_flag: Ints, filled: Bools, held_out: Bools
) -> dict[str, np.ndarray]:
    to_nec = Rotation.from_quat(rows.q_satellite_to_nec).as_matrix()
    field, covariance = prediction.field, prediction.covariance
    usable = rows.quiet & (b_flag == 0)
    return {
        "Latitude": rows.latitude,
        "Longitude": rows.longitude,
        "Radius": rows.radius_km * 1000,
        "QDLatitude": rows.qd_latitude,
        "QDLongitude": rows.qd_longitude,
        "MLT": rows.mlt,
        "B_MAG": field,
        "B_NEC": np.einsum("nij,nj->ni", to_nec, field),
        "B_ERR": np.sqrt(np.einsum("nij,nij->ni", to_nec @ covariance, to_nec)),
        "q_FGM_NEC": rows.q_satellite_to_nec,
        "B_COR_NEC": rows.core_nec,
        "B_LIT_NEC": rows.lithosphere_nec,
        "B_EXT_NEC": rows.external_nec,
        "B_FLAG": b_flag,
        "NaN_FLAG": filled,
        "KP_DST_FLAG": rows.kp_dst_flag,
        "SPLIT": np.select(
            [usable & ~held_out, usable & ~filled], [Split.TRAINING, Split.TEST], Split.UNUSED
        ),
    }
