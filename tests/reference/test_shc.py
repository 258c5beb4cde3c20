import chaosmagpy
import numpy as np
import pytest

from platmag.errors import InputError
from platmag.reference.shc import read_shc, write_shc

DEGREE_2 = "# A model\n2 2 1 1 0\n2015.0\n2 0 1\n2 1 2\n2 -1 3\n2 2 4\n2 -2 5\n"


def test_what_is_written_comes_back_exactly(tmp_path):
    path, coefficients = tmp_path / "x.shc", np.random.default_rng(0).normal(size=48) * 1e-4
    write_shc(path, coefficients, 2010.5, "Simulated\nin two lines")
    assert np.array_equal(read_shc(path).coefficients, [coefficients])
    assert read_shc(path).years == [2010.5]
    model = chaosmagpy.chaos.BaseModel.from_shc(path)
    assert np.array_equal(model.coeffs.ravel(), coefficients)


def test_lcs_1_reads_as_in_chaosmagpy(test_data):
    path = test_data / "formats/LCS-1.shc"
    assert np.array_equal(
        read_shc(path).coefficients.T, chaosmagpy.data_utils.load_shcfile(path)[1]
    )


@pytest.mark.parametrize(
    "text",
    [
        DEGREE_2,
        "\ufeff" + DEGREE_2.replace("\n", "\r\n\r\n").replace(" ", "\t"),
        DEGREE_2.replace("-", ""),
        DEGREE_2.replace("2 0 1\n", "") + "2 0 1",
    ],
    ids=["plain", "saved on Windows", "unsigned orders", "another order"],
)
def test_a_file_may_start_above_degree_1(tmp_path, text):
    (tmp_path / "x.shc").write_bytes(text.encode())
    assert read_shc(tmp_path / "x.shc").coefficients.tolist() == [[0, 0, 0, 1, 2, 3, 4, 5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "does not start with"),
        ("<html>Not found</html>", "does not start with"),
        (DEGREE_2[:-7], "need 5 whole lines, and it has 4"),
        (DEGREE_2.replace("2 2 1 1", "2 99999 1 1"), "within 1 to 1000"),
        (DEGREE_2.replace("2 -2 5", "2 -1 5"), "each degree and order once"),
        (DEGREE_2.replace("2 -2 5", "2 -2 nan"), "not finite"),
        (DEGREE_2.replace("2 -2 5", "2 -2 5,1"), "5,1"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, text, cause):
    (tmp_path / "x.shc").write_text(text)
    with pytest.raises(InputError, match=rf"x\.shc: .*{cause}"):
        read_shc(tmp_path / "x.shc")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"x\.shc: no such file"):
        read_shc(tmp_path / "x.shc")
