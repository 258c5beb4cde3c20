import numpy as np
import pandas as pd
import pytest
from small_mission import NOISE_NT, build, errors, make_table, rms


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
    table.loc[2000:2049, "warmth"] = np.nan
    table.loc[7000, "warmth"] = 1e9
    release, product = build(tmp_path_factory.mktemp("features"), table)
    return table, product, pd.read_csv(release.path / "feature_list.csv").set_index("name")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("spare", "constant"),
        ("amps", "duplicate of current"),
        ("AMT00104", "copy of a magnetometer"),
        ("gappy_copy", "copy of a magnetometer"),
        ("onboard_model", "copy of a magnetometer"),
        ("ticks", "time"),
        ("GPS_03", "position"),
        ("STR1_quality", "star tracker"),
        ("string_volts", "not selected"),
        ("late", "missing in 30%"),
        ("true_n", "excluded"),
        ("aurora", "not selected"),
        ("F10.7", "missing in 100%"),
        ("day_of_year", "not offered"),
        ("euler_313_2", "not offered"),
    ],
)
def test_the_list_says_why_a_feature_is_not_used(outcome, name, reason):
    assert not outcome[2].used[name]
    assert outcome[2].reason[name].startswith(reason)


def test_the_causes_are_found(outcome):
    table, product, features = outcome
    assert {"current", "warmth", "mode=SLEW"} <= set(features.index[features.used])
    assert rms(errors(product, table)[product.SPLIT == 2]) < 1.15 * NOISE_NT / np.sqrt(3)


def test_only_features_in_use_set_flags(outcome):
    _, product, _ = outcome
    assert np.flatnonzero(product.NaN_FLAG).tolist() == list(range(2001, 2049))
    assert np.flatnonzero(product.B_FLAG & 8).tolist() == [7000]
