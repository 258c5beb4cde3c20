import h5py
import numpy as np
import pytest

from platmag.errors import InputError
from platmag.reference.constants import IGRF_FILE, RC_FILE
from platmag.reference.rc_index import load_rc

HOURS = np.arange(8.0)


def minutes(*counts):
    return np.datetime64("2000-01-01", "ms") + np.array(counts, dtype="m8[m]")


def write_text(path, hours, external):
    lines = [
        f"{(h + 0.5) / 24:.7f} {1.5 * e} {e} {e / 2} D"
        for h, e in zip(hours, external, strict=True)
    ]
    path.write_text("\n".join(["# time RC RC_e RC_i flag", *lines]))
    return path


def test_text_and_hdf5_are_linear_between_the_hours(tmp_path):
    with h5py.File(tmp_path / "rc.h5", "w") as file:
        file.update(time=(HOURS + 0.5) / 24, RC_e=-10 * HOURS, RC_i=-5 * HOURS)
    for path in (tmp_path / "rc.h5", write_text(tmp_path / "rc.dat", HOURS, -10 * HOURS)):
        parts = load_rc(path).at(minutes(90, 45, 420))
        assert np.allclose(parts, [[-10, -2.5, -65], [-5, -1.25, -32.5]], atol=1e-4)


@pytest.mark.parametrize("missing", [np.nan, 99999.0, None])
def test_a_gap_is_refused_and_its_edges_are_not(tmp_path, missing):
    hours = HOURS if missing else HOURS[HOURS != 3]
    index = load_rc(write_text(tmp_path / "rc.dat", hours, np.where(hours == 3, missing, hours)))
    assert np.allclose(index.at(minutes(149, 271))[0], [119 / 60, 241 / 60], atol=1e-4)
    for minute in (151, 210, 269):
        with pytest.raises(
            InputError, match=rf"rc\.dat.*no values.*{minutes(minute)[0].astype('M8[s]')}"
        ):
            index.at(minutes(60, minute))


def test_trailing_nans_end_the_span(test_data):
    index = load_rc(test_data / "reference/RC_index.h5")
    assert np.isfinite(index.at(np.array(["2022-09-06T11:30"], dtype="M8[ms]"))).all()
    with pytest.raises(InputError, match=r"to 2022-09-06T11:30:00, but not 2022-09-06T11:31"):
        index.at(np.array(["2022-09-06T11:31"], dtype="M8[ms]"))


def test_other_files_are_refused(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "cut.h5").write_bytes(RC_FILE.read_bytes()[:100_000])
    h5py.File(tmp_path / "other.h5", "w").close()
    write_text(tmp_path / "backwards", HOURS[::-1], HOURS)
    write_text(tmp_path / "daily", 24 * HOURS, HOURS)
    for path in (*tmp_path.iterdir(), tmp_path / "absent", IGRF_FILE):
        with pytest.raises(InputError, match=rf"{path.name}: .*Set `rc`"):
            load_rc(path)
