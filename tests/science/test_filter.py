"""The filter's parts, each against a closed form."""

import numpy as np
import pytest
from chaosmagpy import load_CHAOS_matfile
from chaosmagpy.coordinate_utils import transform_points
from chaosmagpy.model_utils import power_spectrum

from platmag.reference.design import design
from platmag.reference.gauss import read_gauss, spectrum
from platmag.reference.shc import read_shc
from platmag.reference.synthesis import Expansion, Points
from platmag.science.assimilate.fast import fast_design
from platmag.science.assimilate.model import FieldModel
from platmag.science.assimilate.observations import Values
from platmag.science.assimilate.priors import CorePrior, LithospherePrior, Priors
from platmag.science.assimilate.state import State
from platmag.times import mjd2000

START = np.datetime64("2011-01-01", "ms")


def random_values(count, hours):
    rng = np.random.default_rng(0)
    direction = rng.normal(size=(count, 3))
    return Values(
        time=START + np.sort(rng.choice(hours, count)).astype("m8[h]"),
        position=rng.uniform([-90, -180, 6600], [90, 180, 6900], (count, 3)),
        direction=direction / np.linalg.norm(direction, axis=1, keepdims=True),
        value=rng.normal(0, 20, count),
        variance=rng.uniform(1, 9, count),
        is_vector=rng.random(count) < 0.7,
        platform=rng.integers(-1, 1, count),
        calibration=rng.normal(size=(count, 12)),
    )


@pytest.mark.parametrize("source", ["internal", "external"])
def test_the_design_is_the_synthesis_of_each_coefficient(source):
    values = random_values(70, 1)
    values.position[:2, 0] = -90, 90
    points = Points.geocentric(*values.position.T)
    fields = Expansion.of(np.eye(21 * 23), source).fields(points)
    expected = np.einsum("csn,nc->sn", fields, values.direction)
    assert np.abs(design(points, values.direction, 21, source) - expected).max() < 1e-10


def test_the_filter_equals_the_batch_solution():
    """The batch solution is a Gaussian process's, from the sources' covariance functions."""
    core = CorePrior(degree=2, dipole_power=900, dipole_years=0.01, power=900, years=0.01)
    priors = Priors(core=core, lithosphere=LithospherePrior(degree=21))
    values, epoch = random_values(2300, [0, 1, 5, 24, 25, 200]), START + np.timedelta64(9, "D")
    state = State.new(priors)
    state.add_platforms(["one"])
    state.take(values, "")
    estimate = state.estimate(epoch)
    model = FieldModel.of(estimate, 8, epoch)

    sources = state.sources
    changing, static = sources.designs(values)
    rate_variance, core_variance, static_variance = np.split(sources.static_variance, [8, 16])
    tau = 365.25 * np.sqrt(core_variance / rate_variance)
    fast_days = np.repeat([3650, 10, 0.6, 0.6, 0.02, 30], [2, 8, 9, 12, 9, 12])
    days, step = np.unique((epoch - values.time) / np.timedelta64(1, "D"), return_inverse=True)
    lag = np.abs(days[:, None] - days)[..., None]
    kernels = np.dstack(
        [
            core_variance * (1 + lag / tau) * np.exp(-lag / tau),
            sources.changing_variance[16:] * np.exp(-lag / fast_days),
        ]
    )
    covariance = (static.T * static_variance) @ static + np.diag(values.variance)
    for first, kernel in enumerate(kernels):
        covariance[step == first] += changing[:, step == first].T @ (kernel[step].T * changing)
    u = days[step] / tau[:, None]
    seen = core_variance[:, None] * np.exp(-u) * changing[:8]
    cross = np.vstack(
        [-seen * u * 365.25 / tau[:, None], seen * (1 + u), static_variance[:, None] * static]
    )
    weights = np.linalg.solve(covariance, np.c_[values.value, cross.T])
    variance = sources.static_variance - np.einsum("kn,nk->k", cross, weights[:, 1:])

    for ours, batch in (model.mean, cross @ weights[:, 0]), (model.std, np.sqrt(variance)):
        assert np.isfinite(batch).all()
        assert np.r_[ours.secular_variation, ours.field] == pytest.approx(batch, 1e-6, 1e-8)
    assert estimate.chi_squared == pytest.approx(values.value @ weights[:, 0])


@pytest.mark.parametrize(("frame", "row"), [("gsm", 0), ("sm", 2)])
def test_the_magnetosphere_turns_with_its_frame(frame, row):
    values = random_values(50, 9000)
    latitude, longitude, _ = values.position.T
    values.direction[:] = 0, 0, 1
    colatitude, _ = transform_points(
        90 - latitude, longitude, time=mjd2000(values.time), reference=frame
    )
    downward = fast_design(Priors(), values)[row]
    assert downward == pytest.approx(np.cos(np.radians(colatitude)), abs=1e-3)


def test_the_priors_follow_published_models(test_data):
    path = test_data / "reference" / "CHAOS-7.8.mat"
    chaos, theirs = read_gauss(path, START), load_CHAOS_matfile(str(path))
    rate = theirs.synth_coeffs_tdep(mjd2000(START), deriv=1)
    assert spectrum(chaos.secular_variation) == pytest.approx(power_spectrum(rate))
    degree, priors = np.arange(1, 121), Priors()
    core, crust = priors.core.spectrum(degree), priors.lithosphere.spectrum(degree)
    lcs = read_shc(test_data / "formats" / "LCS-1.shc").coefficients[0]
    ratios = [
        spectrum(chaos.field)[:120] / (core + crust),
        spectrum(rate)[:15] / (core / priors.core.time_scale_years(degree) ** 2)[:15],
        spectrum(lcs)[15:120] / crust[15:],
    ]
    for ratio in ratios:
        assert np.abs(np.log(ratio)).max() < np.log(4)
        assert abs(np.log(ratio).mean()) < np.log(1.5)
