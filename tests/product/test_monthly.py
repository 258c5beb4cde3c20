import numpy as np
import pytest
from made_up_release import ONE_MONTH, made_up_values, make_release

from platmag import InputError
from platmag.product.monthly import MonthlyFile


@pytest.fixture
def path(tmp_path):
    return next(make_release(tmp_path).glob("netcdf/*.nc"))


def test_a_span_includes_its_start_and_not_its_end(path):
    file, values = MonthlyFile(path), made_up_values(2)
    np.testing.assert_array_equal(file.time, ONE_MONTH, strict=True)
    np.testing.assert_array_equal(file["B_FLAG"], values["B_FLAG"], strict=True)
    np.testing.assert_array_equal(file.between(*ONE_MONTH)["B_NEC"], values["B_NEC"][:1])


def test_what_is_wrong_is_named(path):
    with pytest.raises(InputError, match=r"^February has no variable F\."):
        MonthlyFile(path, "February")["F"]
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match=f"{path.name} cannot be read as netCDF"):
        MonthlyFile(path).between(*ONE_MONTH)
    path.unlink()
    with pytest.raises(InputError, match=f"{path.name} is missing"):
        MonthlyFile(path)["B_NEC"]
