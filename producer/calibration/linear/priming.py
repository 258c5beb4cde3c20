"""A generous first choice of terms, for the selection to prune.

Sources that the fit still lacks lower the weights of all rows. Among few rows no one of them can
then earn its place, though all of them together would.
"""

from collections.abc import Hashable

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.producer.calibration.adjustment import Adjustment
from platmag.producer.calibration.linear.proposals import Proposals
from platmag.producer.calibration.solver.blocks import Block
from platmag.producer.calibration.solver.keeping import Trial

_ROUNDS, _MOST_COLUMNS = 4, 40
_OBSERVATIONS_PER_COLUMN = 12
_NEW = 1e-6
"""The least share of a term that the others must lack. If all states of a mode were in, each would
seem needless, and the pruning might take the one that acts."""


def prime(fit: Adjustment, proposals: Proposals) -> None:
    """Add the terms that fit the trusted rows best, whatever their price."""
    trusted = fit.targets.trusted
    room = min(_MOST_COLUMNS, fit.targets.reference[trusted].size // _OBSERVATIONS_PER_COLUMN)
    for number in range(1, _ROUNDS + 1):
        levels = fit.observations()[0]
        levels = levels[trusted[levels.rows]]

        new = [term for term in proposals.of([], levels, any_pair=False) if term not in fit.blocks]
        blocks: dict[Hashable, Block] = {key: fit.narrowed(key) for key in fit.series}
        blocks |= {term: fit.series_of(term) for term in new}
        equations = fit.equations(blocks, [levels])
        sweep = Trial(equations, equations.penalty, equations.places_of(fit.series)).sweep
        gram = equations.gram.sum(axis=0) + np.diag(equations.penalty)
        while new and sum(term.width for term in fit.terms) < room * number / _ROUNDS:
            worth = [sweep.worth(equations.places[term][None])[0] / term.width for term in new]
            best = new.pop(int(np.argmax(worth)))
            if _is_new(gram, np.flatnonzero(sweep.inside), equations.places[best]):
                sweep.toggle(equations.places[best])
                fit.blocks[best] = blocks[best]
        fit.refit(only=fit.series)
    # Where the field keeps one direction, a gain can mimic an offset. The offset is likelier.
    gains = [term for term in fit.terms[::-1] if term.kind == "gain"]
    fit.refit(gains, only=fit.series)


def _is_new(gram: Floats, inside: Ints, columns: Ints) -> bool:
    shared, own = gram[np.ix_(inside, columns)], gram[columns, columns].sum()
    made = np.vdot(shared, np.linalg.solve(gram[np.ix_(inside, inside)], shared))
    return bool(own - made > _NEW * own)
