"""The whole path on real satellites."""

import json
from pathlib import Path

import intake
import numpy as np
import pandas as pd
import pytest
from planted_signals import natural_signals, shares_kept, write_with
from real_residuals import RealResiduals
from scipy.spatial.transform import Rotation
from small_mission import open_release, rms

import platmag

MISSION = Path(__file__).parents[1] / "products" / "dmsp_f16.toml"


def mission_with(folder, name, keys):
    (folder / f"{name}.toml").write_text(
        MISSION.read_text().replace('unit = "nT"', f'unit = "nT"\n{keys}')
    )
    return folder / f"{name}.toml"


def tables(folder):
    return pd.concat(map(pd.read_parquet, sorted(folder.glob("*.parquet"))), ignore_index=True)


@pytest.fixture(scope="module")
def folders(test_data):
    return {"data": test_data / "missions" / "dmsp-f16", "reference": test_data / "reference"}


@pytest.fixture(scope="module")
def released(folders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dmsp")
    platmag.release(MISSION, folder / "archive", "0101", folder / "out", **folders)
    return folder


@pytest.fixture(scope="module")
def product(released):
    return open_release(released / "out" / "dmsp_f16" / "v0101")


def test_dmsp_from_its_files_to_intake(folders, released):
    published = intake.open_catalog(str(released / "archive" / "catalog.yaml"))["dmsp_f16"].read()
    assert (published.Timestamp.values == tables(folders["data"]).time.to_numpy()).all()
    assert (published.SPLIT == 2).sum() > 50_000
    residuals = RealResiduals(published)
    vector_mae, strength_mae = residuals.held_out
    print(f"{vector_mae:.1f} nT below 50, strength {strength_mae:.1f} nT above 60")
    assert vector_mae <= 8.0
    assert strength_mae <= 6.5
    assert residuals.good.mean() >= 0.97


def test_the_pointing_error_at_northern_dusk_is_corrected(product):
    rms_nt, good = RealResiduals(product).northern_dusk
    print(f"{rms_nt:.1f} nT rms, {good:.1%} good")
    assert rms_nt <= 40
    assert good >= 0.95


def test_the_uncertainty_holds_in_every_band(product):
    residuals = RealResiduals(product)
    least, overall = residuals.covered(residuals.split == 2)
    print(f"Within two B_ERR: {least:.1%} in the worst band, {overall:.1%} overall")
    assert least >= 0.88
    assert overall <= 0.99


def test_the_followed_states_are_listed(released):
    path = released / "out" / "dmsp_f16" / "v0101" / "calibration" / "followed_states.json"
    (span,) = json.loads(path.read_text())["spans"]
    assert {"clock", "load 1"} <= {state["state"] for state in span["states"]}
    assert 0 < span["freedom"] < span["rows"] / 100


def test_planted_natural_signals_come_through(folders, product, tmp_path):
    signals = natural_signals(product)
    write_with(sum(signals.values()), product, folders["data"], tmp_path / "in")
    planted = platmag.build(MISSION, "0101", tmp_path, **folders | {"data": tmp_path / "in"})
    kept = shares_kept(signals, product, open_release(planted.path))
    print(kept)
    assert kept == pytest.approx(dict.fromkeys(signals, 1), abs=0.03)


def test_one_disturbed_day_states_how_little_it_knows(folders, product, tmp_path):
    mission = mission_with(
        tmp_path, "day", "start = 2014-03-13T00:00:00\nend = 2014-03-14T00:00:00"
    )
    alone = open_release(platmag.build(mission, "0101", tmp_path, **folders).path)
    day, whole = RealResiduals(alone), RealResiduals(product.sel(Timestamp=alone.Timestamp))
    untrained = (day.split != 1) & day.good & whole.good
    apart, error = (day.field - whole.field)[untrained], day.error[untrained]
    within = np.mean(np.abs(apart) < 2 * error)
    print(f"{rms(apart):.1f} nT apart, B_ERR {rms(error):.1f} nT, {within:.1%} within two")
    assert within >= 0.9
    assert rms(error) < 1.5 * rms(apart)


def test_f15_is_no_worse_than_an_affine_fit_of_each_month(folders, tmp_path):
    data = folders["data"].with_name("dmsp-f15")
    product = open_release(
        platmag.build(MISSION, "0101", tmp_path, **folders | {"data": data}).path
    )
    ours = RealResiduals(product)
    table = tables(data).set_index("time").loc[ours.time]
    design = np.column_stack([table[["BX", "BY", "BZ"]], np.ones(len(table))])
    to_nec = Rotation.from_quat(product.q_FGM_NEC.values)
    reference, months = (
        to_nec.apply(ours.field - ours.vector, inverse=True),
        ours.time.astype("M8[M]"),
    )
    assert ours.good.mean() >= 0.97
    for month in np.unique(months):
        rows = (months == month) & ours.low & (ours.split > 0)
        plain = design @ np.linalg.lstsq(design[rows], reference[rows])[0] - reference
        for own in (rows & ours.northward, rows & ~ours.northward):
            print(f"{month}: {rms(ours.vector[own]):.1f} nT, affine {rms(plain[own]):.1f} nT")
            assert rms(ours.vector[own]) <= rms(plain[own])


def test_a_calibration_of_two_weeks_serves_the_third(folders, tmp_path):
    first = mission_with(tmp_path, "early", "end = 2014-03-15T00:00:00")
    second = mission_with(tmp_path, "late", "start = 2014-03-15T00:00:00")
    early = platmag.build(first, "0101", tmp_path, **folders)
    late = platmag.release(
        second, tmp_path / "archive", "0102", tmp_path, calibration=early.path, **folders
    )
    assert late.report.checks["train_test_gap"].status == "skipped"
    product = intake.open_catalog(late.publication.catalog)["dmsp_f16"].read()
    assert product.Timestamp.values[0] > np.datetime64("2014-03-15")
    in_period, later = (
        RealResiduals.of_release(early.path).held_out,
        RealResiduals(product).held_out,
    )
    print(f"1 to 14 March: {in_period[0]:.1f} nT; 15 to 21 March: {later[0]:.1f} nT")
    assert later[0] < 1.15 * in_period[0]
