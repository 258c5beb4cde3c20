"""Set the calibration methods side by side on a simulated mission, as a Markdown table."""

import argparse
import tempfile
from pathlib import Path

from measuring import ACCURACY, COST, accuracy, print_row, run_command

import platmag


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
        print_row(["Method (simulated data)", *ACCURACY, *COST], header=True)
        for method in methods:
            out = Path(scratch) / method
            arguments = [
                "build",
                made.mission,
                "--version",
                "0101",
                "--out",
                out,
                "--method",
                method,
            ]
            cost = run_command(arguments, out / "cache")
            print_row([f"`{method}`", *accuracy(out / "goce" / "v0101", made.truth), *cost.cells])


if __name__ == "__main__":
    main()
