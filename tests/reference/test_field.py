import multiprocessing
import pickle
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cdflib
import chaosmagpy
import hdf5storage
import numpy as np
import ppigrf
import pytest
from reference.oracle import assert_within, chaos_parts, load_chaos, nec, synthesis

from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.settings import ReferenceSettings, Settings
from platmag.reference import batches, constants
from platmag.reference.chaos_file import read_chaos
from platmag.reference.field import load_reference, mission_reference
from platmag.reference.shc import read_shc, write_shc
from platmag.times import from_mjd2000, mjd2000


def dates(*texts):
    return np.array(texts, dtype="M8[ms]")


@pytest.mark.parametrize(
    ("name", "last_day", "description", "tag"),
    [
        ("reference/CHAOS-7.8.mat", 7860, "CHAOS-7.8", "CHAOS7"),
        ("formats/CHAOS-8.3.mat", 9351, "CHAOS-8.3", "CHAOS8"),
    ],
)
def test_each_part_matches_chaosmagpy(test_data, scattered, name, last_day, description, tag):
    rows = scattered(150, last_day=last_day)
    oracle = load_chaos(test_data / name)
    # Both sides of a baseline's step, a knot of the core, and the storm of November 2003.
    step, knot = oracle.breaks_delta["q10"][50], oracle.model_tdep.breaks[20]
    rows[0][2:6] = from_mjd2000(np.array([step, step - 1e-6, knot, 1419.85]))
    model = load_reference(test_data / name)
    field = model.evaluate(*rows)
    expected = chaos_parts(oracle, *rows)
    assert_within([field.core, field.lithosphere, field.external], expected, 1e-5)
    assert_within(field.total, sum(expected), 1e-5)
    assert (model.description, model.tag, model.coarse) == (description, tag, False)
    assert set(model.files) == {"model", "rc", "gsm_spectrum", "sm_spectrum"}


def test_dtu_output_is_reproduced(test_data, tmp_path):
    path, crust = test_data / "oracles/CHAOS-7.12.mat", tmp_path / "crust.shc"
    write_shc(crust, read_chaos(path).static[: 110 * 112], 2015.0, "To degree 110")
    table = np.loadtxt(test_data / "oracles/example1_output.txt").T
    model = load_reference(path, crust, test_data / "reference/RC_index.h5")
    field = model.evaluate(from_mjd2000(table[0]), 90 - table[2], table[3], table[1])
    assert_within(field.total, nec(*table[4:7]), 0.006)
    assert_within(field.core + field.lithosphere, nec(*table[7:10]), 0.006)
    assert_within(field.external, nec(*table[10:13]), 0.006)


def test_swarm_measures_the_same_strength(chaos, test_data):
    name = "SW_OPER_MAGA_LR_1B_20180801T000000_20180801T235959_PT15S.cdf"
    file = cdflib.CDF(test_data / "oracles" / name)
    time = cdflib.cdfepoch.to_datetime(file["Timestamp"]).astype("M8[ms]")
    field = chaos.evaluate(time, file["Latitude"], file["Longitude"], file["Radius"] / 1000)
    residual = (file["F"] - np.linalg.norm(field.total, axis=1))[np.abs(file["Latitude"]) < 50]
    assert np.abs(residual).mean() < 5


@pytest.mark.parametrize("date", ["1998-03-04T05:06", "2020-01-01", "2025-12-31T12:00"])
def test_igrf_matches_ppigrf(igrf, scattered, date):
    _, latitude, longitude, radius_km = (values[2:] for values in scattered(30))
    time = dates(date).repeat(len(latitude))
    expected = nec(*ppigrf.igrf_gc(radius_km, 90 - latitude, longitude, time[0].item()))[0]
    field = igrf.evaluate(time, latitude, longitude, radius_km)
    assert_within(field.core, expected, 1e-4)
    assert not field.lithosphere.any()
    assert (igrf.tag, igrf.coarse, set(igrf.files)) == ("IGRF14", True, {"model", "rc"})


def test_igrf_magnetosphere_follows_its_formula(igrf, scattered):
    time, *position = scattered(2000, -1000, 9600)
    dipole = np.array(constants.DIPOLE_NT)
    ring = -constants.RC_FACTOR * dipole / np.linalg.norm(dipole)
    gsm_z = chaosmagpy.coordinate_utils.basevectors_gsm(mjd2000(time), dipole)[2]
    rc_external, rc_induced = igrf.rc.at(time)
    external = np.outer(rc_external, ring) + constants.GSM_FIELD_NT * gsm_z[:, [2, 0, 1]]
    expected = synthesis(external, *position, "external")
    expected += synthesis(np.outer(rc_induced, ring), *position)
    assert_within(igrf.evaluate(time, *position).external, expected, 0.002)


def test_igrf_magnetosphere_is_close_to_that_of_chaos(igrf, test_data):
    random, count = np.random.default_rng(0), 20_000
    rows = (
        from_mjd2000(random.uniform(0, 9300, count)),
        np.degrees(np.arcsin(random.uniform(-1, 1, count))),
        random.uniform(-180, 180, count),
        np.full(count, 6771.2),
    )
    full = load_reference(test_data / "formats/CHAOS-8.3.mat").evaluate(*rows).external
    difference = igrf.evaluate(*rows).external - full
    rms, mean = np.sqrt(np.mean(difference**2)), difference.mean(axis=0)
    print(f"rms {rms:.2f} nT, mean {mean.round(2)} nT")
    assert rms < 2.1
    assert np.abs(mean).max() < 0.3


@pytest.mark.parametrize(("name", "core_degree"), [(None, 13), ("reference/CHAOS-7.8.mat", 20)])
def test_a_lithosphere_counts_only_above_the_core(test_data, scattered, name, core_degree):
    path, rows = test_data / "formats/LCS-1.shc", scattered(10)
    model = load_reference(name and test_data / name, path)
    coefficients = read_shc(path).coefficients[0]
    coefficients[: core_degree * (core_degree + 2)] = 0
    assert_within(model.evaluate(*rows).lithosphere, synthesis(coefficients, *rows[1:]), 1e-6)
    assert model.files["lithosphere"] == path
    assert "LCS-1.shc" in model.description


def test_a_core_model_is_no_lithosphere(tmp_path):
    with pytest.raises(InputError, match=r"IGRF14\.shc: changes with time"):
        load_reference(None, constants.IGRF_FILE)
    write_shc(tmp_path / "core.shc", np.ones(195), 2015.0, "")
    with pytest.raises(InputError, match=r"core\.shc: holds nothing above degree 13"):
        load_reference(None, tmp_path / "core.shc")


@pytest.mark.parametrize("date", ["1998-06-01T00:00:00", "2021-07-09T00:00:01", "NaT"])
def test_dates_outside_the_baselines_are_refused(chaos, date):
    """The first two lie inside the core's span."""
    message = rf"CHAOS-7\.8\.mat.* 1999-03-07T00:00:00 to 2021-07-09T00:00:00.*{date}.*`model`"
    with pytest.raises(InputError, match=message):
        chaos.evaluate(dates("2010-01-01", date), np.zeros(2), np.zeros(2), np.full(2, 7000.0))


def test_dates_outside_igrf_or_rc_are_refused(igrf):
    with pytest.raises(InputError, match=r"IGRF14\.shc.*2030-01-01.*2031-05-06"):
        igrf.check_span(dates("2031-05-06"))
    with pytest.raises(InputError, match=r"RC_index\.h5.*1997-01-01.*1990-05-06.*`rc`"):
        igrf.check_span(dates("1990-05-06"))


@pytest.mark.parametrize(
    "position", [(91, 0, 7000), (np.nan, 0, 7000), (0, np.inf, 7000), (0, 0, 255), (0, 0, 7e6)]
)
def test_impossible_positions_are_refused(igrf, position):
    with pytest.raises(InputError, match=r"position at 2010-01-01.* is impossible"):
        igrf.evaluate(dates("2010-01-01"), *np.array(position)[:, None])


@pytest.mark.parametrize("name", ["reference/CHAOS-7.8.mat", "formats/CHAOS-8.3.mat"])
@pytest.mark.parametrize("size", [0, 100, 1000, 700_000])
def test_a_truncated_model_is_refused(test_data, tmp_path, name, size):
    path = tmp_path / "cut.mat"
    path.write_bytes((test_data / name).read_bytes()[:size])
    with pytest.raises(InputError, match=r"cut\.mat: not a .*Set `model`"):
        load_reference(path)


def test_other_files_are_no_model(tmp_path):
    hdf5storage.savemat(str(tmp_path / "other.mat"), {"g": np.ones(3)})
    for path in (
        tmp_path / "absent.mat",
        tmp_path / "other.mat",
        constants.RC_FILE,
    ):
        with pytest.raises(InputError, match=rf"{path.name}: no.*Set `model`"):
            load_reference(path)


def test_a_renamed_model_claims_no_version(test_data, tmp_path):
    model = load_reference(shutil.copy(test_data / "reference/CHAOS-7.8.mat", tmp_path / "m.mat"))
    assert (model.description, model.tag) == ("CHAOS (m.mat)", "CHAOS")


def test_a_mission_names_the_files(tmp_path):
    write_shc(tmp_path / "crust.shc", np.ones(224), 2015.0, "")
    shutil.copy(constants.RC_FILE, tmp_path / "rc.h5")
    table = ReferenceSettings(model="IGRF", lithosphere="crust.shc", rc="rc.h5", kp="kp", dst="dst")
    settings = Settings.model_construct(reference=table)
    model = mission_reference(Mission(tmp_path / "m.toml", settings, tmp_path / "data", tmp_path))
    assert model.files == {
        "model": constants.IGRF_FILE,
        "lithosphere": tmp_path / "crust.shc",
        "rc": tmp_path / "rc.h5",
    }


def test_no_rows(igrf):
    assert igrf.evaluate(dates(), *np.empty((3, 0))).total.shape == (0, 3)


def test_order_batches_and_pickling_change_nothing(chaos, scattered, monkeypatch):
    rows = scattered(5000)
    expected = chaos.evaluate(*rows).total
    order = np.argsort(rows[0])
    monkeypatch.setattr(batches, "BATCH_ROWS", 777)
    found = pickle.loads(pickle.dumps(chaos)).evaluate(*(values[order] for values in rows)).total
    assert_within(found, expected[order], 1e-10)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_get_the_same_field(igrf, scattered):
    rows = scattered(10_000)
    expected = igrf.evaluate(*rows).total
    with ThreadPoolExecutor(4) as threads:
        fields = list(threads.map(lambda _: igrf.evaluate(*rows), range(4)))
    with multiprocessing.get_context("fork").Pool(1) as child:
        fields.append(child.apply_async(igrf.evaluate, rows).get(timeout=60))
    assert_within([field.total for field in fields], [expected] * 5, 0)


def test_memory_is_little_more_than_the_result(igrf, scattered, monkeypatch):
    rows = scattered(500_000)
    igrf.evaluate(*scattered(5))
    monkeypatch.setattr("platmag.threads.cores", lambda: 2)
    tracemalloc.start()
    field = igrf.evaluate(*rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * 3 * field.core.nbytes


def test_imports_stay_light_and_leave_chaosmagpy_alone(test_data):
    """Its settings cannot reach a program that never imports it, nor be changed by it."""
    program = """
import pathlib, sys
import platmag.reference.constants, platmag.reference.rc_index, platmag.reference.shc
import platmag.reference.magnetic_coordinates
assert "numba" not in sys.modules
from platmag.reference.field import load_reference
load_reference(pathlib.Path(sys.argv[1]))
assert "chaosmagpy" not in sys.modules
"""
    model = test_data / "formats/CHAOS-8.3.mat"
    result = subprocess.run([sys.executable, "-c", program, model], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
