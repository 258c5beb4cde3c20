"""The control keeps the polar signal, whatever traps the telemetry holds."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from small_mission import SENSORS, TRUE, TRUE_IN_SATELLITE, add_field, build, make_table
from validation.spoiling import Rows, rewrite, run_only

from platmag.mission import load_mission
from platmag.validation.control import housekeeping


def slopes(mission, release):
    values = run_only(["polar_signal"], mission, release).checks["polar_signal"].values
    return [values[name]["slope"] for name in ("north", "south")]


@pytest.fixture
def small(tmp_path):
    table = make_table(days=3)
    release, _ = build(tmp_path, table)
    return load_mission(tmp_path / "mission.toml"), release.path, table


def test_columns_that_hold_the_field_do_not_blind_it(small):
    mission, release, table = small
    rows = Rows.of(release)
    to_satellite = Rotation.from_quat(rows["q_FGM_NEC"]).inv()
    readings = table[SENSORS[0]].to_numpy()
    turn, _ = Rotation.align_vectors(readings, to_satellite.apply(table[TRUE].to_numpy(copy=True)))
    model = 1.01 * turn.apply(to_satellite.apply(rows.reference))
    traps = np.column_stack([readings / 1000, model, readings - model])
    table.join(pd.DataFrame(traps).add_prefix("trap")).to_parquet(mission.data_dir / "data.parquet")
    assert slopes(mission, release) == pytest.approx([1, 1], abs=0.01)
    rows.set_residual(rows.residual * np.where(rows["QDLatitude"] < -60, 0.9, 1)[:, None])
    rewrite(release, rows)
    assert slopes(mission, release) == pytest.approx([1, 0.9], abs=0.01)


def test_noise_in_the_control_does_not_flatten_the_slope(small):
    mission, release, table = small
    # The control sees noise of a third of the signal's size, which would cost a plain slope 10%.
    columns = [name for sensor in SENSORS for name in sensor]
    table[columns] += np.random.default_rng(0).normal(0, 35, (len(table), len(columns)))
    table.to_parquet(mission.data_dir / "data.parquet")
    assert slopes(mission, release) == pytest.approx([1, 1], abs=0.025)


def test_a_pointing_error_that_the_product_corrects_is_not_taken_for_lost_signal(small):
    mission, release, table = small
    phase = 2 * np.pi * 16 * np.arange(len(table)) / 5550
    turn = np.outer(np.radians(0.1) * np.sin(5 * phase), [1, 0, 0])
    add_field(table, np.cross(turn, table[TRUE_IN_SATELLITE]))
    table.to_parquet(mission.data_dir / "data.parquet")
    assert slopes(mission, release) == pytest.approx([1, 1], abs=0.03)
    rows = Rows.of(release)
    rows.set_residual(rows.residual * np.where(rows["QDLatitude"] < -60, 0.85, 1)[:, None])
    rewrite(release, rows)
    check = run_only(["polar_signal"], mission, release).checks["polar_signal"]
    assert check.status == "failed"


def test_a_large_stream_read_in_spans_gives_the_same_features(small, monkeypatch):
    mission, _, table = small
    time = table["time"].to_numpy().astype("M8[ms]")[::7]
    span = np.arange(len(time)) * 3 // len(time)
    whole = housekeeping.read_features(mission, time, span)
    monkeypatch.setattr(housekeeping, "_MOST_CELLS_TO_READ_WHOLE", 0)
    assert np.shape(whole) == (7, len(time))  # three numbers, and a mode with its three states
    assert np.isfinite(whole).all()
    np.testing.assert_allclose(housekeeping.read_features(mission, time, span), whole, atol=1e-5)
