"""The normal equations and their solution, against a dense weighted least squares."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.linalg
from made_up_fits import equations_of, levels

from platmag.frames import unit_vectors
from platmag.producer.calibration.solver.blocks import Patterns, Series, hats, outer_rows
from platmag.producer.calibration.solver.equations import Equations
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.calibration.solver.solution import narrowed_penalty, solve
from platmag.producer.calibration.solver.weights import Weights

ROWS = 300


def assert_close(found, wanted, share=1e-7):
    assert np.isfinite(wanted).all()
    assert np.abs(wanted).max() > 0
    np.testing.assert_allclose(found, wanted, rtol=0, atol=share * np.abs(wanted).max())


def made_up_blocks(random, rows=ROWS):
    """Patterns and series are mixed, as the equations put them in another order."""
    one, other = (hats(np.linspace(0, 1, knots), random.random(rows)) for knots in (4, 3))
    return {
        "hats": Patterns(random.normal(size=(rows, 2, 3)), one),
        "two series": Series(random.normal(size=(2, rows))),
        "mixed": Patterns(
            random.normal(size=(rows, 2, 3)), outer_rows(one, other), random.normal(size=(12, 5))
        ),
        "one series": Series(random.normal(size=(1, rows)), prior_nt=0.05),
        "constant": Patterns.constant(random.normal(size=(rows, 1, 3))),
    }


def dense(block):
    """Shape (rows, 3, coefficients)."""
    if isinstance(block, Series):
        return np.einsum("kn,ij->nikj", block.values, np.eye(3)).reshape(-1, 3, block.size)
    basis = block.basis.toarray() if block.mixing is None else block.basis @ block.mixing
    return np.einsum("nf,npi->nifp", basis, block.vectors).reshape(-1, 3, block.size)


def made_up_table(random, kind, sensors, rows=ROWS):
    used = 1 + np.flatnonzero(random.random(rows - 1) < 0.9)
    across = random.uniform(0.5, 1, len(used)) * (kind != "strength")
    along = across + random.uniform(1, 5, len(used)) * (kind != "round")
    weights = Weights(unit_vectors(random.normal(size=(len(used), 3))), along, across)
    misfit = random.normal(size=(len(used), 3, sensors))
    return Observations(used, kind == "changes", misfit, weights, random.integers(0, 3, len(used)))


def whitened(blocks, tables):
    """The design and the misfits, each times the root of its weight."""
    designs, misfits = [], []
    for table in tables:
        columns = []
        for block in blocks.values():
            own = dense(block)[table.rows]
            if table.are_changes:  # which say nothing of patterns
                own = (own - dense(block)[table.rows - 1]) * isinstance(block, Series)
            columns.append(own)
        weights = table.weights
        on_field = weights.direction[:, :, None] * weights.direction[:, None]
        root = np.sqrt(weights.along)[:, None, None] * on_field
        root += np.sqrt(weights.across)[:, None, None] * (np.eye(3) - on_field)
        designs.append(np.vstack(root @ np.concatenate(columns, axis=2)))
        misfits.append(np.vstack(root @ table.misfit))
    return np.vstack(designs), np.vstack(misfits)


def prior_rows(blocks):
    return np.diag(np.concatenate([np.full(each.size, 1 / each.prior_nt) for each in blocks]))


def solved(equations, keys=None, penalty=None):
    penalty = equations.penalty if penalty is None else penalty
    return solve(equations, list(keys or equations.places), penalty)


def joined(parts, keys):
    return np.concatenate([parts[key] for key in keys])


def test_the_effect_of_a_block_is_its_columns_times_its_coefficients():
    random = np.random.default_rng(0)
    for block in made_up_blocks(random).values():
        coefficients = random.normal(size=(block.size, 2))
        assert_close(block.effect(coefficients), dense(block) @ coefficients)


def test_hats_run_straight_between_knots_and_hold_beyond_them():
    knots, heights = np.array([0.0, 1, 4]), np.array([2.0, -1, 5])
    place = np.array([-3, 0, 0.5, 1, 2, 4, 9])
    assert_close(hats(knots, place) @ heights, [2, 2, 0.5, -1, 1, 5, 5])


@pytest.mark.parametrize("sensors", [1, 3])
@pytest.mark.parametrize(
    "kinds", ["round", "vector", "strength", "changes", "vector strength changes"]
)
def test_each_fold_has_the_sums_of_a_dense_design(kinds, sensors):
    random = np.random.default_rng(1)
    blocks = made_up_blocks(random)
    tables = [made_up_table(random, kind, sensors) for kind in kinds.split()]
    equations = equations_of(blocks, tables)
    order = equations.places_of(list(blocks))
    assert len(equations.gram) == 3
    for fold, (gram, right) in enumerate(zip(equations.gram, equations.right, strict=True)):
        design, misfit = whitened(blocks, [each[each.fold == fold] for each in tables])
        assert_close(gram[np.ix_(order, order)], design.T @ design)
        assert_close(right[order], design.T @ misfit)


def test_a_long_table_loses_no_row():
    random, rows = np.random.default_rng(2), 16_000
    blocks, tables = made_up_blocks(random, rows), [made_up_table(random, "vector", 1, rows)]
    equations, (design, misfit) = equations_of(blocks, tables), whitened(blocks, tables)
    assert_close(equations.right.sum(axis=0)[equations.places_of(list(blocks))], design.T @ misfit)


@pytest.mark.parametrize("keys", [None, ["mixed", "one series"]])
def test_the_solution_is_that_of_least_squares_with_the_priors(keys):
    random = np.random.default_rng(3)
    blocks = made_up_blocks(random)
    tables = [made_up_table(random, kind, 2) for kind in ("vector", "strength", "changes")]
    used = {key: blocks[key] for key in keys or blocks}
    (design, misfit), priors = whitened(used, tables), prior_rows(used.values())
    wanted = np.linalg.lstsq(
        np.vstack([design, priors]), np.pad(misfit, ((0, len(priors)), (0, 0)))
    )
    found = solved(equations_of(blocks, tables), keys).coefficients
    assert set(found) == set(used)
    assert_close(joined(found, used), wanted[0])


def test_a_common_block_has_one_set_of_coefficients_for_all_sensors():
    random, sensors = np.random.default_rng(4), 3
    blocks = made_up_blocks(random)
    common = {key: replace(blocks.pop(key), common=True) for key in ("hats", "two series")}
    tables = [made_up_table(random, kind, sensors) for kind in ("vector", "changes")]
    (own, misfit), (shared, _) = whitened(blocks, tables), whitened(common, tables)
    priors = prior_rows(blocks.values())
    own = np.vstack([own, priors])
    shared, misfit = (np.pad(each, ((0, len(priors)), (0, 0))) for each in (shared, misfit))
    design = np.hstack([scipy.linalg.block_diag(*[own] * sensors), np.vstack([shared] * sensors)])
    apart, alike = np.split(np.linalg.lstsq(design, misfit.T.ravel())[0], [sensors * len(priors)])
    found = solved(equations_of(common | blocks, tables)).coefficients
    assert_close(joined(found, blocks), apart.reshape(sensors, -1).T)
    assert_close(joined(found, common), np.tile(alike[:, None], sensors))


def test_a_step_from_any_coefficients_ends_at_the_same_solution():
    random = np.random.default_rng(5)
    blocks, table = made_up_blocks(random), made_up_table(random, "vector", 2)
    present = {key: random.normal(size=(blocks[key].size, 2)) for key in ("mixed", "one series")}
    effect = sum(dense(blocks[key]) @ each for key, each in present.items())
    stepped = Equations.of(
        blocks, [replace(table, misfit=table.misfit - effect[table.rows])], present
    )
    direct = equations_of(blocks, [table])
    assert_close(*(joined(solved(each).coefficients, blocks) for each in (stepped, direct)))


def test_columns_that_repeat_one_another_share_their_effect():
    values = 1e4 * np.random.default_rng(6).normal(size=(1, ROWS))
    misfit = np.outer(values, [2.0, -4, 6])[:, :, None]
    found = solved(equations_of({"one": Series(values), "copy": Series(values)}, [levels(misfit)]))
    assert_close(joined(found.coefficients, ["one", "copy"]).ravel(), [1, -2, 3] * 2, share=1e-4)


def test_means_over_rows_give_the_same_fit_and_keep_every_row():
    random, rows = np.random.default_rng(7), 3000
    block = Series(np.sin(np.arange(rows) / np.array([[40], [90]])))
    true = random.normal(size=(6, 1))
    table = levels(dense(block) @ true, fold=np.arange(rows) // 700)
    table = table[random.random(rows) < 0.95]
    tables = table.averaged(5, paired=np.arange(rows) % 333 > 0)
    assert sum(each.width * len(each) for each in tables) == len(table)
    assert sum(len(each) for each in tables) < len(table) / 2
    averaged, plain = (equations_of({"slow": block}, each) for each in (tables, [table]))
    assert_close(solved(averaged).coefficients["slow"], true)
    assert_close(averaged.gram, plain.gram, share=0.01)


def test_the_draws_have_the_covariance_of_the_coefficients():
    random = np.random.default_rng(8)
    blocks, tables = made_up_blocks(random), [made_up_table(random, "strength", 1)]
    blocks["alike"] = Series(blocks["two series"].values + random.normal(0, 0.3, (2, ROWS)))
    blocks["hats"] = replace(blocks["hats"], common=True)
    design = np.vstack([whitened(blocks, tables)[0], prior_rows(blocks.values())])
    draws = joined(solved(equations_of(blocks, tables)).draws(20_000), blocks)
    white = np.linalg.cholesky(design.T @ design).T @ draws
    assert_close(white @ white.T / 20_000, np.eye(len(white)), share=0.04)


def test_the_draws_are_as_large_as_the_errors_of_the_sensors_mean():
    random = np.random.default_rng(9)
    blocks = {"idle": Series(random.normal(size=(100, 1000)))}
    solution = solved(equations_of(blocks, [levels(random.normal(0, 2, (1000, 3, 4)), 2)]))
    errors, draws = solution.coefficients["idle"].mean(axis=1), solution.draws(200)["idle"]
    assert errors.std() / draws.std() == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(("sensors", "common"), [(1, False), (3, False), (3, True)])
def test_priors_narrow_to_the_size_of_each_family(sensors, common):
    random, rows = np.random.default_rng(10), 2000
    families = np.repeat([0, 1, 2, -1], 60)
    block = Series(random.normal(size=(80, rows)), families=families, common=common)
    true = random.normal(size=(240, 1)) * np.array([5, 0.2, 0, 0])[families, None]
    misfit = dense(block) @ true + random.normal(size=(rows, 3, sensors))
    equations = equations_of({"all": block}, [levels(misfit)])
    penalty = narrowed_penalty(equations)
    wide, narrowed = (
        solved(equations, penalty=each).coefficients["all"] for each in (None, penalty)
    )
    prior = penalty**-0.5
    assert np.isfinite(prior).all()
    # The weights are those of the sensors' mean, and so is the prior of a sensor's own column.
    scale = 1 if common else np.sqrt(sensors)
    for family in (0, 1):
        own = families == family
        assert scale * prior[own] == pytest.approx(true[own].std(), rel=0.1)
        assert np.vdot(narrowed[own].mean(axis=1), true[own]) / np.sum(true[own] ** 2) > 0.95
    assert narrowed[families == 2].std() < 0.3 * wide[families == 2].std()
    assert (penalty[families < 0] == equations.penalty[families < 0]).all()


def test_a_prior_is_never_widened():
    values = np.random.default_rng(11).normal(size=(4, ROWS))
    block = Series(values, prior_nt=0.1, families=np.zeros(12, int))
    equations = equations_of({"large": block}, [levels(dense(block) @ np.full((12, 1), 50.0))])
    assert_close(narrowed_penalty(equations), np.full(12, 100.0))
