"""The product's variables for a month of rows."""

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools
from platmag.producer.calibration.data import Measurements
from platmag.producer.features.feature import FeatureValues
from platmag.producer.rows import Rows
from platmag.producer.training import Trained
from platmag.product.schema import BFlag, Split


def product_values(
    rows: Rows, features: FeatureValues, trained: Trained, held_out: Bools
) -> dict[str, np.ndarray]:
    prediction = trained.estimator.predict(Measurements(rows.time, rows.readings, features))
    b_flag = (
        rows.b_flag
        | trained.outliers.flag(rows, prediction) * int(BFlag.OUTLIER)
        | features.any_far() * int(BFlag.FEATURE_OUT_OF_RANGE)
    )
    filled, usable = features.any_filled(), rows.quiet & (b_flag == 0)
    split = np.select(
        [usable & ~held_out, usable & ~filled], [Split.TRAINING, Split.TEST], Split.UNUSED
    )
    to_nec = Rotation.from_quat(rows.q_satellite_to_nec).as_matrix()
    return {
        "Latitude": rows.latitude,
        "Longitude": rows.longitude,
        "Radius": rows.radius_km * 1000,
        "QDLatitude": rows.qd_latitude,
        "QDLongitude": rows.qd_longitude,
        "MLT": rows.mlt,
        "B_MAG": prediction.field,
        "B_NEC": np.einsum("nij,nj->ni", to_nec, prediction.field),
        "B_ERR": np.sqrt(np.einsum("nij,nij->ni", to_nec @ prediction.covariance, to_nec)),
        "q_FGM_NEC": rows.q_satellite_to_nec,
        "B_COR_NEC": rows.core_nec,
        "B_LIT_NEC": rows.lithosphere_nec,
        "B_EXT_NEC": rows.external_nec,
        "B_FLAG": b_flag,
        "NaN_FLAG": filled,
        "KP_DST_FLAG": rows.kp_dst_flag,
        "SPLIT": split,
    }
