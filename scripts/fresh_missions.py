"""Simulate, build and validate ten missions that nothing was tuned on, and print a table.

python scripts/fresh_missions.py [SEED]    # by default a new one, which is printed
"""

import secrets
import sys
import tempfile
from pathlib import Path

import numpy as np

import platmag

DAYS = (4, 5, 6, 8, 10, 12, 14, 16, 20, 24)
LOCAL_TIMES = (18, 12, 9, "drift", 6, 15, 18, 0, "drift", 18)
COLUMNS = {
    "Test MAE": ("residuals", "test_mae"),
    "Gap": ("train_test_gap", "ratio"),
    "Within 10 nT": ("conjunctions", "share"),
    "Dst correlation": ("dst", "correlation"),
    "Lowest polar slope": ("polar_signal", "lowest_slope"),
    "Within two B_ERR": ("uncertainty", "lowest_share"),
}


def main(seed: int) -> bool:
    random = np.random.default_rng(seed)
    print(f"Seed {seed}. All data is simulated.\n")
    print(f"| Start | Days | Local time | {' | '.join(COLUMNS)} | Verdict |")
    print("| --- " * (len(COLUMNS) + 4) + "|")
    verdicts = []
    for days, local_time in zip(DAYS, LOCAL_TIMES, strict=True):
        start = str(np.datetime64("2009-11-01") + random.integers(1400))
        with tempfile.TemporaryDirectory() as folder:
            mission = platmag.simulate(
                Path(folder, "mission"),
                start=start,
                days=days,
                features=150,
                seed=int(random.integers(2**31)),
                local_time=local_time,
            ).mission
            report = platmag.validate(mission, platmag.build(mission, "0101", folder).path)
        values = [report.checks[check].values.get(key) for check, key in COLUMNS.values()]
        cells = ["skipped" if value is None else f"{value:.3f}" for value in values]
        failures = " ".join(report.summary_of(name) for name in report.failures)
        verdict = "passed" if report.passed else f"failed: {failures}"
        print(f"| {start} | {days} | {local_time} | {' | '.join(cells)} | {verdict} |", flush=True)
        verdicts.append(report.passed)
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else secrets.randbelow(10**6)))
