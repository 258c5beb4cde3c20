import numpy as np
import pytest
from small_mission import MISSION, build, make_table, write_mission

import platmag
from platmag import InputError
from platmag.producer import build as building


def test_the_same_inputs_give_the_same_bytes_wherever_they_lie(tmp_path, monkeypatch):
    first = build(tmp_path / "a")[0].path / "manifest.json"
    monkeypatch.setenv("PLATMAG_CACHE", str(tmp_path / "empty"))
    second = build(tmp_path / "b")[0].path / "manifest.json"
    assert first.read_bytes() == second.read_bytes()


def test_no_folder_of_this_machine_reaches_the_release(tmp_path):
    text = MISSION.replace('"data*', f'"{tmp_path}/data*').replace('"kp.txt', f'"{tmp_path}/kp.txt')
    release, _ = build(tmp_path, text=text)
    assert str(tmp_path) not in (release.path / "manifest.json").read_text()


def test_flags_follow_the_indices_and_the_exclusions(tmp_path):
    period = '{ start = 2011-03-05T01:00:00, end = 2011-03-05T02:00:00, reason = "test" }'
    text = f"{MISSION}[selection]\nmax_kp = 3\nexclude = [{period}]"
    _, product = build(tmp_path, make_table(days=2), text, kp_tenths=23, index_days=5)
    assert np.flatnonzero(product.B_FLAG & 16).tolist() == list(range(225, 450))
    assert np.flatnonzero(product.B_FLAG & 4).tolist() == list(range(5400, 10_800))
    assert product.KP_DST_FLAG.all()
    assert ((product.SPLIT > 0) == (product.B_FLAG == 0)).all()


def test_a_release_is_never_overwritten_and_reused_only_if_identical(tmp_path):
    release, _ = build(tmp_path)
    arguments = tmp_path / "mission.toml", "0101", tmp_path / "out"
    before = (release.path / "manifest.json").read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        platmag.build(*arguments)
    write_mission(tmp_path, text=f"{MISSION}[gate]\nmax_residual_mae = 5")
    assert platmag.build(*arguments, reuse=True).reused
    write_mission(tmp_path, text=f"{MISSION}[selection]\nmax_kp = 3")
    with pytest.raises(InputError, match="other settings"):
        platmag.build(*arguments, reuse=True)
    write_mission(tmp_path, make_table()[:-1])
    with pytest.raises(InputError, match="other input files"):
        platmag.build(*arguments, reuse=True)
    assert (release.path / "manifest.json").read_bytes() == before


def test_an_interrupted_build_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(folder, manifest):
        assert list(folder.glob("netcdf/*.nc"))
        raise KeyboardInterrupt

    monkeypatch.setattr(building, "finish_release", interrupt)
    with pytest.raises(KeyboardInterrupt):
        build(tmp_path)
    assert not list((tmp_path / "out").glob("*/*"))
