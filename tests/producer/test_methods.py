"""`analytic`, `neural`, `tune`, `explain`, and applying a stored calibration."""

import json
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from small_mission import (
    MISSION,
    NOISE_NT,
    SENSORS,
    add_field,
    errors,
    make_table,
    open_release,
    rms,
    write_mission,
)

import platmag
from platmag import InputError, RefusedError
from platmag.mission.calibration import NeuralRecipe
from platmag.producer.calibration import neural_training
from platmag.producer.diagnostics import tune as tuning

NAMED = f"""{MISSION}[groups]
bus = ["current"]
modes = ["mode"]
[analytic]
temperatures = ["warm*"]
"""
SHORT_NEURAL = f"""{MISSION}[neural]
layers = [48]
activation = "relu"
batch_size = 100
epochs = 150
learning_rate = 0.2
decay_epochs = 30
monthly_epochs = 3
"""


def build(folder, table=None, text=MISSION, version="0101", **options):
    folder.mkdir(exist_ok=True)
    release = platmag.build(write_mission(folder, table, text), version, folder / "out", **options)
    return release, open_release(release.path)


def test_analytic_finds_planted_parameters(tmp_path):
    table = make_table()
    turn = Rotation.from_euler("XYZ", [10, -20, 130], degrees=True).as_matrix()
    lean = np.radians([0.3, -0.2, 0.1])
    axes = np.array([[1, 0, 0], [-np.sin(lean[0]), np.cos(lean[0]), 0], [*np.sin(lean[1:]), 0]])
    axes[2, 2] = np.sqrt(1 - np.sum(axes[2] ** 2))
    scale, offset, per_amp = np.array([1.02, 0.97, -1.01]), np.array([300, -150, 40]), [25, 0, -10]
    field = table[["true_x", "true_y", "true_z"]].to_numpy() + np.outer(table.current, per_amp)
    table[SENSORS[0]] = (
        scale * (field @ turn.T @ axes.T) + offset + np.outer(table.warmth - 20, [2, 0, 0])
    )
    release, product = build(tmp_path, table, NAMED, method="analytic")
    assert rms(errors(product, table)[product.SPLIT == 2]) < 1

    found = json.loads((release.path / "calibration" / "analytic_parameters.json").read_text())
    sensor = found["periods"][0]
    for value, planted, tolerance in [
        (sensor["offset_nT"], offset, 3),
        (sensor["scale"], scale, 1e-4),
        (sensor["non_orthogonality_deg"], np.degrees(lean), 0.005),
        (sensor["alignment_euler_123_deg"], [10, -20, 130], 0.005),
        (sensor["per_unit_of_temperature"]["warmth"]["offset_nT"], [2, 0, 0], 0.05),
        (sensor["disturbance_nT_per_unit_of_current"]["current"], per_amp, 0.05),
        (sensor["disturbance"]["bus"]["rms_nT"], np.abs(per_amp), 1),
    ]:
        np.testing.assert_allclose(value, planted, atol=tolerance, rtol=0, equal_nan=False)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("volts", "no housekeeping column in use matches"), ("late", "missing in")],
)
def test_analytic_refuses_a_named_column_that_it_cannot_use(tmp_path, name, expected):
    table = make_table().assign(late=lambda t: t.aurora.where(t.index > 3000))
    with pytest.raises(InputError, match=expected):
        build(tmp_path, table, NAMED.replace('"current"', f'"{name}"'), method="analytic")


def test_the_neural_defaults_are_the_published_recipe():
    assert NeuralRecipe().model_dump() == {
        "layers": [384, 128],
        "activation": "elu",
        "batch_size": 1500,
        "epochs": 1200,
        "learning_rate": 0.01,
        "decay": 0.5,
        "decay_epochs": 90,
        "latitude_edges": (50, 60),
        "latitude_weights": (1, 1 / 4, 1 / 160),
        "max_rows": None,
        "monthly_epochs": 200,
        "monthly_learning_rate": 1e-5,
    }


def test_neural_learns_and_resumes_to_the_same_values(tmp_path, monkeypatch, capsys):
    release, whole = build(tmp_path / "whole", text=SHORT_NEURAL, method="neural")
    assert "The whole schedule takes about" in capsys.readouterr().err
    assert rms(errors(whole, make_table())[whole.SPLIT == 2]) < 150  # of a field of 40,000 nT
    features = pd.read_csv(release.path / "feature_list.csv").set_index("name")
    assert features.used[["warmth", "euler_313_1"]].all()
    assert not features.used["aurora"]

    def save_and_stop(path, network, optimiser, epoch):
        save(path, network, optimiser, epoch)
        if epoch == 20:
            raise KeyboardInterrupt

    save = neural_training._save
    monkeypatch.setenv("PLATMAG_CACHE", str(tmp_path / "empty"))
    with monkeypatch.context() as patch:
        patch.setattr(neural_training, "SAVE_INTERVAL_S", 0)
        patch.setattr(neural_training, "_save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            build(tmp_path / "cut", text=SHORT_NEURAL, method="neural")
    _, resumed = build(tmp_path / "cut", text=SHORT_NEURAL, method="neural")
    assert "Resuming all months after epoch 20" in capsys.readouterr().err
    assert resumed.equals(whole)


def test_tuning_resumes_ignores_test_rows_and_rejects_lost_signal(tmp_path, monkeypatch):
    table = make_table()
    _, product = build(tmp_path, table)
    mission, options = tmp_path / "mission.toml", {"rows": 3000, "max_epochs": 3}
    with pytest.raises(RefusedError, match="none of the 2 trials keeps the polar signal"):
        platmag.tune(mission, trials=2, **options)

    table.loc[product.SPLIT.values == 2, SENSORS[0]] += 25
    write_mission(tmp_path, table)
    tried, attempt = [], tuning._try
    monkeypatch.setattr(tuning, "_try", lambda *given: tried.append(1) or attempt(*given))
    monkeypatch.setattr(tuning, "POLAR_TOLERANCE", np.inf)
    found = platmag.tune(mission, trials=8, **options)
    assert (len(tried), len(found.trials)) == (6, 8)
    assert found.best.error_nt == min(trial.error_nt for trial in found.trials)
    assert NeuralRecipe(**tomllib.loads(found.toml)["neural"]) == found.best.recipe


def test_explain_ranks_the_planted_causes_above_the_decoys(simulation, built, tmp_path):
    found = platmag.explain(simulation.mission, built, out=tmp_path, rows=12)
    roles = json.loads(simulation.roles.read_text())["columns"]
    table = pd.read_csv(found.csv)
    role = (
        table.name.str.split(r"=| \(", regex=True).str[0].map(lambda column: roles[column]["role"])
    )
    assert set(role[:12]) <= {"cause", "duplicate"}
    assert table.total_nT[role == "decoy"].sum() < 0.03 * table.total_nT.sum()
    assert table.simulated.all()
    assert found.figure.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("method", "text"), [("analytic", NAMED), ("neural", SHORT_NEURAL)])
def test_explain_works_for_any_method(tmp_path, method, text):
    table = make_table()
    table["wing"] = table.index * 1.7 % 360  # only `hybrid` adds an angle's sine and cosine
    release, _ = build(tmp_path, table, text=text, method=method)
    found = platmag.explain(tmp_path / "mission.toml", release.path, out=tmp_path / "why", rows=4)
    impact = found.table.set_index("name").total_nT
    assert np.isfinite(impact).all()
    assert impact["current"] > 1


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    table = make_table(days=3)
    return table, build(tmp_path_factory.mktemp("stored"), table[:10_800])[0].path


def test_a_stored_calibration_applies_to_new_days(stored, tmp_path):
    table, source = stored
    table = table[10_800:].copy()
    table.loc[12_000:12_099, "mode"] = "SAFE"
    release, product = build(tmp_path, table, calibration=source)
    assert np.flatnonzero(product.B_FLAG & 8).tolist() == list(range(1200, 1300))
    assert ((product.SPLIT == 2) == (product.B_FLAG == 0)).all()
    assert rms(errors(product, table)[product.SPLIT == 2]) < 1.2 * NOISE_NT / np.sqrt(3)
    assert release.manifest.calibration_from.version == "0101"
    assert not any(path.suffix in (".pkl", ".pt", ".npz") for path in release.path.rglob("*"))


def test_a_stored_calibration_is_refused_where_it_does_not_fit(stored, tmp_path):
    table, source = stored
    changed = shutil.copytree(source, tmp_path / "changed")
    (changed / "calibration" / "model.json").write_text("{}")
    broken = MISSION.replace('"nT"', '"nT"\nbreaks = [2011-03-07T03:00:00]')
    for expected, options in {
        "not as its manifest lists it": {"calibration": changed},
        "Leave --method out": {"method": "neural"},
        "has a break at 2011-03-07": {"text": broken},
        "the same `sensors`": {"text": MISSION.replace('"ax", "ay"', '"ay", "ax"')},
        "uses 'warmth'": {"table": table[:5400].drop(columns="warmth")},
    }.items():
        with pytest.raises(InputError, match=expected):
            build(tmp_path, **{"calibration": source, **options})


def test_new_days_are_read_as_the_training_days_were(tmp_path):
    table = make_table(days=3)
    log = pd.DataFrame({"time": table.time[::150], "setting": np.resize([0, 1.5, 0.5], 108)})
    table["relay"] = (table.index // 70 % 2).astype(float)
    effect = 40 * log.setting.reindex(table.index).ffill() + 30 * table.relay
    add_field(table, np.outer(effect, [1, 0.5, -1]))
    text = f'{MISSION}[[housekeeping]]\nfiles = "log.csv"\ntime = "time"\n'
    for name, rows in (("old", log[:72]), ("new", log[72:77])):
        (tmp_path / name).mkdir()
        rows.to_csv(tmp_path / name / "log.csv", index=False)
    source = build(tmp_path / "old", table[:10_800], text)[0].path
    table.loc[11_000:11_009, "relay"] = 2
    _, product = build(tmp_path / "new", table[10_800:11_550], text, calibration=source)
    assert np.flatnonzero(product.B_FLAG & 8).tolist() == list(range(200, 210))
    assert rms(errors(product, table)[product.B_FLAG == 0]) < NOISE_NT
