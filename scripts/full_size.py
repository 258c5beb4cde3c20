"""Time `build` and `validate` on simulated missions of given sizes, as a Markdown table.

python scripts/full_size.py FOLDER 1430x2233 30x270 300x270     # days x housekeeping columns

The missions stay in FOLDER, and are used again. The first size needs 12 GB of disk.
"""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import torch
from measuring import ACCURACY, COST, accuracy, print_row, run_command

import platmag
from platmag.mission.calibration import NeuralRecipe
from platmag.producer.calibration.neural_training import Trainer

START, SEED = "2009-11-01", 7001
_TIMED_ROWS = 60_000


def neural_schedule_s(release: Path) -> tuple[float, int]:
    """The published schedule on this mission's training rows and features, from timed epochs."""
    reasons = pd.read_csv(release / "feature_list.csv").reason
    features = int(reasons.str.match("selected|not selected|not offered").sum())
    rows = json.loads((release / "manifest.json").read_text())["flagged"]["SPLIT 1"]
    inputs, wanted = torch.rand(_TIMED_ROWS, 9 + features), torch.rand(_TIMED_ROWS, 3)
    recipe = NeuralRecipe()
    trainer = Trainer(inputs.numpy(), wanted.numpy(), wanted[:, 0].numpy(), recipe, seed=0)
    quickest = min(trainer.seconds_per_row() for _ in range(5))
    return quickest * rows * (recipe.epochs + recipe.monthly_epochs), features


def main(folder: Path, sizes: list[str]) -> None:
    print_row(["Days x columns (simulated)", "Step", *COST, *ACCURACY], header=True)
    for size in sizes:
        days, features = map(int, size.split("x"))
        mission, out = folder / size / "mission.toml", folder / f"{size}-out"
        if not mission.is_file():
            platmag.simulate(mission.parent, start=START, days=days, features=features, seed=SEED)
        shutil.rmtree(out, ignore_errors=True)
        release = out / "goce" / "v0101"
        build = run_command(["build", mission, "--version", "0101", "--out", out], out / "cache")
        print_row(
            [size, "`build`", *build.cells, *accuracy(release, mission.with_name("truth.nc"))]
        )
        validate = run_command(["validate", mission, release], out / "cache")
        print_row([size, "`validate`", *validate.cells])
        neural_s, kept = neural_schedule_s(release)
        ratio = neural_s / (build.wall_s + validate.wall_s)
        step = f"`neural` on {kept} features, extrapolated: {ratio:.0f} times as long"
        print_row([size, step, "", f"{neural_s:.0f} s"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
