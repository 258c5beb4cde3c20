"""Write what this platmag stores, as fixtures that every later platmag must open.

    python scripts/write_format_fixtures.py tests/fixtures/format_N [METHOD ...]

With methods named, only their calibrations are written, and no archive.
Run it once for each new format version, and never again for that one. All data is simulated.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import platmag
from platmag.reference.rc_index import load_rc
from platmag.times import mjd2000

# Quiet hours on both sides of a month's end.
KEPT = np.array(["2011-08-31T19:00", "2011-09-01T05:00"], "M8[ms]")
MARGIN = np.timedelta64(5, "m")
NEURAL = """\
[neural]
layers = [24, 12]
activation = "elu"
batch_size = 200
epochs = 60
learning_rate = 0.1
decay_epochs = 8
monthly_epochs = 2
max_rows = 20000
"""
CALIBRATION_FILES = ("manifest.json", "feature_list.csv")


def simulate(folder):
    """A mission that needs a time shift, slow changes, memory, pointing and followed states."""
    effects = ["pointing", "switched_load", "clock_wander", "eddy_currents"]
    made = platmag.simulate(
        folder, start="2011-07-25", days=60, features=60, seed=11, effects=effects
    )
    for path in folder.glob("mag_*.parquet"):
        table = pd.read_parquet(path)
        currents = pd.read_parquet(str(path).replace("mag_", "hk_")).set_index("time")
        currents = currents.reindex(table.time).filter(regex="CURRENT|THRUST")
        mixed = ((currents - currents.mean()) / currents.std()).sum(axis=1).to_numpy()
        extra = 3 * np.sin(mjd2000(table.time.to_numpy()) / 8) + 8 * np.tanh(2 * mixed)
        table.iloc[:, 1:] += np.round(np.nan_to_num(extra), 2)[:, None]
        table.assign(time=table.time + pd.Timedelta(milliseconds=500)).to_parquet(path)
    made.mission.write_text(made.mission.read_text().partition("[conjunctions]")[0] + NEURAL)
    return made.mission


def cut(whole, folder):
    """The kept hours. They have an RC index of their own, since chaosmagpy's file grows."""
    folder.mkdir(parents=True)
    for path in whole.glob("simulated_*"):
        shutil.copy(path, folder)
    text = (whole / "mission.toml").read_text()
    (folder / "mission.toml").write_text(text.replace("[reference]", '[reference]\nrc = "rc.txt"'))
    rc = load_rc(None)
    near = np.abs(rc.days_mjd2000 - mjd2000(KEPT[0])) < 1
    columns = [rc.days_mjd2000, rc.external + rc.induced, rc.external, rc.induced]
    header = "The RC index, by DTU Space: days since 2000, RC, RC_e, RC_i"
    np.savetxt(folder / "rc.txt", np.transpose(columns)[near], "%.5f", header=header)
    for stream in ("mag", "orbit", "attitude", "hk", "thermal", "states"):
        table = pd.concat(map(pd.read_parquet, sorted(whole.glob(f"{stream}_*.parquet"))))
        margin = 0 * MARGIN if stream == "mag" else MARGIN
        first, last = np.searchsorted(table.time, [KEPT[0] - margin, KEPT[1] + margin])
        table = table[first - (stream == "states") : last]
        table.attrs = {"simulated": "Simulated by platmag. Not a measurement."}
        table.to_parquet(folder / f"{stream}_cut.parquet", compression="zstd", index=False)
    return folder / "mission.toml"


def keep_calibration(release, applied, folder):
    """The files that `--calibration` reads, and what it made of the kept hours."""
    shutil.copytree(release / "calibration", folder / "calibration")
    (folder / "calibration" / "response.nc").unlink()
    for name in CALIBRATION_FILES:
        shutil.copy(release / name, folder)
    months = [xr.load_dataset(path) for path in sorted(applied.glob("netcdf/*.nc"))]
    names = ["B_NEC", "B_ERR", "B_FLAG", "NaN_FLAG"]
    expected = xr.concat([month[names] for month in months], "Timestamp").drop_encoding()
    encoding = {name: {"zlib": True, "dtype": "f4"} for name in names[:2]}
    expected.to_netcdf(folder.with_suffix(".nc"), encoding=encoding)


def main(target, methods):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        whole = simulate(scratch / "whole")
        mission = cut(whole.parent, target / "mission")
        for method in methods or ("hybrid", "analytic", "neural"):
            source = platmag.build(whole, "0101", scratch / method, method=method).path
            applied = platmag.build(mission, "0102", scratch / method, calibration=source).path
            keep_calibration(source, applied, target / "calibrations" / method)
        if methods:
            return
        hybrid = target / "calibrations" / "hybrid"
        platmag.release(mission, target / "archive", "0101", scratch / "tiny", calibration=hybrid)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
