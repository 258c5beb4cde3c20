import numpy as np
import pytest
from chaosmagpy import load_CHAOS_matfile
from small_mission import MISSION, START, write_mission

from platmag import InputError
from platmag.mission import load_mission
from platmag.reference.constants import IGRF_FILE
from platmag.reference.field import load_reference, mission_reference
from platmag.reference.shc import read_shc, write_shc
from platmag.validation.measures.oracle import reference_parts

TIME = START + np.arange(-50, 50) * np.timedelta64(1, "D")
LATITUDE, LONGITUDE, RADIUS = np.linspace([-89, 0, 6700], [89, 3000, 7000], len(TIME)).T


def core_and_oracle(folder, name):
    mission = load_mission(write_mission(folder, text=MISSION.replace("igrf", name)))
    field = mission_reference(mission).evaluate(TIME, LATITUDE, LONGITUDE, RADIUS)
    oracle = reference_parts(mission, TIME, (RADIUS, 90 - LATITUDE, LONGITUDE))
    assert np.abs(oracle - [field.core, field.lithosphere, field.external]).max() < 0.01
    return field.core


@pytest.mark.filterwarnings("ignore:Missing ionospheric")
def test_a_spline_gives_the_core_of_the_mat_file(tmp_path, test_data):
    mat = test_data / "reference" / "CHAOS-7.8.mat"
    load_CHAOS_matfile(str(mat)).save_shcfile(str(tmp_path / "CHAOS-7.8_core.shc"), model="tdep")
    expected = load_reference(mat).evaluate(TIME, LATITUDE, LONGITUDE, RADIUS).core
    assert np.abs(core_and_oracle(tmp_path, "CHAOS-7.8_core.shc") - expected).max() < 0.01


def test_a_single_epoch_serves_for_half_a_year_each_way(tmp_path):
    igrf = read_shc(IGRF_FILE)
    write_shc(tmp_path / "one.shc", igrf.coefficients[igrf.years == 2010][0], 2011.2, "")
    assert (
        1
        < np.abs(core_and_oracle(tmp_path, "one.shc") - core_and_oracle(tmp_path, "igrf")).max()
        < 300
    )
    with pytest.raises(InputError, match=r"one\.shc: the field model covers 2010-09"):
        load_reference(tmp_path / "one.shc").check_span(TIME + np.timedelta64(200, "D"))


def test_a_lithosphere_is_no_core(tmp_path):
    write_shc(tmp_path / "crust.shc", np.ones(8), 2011, "")
    with pytest.raises(InputError, match="no main dipole"):
        load_reference(tmp_path / "crust.shc")
