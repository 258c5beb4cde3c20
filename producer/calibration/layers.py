"""A trained feed-forward network. Applying it needs no torch."""

from collections.abc import Callable

import numpy as np
import scipy.special

from platmag.arrays import Floats
from platmag.mission.calibration import Activation
from platmag.producer.calibration.fitted import Array, Fitted

_ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    "elu": lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * scipy.special.ndtr(x),
    "tanh": np.tanh,
}
_BLOCK_ROWS = 4096


class Layers(Fitted):
    activation: Activation
    weights: list[Array]
    """Each of shape (outputs, inputs)."""
    biases: list[Array]

    def __call__(self, inputs: Floats) -> Floats:
        """From shape (rows, inputs) to (rows, outputs), in the precision of the inputs."""
        weights = [weight.T.astype(inputs.dtype) for weight in self.weights]
        outputs = np.empty((len(inputs), len(self.biases[-1])))
        for first in range(0, len(inputs), _BLOCK_ROWS):
            values = inputs[first : first + _BLOCK_ROWS]
            for weight, bias in zip(weights[:-1], self.biases, strict=False):
                values = _ACTIVATIONS[self.activation](values @ weight + bias)
            outputs[first : first + _BLOCK_ROWS] = values @ weights[-1] + self.biases[-1]
        return outputs
