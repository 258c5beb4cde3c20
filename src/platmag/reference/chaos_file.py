"""Read a CHAOS model from DTU's MAT file, without chaosmagpy and so without its settings."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hdf5storage
import numpy as np

from platmag.arrays import Floats
from platmag.errors import InputError

_REMEDY = 'Set `model` in [reference] to a file such as CHAOS-8.3.mat or core.shc, or to "igrf".'


@dataclass(frozen=True)
class Baseline:
    """A correction to a degree-1 SM coefficient, in nT, constant between its breaks."""

    breaks_mjd2000: Floats
    values: Floats


@dataclass(frozen=True)
class ChaosFile:
    core_breaks_mjd2000: Floats
    core: Floats
    """(pieces, powers, N(N + 2)), highest power first."""
    static: Floats
    gsm: Floats
    """q10 and q20 in GSM coordinates."""
    sm: Floats
    """In SM coordinates: three degree-1 factors of RC, then the five coefficients of degree 2."""
    baselines: list[Baseline]
    """Of q10, q11 and s11."""


def read_chaos(path: Path) -> ChaosFile:
    if not path.is_file():
        raise InputError(f"{path}: no such file. {_REMEDY}")
    try:
        contents = hdf5storage.loadmat(
            str(path), appendmat=False, variable_names=["pp", "g", "model_ext"]
        )
    except Exception as error:  # a damaged file raises a dozen kinds, from three libraries
        raise InputError(f"{path}: not a MAT file, or an incomplete one. {_REMEDY}") from error
    try:
        return _unpack(contents)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: not a whole CHAOS model with core, lithosphere and magnetosphere "
            f"({error}). {_REMEDY}"
        ) from error


def _unpack(contents: dict[str, Any]) -> ChaosFile:
    def numbers(*names: str) -> Floats:
        value: Any = contents
        for name in names:
            value = value[name]
            while isinstance(value, np.ndarray) and value.dtype == object:
                value = value.item()
        array = np.asarray(value, dtype=np.float64)
        if not np.isfinite(array).all():
            raise ValueError(f"{'.'.join(names)} is not finite")
        return array.ravel()

    def baseline(breaks_name: str, values: Floats) -> Baseline:
        breaks = numbers("model_ext", breaks_name)
        return Baseline(breaks, values.reshape(len(breaks) - 1))

    breaks = numbers("pp", "breaks")
    powers, size = int(numbers("pp", "order")[0]), int(numbers("pp", "dim")[0])
    static = numbers("g")
    if any(math.isqrt(count + 1) ** 2 != count + 1 for count in (size, len(static))):
        raise ValueError("a degree is incomplete")
    q11, s11 = numbers("model_ext", "qs11").reshape(-1, 2).T
    return ChaosFile(
        core_breaks_mjd2000=breaks,
        core=numbers("pp", "coefs").reshape(len(breaks) - 1, size, powers).transpose(0, 2, 1),
        static=static,
        gsm=numbers("model_ext", "m_gsm").reshape(2),
        sm=np.append(numbers("model_ext", "m_Dst"), numbers("model_ext", "m_sm")[3:]).reshape(8),
        baselines=[
            baseline("t_break_q10", numbers("model_ext", "q10")),
            baseline("t_break_qs11", q11),
            baseline("t_break_qs11", s11),
        ],
    )
