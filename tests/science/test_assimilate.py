import shutil

import numpy as np
import pytest
from chaosmagpy.chaos import BaseModel

import platmag
from platmag.reference.constants import IGRF_FILE
from platmag.reference.gauss import read_gauss
from platmag.reference.shc import read_shc
from platmag.science.assimilate.state import State
from platmag.times import mjd2000
from platmag.validation.reading.companion import CompanionFile

SMALL = {"degree": 18, "step": 120}


@pytest.fixture(scope="module")
def halves(simulation, write_cdf, tmp_path_factory):
    """A day and a half of the science satellite, cut in the middle of a half hour."""
    folder = tmp_path_factory.mktemp("halves")
    seen = CompanionFile(min(simulation.directory.glob("champ/*.cdf"))).read()
    columns = {
        "Timestamp": seen.time,
        "Latitude": seen.latitude,
        "Longitude": seen.longitude,
        "Radius": 1000 * seen.radius_km,
        "B_NEC": seen.field,
    }
    edges = np.searchsorted(
        seen.time, np.array(["2011-07-27", "2011-07-27T20:16", "2011-07-28T12"], "M8[ms]")
    )
    return [
        write_cdf(
            folder / f"{k}.cdf",
            {name: values[edges[k] : edges[k + 1]] for name, values in columns.items()},
            {"SIMULATED": "yes"},
        )
        for k in (0, 1)
    ]


@pytest.fixture(scope="module")
def first(halves, tmp_path_factory):
    return platmag.assimilate(halves[0], tmp_path_factory.mktemp("first"), **SMALL)


@pytest.fixture(scope="module")
def joint(simulation, built, tmp_path_factory):
    inputs, out = [built, simulation.directory / "champ"], tmp_path_factory.mktemp("joint")
    return platmag.assimilate(inputs, out, model=IGRF_FILE, **SMALL)


def test_a_release_and_a_science_satellite_give_the_true_field(joint, simulation, check_whole):
    check_whole(joint, figures=3)
    truth = read_shc(simulation.directory / "simulated_lithosphere.shc").coefficients[0, :360]
    truth[:195] += read_gauss(IGRF_FILE, np.datetime64(joint.numbers["epoch"])).field
    mean, std = (read_shc(joint.path / f"{name}.shc").coefficients[0] for name in ("mean", "std"))
    assert np.sqrt(np.mean((mean - truth) ** 2)) < 0.1
    assert 0.5 < np.sqrt(np.mean(((mean - truth) / std) ** 2)) < 2
    assert 0.5 < joint.numbers["misfit"] < 1.2
    assert joint.numbers["field"]["difference"][13:] == [None] * 5


def test_chaosmagpy_reads_the_files(joint):
    epoch = np.datetime64(joint.numbers["epoch"])
    for name in ("mean", "std", "sv_mean", "sv_std", "lithosphere", "core"):
        path = joint.path / f"{name}.shc"
        model = BaseModel.from_shc(str(path), leap_year=True)
        assert "simulated" in path.read_text().splitlines()[0]
        assert model.breaks[0] == pytest.approx(mjd2000(epoch), abs=0.02)
        assert model.synth_coeffs(model.breaks[0]) == pytest.approx(read_shc(path).coefficients[0])
    rate = read_shc(joint.path / "sv_mean.shc").coefficients[0]
    assert model.synth_coeffs(model.breaks.mean(), deriv=1) == pytest.approx(rate, 1e-3)


def test_continuing_equals_one_run(halves, first, tmp_path):
    whole = platmag.assimilate(halves, tmp_path / "whole", **SMALL)
    options = {"state": first.path, "step": SMALL["step"], "model": first.path / "core.shc"}
    rest = platmag.assimilate(halves[1], tmp_path / "rest", **options)
    assert first.numbers["values"] < rest.numbers["values"] == whole.numbers["values"]
    for name in ("mean", "std", "sv_mean", "sv_std"):
        ours, theirs = (read_shc(each.path / f"{name}.shc").coefficients for each in (rest, whole))
        assert np.abs(ours - theirs).max() < 1e-4


def test_a_forecast_grows_uncertain_and_leaves_the_state_alone(joint, tmp_path):
    later = platmag.assimilate([], tmp_path / "later", state=joint.path, epoch="2014-01-01")
    assert later.numbers["simulated"]
    assert later.numbers["field"]["std"][4] > 10 * joint.numbers["field"]["std"][4]
    ours, theirs = (State.load(each.path) for each in (later, joint))
    assert ours.history == theirs.history
    assert np.array_equal(ours.kalman.response, theirs.kalman.response)


def test_real_swarm_files_fit(test_data, first, tmp_path):
    files = sorted(test_data.glob("oracles/SW_*.cdf"))
    study = platmag.assimilate(files, tmp_path / "out", degree=18, step=60)
    assert not study.numbers["simulated"]
    assert study.numbers["values"] > 300
    assert study.numbers["misfit"] < 1.5
    beside = platmag.assimilate([], tmp_path / "b", state=study.path, model=first.path / "mean.shc")
    assert beside.numbers["simulated"]


def test_bad_input_is_refused_and_leaves_nothing(halves, first, built, tmp_path):
    (tmp_path / "priors.toml").write_text("[close]\nday = 3\n")
    (tmp_path / "copy.cdf").write_bytes(halves[0].read_bytes())
    (tmp_path / "cut").write_bytes((first.path / "state.safetensors").read_bytes()[:5000])
    (tmp_path / "twin").mkdir()
    shutil.copy(built / "manifest.json", tmp_path / "twin")
    cases = {
        "GB of memory": (halves, {"degree": 900}),
        "leaves no lithosphere": (halves, {"degree": 15}),
        r"close\.day": (halves, {"priors": tmp_path / "priors.toml"}),
        "only runs forward: give later data": (halves, {"state": first.path}),
        "another degree": (halves[1], {"state": first.path, "degree": 20}),
        "not a whole state": (halves, {"state": tmp_path / "cut"}),
        "before the data's end": (halves, {"epoch": "2010-01-01"}),
        "which is 2011-07-28T11:59": (halves, {"epoch": "2011-07-28T11:00"}),
        "soon is not a date": (halves, {"epoch": "soon"}),
        "2014.5 is not a date": (halves, {"epoch": "2014.5"}),
        "one version of each mission": ([built, tmp_path / "twin"], {}),
        "same satellite's rows": ([halves[0], tmp_path / "copy.cdf"], {}),
        "platform's product": (built / "calcorr", {}),
        "does not exist": (tmp_path / "absent", {}),
        "no quiet": ([], {}),
    }
    for message, (inputs, options) in cases.items():
        with pytest.raises(platmag.InputError, match=message):
            platmag.assimilate(inputs, tmp_path / "out", **{"degree": 18} | options)
        assert not (tmp_path / "out").exists()
