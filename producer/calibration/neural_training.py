"""Train the published network with torch, on a GPU if there is one, saving progress on the way."""

import time
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from platmag.arrays import Floats
from platmag.caching import Cache
from platmag.errors import InputError
from platmag.mission.calibration import NeuralRecipe
from platmag.producer.calibration.layers import Layers
from platmag.producer.calibration.torch_layers import new_network, one_thread, set_from, to_layers
from platmag.progress import say, steps

SAVE_INTERVAL_S = 20.0
_THREADED_PRODUCTS = 30_000_000
_TIMED_S = 1.0


class DivergedError(InputError):
    pass


@dataclass(frozen=True)
class Stage:
    name: str
    rows: slice
    epochs: int
    learning_rate: float
    decay: float


class Trainer:
    def __init__(
        self, inputs: Floats, wanted: Floats, weights: Floats, recipe: NeuralRecipe, seed: int
    ) -> None:
        arrays = [np.ascontiguousarray(array, np.float32) for array in (inputs, wanted, weights)]
        self._arrays, self._recipe, self._seed = arrays, recipe, seed
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._data = [torch.from_numpy(array).to(self._device) for array in arrays]

    def run(self, stages: list[Stage], cache: Cache | None, *, quiet: bool) -> list[Layers]:
        """The first stage starts afresh, and each other one from the first one's result."""
        sizes = pairwise([self._data[0].shape[1], *self._recipe.layers, 3])
        small = (
            self._recipe.batch_size * sum(one * other for one, other in sizes) < _THREADED_PRODUCTS
        )
        with one_thread() if small else nullcontext():
            return self._run(stages, cache, quiet)

    def _run(self, stages: list[Stage], cache: Cache | None, quiet: bool) -> list[Layers]:
        if not quiet:
            rows = sum(stage.epochs * (stage.rows.stop - stage.rows.start) for stage in stages)
            duration = timedelta(seconds=round(rows * self.seconds_per_row()))
            say(f"The whole schedule takes about {duration} on the {self._device.type.upper()}")
        trained: list[Layers] = []
        folder = cache.place("network", self._recipe, self._seed, self._arrays) if cache else None
        for number, stage in enumerate(stages):
            path = folder / f"stage_{number}.safetensors" if folder else None
            trained.append(self._run_stage(stage, trained[0] if trained else None, path, quiet))
        return trained

    def seconds_per_row(self) -> float:
        network, optimiser = self._fresh(self._recipe.learning_rate)
        batch = torch.randperm(len(self._data[0]), generator=torch.Generator())[
            : self._recipe.batch_size
        ]
        self._step(network, optimiser, batch.to(self._device), 1.0).item()  # the first one is slow
        started, rows = time.perf_counter(), 0
        while time.perf_counter() - started < _TIMED_S:
            self._step(network, optimiser, batch.to(self._device), 1.0).item()
            rows += len(batch)
        return (time.perf_counter() - started) / rows

    def _run_stage(
        self, stage: Stage, start: Layers | None, path: Path | None, quiet: bool
    ) -> Layers:
        network, optimiser = self._fresh(stage.learning_rate)
        if start:
            set_from(network, start)
        done = _restore(path, network, optimiser) if path and path.is_file() else 0
        if done:
            say(f"Resuming {stage.name} after epoch {done}")
        mean_weight, saved = self._data[2][stage.rows].mean().item() or 1.0, time.monotonic()
        epochs = range(done, stage.epochs)
        for epoch in epochs if quiet else steps(epochs, f"Training on {stage.name}"):
            decays = epoch // self._recipe.decay_epochs
            optimiser.param_groups[0]["lr"] = stage.learning_rate * stage.decay**decays
            # Seeded by the epoch, so that a resumed run sees the same batches.
            random = np.random.default_rng([self._seed, stage.rows.start, epoch])
            order = torch.from_numpy(
                random.permutation(np.arange(stage.rows.start, stage.rows.stop))
            )
            for batch in order.to(self._device).split(self._recipe.batch_size):
                loss = self._step(network, optimiser, batch, mean_weight)
            if not torch.isfinite(loss):
                raise DivergedError("Training diverged. Lower `learning_rate` in [neural].")
            if path and (time.monotonic() - saved > SAVE_INTERVAL_S or epoch + 1 == stage.epochs):
                _save(path, network, optimiser, epoch + 1)
                saved = time.monotonic()
        return to_layers(network, self._recipe.activation)

    def _fresh(self, learning_rate: float) -> tuple[torch.nn.Sequential, torch.optim.Adam]:
        sizes = [self._data[0].shape[1], *self._recipe.layers, 3]
        network = new_network(sizes, self._recipe.activation, self._seed).to(self._device)
        return network, torch.optim.Adam(network.parameters(), learning_rate, fused=True)

    def _step(
        self,
        network: torch.nn.Module,
        optimiser: torch.optim.Adam,
        batch: torch.Tensor,
        mean_weight: float,
    ) -> torch.Tensor:
        inputs, wanted, weights = (tensor.index_select(0, batch) for tensor in self._data)
        loss: torch.Tensor = (
            weights / mean_weight * (network(inputs) - wanted).square().mean(dim=1)
        ).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss


def _save(path: Path, network: torch.nn.Module, optimiser: torch.optim.Adam, epoch: int) -> None:
    tensors = {"epoch": torch.tensor(epoch)}
    for number, parameter in enumerate(network.parameters()):
        tensors[f"{number}.value"] = parameter.detach()
        tensors |= {f"{number}.{key}": value for key, value in optimiser.state[parameter].items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file(tensors, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def _restore(path: Path, network: torch.nn.Module, optimiser: torch.optim.Adam) -> int:
    """Returns the number of epochs done."""
    tensors = safetensors.torch.load_file(path)
    for number, parameter in enumerate(network.parameters()):
        with torch.no_grad():
            parameter.copy_(tensors[f"{number}.value"])
        optimiser.state[parameter] = {
            key: tensors[f"{number}.{key}"].clone().to(parameter.device)
            for key in ("step", "exp_avg", "exp_avg_sq")
        }
    return int(tensors["epoch"])
