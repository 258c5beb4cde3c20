"""Taking columns in and out, and the rule that decides which stay."""

import numpy as np
import pytest
from made_up_fits import equations_of, levels, surplus_of

from platmag.producer.calibration.solver.blocks import Series
from platmag.producer.calibration.solver.keeping import Sweep, Trial, price, surplus

ROWS = 3000
FOLD = np.arange(ROWS) % 5
VECTOR = np.array([1.0, -0.5, 0.7])


@pytest.fixture
def problem():
    """Columns that are far from orthogonal, and two right-hand sides."""
    random = np.random.default_rng(0)
    design = random.normal(size=(200, 12)) + random.normal(size=(200, 1))
    return design, design @ random.normal(size=(12, 2)) + random.normal(size=(200, 2))


def least_squares(design, wanted, inside):
    """The coefficients, and the chi-square that they leave."""
    fit = np.zeros((design.shape[1], wanted.shape[1]))
    fit[inside] = np.linalg.lstsq(design[:, inside], wanted)[0]
    return fit, np.sum((wanted - design @ fit) ** 2)


@pytest.mark.parametrize("start", [[], [3, 4, 5, 9, 10, 11], range(12)])
def test_a_sweep_equals_least_squares_after_every_toggle(problem, start):
    design, wanted = problem
    sweep = Sweep(design.T @ design, design.T @ wanted, np.array(start, int))
    blocks, inside = np.arange(12).reshape(4, 3), np.isin(np.arange(12), start)
    for block in blocks[[0, 1, 0, 3, 2, 1, 1, 0, 3]]:
        sweep.toggle(block)
        inside[block] ^= True
        fit, left = least_squares(design, wanted, inside)
        assert np.isfinite(fit).all()
        assert (sweep.inside == inside).all()
        np.testing.assert_allclose(sweep.coefficients, fit, atol=1e-9)
        others = [inside ^ np.isin(np.arange(12), each) for each in blocks]
        worth = [abs(least_squares(design, wanted, each)[1] - left) for each in others]
        np.testing.assert_allclose(sweep.worth(blocks), worth, rtol=1e-8)


def test_the_surplus_is_the_gain_less_its_standard_error_and_its_price():
    assert surplus(np.full(4, 100.0), 3) == pytest.approx(400 - price(3))
    assert surplus(np.array([80.0, 120]), 3) == pytest.approx(200 - 40 - price(3))
    assert 0 < price(3) < price(30)
    assert surplus(np.array([1e9]), 3) < 0


def judged(effect, values, *, seed=1, sensors=1, inside=True, common=False, known=()):
    """The surplus of `values`, beside a constant and the `known` series, over noise of 1 nT."""
    noise = np.random.default_rng(seed).normal(size=(ROWS, 3, sensors))
    misfit = 20 + noise + np.outer(effect, VECTOR)[:, :, None]
    blocks = {
        "base": Series(np.array([np.ones(ROWS), *known])),
        "tried": Series(np.atleast_2d(values), common=common),
    }
    found = surplus_of(equations_of(blocks, [levels(misfit, fold=FOLD)]), "tried", inside=inside)
    assert np.isfinite(found)
    return found


@pytest.fixture
def column():
    return np.random.default_rng(100).normal(size=ROWS)


@pytest.mark.parametrize(("sensors", "common"), [(1, False), (3, False), (3, True)])
def test_a_real_block_stays_though_it_is_a_fifth_of_the_noise(column, sensors, common):
    assert judged(0.2 * column, column, sensors=sensors, common=common) > 0


def test_each_fold_is_judged_by_the_coefficients_of_the_others(column):
    misfit = np.outer((1 + FOLD) * column, VECTOR)
    gains = []
    for fold in range(5):
        out = fold == FOLD
        fit = np.linalg.lstsq(column[~out, None], misfit[~out])[0]
        gains.append(np.sum(misfit[out] ** 2 - (misfit[out] - column[out, None] * fit) ** 2))
    tables = [levels(misfit[:, :, None], fold=FOLD)]
    found = surplus_of(equations_of({"tried": Series(column[None])}, tables), "tried")
    assert found == pytest.approx(surplus(np.array(gains), 3))


def test_the_verdict_is_the_same_from_inside_the_fit_and_from_outside(column):
    alike = column + np.random.default_rng(101).normal(size=ROWS)
    one, other = (judged(column + alike, column, inside=each, known=[alike]) for each in (1, 0))
    assert one == pytest.approx(other, rel=1e-6)


@pytest.mark.parametrize("width", [1, 30])
def test_no_idle_block_stays(width):
    random = np.random.default_rng(102)
    for seed in range(15):
        assert judged(np.zeros(ROWS), random.normal(size=(width, ROWS)), seed=seed) < 0


def test_a_block_that_acts_in_one_fold_only_goes(column):
    assert judged(30 * column * (FOLD == 2), column) < 0
    assert judged(30 * column * (FOLD == 2), column * (FOLD == 2)) < 0
    assert judged(30 * column * (FOLD >= 2), column * (FOLD >= 2)) > 0


def test_a_block_that_only_repeats_another_goes(column):
    alike = column + 0.1 * np.random.default_rng(103).normal(size=ROWS)
    assert judged(10 * column, alike) > 0
    assert judged(10 * column, alike, known=[column]) < 0


def test_each_fold_gives_its_own_coefficient(column):
    sizes = np.array([1.0, 2, 3, 4, 5])
    misfit = np.outer(sizes[FOLD] * column, [1, 0, 0])[:, :, None]
    equations = equations_of({"tried": Series(column[None])}, [levels(misfit, fold=FOLD)])
    trial = Trial(equations, equations.penalty, np.empty(0, int))
    assert trial.by_fold(equations.places["tried"][:1]) == pytest.approx(sizes)
