"""The network of a format 1 `hybrid`: from housekeeping to a further offset and gain."""

import numpy as np

from platmag.arrays import Floats
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.layers import Layers
from platmag.producer.calibration.linear.model import offset_and_gain
from platmag.producer.features.feature import FeatureValues


class SmallNetwork(Fitted):
    features: list[str]
    limits: Array
    """Shape (2, features): the inputs hold still beyond what training saw."""
    layers: Layers
    unit_nt: float

    def correction(self, features: FeatureValues, fields: Floats) -> Floats:
        """For `fields` of shape (rows, sensors, 3)."""
        inputs = np.clip(features.select(self.features).values.T, *self.limits)
        outputs = self.layers(inputs).reshape(-1, 12)
        return self.unit_nt * offset_and_gain(outputs, fields.reshape(-1, 3)).reshape(fields.shape)
