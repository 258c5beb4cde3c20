"""The filter as it runs through time, and the file from which it continues."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from scipy.linalg import lapack

from platmag.errors import InputError
from platmag.progress import steps
from platmag.science.assimilate.kalman import Estimate, Kalman
from platmag.science.assimilate.memory import memory_limit
from platmag.science.assimilate.observations import Values
from platmag.science.assimilate.priors import Priors
from platmag.science.assimilate.sources import Sources
from platmag.times import periods

STATE_NAME = "state.safetensors"
WINDOW_MS = 1_800_000
"""Every source is held constant in each half hour of UTC."""

_DAY_MS = 86_400_000
_MOST_VALUES_AT_ONCE = 384
_REMEDY = f"Give the folder that `platmag assimilate` wrote, or its {STATE_NAME}."


class FilterHistory(BaseModel):
    format_version: Literal[1] = 1
    priors: Priors
    simulated: bool = False
    inputs: list[str] = []
    platforms: list[str] = []
    values: int = 0
    first_ms: int = 0
    last_ms: int = 0
    """The times of the first and last values, since 1970."""


@dataclass
class State:
    history: FilterHistory
    kalman: Kalman

    @classmethod
    def new(cls, priors: Priors) -> Self:
        _check_memory(priors)
        sources = Sources(priors, 0)
        size, variance = len(sources.static_variance) + 1, sources.changing_variance
        response = np.eye(len(variance), size)
        response[2 * sources.core_size :] = 0
        kalman = Kalman(response, np.diag(variance), np.zeros((size, size)))
        return cls(FilterHistory(priors=priors), kalman)

    @classmethod
    def load(cls, path: Path) -> Self:
        path = path / STATE_NAME if path.is_dir() else path
        try:
            with safe_open(path, "numpy") as file:
                history = FilterHistory.model_validate_json(file.metadata()["history"])
                _check_memory(history.priors)
                response, covariance, packed = (
                    file.get_tensor(name) for name in ("response", "covariance", "normals")
                )
            sources = Sources(history.priors, len(history.platforms))
            changing, size = len(sources.changing_variance), len(sources.static_variance) + 1
            wanted = [(changing, size), (changing, changing), (size * (size + 1) // 2,)]
            for array, shape in zip((response, covariance, packed), wanted, strict=True):
                if array.shape != shape or not np.isfinite(array).all():
                    raise ValueError("the arrays do not fit the priors")
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: is not a whole state of the filter. {_REMEDY}") from error
        return cls(history, Kalman(response, covariance, lapack.dtpttr(size, packed)[0].T))

    def save(self, path: Path) -> None:
        arrays = {
            "response": np.ascontiguousarray(self.kalman.response),
            "covariance": np.ascontiguousarray(self.kalman.covariance),
            "normals": lapack.dtrttp(self.kalman.normals().T)[0],
        }
        save_file(arrays, path, {"history": self.history.model_dump_json()})
        path.chmod(path.parent.stat().st_mode & 0o666)  # the library leaves it private

    @property
    def sources(self) -> Sources:
        return Sources(self.history.priors, len(self.history.platforms))

    def add_platforms(self, missions: list[str]) -> None:
        self.history.platforms = list(dict.fromkeys(self.history.platforms + missions))
        self.kalman.extend(self.sources.changing_variance[len(self.kalman.covariance) :])

    def take(self, values: Values, description: str) -> None:
        """Assimilate values that are in order of time."""
        history, sources = self.history, self.sources
        time_ms = values.time.astype(np.int64)
        if not len(time_ms):
            return
        if not history.values:
            history.first_ms = history.last_ms = int(time_ms[0])
        elif time_ms[0] <= history.last_ms:
            raise InputError(
                f"The state runs to {np.datetime64(history.last_ms, 'ms')}, but the data start at "
                f"{values.time[0]}. The filter only runs forward: give later data, or start anew "
                "with all the inputs."
            )
        for _, day in steps(list(periods(values.time, "D")), description):
            windows = time_ms[day] // WINDOW_MS
            for rows in np.split(np.r_[day], np.flatnonzero(np.diff(windows)) + 1):
                self.kalman.predict(*sources.transition(self._days_to(int(time_ms[rows[0]]))))
                for part in np.array_split(rows, -(-len(rows) // _MOST_VALUES_AT_ONCE)):
                    batch = values[part]
                    self.kalman.update(*sources.designs(batch), batch.value, batch.variance)
                history.last_ms = int(time_ms[rows[-1]])
        history.values += len(time_ms)

    def estimate(self, epoch: np.datetime64) -> Estimate:
        """At the last value's time or later. The state itself stays where it is."""
        ahead = Kalman(self.kalman.response, self.kalman.covariance, self.kalman.normals())
        ahead.predict(*self.sources.transition(self._days_to(int(epoch.astype(np.int64)))))
        return ahead.estimate(self.sources.static_variance)

    def _days_to(self, time_ms: int) -> float:
        return (time_ms // WINDOW_MS - self.history.last_ms // WINDOW_MS) * WINDOW_MS / _DAY_MS


def _check_memory(priors: Priors) -> None:
    size = (priors.lithosphere.degree + 1) ** 2 + (priors.core.degree + 1) ** 2
    # The normal equations and their factor, the rows that wait, and a month of data.
    needed, available = 8 * size * (2.2 * size + 8000) + 1e9, memory_limit()
    if needed > available:
        raise InputError(
            f"Degree {priors.lithosphere.degree} needs {needed / 1e9:,.0f} GB of memory, and this "
            f"machine has {available / 1e9:.0f} GB. Give a lower degree."
        )
