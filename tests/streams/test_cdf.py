"""The CDF reader, on files that cdflib wrote."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from cdflib.cdfwrite import CDF

from platmag import InputError
from platmag.streams.cdf import isolation
from platmag.streams.cdf.series import CDF_EPOCH_ZERO, CdfSeries
from platmag.streams.formats.cdf import CdfFile

TIME = np.datetime64("2011-03-05", "ms") + 1000 * np.arange(5)
FIELD = np.arange(15.0).reshape(5, 3)


def write(path, rows=5, field=FIELD, attributes=None, **layout):
    def spec(name, kind, shape):
        fixed = {"Num_Elements": 1, "Rec_Vary": True, "Compress": 0}
        return {"Variable": name, "Data_Type": kind, "Dim_Sizes": shape} | fixed

    with CDF(path, {"Majority": "row_major"}) as file:
        file.write_globalattrs({"Simulated": {0: "true"}})
        stamps = (TIME[:rows] - CDF_EPOCH_ZERO).astype(float)
        file.write_var(spec("Timestamp", CDF.CDF_EPOCH, []), {}, stamps if rows else None)
        file.write_var(spec("B", CDF.CDF_DOUBLE, [3]) | layout, attributes or {}, field)
    return path


def as_input(path):
    file = CdfFile(path, "Timestamp", "`time`")
    return file.read(file.columns, slice(0, file.rows))


def as_series(path):
    series = CdfSeries(path, "Replace it.")
    return series.time(), series.numbers("B")


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_any_number_of_rows_keeps_its_shape(tmp_path, rows):
    path = write(tmp_path / "Zoë 王.cdf", rows, FIELD[:rows] if rows else None)
    time, field = as_series(path)
    np.testing.assert_array_equal(time, TIME[:rows], strict=True)
    np.testing.assert_array_equal(field, FIELD[:rows], strict=True)
    assert CdfSeries(path, "").is_simulated


@pytest.mark.parametrize(("sparse", "gap"), [("pad_sparse", None), ("prev_sparse", 3)])
def test_sparse_records_stay_in_their_rows(tmp_path, sparse, gap):
    kept, fill = [0, 1, 4], {"FILLVAL": [-1e31, "CDF_DOUBLE"]}
    layout = {"Sparse": sparse, "Pad": np.array([-1e31])}
    path = write(tmp_path / "d.cdf", field=[kept, FIELD[kept]], attributes=fill, **layout)
    expected = [0, 3, gap, gap, 12]
    assert as_input(path)["B[0]"].to_pylist() == expected
    np.testing.assert_array_equal(as_series(path)[1][:, 0], np.array(expected, float))


def point_variables_at(path, offset):
    """Spoil the link to the next variable, in the first one's descriptor."""
    data = bytearray(path.read_bytes())
    directory = int.from_bytes(data[20:28])
    first = int.from_bytes(data[directory + 20 : directory + 28])
    data[first + 12 : first + 20] = (offset or first).to_bytes(8)
    path.write_bytes(data)


@pytest.mark.parametrize("read", [as_input, as_series])
def test_an_offset_far_outside_is_named_and_the_next_file_is_read(tmp_path, read):
    point_variables_at(write(tmp_path / "bad.cdf"), 2**46)
    with pytest.raises(InputError, match=r"bad\.cdf: not a whole CDF file"):
        read(tmp_path / "bad.cdf")
    assert np.array_equal(as_series(write(tmp_path / "good.cdf"))[1], FIELD)


def test_a_list_without_end_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "_PATIENCE_S", 0.3)
    point_variables_at(write(tmp_path / "bad.cdf"), None)
    with pytest.raises(InputError, match=r"bad\.cdf: not a whole CDF file"):
        as_input(tmp_path / "bad.cdf")


def test_a_reader_that_was_killed_is_replaced(tmp_path):
    path = write(tmp_path / "d.cdf")
    before = as_input(path)
    idle = [process for processes in isolation._idle.values() for process in processes]
    assert idle
    for process in idle:
        process._process.kill()
    assert as_input(path) == before


def test_threads_each_get_their_own_file_by_a_relative_path(tmp_path, monkeypatch):
    for number in range(4):
        as_input(write(tmp_path / f"{number}.cdf", field=FIELD + number))
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: as_series(Path(f"{n % 4}.cdf"))[1][0, 0], range(100))
    assert list(found) == [0, 1, 2, 3] * 25
