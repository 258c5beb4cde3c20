"""Make torch networks, and turn them into `Layers`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import nn

from platmag.mission.calibration import Activation
from platmag.producer.calibration.layers import Layers

_ACTIVATIONS = {"elu": nn.ELU, "relu": nn.ReLU, "gelu": nn.GELU, "tanh": nn.Tanh}


def new_network(sizes: Sequence[int], activation: Activation, seed: int) -> nn.Sequential:
    """`sizes` runs from the inputs to the outputs. torch's own random state is left alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        modules: list[nn.Module] = []
        for inputs, outputs in pairwise(sizes):
            modules += [nn.Linear(inputs, outputs), _ACTIVATIONS[activation]()]
    return nn.Sequential(*modules[:-1])


def to_layers(network: nn.Sequential, activation: Activation) -> Layers:
    arrays = [parameter.detach().cpu().numpy().copy() for parameter in network.parameters()]
    return Layers(activation=activation, weights=arrays[::2], biases=arrays[1::2])


def set_from(network: nn.Sequential, layers: Layers) -> None:
    arrays = (array for pair in zip(layers.weights, layers.biases, strict=True) for array in pair)
    with torch.no_grad():
        for parameter, array in zip(network.parameters(), arrays, strict=True):
            parameter.copy_(torch.tensor(array))


@contextmanager
def one_thread() -> Iterator[None]:
    """For a network so small that threads only wait for one another."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
