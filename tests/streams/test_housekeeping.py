import numpy as np
import pandas as pd
import pytest
from numpy import nan
from small_mission import MISSION, START, write_mission

from platmag import InputError
from platmag.mission import load_mission
from platmag.streams.channel import Unusable
from platmag.streams.housekeeping import HousekeepingReader
from platmag.times import utc_to_tai


def at(seconds):
    return START + np.array(seconds, "m8[s]")


def reader(folder, *files, keys=""):
    for number, (seconds, columns) in enumerate(files):
        pd.DataFrame({"time": at(seconds), **columns}).to_csv(
            folder / f"hk{number}.csv", index=False
        )
    text = f'{MISSION}[[housekeeping]]\nfiles = "hk*.csv"\ntime = "time"\n{keys}'
    mission = load_mission(write_mission(folder, text=text))
    return HousekeepingReader(mission, "housekeeping 2", mission.settings.housekeeping[1])


def values(found, column, seconds):
    ((_, channel),) = found.channels([column])
    result = channel.at(utc_to_tai(at(seconds)))
    labels = getattr(channel, "labels", None)
    return [None if np.isnan(v) else labels[int(v)] if labels else round(v, 9) for v in result]


def test_continuous_values_are_linear_and_go_missing_in_gaps(tmp_path):
    found = reader(
        tmp_path, ([0, 60, 120, 180, 240, 300, 900], {"t": [0.5, 6.5, "ERR", 0.5, 1, 2, 1.5]})
    )
    assert values(found, "t", [-61, -60, 30, 500, 900]) == [None, 0.5, 3.5, None, 1.5]
    assert values(found, "t", [120]) == [3.5]


def test_states_hold_however_long_and_across_files(tmp_path):
    first = ([10, 20], {"mode": ["Safe", "SCIENCE"], "on": [1, 0], "amps": [0, 0.35]})
    second = ([50_000], {" MODE": ["safe"], "On": [nan], "amps": [0]})
    found = reader(tmp_path, first, second)
    assert found.columns == ["mode", "on", "amps"]
    seconds = [0, 15, 40_000, 80_000]
    assert values(found, "mode", seconds) == [None, "Safe", "SCIENCE", "Safe"]
    assert values(found, "on", seconds) == [None, 1, 0, 0]
    assert values(found, "amps", seconds) == [None, 0, 0.35, 0]


def test_the_mission_file_may_say_what_is_a_state(tmp_path):
    columns = {"level": [0.1, 0.2, 0.7], "count": [0, 4, 0], "v": [1.5, -999, 2.5]}
    keys = 'states = ["lev*"]\ncontinuous = ["count", "v"]\nfill_values = [-999]'
    found = reader(tmp_path, ([0, 10, 20], columns), keys=keys)
    assert [values(found, name, [5])[0] for name in columns] == [0.1, 2, 1.75]


def test_a_column_that_appears_late_and_free_text(tmp_path):
    seconds = np.arange(300) * 10
    early = (seconds, {"log": [f"message {n}" for n in seconds]})
    found = reader(tmp_path, early, (seconds + 5000, {"late": seconds / 4}))
    assert values(found, "late", [100, 5100]) == [None, 25]
    assert isinstance(dict(found.channels(["log"]))["log"], Unusable)


def test_columns_that_other_tables_claim_are_not_features(tmp_path):
    mission = load_mission(write_mission(tmp_path))
    found = HousekeepingReader(mission, "housekeeping 1", mission.settings.housekeeping[0])
    assert found.columns == ["current", "warmth", "mode", "aurora"]


def test_a_named_column_must_exist(tmp_path):
    with pytest.raises(InputError, match=r"hk0\.csv: no column 'volts'"):
        reader(tmp_path, ([0, 10], {"amps": [1, 2]}), keys='columns = ["volts"]')


def test_what_is_a_state_and_how_long_it_holds(tmp_path):
    seconds = np.delete(np.arange(600) * 10, range(200, 300))
    regular = {"valve": seconds // 700 % 2, "degrees": np.round(20 + 4 * np.sin(seconds / 900))}
    found = reader(tmp_path, (seconds, regular))
    assert values(found, "valve", [705, 2500]) == [1, None]
    assert values(found, "degrees", [115, 2500]) == [20.5, None]

    changed = np.cumsum(np.random.default_rng(0).integers(20, 5000, 40))
    found = reader(tmp_path, (changed, {"setpoint": np.resize([0, 1.5, 0.5], 40)}))
    assert values(found, "setpoint", changed[1:5] - 1) == [0, 1.5, 0.5, 0]


def test_a_slip_in_exclude_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no column 'amp'.*`exclude`"):
        reader(tmp_path, ([0, 10], {"amps": [1, 2]}), keys='exclude = ["str*", "amp"]')
