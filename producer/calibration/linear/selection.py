"""Choose housekeeping terms, a few in each round, by the solver's one rule.

First on the rows where the reference is the truth. Then on all observations, for sources that
those rows never see; such a source must also stand out from nature where it acts.
"""

from collections.abc import Hashable

import numpy as np

from platmag.arrays import Floats, Ints, evenly
from platmag.producer.calibration.adjustment import Adjustment
from platmag.producer.calibration.linear.priming import prime
from platmag.producer.calibration.linear.proposals import (
    Proposals,
    likely_causes,
    main_directions,
    plain_offsets,
)
from platmag.producer.calibration.linear.terms import Factor, Term, features_of
from platmag.producer.calibration.solver.blocks import Block
from platmag.producer.calibration.solver.keeping import Trial, price
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.calibration.solver.weights import SHARP_S
from platmag.producer.features.pool import FeaturePool
from platmag.producer.preparation.shifts import Shifts

_MOST_COLUMNS, _ROWS_PER_COLUMN = 300, 25
_MOST_TURNS, _MOST_ROUNDS, _PATIENCE = 3, 5, 10
_MEMORY_ROWS = 20_000
_AMPLE_S = 4 * 86_400
"""Of a mission's trusted rows. With more, memories earn their places one by one."""
_FILL_COST = 0.5
"""The share of the misfit that a term must remove for each share of rows that it marks filled."""


class Selection:
    def __init__(
        self,
        adjustment: Adjustment,
        pool: FeaturePool,
        forced: list[str],
        *,
        always_prime: bool = False,
    ) -> None:
        self._fit, self._pool, self._always_prime = adjustment, pool, always_prime
        self.forced = [Term((Factor(name),), "offset") for name in forced]
        self._begun = self.has_new_memory = False
        self._unseen: set[Term] = set()
        """Terms that the trusted rows alone would not keep."""
        adjustment.blocks |= {term: adjustment.series_of(term) for term in self.forced}

    @property
    def doubtful(self) -> list[Hashable]:
        return [term for term in self._fit.terms[::-1] if term not in {*self.forced, *self._unseen}]

    def extend(
        self, shifts: Shifts, *, with_angles: bool = False, with_memory: bool = False
    ) -> None:
        fit = self._fit
        if not fit.measurements.features.names:
            return
        if with_angles:
            self._pool.add_angles(shifts)
            fit.use_features(self._pool.values)
        memories = self._remember(shifts) if with_memory else []
        self._choose(new_memories=bool(memories))
        self._begun = True
        self._pool.refresh(features_of(fit.terms), shifts)
        fit.use_features(self._pool.values)
        self.has_new_memory = bool(set(memories) & set(features_of(fit.terms)))

    def _remember(self, shifts: Shifts) -> list[str]:
        """Of the columns in use, and of those whose value or trend best matches the misfit."""
        fit, features = self._fit, self._pool.values
        levels = fit.observations()[0]
        levels = levels[fit.targets.trusted[levels.rows]]
        likely = likely_causes(features, levels, fit.windows.rows(SHARP_S / 2))
        some = levels[evenly(np.arange(len(levels)), _MEMORY_ROWS)]
        pull, weight = main_directions(some.weights @ some.misfit), some.weights.mean
        pull /= np.sqrt(np.mean(pull**2 / weight[:, None]))
        names = list(dict.fromkeys(features_of(fit.terms) + likely))
        memories = self._pool.remember(names, some.rows, pull, weight, price(0), shifts)
        fit.use_features(self._pool.values)
        return memories

    def _choose(self, *, new_memories: bool) -> None:
        """What the changes explain gives the levels more weight, and so the two take turns."""
        fit = self._fit
        proposals = Proposals(fit.measurements.features, fit.field, fit.targets.trusted)
        is_short = fit.targets.trusted.sum() * fit.windows.step_s <= _AMPLE_S
        # A lag, too, may gain nothing without its column.
        if not self._begun or (new_memories and (is_short or self._always_prime)):
            prime(fit, proposals)
        for _ in range(_MOST_TURNS):
            self._on_trusted_rows(proposals)
            if not self._on_all_observations():
                break

    def _on_trusted_rows(self, proposals: Proposals) -> None:
        fit, trusted = self._fit, self._fit.targets.trusted
        for number in range(_MOST_ROUNDS):
            levels = fit.observations()[0]
            levels = levels[trusted[levels.rows]]
            seen = [term for term in fit.terms if term not in self._unseen]
            new = proposals.of(seen, levels, any_pair=number < 2)
            if not self._round([levels], seen, new, seen) and (number or seen):
                break

    def _on_all_observations(self) -> bool:
        """True if a term has joined."""
        fit, before = self._fit, set(self._fit.terms)
        tables, seen = fit.observations(searching=True), before - self._unseen
        new = plain_offsets(fit.measurements.features, tables)
        self._round(tables, fit.terms, new, [term for term in fit.terms if term not in seen])
        if unseen := set(fit.terms) - seen - set(self.forced):
            tables = fit.observations(searching=True)
            fit.drop(term for term in unseen if not self._stands_out(term, tables))
        self._unseen = unseen & set(fit.terms)
        fit.refit(only=fit.series)
        return bool(set(fit.terms) - before)

    def _round(
        self, tables: list[Observations], terms: list[Term], new: list[Term], doubtful: list[Term]
    ) -> int:
        """Refit with `terms`, add the best of `new`, and drop those of `doubtful` that are then
        needless. Returns how many were added."""
        fit = self._fit
        inside: list[Hashable] = [*(key for key in fit.series if not isinstance(key, Term)), *terms]
        new = [term for term in new if term not in fit.blocks]
        blocks: dict[Hashable, Block] = {key: fit.narrowed(key) for key in inside}
        blocks |= {term: fit.series_of(term) for term in new}
        equations = fit.equations(blocks, tables)
        trial = Trial(equations, equations.penalty, equations.places_of(inside))
        places = equations.places
        total = (
            sum(np.vdot(each.misfit, each.weights @ each.misfit) for each in tables) / fit.sensors
        )

        def earns_its_place(term: Term) -> bool:
            others = [key for key in inside if isinstance(key, Term) and key != term]
            more_filled = self._filled([*others, term]) - self._filled(others)
            return trial.surplus(places[term]) > _FILL_COST * more_filled * total

        room = min(_MOST_COLUMNS, int(fit.targets.trusted.sum()) // _ROWS_PER_COLUMN)
        room -= sum(term.width for term in fit.terms)
        added, failures = [], 0
        while new and room > 0 and failures < _PATIENCE:
            worth = self._worth(trial, [places[term] for term in new])
            if not worth.any():
                break
            best = new.pop(int(np.argmax(worth)))
            if earns_its_place(best):
                trial.sweep.toggle(places[best])
                inside.append(best)
                added.append(best)
                room, failures = room - best.width, 0
            else:
                failures += 1
        doubtful = [term for term in [*doubtful, *added] if term not in self.forced]
        order = np.argsort(self._worth(trial, [places[term] for term in doubtful]), kind="stable")
        for term in (doubtful[number] for number in order):
            if not earns_its_place(term):
                trial.sweep.toggle(places[term])
                inside.remove(term)
                fit.drop([term])
        coefficients = trial.sweep.coefficients
        fit.blocks |= {key: blocks[key] for key in added if key in inside}
        fit.coefficients |= {key: coefficients[places[key]] for key in inside}
        return len(set(added) & set(inside))

    def _worth(self, trial: Trial, places: list[Ints]) -> Floats:
        """The chi-square that each removes beyond its price, per coefficient; at least zero."""
        sizes, worth = np.array([len(each) for each in places]), np.zeros(len(places))
        for size in np.unique(sizes):
            alike = np.flatnonzero(sizes == size)
            removed = (
                trial.sweep.worth(np.array([places[each] for each in alike])) / self._fit.sensors
            )
            worth[alike] = np.maximum(removed - price(size * self._fit.sensors), 0) / size
        return worth

    def _filled(self, terms: list[Term]) -> float:
        gaps = self._fit.measurements.features.filled
        masks = [gaps[name] for name in features_of(terms) if name in gaps]
        return float(np.logical_or.reduce(masks).mean()) if masks else 0.0

    def _stands_out(self, term: Term, tables: list[Observations]) -> bool:
        """Whether it is larger than what remains, where it acts. A column that only tracks some
        natural current explains a small part of a large residual."""
        effect = np.moveaxis(self._fit.blocks[term].effect(self._fit.coefficients[term]), 0, -1)
        margin = 0.0
        for table in tables:
            own = np.moveaxis(table.of(effect), -1, 0)
            weighted = table.weights @ own
            size, left = (np.einsum("nis,nis->n", weighted, each) for each in (own, table.misfit))
            margin += size @ size - left @ left
        return margin > 0
