"""Apply a calibration to a month of rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.producer.application.outliers import OutlierRule
from platmag.producer.calibration.data import Measurements, Prediction
from platmag.producer.calibration.estimator import Model
from platmag.producer.features.feature import Feature
from platmag.producer.features.values import FeatureStore
from platmag.producer.preparation.rows import AlignedMonth, AlignedRows, RowStore
from platmag.product.schema import BFlag, Split
from platmag.streams.neighbours import find_neighbours
from platmag.times import SECOND_US, utc_to_tai

_CLOSE_STEPS, _FEWEST_NEIGHBOURS = 2.5, 4
_BLOCK_ROWS = 16_384


@dataclass(frozen=True)
class Applier:
    store: RowStore
    feature_store: FeatureStore
    features: list[Feature]
    model: Model
    outliers: OutlierRule

    def load(self, month: AlignedMonth) -> tuple[AlignedRows, Measurements]:
        rows = self.store.load(month)
        return rows, Measurements(
            rows.time, rows.readings, self.feature_store.load(self.features, month, rows)
        )

    def suspects(self, month_and_rows: tuple[AlignedMonth, Bools]) -> Bools:
        """Which of a month's rows are unfit for training, looking at the given ones only."""
        month, seen = month_and_rows
        suspect = np.zeros(len(seen), bool)
        if seen.any():
            rows, measurements = self.load(month)
            measurements = measurements.on(seen)
            doubtful = measurements.features.any_far() | measurements.features.any_filled()
            suspect[seen] = (
                self._outliers(rows[seen], measurements, self._predict(measurements)) | doubtful
            )
        return suspect

    def product_values(
        self, rows: AlignedRows, measurements: Measurements, held_out: Bools
    ) -> dict[str, np.ndarray]:
        prediction, features = self._predict(measurements), measurements.features
        b_flag = (
            rows.b_flag
            | self._outliers(rows, measurements, prediction) * int(BFlag.OUTLIER)
            | features.any_far() * int(BFlag.FEATURE_OUT_OF_RANGE)
        )
        filled, usable = features.any_filled() | prediction.filled, rows.quiet & (b_flag == 0)
        to_nec = Rotation.from_quat(rows.q_satellite_to_nec).as_matrix()
        field = prediction.field
        if self.store.shift_s:
            residual = field - rows.reference_satellite
            # An outlier is moved too, if it spoils its neighbours by less than their uncertainty.
            steps_s = np.diff(rows.time) / np.timedelta64(1, "s")
            leak = abs(self.store.shift_s) / np.median(steps_s) if len(steps_s) else 1.0
            harmless = np.square(leak * residual).sum(1) < np.einsum("nii->n", prediction.covariance)
            sound = (b_flag == 0) | ((b_flag == BFlag.OUTLIER) & harmless)
            residual = _on_time(rows, residual, sound & ~filled, self.store.shift_s)
            field = np.einsum("nji,nj->ni", to_nec, rows.reference_nec) + residual
        covariance = self._with_fill_error(measurements, prediction)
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

    def _outliers(
        self, rows: AlignedRows, measurements: Measurements, prediction: Prediction
    ) -> Bools:
        made_up = (
            prediction.filled | measurements.features.any_filled() | measurements.features.any_far()
        )
        flagged = self.outliers.flag(rows, replace(prediction, filled=made_up))
        return flagged | _isolated(rows.time) if self.store.shift_s else flagged

    def _predict(self, measurements: Measurements) -> Prediction:
        """In blocks, which bound the memory and stay in the processor's cache."""
        count = len(measurements.time)
        blocks = np.split(np.arange(count), range(_BLOCK_ROWS, count, _BLOCK_ROWS))
        return Prediction.gathered(
            [(rows, self.model.predict(measurements.on(rows))) for rows in blocks]
        )

    def _with_fill_error(self, measurements: Measurements, prediction: Prediction) -> Floats:
        """A feature that was filled in may as well have been one standard deviation off."""
        covariance = prediction.covariance.copy()
        for name, filled in measurements.features.filled.items():
            part = measurements.on(filled)
            moved = part.features.values + (np.array(part.features.names) == name)[:, None]
            other = self._predict(replace(part, features=replace(part.features, values=moved)))
            change = other.field - prediction.field[filled]
            covariance[filled] += change[:, :, None] * change[:, None, :]
        return covariance


def _on_time(rows: AlignedRows, residual: Floats, sound: Bools, shift_s: float) -> Floats:
    """The residual at the rows' times, from that at the instants of the readings.

    Only the residual is interpolated, since the whole field curves too much between samples.
    """
    if sound.sum() < _FEWEST_NEIGHBOURS:
        return residual
    wanted_us = utc_to_tai(rows.time[sound])
    near = find_neighbours(wanted_us + round(shift_s * SECOND_US), wanted_us)
    width_us = wanted_us[near.after] - wanted_us[near.before]
    close = (width_us > 0) & (width_us < _CLOSE_STEPS * np.median(np.diff(wanted_us)))
    seconds = (wanted_us - wanted_us[0]) / SECOND_US
    moved = residual.copy()
    moved[np.flatnonzero(sound)[close]] = make_interp_spline(seconds + shift_s, residual[sound])(
        seconds[close]
    )
    return moved


def _isolated(time: Times) -> Bools:
    """Rows among too few others to tell how fast the field changes there."""
    if len(time) < _FEWEST_NEIGHBOURS:
        return np.ones(len(time), bool)
    reach = _FEWEST_NEIGHBOURS * np.median(np.diff(time))
    nearby: Ints = np.searchsorted(time, time + reach, "right") - np.searchsorted(
        time, time - reach
    )
    return nearby < _FEWEST_NEIGHBOURS
