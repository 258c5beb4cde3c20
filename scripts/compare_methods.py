"""Set the calibration methods side by side on a simulated mission, as a Markdown table."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr

import platmag

HEADER = [
    "Method (simulated data)",
    "Error below 50°",
    "Error above 60°",
    "Polar signal, north",
    "South",
    "Daytime signal",
    "Within two `B_ERR`",
    "CPU time",
    "Wall time",
    "Memory",
]


def build(mission: Path, method: str, out: Path) -> list[str]:
    """From an empty cache, in a process of its own. Returns what it cost."""
    command = [sys.executable, "-m", "platmag", "build", str(mission), "--version", "0101"]
    command += ["--out", str(out), "--method", method]
    started = time.monotonic()
    environment = os.environ | {"PLATMAG_CACHE": str(out / "cache")}
    process = subprocess.Popen(command, stdout=sys.stderr, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The {method} build failed")
    wall_s, cpu_s = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    return [f"{cpu_s:.0f} s", f"{wall_s:.0f} s", f"{usage.ru_maxrss / 1e6:.1f} GB"]


def accuracy(release: Path, truth_path: Path) -> list[str]:
    """On the held-out rows."""
    months = [xr.load_dataset(path) for path in sorted(release.glob("netcdf/*.nc"))]
    product = xr.concat([m.isel(Timestamp=m.SPLIT == 2) for m in months], "Timestamp", "minimal")
    with xr.open_dataset(truth_path) as whole:
        truth = whole.sel(Timestamp=product.Timestamp).load()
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["hybrid", "analytic", "neural"])
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--days", type=float, default=75)
    parser.add_argument("--features", type=int, default=250)
    parser.add_argument("--local-time", default="18")
    options = vars(parser.parse_args())
    methods = options.pop("methods")
    with tempfile.TemporaryDirectory() as scratch:
        made = platmag.simulate(Path(scratch) / "mission", **options)
        print(f"| {' | '.join(HEADER)} |\n{'| --- ' * len(HEADER)}|", flush=True)
        for method in methods:
            out = Path(scratch) / method
            cost = build(made.mission, method, out)
            cells = [f"`{method}`", *accuracy(out / "goce" / "v0101", made.truth), *cost]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
