"""SHC files: Gauss coefficients as text, a line for each, with a column for each epoch."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from platmag.arrays import Floats
from platmag.errors import InputError

MAX_DEGREE = 1000
MAX_SHC_BYTES = 100_000_000


@dataclass(frozen=True)
class Shc:
    years: Floats
    coefficients: Floats
    """(epochs, N(N + 2)) in nT, in the order g10, g11, h11 ...; zero below the first degree."""
    spline_order: int
    step: int
    """Epochs from one knot of the spline to the next."""


def read_shc(path: Path) -> Shc:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the path of an SHC file.")
    if path.stat().st_size > MAX_SHC_BYTES:
        raise InputError(f"{path}: too large for an SHC file (100 MB). Give a smaller model.")
    try:
        return _parse(path.read_text(encoding="utf-8-sig", errors="replace"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path}: cannot be read as an SHC file: {error}. Give a complete SHC file."
        ) from error


def _parse(text: str) -> Shc:
    lines = [line for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    try:
        first, last, epochs = (int(word) for word in lines[0].split()[:3])
    except (IndexError, ValueError):
        raise ValueError("it does not start with its degrees and number of epochs") from None
    if not (1 <= first <= last <= MAX_DEGREE and epochs >= 1):
        raise ValueError(f"it needs an epoch and degrees within 1 to {MAX_DEGREE}")
    numbers = np.array(" ".join(lines[1:]).split(), dtype=np.float64)
    count = (last + 1) ** 2 - first**2
    if len(numbers) != epochs + count * (epochs + 2):
        found = max(len(numbers) - epochs, 0) // (epochs + 2)
        raise ValueError(f"degrees {first} to {last} need {count} whole lines, and it has {found}")
    if not np.isfinite(numbers).all():
        raise ValueError("it holds a value that is not finite")
    table = numbers[epochs:].reshape(count, epochs + 2)
    degree, order = table[:, 0].astype(int), table[:, 1].astype(int)
    # An h is marked by a negative order or, in some files, by repeating the order of its g.
    repeats = np.append(False, (np.diff(degree) == 0) & (np.diff(order) == 0))
    index = degree**2 - 1 + 2 * np.abs(order) - ((order > 0) & ~repeats)
    complete = np.array_equal(np.sort(index), first**2 - 1 + np.arange(count))
    if not complete or (np.abs(order) > degree).any():
        raise ValueError("it does not list each degree and order once")
    coefficients = np.zeros((epochs, last * (last + 2)))
    coefficients[:, index] = table[:, 2:].T
    spline_order, step = (int(word) for word in [*lines[0].split()[3:], "1", "1"][:2])
    return Shc(numbers[:epochs], coefficients, max(spline_order, 2), max(step, 1))


def write_shc(path: Path, coefficients: Floats, epoch_year: float | Floats, comment: str) -> None:
    """Write a model, in nT from degree 1, with no loss of precision.

    It is static, (N(N + 2),), or linear between several epochs, (epochs, N(N + 2)).
    """
    table, years = np.atleast_2d(coefficients).T, np.atleast_1d(epoch_year)
    max_degree = math.isqrt(len(table))
    labels = [
        f"{degree:4d} {(k + 1) // 2 * (1 if k % 2 else -1):4d}"
        for degree in range(1, max_degree + 1)
        for k in range(2 * degree + 1)
    ]
    lines = [f"# {line}" for line in comment.splitlines()]
    lines.append(f"1 {max_degree} {len(years)} {'2 1' if len(years) > 1 else '1 0'}")
    lines.append(" ".join(f"{year:.4f}" for year in years))
    for label, row in zip(labels, table, strict=True):
        lines.append(" ".join([label, *(repr(float(x)) for x in row)]))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
