"""The whole path on a real satellite."""

from pathlib import Path

import intake
import numpy as np
import pandas as pd
from small_mission import open_release

import platmag

MISSION = Path(__file__).parents[1] / "products" / "dmsp_f16.toml"


def held_out_residuals(period, product):
    field = product.B_NEC.values
    reference = (product.B_COR_NEC + product.B_LIT_NEC + product.B_EXT_NEC).values
    assert np.isfinite(field - reference).all()
    test, latitude = product.SPLIT.values == 2, np.abs(product.QDLatitude.values)
    strength = np.linalg.norm(field, axis=1) - np.linalg.norm(reference, axis=1)
    vector_mae = np.abs(field - reference)[test & (latitude < 50)].mean()
    strength_mae = np.abs(strength[test & (latitude > 60)]).mean()
    print(f"{period}: {vector_mae:.1f} nT below 50, strength {strength_mae:.1f} nT above 60")
    return vector_mae, strength_mae


def test_dmsp_from_its_files_to_intake(test_data, tmp_path):
    data = test_data / "missions" / "dmsp-f16"
    folders = {"data": data, "reference": test_data / "reference"}
    platmag.release(MISSION, tmp_path / "archive", "0101", tmp_path / "out", **folders)
    product = intake.open_catalog(str(tmp_path / "archive" / "catalog.yaml"))["dmsp_f16"].read()

    times = pd.concat(pd.read_parquet(path).time for path in sorted(data.glob("*.parquet")))
    assert (product.Timestamp.values == times.to_numpy()).all()
    assert (product.SPLIT == 2).sum() > 50_000
    vector_mae, strength_mae = held_out_residuals("1 to 21 March", product)
    assert vector_mae <= 16
    assert strength_mae <= 13


def test_a_calibration_of_two_weeks_serves_the_third(test_data, tmp_path):
    folders = {"data": test_data / "missions" / "dmsp-f16", "reference": test_data / "reference"}
    for name, key in (("early", "end"), ("late", "start")):
        text = MISSION.read_text().replace(
            'unit = "nT"', f'unit = "nT"\n{key} = 2014-03-15T00:00:00'
        )
        (tmp_path / f"{name}.toml").write_text(text)
    early = platmag.build(tmp_path / "early.toml", "0101", tmp_path, **folders)
    late = platmag.release(
        tmp_path / "late.toml",
        tmp_path / "archive",
        "0102",
        tmp_path,
        calibration=early.path,
        **folders,
    )
    assert late.report.checks["train_test_gap"].status == "skipped"
    product = intake.open_catalog(late.publication.catalog)["dmsp_f16"].read()
    assert product.Timestamp.values[0] > np.datetime64("2014-03-15")
    in_period = held_out_residuals("1 to 14 March", open_release(early.path))
    assert (
        held_out_residuals("15 to 21 March, by that calibration", product)[0] < 1.15 * in_period[0]
    )
