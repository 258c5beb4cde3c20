"""The whole path on a real satellite."""

from pathlib import Path

import intake
import numpy as np
import pandas as pd

import platmag

MISSION = Path(__file__).parents[1] / "products" / "dmsp_f16.toml"


def test_dmsp_from_its_files_to_intake(test_data, tmp_path):
    data = test_data / "missions" / "dmsp-f16"
    folders = {"data": data, "reference": test_data / "reference"}
    platmag.release(MISSION, tmp_path / "archive", "0101", tmp_path / "out", **folders)
    product = intake.open_catalog(str(tmp_path / "archive" / "catalog.yaml"))["dmsp_f16"].read()

    times = pd.concat(pd.read_parquet(path).time for path in sorted(data.glob("*.parquet")))
    assert (product.Timestamp.values == times.to_numpy()).all()
    field = product.B_NEC.values
    reference = (product.B_COR_NEC + product.B_LIT_NEC + product.B_EXT_NEC).values
    assert np.isfinite(field - reference).all()
    test, latitude = product.SPLIT.values == 2, np.abs(product.QDLatitude.values)
    assert test.sum() > 50_000
    strength = np.linalg.norm(field, axis=1) - np.linalg.norm(reference, axis=1)
    vector_mae = np.abs(field - reference)[test & (latitude < 50)].mean()
    strength_mae = np.abs(strength[test & (latitude > 60)]).mean()
    print(
        f"DMSP F16, held out: {vector_mae:.1f} nT below 50, strength {strength_mae:.1f} nT above 60"
    )
    assert vector_mae <= 16
    assert strength_mae <= 13
