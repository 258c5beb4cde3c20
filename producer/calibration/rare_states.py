"""Keep the states that a random sample of the training rows nearly misses, if they matter."""

import numpy as np

from platmag.arrays import Bools, Floats, Ints, evenly
from platmag.frames import lengths
from platmag.producer.calibration.data import Measurements
from platmag.producer.calibration.hybrid import HybridModel
from platmag.producer.calibration.run import Run
from platmag.producer.features.sampling import RARE_ROWS
from platmag.producer.features.survey import FeatureSurvey
from platmag.producer.features.values import sample_features
from platmag.producer.preparation.shifts import Shifts
from platmag.times import utc_to_tai

_WRONG_SIGMAS = 2.5
_FEWEST_ROWS = 10
_MOST_STATES = 1000


def rows_of_rare_causes(
    run: Run, survey: FeatureSurvey, first: HybridModel, shifts: Shifts
) -> Ints:
    """Training rows of each rare state in which the first fit is mostly wrong."""
    states = _rows_of_states(run, survey.rare_spells)[:_MOST_STATES]
    causes: list[Ints] = [np.empty(0, int)]
    if states:
        numbers = np.unique(np.concatenate(states))
        wrong = _wrong(run, numbers, survey, first, shifts)
        for state in states:
            judged = np.searchsorted(numbers, state[run.prepared.low_latitude[state]])
            if len(judged) >= _FEWEST_ROWS and wrong[judged].mean() > 0.5:
                causes.append(state)
    return np.concatenate(causes)


def _rows_of_states(run: Run, spells_of_states: list[Floats]) -> list[Ints]:
    numbers = np.flatnonzero(run.training)
    tai_us, states = utc_to_tai(run.prepared.time[numbers]), []
    for spells in spells_of_states:
        edges = np.searchsorted(tai_us, spells.astype(int))
        states.append(
            evenly(np.concatenate([numbers[start:end] for start, end in edges]), RARE_ROWS)
        )
    return [state for state in states if len(state) >= _FEWEST_ROWS]


def _wrong(
    run: Run, numbers: Ints, survey: FeatureSurvey, first: HybridModel, shifts: Shifts
) -> Bools:
    rows, targets = run.take(numbers, shifts)
    features = [survey.features[name] for name in first.linear.features]
    (values,), _ = sample_features(run.inputs, features, rows, shifts, np.zeros(1, int))
    prediction = first.predict(Measurements(rows.time, rows.readings, values))
    usual = np.sqrt(np.einsum("nii->n", prediction.covariance))
    wrong: Bools = lengths(prediction.field - targets.reference) > _WRONG_SIGMAS * usual
    return wrong | prediction.disputed
