"""What a command costs, and how close a simulated release comes to the truth."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

COST = ["CPU time", "Wall time", "Memory"]
ACCURACY = [
    "Error below 50°",
    "Error above 60°",
    "Polar signal, north",
    "South",
    "Daytime signal",
    "Within two `B_ERR`",
]


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    memory_gb: float

    @property
    def cells(self) -> list[str]:
        return [f"{self.cpu_s:.0f} s", f"{self.wall_s:.0f} s", f"{self.memory_gb:.2f} GB"]


def run_command(arguments: list, cache: Path) -> Cost:
    """In a process of its own, which must succeed."""
    started, environment = time.monotonic(), os.environ | {"PLATMAG_CACHE": str(cache)}
    command = [sys.executable, "-m", "platmag", *arguments]
    process = subprocess.Popen(command, stdout=sys.stderr, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"`platmag {arguments[0]}` failed")
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(cpu_s, time.monotonic() - started, usage.ru_maxrss * 1024 / 1e9)


def print_row(cells: list[str], header: bool = False) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
    if header:
        print_row(["---"] * len(cells))


def accuracy(release: Path, truth_path: Path) -> list[str]:
    """On the held-out rows."""
    products, truths = [], []
    with xr.open_dataset(truth_path) as whole:
        for path in sorted(release.glob("netcdf/*.nc")):
            with xr.open_dataset(path) as month:
                test = (
                    month[["B_NEC", "B_ERR", "QDLatitude"]].load().isel(Timestamp=month.SPLIT == 2)
                )
                span = whole.sel(Timestamp=slice(*month.Timestamp.values[[0, -1]])).load()
            products.append(test)
            truths.append(span.sel(Timestamp=test.Timestamp))
    product, truth = (xr.concat(parts, "Timestamp", "minimal") for parts in (products, truths))
    error, latitude = product.B_NEC.values - truth.B_NEC.values, product.QDLatitude.values
    assert np.isfinite(error).all()
    low, floor = np.abs(latitude) < 50, truth.noise_floor

    def rms(rows):
        value = np.sqrt(np.mean(error[rows] ** 2))
        return f"{value:.2f} nT ({value / floor:.2f})"

    def kept(name, rows):
        signal = truth[name].values[rows].astype(float)
        return f"{1 + np.vdot(error[rows], signal) / np.vdot(signal, signal):.1%}"

    return [
        rms(low),
        rms(np.abs(latitude) > 60),
        kept("B_POLAR_NEC", latitude > 60),
        kept("B_POLAR_NEC", latitude < -60),
        kept("B_DAY_NEC", low),
        f"{np.mean(np.abs(error) < 2 * product.B_ERR.values):.1%}",
    ]
