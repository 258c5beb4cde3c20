import numpy as np
import pandas as pd
import pytest
from small_mission import MISSION, NOISE_NT, build, errors, make_table, rms, write_mission

from platmag import InputError
from platmag.caching import Cache
from platmag.mission import load_mission
from platmag.producer.features.sampling import sample_columns
from platmag.producer.features.survey import survey
from platmag.producer.preparation.aligning import prepare
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.shifts import Shifts
from platmag.producer.preparation.workers import connect
from platmag.producer.release.provenance import recorded_settings


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    table = make_table(days=2)
    random, rows = np.random.default_rng(0), len(table)
    table = table.assign(
        spare=7.5,
        amps=-1000 * table.current + 3,
        AMT00104=np.round(table.by / 3.05 + 32768),
        gappy_copy=table.cz.where(random.random(rows) > 0.1) / 1000,
        onboard_model=np.round(table.true_c / 10),
        ticks=np.arange(rows) * 16 + 10**9,
        GPS_03=table.z * 1000,
        STR1_quality=random.normal(size=rows),
        string_volts=random.normal(size=rows),
        late=np.where(np.arange(rows) > 0.3 * rows, random.normal(size=rows), np.nan),
        unneeded=np.where(np.arange(rows) % 1000 < 100, np.nan, random.normal(size=rows)),
    )
    table = table.rename(columns={"current": "STR1_current", "mode": "lat"})
    table.loc[2000:2049, "warmth"] = np.nan
    table.loc[7000, "warmth"] = 1e9
    release, product = build(tmp_path_factory.mktemp("features"), table)
    return table, product, pd.read_csv(release.path / "feature_list.csv").set_index("name")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("spare", "constant"),
        ("amps", "duplicate of STR1_current"),
        ("AMT00104", "copy of a magnetometer"),
        ("gappy_copy", "copy of a magnetometer"),
        ("onboard_model", "copy of a magnetometer"),
        ("ticks", "time"),
        ("GPS_03", "position"),
        ("STR1_quality", "not selected"),
        ("string_volts", "not selected"),
        ("late", "missing in 30%"),
        ("true_n", "excluded"),
        ("aurora", "follows the aurora"),
        ("F10.7", "missing in 100%"),
        ("day_of_year", "not offered"),
        ("euler_313_2", "not offered"),
    ],
)
def test_the_list_says_why_a_feature_is_not_used(outcome, name, reason):
    assert not outcome[2].used[name]
    assert outcome[2].reason[name].startswith(reason)


def test_the_causes_are_found_whatever_they_are_called(outcome):
    table, product, features = outcome
    assert {"STR1_current", "warmth", "lat=SLEW"} <= set(features.index[features.used])
    assert rms(errors(product, table)[product.SPLIT == 2]) < 1.15 * NOISE_NT / np.sqrt(3)


def test_only_features_in_use_set_flags(outcome):
    _, product, _ = outcome
    assert np.flatnonzero(product.NaN_FLAG).tolist() == list(range(2001, 2049))
    assert np.flatnonzero(product.B_FLAG & 8).tolist() == [7000]


def surveyed(folder, keys):
    table = make_table()
    table = table.assign(amps=2 * table.current, raw_1=table.ax / 3, raw_2=table.ay / 3, spare=1.0)
    table["bars"] = np.digitize(table.az, np.linspace(table.az.min(), table.az.max(), 16))
    mission = load_mission(write_mission(folder, table, MISSION + keys))
    inputs = MissionInputs(mission, Cache.default())
    with connect(None) as workers:
        prepared = prepare(inputs, workers)
        rows = prepared.store.take(np.arange(len(prepared.time)))
        columns = sample_columns(inputs, workers, rows.time, rows.time, Shifts())
        return survey(inputs.telemetry, columns, rows, None)[0]


def test_force_overrules_leaks_and_duplicates_but_not_a_constant(tmp_path):
    found = surveyed(tmp_path, 'force = ["AMPS", "*_1", "mode", "spare", "nothing*"]')
    assert found.forced == ["mode=IDLE", "mode=SCIENCE", "mode=SLEW", "amps", "raw_1"]
    assert {*found.forced, "current"} <= set(found.features)
    dropped = {each.source.name: each.dropped for each in found.findings}
    assert dropped["raw_2"].startswith("copy of a magnetometer")
    assert dropped["spare"].startswith("constant")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('force = "amp"', r"no column 'amp'.*`force`"),
        ('force = "true_n"', "'true_n' is in both `exclude` and `force`"),
        ('force = "t*"', "is in both `exclude` and `force`"),
        ('force = "ax"', "'ax' is in `force`.*does not offer"),
        ('force = "amps"\ncolumns = "warmth"', "'amps' is in `force`.*does not offer"),
    ],
)
def test_a_slip_in_force_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        surveyed(tmp_path, keys)


def test_force_is_recorded_only_when_it_is_set(tmp_path):
    def recorded(keys):
        mission = load_mission(write_mission(tmp_path, text=MISSION + keys))
        return recorded_settings(mission)["housekeeping"][0]

    assert "force" not in recorded("")
    assert recorded('force = "current"') == recorded("") | {"force": ["current"]}


def test_the_numbered_states_of_a_leak_go_with_it(tmp_path):
    findings = surveyed(tmp_path, 'states = "bars"').findings
    reasons = [each.dropped for each in findings if each.source.column == "bars"]
    assert len(reasons) > 10
    assert all(reason.startswith(("copy of a magnetometer", "constant")) for reason in reasons)
