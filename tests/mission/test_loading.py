import re
from datetime import datetime

import pytest
from small_mission import MISSION

from platmag import InputError
from platmag.mission import load_mission


def load(tmp_path, text):
    (tmp_path / "m.toml").write_text(text)
    return load_mission(tmp_path / "m.toml")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "sensors =",
            "sensor =",
            "unknown key `sensor` in [magnetometers]. Change it to `sensors`",
        ),
        ('unit = "nT"', "", "`unit` is missing in [magnetometers], and has no default. Add it: nT"),
        ('unit = "km"', 'unit = "miles"', "`unit` in [orbit] is 'miles'"),
        ('direction = "satellite_to_frame"', "", "`direction` is missing in [attitude]"),
        (', w = "q4"', "", "`w` is missing in [attitude.quaternion]"),
        ('name = "small"', 'name = "../up"', "lower-case letters"),
        ('name = "small"', 'name = "small_v0101"', "`name`"),
        ('code = "SM"', 'code = "S\\nM"', "letters, digits"),
        ('code = "SM"', 'code = "SM"\narchive_path = "a/../b"', "`archive_path`"),
        ('code = "SM"', 'code = "SM"\narchive_path = "a/v0101"', "`archive_path`"),
        ("[[housekeeping]]", "[housekeeping]", "double brackets"),
        ("exclude =", "exclud =", "unknown key `exclud` in [housekeeping] (entry 1)"),
        ('"bx", "by"', '"ax", "by"', "names a column twice"),
        ('["x", "y", "z"]', '["x", "y"]', "`columns` in [orbit]"),
        ('time = "time"', 'time = { column = "t", unit = "s" }', "`epoch`, `unit` and `scale`"),
        ("[orbit]", "[orbit", "not valid TOML"),
        ("[orbit]", "[orbits]", "Change it to `orbit`"),
        ("[orbit]", "[gate]\nrequired = ['dts']\n[orbit]", "`required` in [gate]"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, expected):
    assert old in MISSION
    with pytest.raises(InputError) as raised:
        load(tmp_path, MISSION.replace(old, new, 1))
    assert expected in str(raised.value)
    assert "m.toml" in str(raised.value)


def test_a_held_attitude_with_keys_for_files_gets_one_sentence(tmp_path):
    held = '[attitude]\nframe = "lvlh"\nmax_gap = 10\n[['
    with pytest.raises(InputError, match=r"^[^\n]*stands alone. Remove `max_gap`.$"):
        load(tmp_path, re.sub(r"(?s)\[attitude\].*?\[\[", held, MISSION))


def test_dates_become_utc(tmp_path):
    period = "{ start = 2011-03-05, end = 2011-03-06T02:00:00+02:00 }"
    (period,) = load(
        tmp_path, f"{MISSION}[selection]\nexclude = [{period}]"
    ).settings.selection.exclude
    assert (period.start, period.end) == (datetime(2011, 3, 5), datetime(2011, 3, 6))


def test_paths_start_in_the_given_folder_whatever_it_is_called(tmp_path):
    folder = tmp_path / "run [2]"
    folder.mkdir()
    for name in ("b.csv", "a.csv", "c [1].txt"):
        (folder / name).touch()
    load(tmp_path, MISSION)
    mission = load_mission(tmp_path / "m.toml", data=folder)
    found = mission.data_files("orbit", ["*.csv", "a.csv", "c [1].txt"])
    assert [path.name for path in found] == ["a.csv", "b.csv", "c [1].txt"]
    with pytest.raises(InputError, match=r"no file matches 'kp\.txt'.*--reference"):
        mission.reference_files("kp")
