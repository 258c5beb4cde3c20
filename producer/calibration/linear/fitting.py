"""Choose the terms of a linear calibration, and fit their coefficients."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats, Ints, evenly
from platmag.frames import lengths
from platmag.producer.calibration.alignment import FIELD_SCALE_NT, Alignment, fit_alignments
from platmag.producer.calibration.data import Measurements, Targets
from platmag.producer.calibration.linear.folds import validation_error
from platmag.producer.calibration.linear.model import Linear, Sensor
from platmag.producer.calibration.linear.selection import select_terms
from platmag.producer.calibration.linear.terms import (
    PRODUCTS,
    Term,
    base_columns,
    design_matrix,
    features_of,
)
from platmag.producer.calibration.robust import fit_correction, huber_weights, robust_sigma
from platmag.producer.calibration.timeline import Timeline
from platmag.threads import in_threads

_POLAR_WEIGHT = 0.25
_LEAST_DAMPING, _DAMPINGS = 1e-8, (0, 1e-5, 1e-4, 1e-3, 1e-2)
_DAMPING_ROWS, _DAMPING_GAIN = 20_000, 0.01
_SHARED_ROWS = 0.7
"""Sensors that read together in this share of their rows choose their terms together."""


@dataclass(frozen=True)
class Effort:
    selection_rows: int
    fit_rows: int
    """Both count the rows at low latitudes."""
    rounds: int
    """Of bends and products."""


ROUGH = Effort(selection_rows=20_000, fit_rows=30_000, rounds=3)
FULL = Effort(selection_rows=50_000, fit_rows=200_000, rounds=6)


class LinearFit:
    def __init__(
        self, measurements: Measurements, targets: Targets, timeline: Timeline, effort: Effort
    ) -> None:
        self._measurements, self._timeline, self._effort = measurements, timeline, effort
        self._period = timeline.period(measurements.time)
        self._sensors = fit_alignments(measurements, targets, timeline)

    def select(self, targets: Targets) -> dict[int, list[Term]]:
        """The terms for each sensor."""
        terms: dict[int, list[Term]] = {}
        for group, rows in self._groups():
            chosen = self._select([self._sensors[number][0] for number in group], rows, targets)
            terms |= {self._sensors[number][0].sensor: chosen for number in group}
        return terms

    def solve(self, terms: dict[int, list[Term]], targets: Targets) -> Linear:
        def solve_one(sensor: tuple[Alignment, Bools]) -> Sensor:
            alignment, own = sensor[0], terms[sensor[0].sensor]
            part = self._measurements.with_features(features_of(own))
            complete = sensor[1] & ~part.features.any_filled()
            sound = complete if complete.sum() > sensor[1].sum() / 2 else sensor[1]
            rows, polar_weight = _thinned(sound, targets, self._effort.fit_rows)
            part = part.on(rows)
            aligned = alignment.apply(part.readings, self._period[rows])
            design = design_matrix(
                aligned / FIELD_SCALE_NT, part.time, self._timeline, own, part.features
            )
            own_targets = targets.on(rows)
            damping = _damping(design, own_targets.reference - aligned, own_targets, self._timeline)
            coefficients = fit_correction(
                design,
                aligned,
                own_targets.reference,
                own_targets.low_latitude,
                polar_weight,
                damping,
            )
            return Sensor(alignment=alignment, terms=own, coefficients=coefficients)

        return Linear(timeline=self._timeline, sensors=in_threads(solve_one, self._sensors))

    def _groups(self) -> list[tuple[list[int], Bools]]:
        groups: list[tuple[list[int], Bools]] = []
        for number, (_, rows) in enumerate(self._sensors):
            for place, (group, shared) in enumerate(groups):
                most = max(self._sensors[member][1].sum() for member in [*group, number])
                if (shared & rows).sum() >= _SHARED_ROWS * most:
                    groups[place] = [*group, number], shared & rows
                    break
            else:
                groups.append(([number], rows))
        return groups

    def _select(self, alignments: list[Alignment], sound: Bools, targets: Targets) -> list[Term]:
        rows, _ = _thinned(sound, targets, self._effort.selection_rows)
        readings, part = self._measurements.readings[rows], targets.on(rows)
        aligned = np.stack(
            [each.apply(readings, self._period[rows]) for each in alignments], axis=1
        )
        field = aligned.mean(axis=1) / FIELD_SCALE_NT
        base = base_columns(field, self._measurements.time[rows], self._timeline)
        base = np.column_stack([base, part.natural_shapes])
        wanted = (part.reference[:, None] - aligned).reshape(len(rows), -1)
        low = part.low_latitude
        misfit = lengths(wanted - base @ np.linalg.lstsq(base[low], wanted[low])[0])
        weights: Floats = huber_weights(misfit, robust_sigma(misfit[low]))
        features = self._measurements.features
        return select_terms(base, field, wanted, weights, features, rows, part, self._effort.rounds)


def _damping(design: Floats, wanted: Floats, targets: Targets, timeline: Timeline) -> Floats:
    """A ridge on the field's products if validation asks for one, as on a noisy mission."""
    least = np.full(design.shape[1], _LEAST_DAMPING)
    products = np.zeros(design.shape[1])
    products[4 * timeline.periods :][: len(PRODUCTS)] = 1
    low = evenly(np.flatnonzero(targets.low_latitude), _DAMPING_ROWS)
    folds = [low[targets.fold[low] == each] for each in np.unique(targets.fold[low])]
    if len(folds) < 2:
        return least
    parts = [(design[rows], wanted[rows]) for rows in folds]
    gram, cross = (
        np.array([part.T @ part for part, _ in parts]),
        np.array([part.T @ own for part, own in parts]),
    )
    ridges = [least + strength * products for strength in _DAMPINGS]
    errors = np.sum(wanted[low] ** 2) + np.array(
        [validation_error(gram, cross, np.diag(len(low) * ridge)) for ridge in ridges]
    )
    return (
        ridges[int(np.argmin(errors))] if errors.min() < (1 - _DAMPING_GAIN) * errors[0] else least
    )


def _thinned(sound: Bools, targets: Targets, most_low: int) -> tuple[Ints, float]:
    """Rows to fit, and the weight that gives the polar ones as much say as before thinning."""
    low, high = (
        np.flatnonzero(sound & zone) for zone in (targets.low_latitude, ~targets.low_latitude)
    )
    some_low, some_high = evenly(low, most_low), evenly(high, most_low // 10)
    weight = _POLAR_WEIGHT * (len(some_low) / len(low)) * (len(high) / max(1, len(some_high)))
    return np.sort(np.concatenate([some_low, some_high])), weight
