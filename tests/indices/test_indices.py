import numpy as np
import pandas as pd
import pytest
from small_mission import celestrak_line, wdc_line

from platmag import InputError
from platmag.indices import Activity, read_dst, read_f107, read_kp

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


def test_the_makers_agree(test_data):
    celestrak = [test_data / "reference" / "SW-All.txt"]
    omni = [test_data / "formats" / "omni2_2014.dat"]
    gfz = [test_data / "formats" / "Kp_ap_Ap_SN_F107_nowcast.txt"]
    kp, f107 = read_kp(celestrak), read_f107(celestrak)
    hours = np.arange("2014", "2015", dtype="M8[h]")
    assert np.array_equal(read_kp(omni).at(hours), kp.at(hours))
    assert np.nanmedian(np.abs(read_f107(omni).at(hours) - f107.at(hours))) < 0.2
    kyoto = read_dst([test_data / "reference" / "dst_2006_2022.wdc"])
    assert np.corrcoef(read_dst(omni).at(hours), kyoto.at(hours))[0, 1] > 0.97
    hours = np.arange("2024-01-21", "2024-02-13", dtype="M8[h]")
    assert np.abs(read_kp(gfz).at(hours) - kp.at(hours)).mean() < 0.1  # a nowcast
    assert np.mean(read_f107(gfz).at(hours) == f107.at(hours)) > 0.9
    unknown = times("2024-02-13T19:00")
    assert np.isnan([read_kp(gfz).at(unknown), read_f107(gfz).at(unknown)]).all()


def test_a_radio_burst_is_removed_and_an_active_sun_is_not(test_data):
    f107 = read_f107([test_data / "reference" / "SW-All.txt"])
    assert 130 < f107.at(times("2011-03-07T12:00"))[0] < 160  # observed: 938.6
    assert f107.at(times("2003-10-26T12:00")).tolist() == [298.3]


def test_three_hourly_gfz_and_celestrak_csv(tmp_path):
    path, hours = tmp_path / "kp", times("2011-03-05T04:00", "2011-03-06T04:00")
    path.write_text("# Kp\n2011 03 05 03.0 04.50 28918.125 28918.1875  2.333    9 1\n")
    np.testing.assert_allclose(read_kp([path]).at(hours), [7 / 3, np.nan])
    rows = [
        f"2011-03-0{day},1,1,0,23{',0' * 19},99.5,98,{kind},1,1,1,1"
        for day, kind in ((5, "OBS"), (6, "PRD"))
    ]
    path.write_text("\n".join(["DATE,BSRN,ND,KP1,KP2", *rows]))
    np.testing.assert_allclose(read_kp([path]).at(hours), [7 / 3, np.nan])
    np.testing.assert_allclose(read_f107([path]).at(hours), [99.5, np.nan])
