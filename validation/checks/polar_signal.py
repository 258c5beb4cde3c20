"""`polar_signal`: the product keeps the polar currents that the gate's own control sees."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from platmag.arrays import Floats, Times
from platmag.frames import unit_vectors
from platmag.product.schema import LOW_LATITUDE, POLAR_LATITUDE
from platmag.validation.check import Check, NothingToTestError
from platmag.validation.control.fit import control_residual
from platmag.validation.control.housekeeping import read_features
from platmag.validation.month import Month, evenly
from platmag.validation.regression import polynomial, ridge
from platmag.validation.sample import Sample
from platmag.validation.scatter import FALSE_ALARM_RATE, orbit_number
from platmag.validation.subject import Subject

_SPANS, _DAYS_A_SPAN = 6, 4
_LOW_ROWS, _POLAR_ROWS = 16_000, 10_000
_MIN_ROWS = 200
_MIN_SIGNAL_TO_NOISE = 2.0
"""In rms. A weaker signal is lost in the control's own errors."""
_MAX_MARGIN = 0.025
_HEMISPHERES = {"north": 1, "south": -1}


@dataclass(frozen=True)
class Comparison:
    """Residuals across the main field, in nT: shape (rows, 3)."""

    control: Floats
    product: Floats
    slope: float
    margin: float
    """How far the slope may stray by chance."""


class PolarSignal(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        written = [day for day, counts in sorted(subject.manifest.days.items()) if counts.written]
        self._days = _spans_of_days(np.array(written, "M8[D]"))
        self._samples: list[Sample] = []
        self._polar_rows = 0
        self.comparisons: dict[str, Comparison] = {}

    def observe(self, month: Month) -> None:
        day, polar = month.time.astype("M8[D]"), np.abs(month["QDLatitude"]) > POLAR_LATITUDE
        self._polar_rows += int(polar.sum())
        chosen = month.is_good & np.isin(day, self._days)
        share = np.isin(self._days, day).mean()
        if chosen.any():
            for zone, most in ((month.is_low_latitude, _LOW_ROWS), (polar, _POLAR_ROWS)):
                rows = evenly(np.flatnonzero(chosen & zone), round(share * most))
                self._samples.append(Sample.of(self.subject, month, rows))

    def conclude(self) -> str:
        if self._polar_rows < _MIN_ROWS:
            raise NothingToTestError(
                f"The orbit has {self._polar_rows} rows above {POLAR_LATITUDE:g} degrees."
            )
        weak = self._compare() if self._samples else []
        if len(weak) == len(_HEMISPHERES):
            raise NothingToTestError(" ".join(weak))
        quantity, gate = "the slope on the control", self.gate
        lowest = self.limit("lowest_slope", quantity, gate.min_polar_slope, at_least=True)
        highest = self.limit("highest_slope", quantity, gate.max_polar_slope)
        for name, each in self.comparisons.items():
            detail = f"{len(each.control):,} rows"
            lowest.record(name, each.slope, detail, lowest.bound - each.margin)
            highest.record(name, each.slope, detail, highest.bound + each.margin)
        kept = (f"{each.slope:.3f} in the {name}" for name, each in self.comparisons.items())
        return " ".join([f"The slope on the control is {' and '.join(kept)}.", *weak])

    def _compare(self) -> list[str]:
        """Fill in `comparisons`. Return why the control cannot judge the other hemispheres."""
        sample = Sample.joined(self._samples)
        low = ~(np.abs(sample.qd_latitude) >= LOW_LATITUDE)
        if (low & sample.is_quiet).sum() >= low.sum() / 4:
            sample, low = sample[sample.is_quiet | ~low], low[sample.is_quiet | ~low]
        day = np.searchsorted(self._days, sample.time.astype("M8[D]"))
        housekeeping = read_features(self.subject.mission, sample.time, day // _DAYS_A_SPAN)
        control = control_residual(sample, housekeeping, low)
        known = np.isfinite(control[:, 0])
        if min((known & low).sum(), (known & ~low).sum()) < _MIN_ROWS / 2:
            return []
        noise, product_at_low = _across_field(sample[known & low], control[known & low])
        weak = []
        self.values["control_noise"] = _rms(noise)
        for name, sign in _HEMISPHERES.items():
            rows = known & (sign * sample.qd_latitude > POLAR_LATITUDE)
            if rows.sum() < _MIN_ROWS / 2:
                weak.append(f"The {name} has too few good rows to judge.")
                continue
            signal, product = _across_field(sample[rows], control[rows])
            self.values[name] = {"rows": int(rows.sum()), "control_signal": _rms(signal)}
            if _rms(signal) < _MIN_SIGNAL_TO_NOISE * _rms(noise):
                weak.append(
                    f"In the {name} the control sees {_rms(signal):.0f} nT, too little to judge "
                    f"beside its own {_rms(noise):.0f} nT of noise."
                )
                continue
            slope, margin = _slope(sample.time[rows], signal, product, noise, product_at_low)
            self.comparisons[name] = Comparison(signal, product, slope, margin)
            self.values[name] |= {"slope": slope, "margin": margin}
        return weak


def _spans_of_days(days: Times) -> Times:
    if len(days) <= _SPANS * _DAYS_A_SPAN:
        return days
    starts = np.linspace(0, len(days) - _DAYS_A_SPAN, _SPANS).astype(int)
    return np.concatenate([days[start : start + _DAYS_A_SPAN] for start in starts])


def _across_field(sample: Sample, control: Floats) -> tuple[Floats, Floats]:
    """The control's and the product's residual, without what lies along the field or is a
    smooth function of it. Currents hardly show there; the control's extrapolation does."""
    along = unit_vectors(sample.reference)
    smooth = polynomial(sample.reference - sample.reference.mean(axis=0), degree=2)

    def across(residual: Floats) -> Floats:
        residual = residual - along * (residual * along).sum(axis=1, keepdims=True)
        rough: Floats = residual - smooth @ ridge(smooth, residual)
        return rough

    return across(control), across(sample.residual)


def _slope(
    time: Times, control: Floats, product: Floats, low_control: Floats, low_product: Floats
) -> tuple[float, float]:
    """Noise in the control would flatten a plain slope. Low latitudes show that noise, and what
    the product shares of it, with no signal, so their moments are taken from the polar ones."""
    covariance = (control * product).mean(axis=1) - (low_control * low_product).mean()
    variance = (control**2).mean(axis=1) - (low_control**2).mean()
    slope = covariance.sum() / variance.sum()
    orbit = np.unique(orbit_number(time), return_inverse=True)[1]
    scores = np.bincount(orbit, covariance - slope * variance)
    student_t = stdtrit(len(scores) - 1, 1 - FALSE_ALARM_RATE / 2)
    margin = student_t * np.linalg.norm(scores) / variance.sum()
    return float(slope), float(np.fmin(margin, _MAX_MARGIN))


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
