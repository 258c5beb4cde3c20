"""The default method's fit, as far as it needs no orbit."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.frames import lengths
from platmag.producer.calibration.alignment import Alignment, fit_alignments
from platmag.producer.calibration.combination import Combination
from platmag.producer.calibration.data import Measurements, Targets
from platmag.producer.calibration.linear.model import Linear
from platmag.producer.calibration.linear.selection import Selection
from platmag.producer.calibration.projection import ProjectedAdjustment
from platmag.producer.calibration.timeline import Timeline
from platmag.producer.features.pool import FeaturePool
from platmag.producer.in_memory.table import CalibratorInputError
from platmag.producer.preparation.shifts import Shifts

FEWEST_ROWS = 50
_FOLDS, _STRETCHES = 5, 25
_MOST_PASSES = 3
_LOST_SHARE = 0.5
"""Of the reference's own scatter: a sensor that misses by more does not measure it."""
_ALL_TIME = np.array(["0001-01-01", "9999-01-01"], "M8[us]")


@dataclass(frozen=True)
class TableModel:
    linear: Linear
    combination: Combination
    is_strength: bool

    def predict(self, measurements: Measurements) -> Floats:
        """NaN where no calibrated sensor reads."""
        fields = _compared(self.linear.fields(measurements), self.is_strength)
        field, reads = np.full((len(fields), 3), np.nan), ~np.isnan(fields[:, :, 0]).all(axis=1)
        if reads.any():
            field[reads] = self.combination.predict(fields[reads]).field
        return field[:, 0] if self.is_strength else field


def fit_table(
    time: Times,
    readings: Floats,
    reference: Floats,
    pool: FeaturePool,
    forced: list[str],
    *,
    memory: bool,
    drift: bool,
) -> TableModel:
    """Times rise strictly, and each row has a reference."""
    measurements, is_strength = Measurements(time, readings, pool.values), reference.ndim == 1
    targets = Targets(reference, np.zeros(len(time)), np.ones(len(time), bool), _folds(len(time)))
    timeline = Timeline.with_drift([], time[[0, -1]], _ALL_TIME)
    if not drift:
        timeline = Timeline(breaks=[], drift_knots=[])
    alignments = _measuring(
        fit_alignments(measurements, targets, timeline, FEWEST_ROWS), readings, reference
    )
    fit = ProjectedAdjustment.first_fit(measurements, targets, timeline, alignments)
    # A table's sources may be as large as the field, and then hide one another at any length.
    selection = Selection(fit, pool, forced, always_prime=True)
    selection.extend(Shifts(), with_angles=True)
    for _ in range(_MOST_PASSES):
        fit.refit(selection.doubtful)
        terms = set(fit.terms)
        selection.extend(Shifts(), with_memory=memory)
        if set(fit.terms) <= terms:
            break
    fit.refit(selection.doubtful)
    expected = np.outer(reference, [1, 0, 0]) if is_strength else reference
    residuals = _compared(fit.fields(), is_strength) - expected[:, None]
    return TableModel(fit.linear(), Combination.fit(residuals[fit.complete]), is_strength)


def _folds(rows: int) -> Ints:
    """Stretches are dealt in turn, so that a state that lasts some time shows in several folds."""
    return np.arange(rows) * _STRETCHES // rows % _FOLDS


def _compared(fields: Floats, is_strength: bool) -> Floats:
    """Strengths are laid along one axis, so that they combine as vectors do."""
    return lengths(fields)[:, :, None] * [1.0, 0, 0] if is_strength else fields


def _measuring(
    alignments: list[tuple[Alignment, Bools]], readings: Floats, reference: Floats
) -> list[tuple[Alignment, Bools]]:
    """Without the sensors that are dead, or are no magnetometers."""
    fields = np.stack(
        [each.apply(readings, np.zeros(len(readings), int)) for each, _ in alignments]
    )
    if reference.ndim == 1:  # they are all mapped on the best, which a dead one cannot follow
        scatter = np.nanmedian(lengths(fields - np.nanmedian(fields, 1, keepdims=True)), axis=1)
        sound = scatter >= _LOST_SHARE * scatter.max()
    else:
        usual = np.median(lengths(reference - np.median(reference, axis=0)))
        sound = np.nanmedian(lengths(fields - reference), axis=1) < _LOST_SHARE * usual
    if not sound.any():
        raise CalibratorInputError(
            "No sensor's readings follow y. Check `sensors`, and give y in the satellite's frame, "
            "with its rows in the order of X."
        )
    return [each for each, kept in zip(alignments, sound, strict=True) if kept]
