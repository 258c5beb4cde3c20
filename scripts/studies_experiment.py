"""The paper's studies on simulated data, judged against the truth. See docs/studies.md.

python scripts/studies_experiment.py OUT --reference FOLDER

FOLDER holds CHAOS, which is the truth, and real indices, as for `platmag simulate --reference`.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import xarray as xr

import platmag
from platmag.reference.chaos_file import read_chaos
from platmag.reference.design import degrees_and_orders, design
from platmag.reference.shc import write_shc
from platmag.reference.synthesis import Points

SCIENCE_STARTS = ("2008-09-01", "2009-09-01", "2010-08-01")
SCIENCE_DAYS, SCIENCE_STEP_S = 20, 60
PLATFORM_START, PLATFORM_DAYS = "2011-07-20", 61
ANOMALY_PLACE, ANOMALY_NT = np.array([[-20.0], [-110.0], [6633.0]]), 15
BANDS = {"field": [(1, 15), (16, 45)], "secular_variation": [(1, 15)]}


def build(mission: Path, name: str, reference: dict[str, Path], out: Path) -> Path:
    """A release of the mission, calibrated against these files in place of the truth."""
    lines = [
        line for line in mission.read_text().splitlines() if line.split(" = ")[0] not in reference
    ]
    keys = [f"{key} = {json.dumps(str(path.resolve()))}" for key, path in reference.items()]
    lines[lines.index("[reference]") + 1 : 0] = keys
    changed = mission.with_name(f"{name}.toml")
    changed.write_text("\n".join(lines))
    return platmag.build(changed, "0101", out / name).path


def map_experiment(mission: Path, truth: Path, out: Path) -> dict:
    """Map a release whose reference lacks one anomaly of the truth."""
    degree, _ = degrees_and_orders(80)
    kernel = design(Points.geocentric(*ANOMALY_PLACE), np.array([[0, 0, 1.0]]), 80, "internal")
    anomaly = kernel[:, 0] * (degree > 20)
    anomaly *= ANOMALY_NT / (anomaly @ anomaly)
    crust = read_chaos(truth).static
    crust[: len(anomaly)] -= anomaly
    write_shc(out / "lacking.shc", crust, 2011, "Simulated: CHAOS's crust, less one anomaly")
    release = build(mission, "lacking", {"lithosphere": out / "lacking.shc"}, out)
    true = platmag.lithosphere(release, out / "map", model=truth)
    own = platmag.lithosphere(release, out / "map_lacking")
    with_it, without = (
        xr.load_dataset(study.path / "lithosphere.nc").sel(NEC="C") for study in (true, own)
    )
    planted = with_it.B_MODEL_NEC - without.B_MODEL_NEC
    planted = planted.where(planted > ANOMALY_NT / 4)
    found = without.B_NEC - without.B_MODEL_NEC
    return {
        "correlation": true.numbers["low_latitude"]["centre"]["correlation"],
        "anomaly_kept": float((found * planted).sum() / (planted**2).sum()),
    }


def filter_experiment(mission: Path, truth: Path, out: Path, reference: Path, degree: int) -> dict:
    """Neither the calibration nor the filter sees the true core or lithosphere."""
    science = [
        platmag.simulate(
            out / f"science_{start}",
            start=start,
            days=SCIENCE_DAYS,
            features=60,
            seed=seed,
            local_time="drift",
            reference=reference,
        ).directory
        / "champ"
        for seed, start in enumerate(SCIENCE_STARTS, 1)
    ]
    results = {}

    def run(name: str, inputs: list[Path], **options: object) -> Path:
        began = time.process_time()
        study = platmag.assimilate(inputs, out / name, degree=degree, model=truth, **options)
        results[name] = errors(study.numbers) | {"cpu_seconds": time.process_time() - began}
        print(name, json.dumps(results[name]), flush=True)
        return study.path

    early = run("C_early", science, step=SCIENCE_STEP_S)
    forecast = {"model": early / "core.shc", "lithosphere": early / "lithosphere.shc"}
    release = build(mission, "forecast", forecast, out)
    end = str(np.datetime64(PLATFORM_START) + PLATFORM_DAYS)
    run("C", [], state=early, epoch=end)
    run("G", [release], state=early, epoch=end)
    run("GL", [release], epoch=end)
    return results


def errors(numbers: dict) -> dict:
    """Rms at the surface, in nT or nT a year: actual, and as the filter predicts."""
    found = {
        f"{name} {first}-{last}": {
            label: round(float(np.sqrt(np.sum(numbers[name][key][first - 1 : last]))), 2)
            for label, key in (("actual", "difference"), ("predicted", "std"))
        }
        for name, bands in BANDS.items()
        for first, last in bands
    }
    return found | {"least correlation 16-45": min(numbers["field"]["correlation"][15:45])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--reference", type=Path, required=True)
    parser.add_argument("--degree", type=int, default=60)
    given = parser.parse_args()
    platform = platmag.simulate(
        given.out / "platform", start=PLATFORM_START, days=PLATFORM_DAYS, reference=given.reference
    )
    shared = platform.mission, next(platform.directory.glob("CHAOS*.mat")), given.out
    results = {
        "simulated": True,
        "filter": filter_experiment(*shared, given.reference, given.degree),
        "map": map_experiment(*shared),
    }
    (given.out / "experiment.json").write_text(json.dumps(results, indent=1))
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
