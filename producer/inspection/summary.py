"""What `inspect` reports: the streams, the first residuals and the findings."""

from dataclasses import dataclass, field

import numpy as np

from platmag.arrays import Ints
from platmag.errors import InputError
from platmag.indices import mission_activity
from platmag.mission import Mission
from platmag.mission.streams import Housekeeping
from platmag.producer.inspection.attitude import uncalibrated_mismatch
from platmag.producer.inspection.case import Case
from platmag.producer.inspection.findings import find
from platmag.producer.inspection.mounting import mounted_readings
from platmag.producer.inspection.sample import Sampler
from platmag.reference.field import ReferenceModel, mission_reference
from platmag.streams.formats.text import TextFile
from platmag.streams.housekeeping import HousekeepingReader
from platmag.streams.stream import Stream
from platmag.streams.track import TrackReader
from platmag.threads import single_threaded_blas
from platmag.times import SECOND_US, tai_to_utc

_ROWS_FOR_SHARES = 100_000


@dataclass(frozen=True)
class StreamSummary:
    name: str
    files: int
    rows: int
    start: str
    end: str
    step_s: float
    gaps: int
    """Stretches in which some time is further than `max_gap` from a row."""
    longest_gap_s: float
    overlap: float
    """The share of the magnetometers' rows between this stream's start and end."""


@dataclass(frozen=True)
class SensorSummary:
    """Reading minus reference in the satellite frame, in nT. None without a reading."""

    mean: list[float] | None
    std: list[float] | None
    residual: float | None
    """The median length of what a linear calibration leaves."""


@dataclass
class Inspection:
    rows: int
    start: str
    end: str
    streams: list[StreamSummary]
    quiet_share: float | None = None
    reference: str | None = None
    sensors: list[SensorSummary] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Each would stop a build."""
    overruled: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def inspect(mission: Mission) -> Inspection:
    """Magnetometer or model files that cannot be read raise an error; the rest are problems."""
    model = mission_reference(mission)
    magnetometers = Stream(mission, "magnetometers", mission.settings.magnetometers)
    magnetometers.require(mission.settings.magnetometers.sensor_columns, "sensors")
    times_us = magnetometers.times_us(_ROWS_FOR_SHARES)
    own = _summary(magnetometers, times_us)
    report = Inspection(own.rows, own.start, own.end, [own])
    _add_coverage(report, mission, model, times_us)
    streams = [magnetometers]
    try:
        reader = TrackReader(mission, magnetometers)
        streams += reader.streams[1:]
        with single_threaded_blas():
            _add_residuals(report, Case.of(Sampler(mission, reader, model)))
    except InputError as error:
        report.problems.append(str(error))
    for role, table in mission.settings.streams.items():
        if isinstance(table, Housekeeping):
            try:
                housekeeping = HousekeepingReader(mission, role, table)
                streams.append(housekeeping.stream)
                housekeeping.require_overlap(magnetometers)
            except InputError as error:
                report.problems.append(str(error))
    report.streams += [_summary(stream, times_us) for stream in streams[1:]]
    texts = (file for stream in streams for file in stream.files if isinstance(file, TextFile))
    if cut := sorted({str(file.path) for file in texts if file.may_be_cut}):
        which = cut[0] + (f" and {len(cut) - 1} more" if cut[1:] else "")
        report.notes.append(f"{which}: no line end after the last number. Check that it is whole.")
    return report


def _summary(stream: Stream, magnetometers_us: Ints) -> StreamSummary:
    steps_us = np.diff(stream.times_us())
    gaps_us = steps_us[steps_us > 2 * stream.max_gap_us]
    inside = (magnetometers_us >= stream.first_us) & (magnetometers_us <= stream.last_us)
    start, end = (f"{time}Z" for time in stream.first_and_last)
    return StreamSummary(
        name=stream.role,
        files=len(stream.files),
        rows=len(steps_us) + 1,
        start=start,
        end=end,
        step_s=stream.step_us / SECOND_US,
        gaps=len(gaps_us),
        longest_gap_s=float(gaps_us.max(initial=0) / SECOND_US),
        overlap=float(inside.mean()),
    )


def _add_coverage(
    report: Inspection, mission: Mission, model: ReferenceModel, times_us: Ints
) -> None:
    time, selection = tai_to_utc(times_us)[0], mission.settings.selection
    lacking = []
    try:
        activity = mission_activity(mission)
        report.quiet_share = float(activity.quiet(time, selection.max_kp, selection.max_dst).mean())
        if unknown := activity.unknown(time).mean():
            report.notes.append(f"Kp or Dst is unknown for {unknown:.0%} of the rows.")
    except InputError as error:
        lacking.append(error)
    try:
        model.check_span(time)
    except InputError as error:
        lacking.append(error)
    report.notes += [f"A build needs more of the reference. {error}" for error in lacking]


def _add_residuals(report: Inspection, case: Case) -> None:
    sample, mounting = case.sample, case.sampler.settings.magnetometers.mounting
    if not len(sample.tai_us):
        report.problems.append(
            "No time in the sample has a reading, a position and an attitude together. "
            "Correct `files`, `time` or the columns of those streams."
        )
        return
    report.reference = case.sampler.field.describe(tai_to_utc(sample.tai_us)[0])
    for sensor, misfit in enumerate(case.misfits):
        difference = mounted_readings(case, sensor) - sample.reference
        difference = difference[np.isfinite(difference[:, 0])]
        mean, std = (
            f(difference, axis=0).round(2).tolist() if len(difference) else None
            for f in (np.mean, np.std)
        )
        report.sensors.append(SensorSummary(mean, std, misfit if np.isfinite(misfit) else None))
    if not np.isfinite(case.misfit):
        report.notes.append("Less than an orbit of readings: too few for most of the checks.")
        if not mounting and (mismatch := uncalibrated_mismatch(case)):
            report.notes.append(f"{mismatch} If the sensor is turned instead, set `mounting`.")
    elif case.misfit > case.good_fit_nt:
        report.notes.append("The readings follow the field poorly, unless housekeeping mends that.")
    for finding in find(case):
        if finding.overruled:
            report.overruled.append(finding.sentence)
        else:
            report.problems.append(finding.advice)
