"""A small network that turns the selected housekeeping into a further offset and gain.

It never sees the readings, the attitude or the position, so it cannot act on the natural field.
"""

import numpy as np

from platmag.arrays import Floats
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.data import Targets
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.layers import Layers
from platmag.producer.calibration.linear.model import offset_and_gain
from platmag.producer.calibration.robust import HUBER_SIGMAS, robust_sigma
from platmag.producer.features.feature import FeatureValues

_FEWEST_ROWS = 10_000
_HIDDEN = (64, 64)
_BATCH, _STEPS_PER_CHECK, _MOST_CHECKS = 512, 200, 60
_LEARNING_RATE, _DECAY, _DECAYS = 3e-3, 0.3, 3
_MIN_IMPROVEMENT = 0.005
_POLAR_WEIGHT = 0.03
"""Pulls the output toward zero in states of the satellite that occur only near the poles."""
_GROSS_SIGMAS = 30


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


def fit_small_network(
    features: FeatureValues, fields: Floats, targets: Targets, seed: int
) -> SmallNetwork | None:
    """None unless it improves the validation days."""
    low, validation = targets.low_latitude, targets.validation
    if (
        not features.names
        or (low & ~validation).sum() < _FEWEST_ROWS
        or not (low & validation).any()
    ):
        return None
    wanted = targets.reference[:, None] - fields
    unit_nt = float(robust_sigma(wanted[low][np.isfinite(wanted[low])]))
    sound = (np.abs(wanted) < _GROSS_SIGMAS * unit_nt).all(axis=2, keepdims=True)
    weights = np.where(low[:, None, None], sound, _POLAR_WEIGHT * np.isfinite(wanted[:, :, :1]))
    wanted = np.where(low[:, None, None] & sound, wanted / unit_nt, 0)
    limits = np.array([features.values[:, low].min(axis=1), features.values[:, low].max(axis=1)])
    arrays = [
        np.clip(features.values.T, *limits),
        np.nan_to_num(fields) / FIELD_SCALE_NT,
        wanted,
        weights,
    ]
    layers = _train(
        [array[~validation] for array in arrays],
        [array[low & validation] for array in arrays],
        seed,
    )
    if layers is None:
        return None
    return SmallNetwork(features=features.names, limits=limits, layers=layers, unit_nt=unit_nt)


def _train(training: list[Floats], validation: list[Floats], seed: int) -> Layers | None:
    """Each list holds the inputs, the scaled fields, the wanted corrections and their weights."""
    import torch

    from platmag.producer.calibration.torch_layers import new_network, one_thread, to_layers

    sensors = training[1].shape[1]
    network = new_network([training[0].shape[1], *_HIDDEN, 12 * sensors], "gelu", seed)
    for parameter in network[-1].parameters():
        torch.nn.init.zeros_(parameter)

    def loss(
        inputs: torch.Tensor, field: torch.Tensor, wanted: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        maps = network(inputs).view(-1, sensors, 4, 3)
        correction = maps[:, :, 0] + (field[..., None] * maps[:, :, 1:]).sum(dim=2)
        misfit = torch.nn.functional.huber_loss(correction, wanted, "none", HUBER_SIGMAS)
        return (weights * misfit).mean()

    train, check = (
        [torch.tensor(np.ascontiguousarray(array, np.float32)) for array in arrays]
        for arrays in (training, validation)
    )
    optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, fused=True)
    generator = torch.Generator().manual_seed(seed)
    with one_thread():
        untrained = lowest = loss(*check).item()
        best, decays = to_layers(network, "gelu"), 0
        for _ in range(_MOST_CHECKS):
            for rows in torch.randint(
                len(train[0]), (_STEPS_PER_CHECK, _BATCH), generator=generator
            ):
                optimiser.zero_grad()
                loss(*(tensor.index_select(0, rows) for tensor in train)).backward()
                optimiser.step()
            with torch.no_grad():
                now = loss(*check).item()
            stalled = now > lowest * (1 - _MIN_IMPROVEMENT / 10)
            if now < lowest:
                lowest, best = now, to_layers(network, "gelu")
            if stalled and (decays := decays + 1) > _DECAYS:
                break
            if stalled:
                optimiser.param_groups[0]["lr"] *= _DECAY
    return best if lowest < untrained * (1 - _MIN_IMPROVEMENT) else None
