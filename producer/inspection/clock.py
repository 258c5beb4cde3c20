"""Is a stream's clock off, by leap seconds or by hours?"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BarycentricInterpolator
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats
from platmag.frames import EARTH_ROTATION_RAD_S
from platmag.producer.inspection.case import CLOCK_NODES_S, Case, improvement
from platmag.producer.inspection.geometry import Geometry
from platmag.producer.inspection.misfit import SensorJudge
from platmag.producer.inspection.sample import Sampler
from platmag.times import SECOND_US, TAI_AHEAD_US, tai_minus_utc_us

_EVERY_STREAM = "every stream"
_HOURS_S = (-86_400, *range(-14 * 3600, 14 * 3600 + 1, 1800), 86_400)
# A sensor's own filter may delay it by a second or two.
_SMALLEST_OFFSET_S = 4
_BETTER, _FAR_BETTER, _AS_GOOD = 0.7, 1 / 3, 1.1
# A steady satellite's late attitude looks mostly like a tilted sensor, so less of it shows.
_LEAP_OFFSET_S, _BETTER_BY_ATTITUDE = 12, 0.85
_GROSS_SHARE = 0.04


@dataclass(frozen=True)
class _Trial:
    stream: str
    shift_s: int
    before_nt: float
    after_nt: float

    @property
    def share(self) -> float:
        return self.after_nt / self.before_nt if np.isfinite(self.before_nt) else np.inf

    @property
    def offset_s(self) -> int:
        """To add to the stream's times."""
        return -self.shift_s if self.stream in ("orbit", "attitude") else self.shift_s


def clock_finding(case: Case) -> str | None:
    if not case.could_fit_better:
        return None
    trials = _by_hours(case) if case.misfit > _GROSS_SHARE * case.field_spread else []
    trials = trials or _by_seconds(case)
    if not trials:
        return None
    least = min(trial.share for trial in trials)
    first, *others = (trial for trial in trials if trial.share <= _AS_GOOD * least)
    offset_s = first.offset_s
    amount = f"{abs(offset_s) / 3600:g} h" if abs(offset_s) >= 1800 else f"{abs(offset_s)} s"
    place = first.stream if first.stream == _EVERY_STREAM else f"[{first.stream}]"
    sentence = (
        f"The clock of {place} is {amount} {'behind' if offset_s > 0 else 'ahead'}"
        f"{_likely_scale(case, offset_s)}. Correct `scale` or `epoch` in its `time`, or add "
        f"{offset_s} to `offset` there: {improvement(first.before_nt, first.after_nt)}."
    )
    return sentence + "".join(
        f" Adding {other.offset_s} in [{other.stream}] instead fits as well."
        for other in others
        if other.stream != _EVERY_STREAM
    )


def _streams(sampler: Sampler) -> list[str]:
    """With Earth-fixed frames alone, an error that all clocks share changes almost nothing."""
    settings = sampler.settings
    inertial = "gcrs" in (settings.orbit.frame, settings.attitude.frame)
    return [stream.role for stream in sampler.reader.streams] + [_EVERY_STREAM] * inertial


def _reference(sampler: Sampler, stream: str, now: Geometry, shifted: Geometry) -> Floats:
    """The field at the readings, if that stream's clock were mended by the shift."""
    place = shifted if stream in ("magnetometers", "orbit") else now
    pointing = shifted if stream in ("magnetometers", "attitude") else now
    tai_us = (shifted if stream in ("magnetometers", _EVERY_STREAM) else now).tai_us
    position, velocity = place.position_km, place.velocity_km_s
    if sampler.settings.orbit.frame == "gcrs":  # it was turned to ITRF at the other time
        seconds = (place.tai_us - tai_us) / SECOND_US
        turn = Rotation.from_rotvec(np.outer(seconds, [0, 0, EARTH_ROTATION_RAD_S]))
        position, velocity = turn.apply(position), turn.apply(velocity)
    return sampler.reference(Geometry(tai_us, position, velocity, pointing.quaternions))


def _trial(judge: SensorJudge, stream: str, shift_s: int, given: Floats, mended: Floats) -> _Trial:
    """Both residuals are of the same rows."""
    rows = np.isfinite(mended[:, 0])
    if rows.mean() < 0.5:
        return _Trial(stream, shift_s, np.inf, np.inf)
    before, after = (judge[rows].misfit(field[rows]) for field in (given, mended))
    return _Trial(stream, shift_s, before, after)


def _by_seconds(case: Case) -> list[_Trial]:
    rows = slice(None, None, 1 + len(case.sample.tai_us) // 1200)
    around, judge, given = case.sample.around, case.judge[rows], case.sample.reference[rows]
    trials = []
    for stream in _streams(case.sampler):
        nodes = [
            _reference(case.sampler, stream, around[0][rows], around[case.shift_index(shift)][rows])
            for shift in CLOCK_NODES_S
        ]
        field_at = BarycentricInterpolator([0, *CLOCK_NODES_S], np.array([given, *nodes]))
        shift_s = 0
        for step_s in (40, 20, 10, 5, 3, 2, 1):  # the misfit has one minimum
            shifts = (shift_s, shift_s - step_s, shift_s + step_s)
            shift_s = min(shifts, key=lambda shift: judge.misfit(field_at(shift)))
        trials.append(_trial(judge, stream, shift_s, given, field_at(shift_s)))
    return list(filter(_convinces, trials))


def _convinces(trial: _Trial) -> bool:
    if trial.stream == "attitude" and abs(trial.shift_s) >= _LEAP_OFFSET_S:
        return trial.share < _BETTER_BY_ATTITUDE
    return abs(trial.shift_s) >= _SMALLEST_OFFSET_S and trial.share < _BETTER


def _by_hours(case: Case) -> list[_Trial]:
    sampler, trials = case.sampler, []
    windows = sampler.windows()
    middle = max(0, len(windows) // 2 - 1)
    shifts_us = tuple(shift * SECOND_US for shift in _HOURS_S)
    sample = sampler.take(windows[middle : middle + 2], shifts_us, rows=100)
    judge, count = case.judge_of(sample, case.best_sensor), len(sample.tai_us)
    if not count:
        return []
    shift, row = np.divmod(np.arange(len(_HOURS_S) * count), count)
    now, shifted = sample.around[0 * shift, row], sample.around[1 + shift, row]
    for stream in _streams(sampler):
        fields = _reference(sampler, stream, now, shifted).reshape(-1, count, 3)
        whole = np.isfinite(fields[:, :, 0]).mean(axis=1) >= 0.5
        best = np.argmin(
            [judge.misfit(f) if ok else np.inf for f, ok in zip(fields, whole, strict=True)]
        )
        trials.append(_trial(judge, stream, _HOURS_S[best], sample.reference, fields[best]))
    return [trial for trial in trials if trial.share < _FAR_BETTER]


def _likely_scale(case: Case, offset_s: int) -> str:
    leap_us = int(tai_minus_utc_us(case.sample.tai_us[:1])[0])
    for scale, tai_ahead_us in TAI_AHEAD_US.items():
        if abs(abs(offset_s) - (leap_us - tai_ahead_us) / SECOND_US) <= 3:
            return f', about the leap seconds between "utc" and "{scale}"'
    return ""
