"""Calibrate simulated missions with the effects of real spacecraft, and print a Markdown table.

Errors are rms over the noise floor on unflagged rows, below 50 / above 60 degrees. Figures in
brackets are the informed fit's.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import xarray as xr
from measuring import print_row

import platmag
from platmag.errors import PlatmagError
from platmag.simulator.effects import EFFECTS, effect_names

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from simulator.scoring import score

HEADER = [
    "Effect (simulated data)",
    "Error",
    "Reachable",
    "Ratio",
    "While on",
    "Polar signal, north / south",
    "Daytime signal",
    "Storm signal",
    "Flagged",
    "Within two `B_ERR`, all / above 60°",
    "Build",
]


def effects_of(case: str) -> tuple[str, ...]:
    names = [name for name in case.split(",") if name != "none"]
    left_out = effect_names(name[1:] for name in names if name.startswith("-"))
    chosen = effect_names(name for name in names if not name.startswith("-"))
    return tuple(name for name in chosen if name not in left_out)


def mission(folder: Path, effects: tuple[str, ...], options: argparse.Namespace) -> Path:
    """Simulated now, unless an earlier run left it there."""
    asked = {
        "seed": options.seed,
        "days": options.days,
        "features": 120,
        "local_time": options.local_time,
        "effects": list(effects),
    }
    if not folder.exists():
        platmag.simulate(folder, **asked)
    with xr.open_dataset(folder / "truth.nc") as truth:
        found = {"effects": []} | json.loads(truth.arguments)
    if any(found[key] != value for key, value in asked.items()):
        raise SystemExit(
            f"{folder} was simulated with other options. Keep these in another folder."
        )
    return folder / "mission.toml"


def cells(result) -> list[str]:
    product, reachable = result.product, result.reachable
    while_on = [
        f"{error:.2f} ({reachable.while_on[name]:.2f})" + f" {name}" * (len(product.while_on) > 1)
        for name, error in product.while_on.items()
    ]
    return [
        f"{product.low:.2f} / {product.high:.2f}",
        f"{reachable.low:.2f} / {reachable.high:.2f}",
        f"{result.ratio_low:.2f} / {result.ratio_high:.2f}",
        ", ".join(while_on),
        f"{product.polar_north:.1%} / {product.polar_south:.1%} "
        f"({reachable.polar_north:.1%} / {reachable.polar_south:.1%})",
        f"{product.daytime:.0%} ({reachable.daytime:.0%})",
        f"{product.storm:.0%} ({reachable.storm:.0%})",
        f"{result.flagged:.1%}",
        f"{result.covered:.1%} / {result.covered_high:.1%}",
    ]


def measure(path: Path, out: Path, validate: bool) -> list[str]:
    started = time.monotonic()
    release = platmag.build(path, "0101", out).path
    took = f"{time.monotonic() - started:.0f} s"
    row = [*cells(score(path.parent, release, keep=True)), took]
    if validate:
        report = platmag.validate(path, release)
        row.append("passed" if report.passed else f"failed {', '.join(report.failures)}")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases",
        nargs="*",
        default=["none", *EFFECTS, "all"],
        help="none, all, NAME, NAME,NAME or all,-NAME (default: none, each alone, all)",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=float, default=24)
    parser.add_argument("--local-time", type=lambda t: t if t == "drift" else float(t), default=18)
    parser.add_argument("--validate", action="store_true", help="run the gate too")
    parser.add_argument("--keep", type=Path, help="keep and reuse the missions in KEEP/SEED/CASE")
    options = parser.parse_args()
    try:
        cases = {case: effects_of(case) for case in options.cases}
    except PlatmagError as error:
        parser.error(str(error))

    print_row(HEADER + ["Gate"] * options.validate, header=True)
    for case, effects in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["PLATMAG_CACHE"] = f"{scratch}/cache"
            folder = (options.keep or Path(scratch)) / str(options.seed) / case
            try:
                row = measure(mission(folder, effects, options), Path(scratch), options.validate)
            except PlatmagError as error:
                row = [" ".join(str(error).split())]
            print_row([f"`{case}`", *row])


if __name__ == "__main__":
    main()
