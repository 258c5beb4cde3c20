"""The yardstick reaches the noise floor from the files alone, and the score measures rightly."""

import shutil

import netCDF4
import numpy as np
import pytest
import xarray as xr
from simulator.informed_fit import informed_error
from simulator.scoring import figures, score

from platmag.simulator import simulate
from platmag.simulator.effects import effect_names

STORMY = {"start": "2011-08-03", "days": 5, "features": 60, "seed": 6}


@pytest.fixture(scope="module")
def stepped(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("stepped"), **STORMY, effects="storm_step")


def test_it_undoes_the_effects_together(tmp_path):
    # Slowly logged rods leave an error that no fit can remove.
    effects = [name for name in effect_names("all") if name != "leak_difference"]
    truth = xr.load_dataset(simulate(tmp_path, **STORMY, effects=effects).truth)
    found = figures(truth, informed_error(tmp_path))
    assert 1 < found.low < 1.3
    assert (found.polar_north, found.polar_south) == pytest.approx((0.98, 0.98), abs=0.03)


def test_it_must_be_told_of_an_effect(stepped):
    truth = xr.load_dataset(stepped.truth)
    told, untold = (
        figures(truth, informed_error(stepped.directory, withheld))
        for withheld in ([], ["storm_step"])
    )
    assert max(told.low, told.high, told.while_on["storm_step"]) < 1.1
    assert told.storm == pytest.approx(1, abs=0.1)
    assert untold.low > 1.5


def test_it_does_not_see_the_true_field(stepped, tmp_path):
    changed = shutil.copytree(stepped.directory, tmp_path / "changed")
    with netCDF4.Dataset(changed / "truth.nc", "a") as file:
        for name in ("B_NEC", "B_POLAR_NEC", "B_DAY_NEC", "B_STORM_NEC"):
            file[name][:] = 0
    calibrated = informed_error(stepped.directory) + xr.load_dataset(stepped.truth).B_NEC.values
    good = np.isfinite(calibrated)
    assert good.mean() > 0.95
    assert np.abs(informed_error(changed) - calibrated)[good].max() < 1e-6


def test_the_score_finds_what_was_done_to_a_release(stepped, tmp_path):
    mission = shutil.copytree(stepped.directory, tmp_path / "mission")
    truth = xr.load_dataset(stepped.truth)
    rows, on = np.arange(stepped.rows), truth.ON_storm_step.values
    spread = truth.noise_floor * (1 + on[:, None]) * np.ones(3)
    field = truth.B_NEC + np.random.default_rng(0).normal(0, spread)
    field[rows % 10 == 0] += 1000

    def scored(name, field):
        (tmp_path / name / "netcdf").mkdir(parents=True)
        product = xr.Dataset({"B_NEC": field, "B_ERR": (field.dims, spread)}).assign(
            B_FLAG=("Timestamp", np.int8(rows % 20 == 0)),
            NaN_FLAG=("Timestamp", np.int8(rows % 20 == 10)),
        )
        product.to_netcdf(tmp_path / name / "netcdf" / "month.nc")
        return score(mission, tmp_path / name, keep=True)

    noisy = scored("noisy", field)
    assert noisy.flagged == pytest.approx(0.1, abs=1e-3)
    assert (noisy.covered, noisy.covered_high) == pytest.approx((0.954, 0.954), abs=0.006)
    assert noisy.product.low == pytest.approx(np.sqrt(1 + 3 * on.mean()), rel=0.02)
    assert noisy.product.while_on == pytest.approx({"storm_step": 2}, rel=0.02)
    assert noisy.ratio_high == pytest.approx(noisy.product.high / 1.03, rel=0.05)

    north = truth.B_POLAR_NEC * (truth.QDLatitude > 0)
    damped = scored("damped", field - 0.2 * north - 0.5 * truth.B_STORM_NEC)
    kept = damped.product.polar_north, damped.product.polar_south, damped.product.storm
    assert kept == pytest.approx((0.8, 1, 0.5), abs=0.02)
    assert damped.reachable == noisy.reachable
    assert len(list(mission.glob("informed_*"))) == 1
