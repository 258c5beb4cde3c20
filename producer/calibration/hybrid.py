"""The default method. docs/methods.md gives its equation."""

from collections.abc import Callable
from dataclasses import dataclass, field

from platmag.producer.calibration.adjustment import Adjustment
from platmag.producer.calibration.alignment import fit_alignments
from platmag.producer.calibration.data import Measurements, Targets
from platmag.producer.calibration.effects.timing import settle_shifts
from platmag.producer.calibration.estimator import Estimator
from platmag.producer.calibration.hybrid_model import HybridModel
from platmag.producer.calibration.linear.selection import Selection
from platmag.producer.calibration.orbital_fit import OrbitalFit
from platmag.producer.calibration.timeline import Timeline
from platmag.producer.features.pool import FeaturePool
from platmag.producer.preparation.shifts import Shifts
from platmag.progress import say

_MOST_PASSES = 3


@dataclass
class Hybrid(Estimator[HybridModel]):
    timeline: Timeline
    pool: FeaturePool
    """The measurements' features."""
    targets_under: Callable[[Shifts], Targets]
    shifts: Shifts = field(default_factory=Shifts)
    """Those in force at the start. `fit` leaves the final ones here."""
    apply_shifts: bool = True
    forced: list[str] = field(default_factory=list)
    rough: bool = False
    """Stop at a first fit, from which the other methods take their shifts and outliers."""

    def _fit(self, measurements: Measurements, targets: Targets) -> HybridModel:
        say("Making a first fit")
        alignments = fit_alignments(measurements, targets, self.timeline)
        fit = Adjustment(measurements, targets, self.timeline, alignments)
        selection = Selection(fit, self.pool, self.forced)
        fit.refit()
        selection.extend(self.shifts, with_angles=not self.rough)
        self._settle_shifts(fit)
        if self.rough:
            return HybridModel(linear=fit.linear(), combination=fit.combination())
        orbital = OrbitalFit(fit, clock=self.apply_shifts)
        orbital.daytime.refit(selection.doubtful)
        # Housekeeping that follows the orbit comes before the pointing and the clock.
        selection.extend(self.shifts, with_memory=True)
        for number in range(_MOST_PASSES):
            say("Following the clock, the loads and the steps")
            found = orbital.follow()
            found |= orbital.refit(selection.doubtful, try_more=number < 2)
            if not (found or selection.has_new_memory):
                break
            say("Selecting terms")
            selection.extend(self.shifts, with_memory=True)
            self._settle_shifts(fit)
        else:
            orbital.follow()
            orbital.refit(selection.doubtful, try_more=False)
        orbital.reach_the_poles()
        return orbital.model()

    def _settle_shifts(self, fit: Adjustment) -> None:
        self.shifts = settle_shifts(
            fit, self.pool, self.shifts, self.targets_under, apply=self.apply_shifts
        )
