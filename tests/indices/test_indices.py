import numpy as np
import pandas as pd
import pytest
from small_mission import celestrak_line, wdc_line

from platmag import InputError
from platmag.indices import Activity, read_dst, read_kp

DAY = pd.Timestamp("2011-03-05")


def times(*texts):
    return np.array(texts, "M8[ms]")


def test_real_files_give_known_storms(test_data):
    space_weather = [test_data / "reference" / "SW-All.txt"]
    dst = read_dst([test_data / "reference" / "dst_2006_2022.wdc"])
    assert read_kp(space_weather).at(times("2003-10-29T07:00")).tolist() == [9]
    assert dst.at(times("2015-03-17T22:30")).tolist() == [-234]
    assert np.isnan(read_kp(space_weather).at(times("2025-07-21T01:00"))).all()  # a prediction


def test_two_zero_is_quiet_and_two_plus_is_not(tmp_path):
    kp, dst = tmp_path / "kp", tmp_path / "dst"
    kp.write_text(f"BEGIN OBSERVED\r\n\r\n{celestrak_line(DAY, [20, 23, 17, 0, 0, 0, 0, -1])}\r\n")
    dst.write_text("# a title\n" + wdc_line(DAY, [0] * 9 + [-30, -31, 31, 9999] + [0] * 11))
    activity = Activity(read_kp([kp]), read_dst([dst]))
    hours = DAY.to_numpy() + np.array([2, 3, 6, 9, 10, 11, 12, 22, 24, -1], "m8[h]")
    assert activity.quiet(hours, 2, 30).tolist() == [1, 0, 1, 1, 0, 0, 0, 0, 0, 0]
    assert activity.quiet(hours, 2.3, 30)[1]
    assert activity.unknown(hours).tolist() == [0] * 6 + [1] * 4


@pytest.mark.parametrize(
    ("read", "text", "expected"),
    [
        (read_kp, wdc_line(DAY, [0] * 24), "CelesTrak"),
        (read_kp, "BEGIN OBSERVED\n" + celestrak_line(DAY, [0] * 8)[:40], "line 2"),
        (read_dst, wdc_line(DAY, [0] * 24)[:-9], "line 1"),
        (read_dst, "", "WDC"),
    ],
)
def test_a_wrong_or_cut_file_is_named(tmp_path, read, text, expected):
    (tmp_path / "index.txt").write_text(text)
    with pytest.raises(InputError, match=rf"index\.txt.*{expected}"):
        read([tmp_path / "index.txt"])
