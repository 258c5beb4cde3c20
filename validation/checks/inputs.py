"""`inputs`: the release was made from the mission's files, and accounts for each of their rows."""

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Ints
from platmag.frames import from_geocentric, lengths, nec_to_itrf
from platmag.product.inputs import input_records
from platmag.product.manifest import RowCounts
from platmag.product.schema import BFlag
from platmag.streams.track import Track
from platmag.validation.judging.check import Check
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject

_ATTITUDE_SAMPLE_ROWS = 5_000
_MAX_ATTITUDE_ERROR_ARCSEC = 0.1  # 0.03 nT in the strongest field


class InputsCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._files = self.limit("changed_files", "the number of inputs unlike the manifest's")
        self._counts = self.limit("wrong_counts", "the number of wrong row counts in the manifest")
        self._times = self.limit("wrong_times", "the number of rows missing, added or retimed")
        self._gaps = self.limit("wrong_gap_flags", "the number of rows with a wrong B_FLAG 2")
        self._position = self.limit(
            "position_error", "the distance from the orbit", self.gate.max_position_error, "m"
        )
        self._attitude = self.limit(
            "attitude_error", "the angle from the attitude", _MAX_ATTITUDE_ERROR_ARCSEC, "arcsec"
        )
        self._files.record_problems("inputs", self._changed_files())
        self._tracks = subject.tracks
        self._counted: dict[np.datetime64, list[RowCounts]] = {}

    def _changed_files(self) -> list[str]:
        now, then = (
            {(record.role, record.path, record.sha256) for record in records}
            for records in (
                input_records(self.subject.mission, self.subject.reference.files),
                self.subject.manifest.inputs,
            )
        )
        gone, new = ({key[:2] for key in keys} for keys in (then - now, now - then))
        changes = {"has changed": gone & new, "is missing": gone - new, "is new": new - gone}
        return [
            f"{path} ({role}) {change}"
            for change, files in changes.items()
            for role, path in sorted(files)
        ]

    def observe(self, month: ReleaseMonth) -> None:
        track = month.track
        self._count(month.start, track)
        _, ours, theirs = np.intersect1d(month.time, track.time, return_indices=True)
        unmatched = np.append(np.delete(month.time, ours), np.delete(track.time, theirs))
        first = f"the first at {unmatched.min()}" if len(unmatched) else ""
        self._times.record(month.name, len(unmatched), first)
        if len(ours):
            self._compare(month, ours, track, theirs)

    def _count(self, month: np.datetime64, track: Track) -> None:
        """Compare each day's counts in the inputs with the manifest's."""
        found: dict[np.datetime64, RowCounts] = {
            np.datetime64(day): RowCounts(
                input=n.input, written=n.input - sum(n.left_out.values()), left_out=n.left_out
            )
            for day, n in track.counts.items()
        }
        declared = self.subject.declared_days.get(month, {})
        problems = [
            f"{day} has {_describe(found.get(day))}, not {_describe(declared.get(day))}"
            for day in sorted(found | declared)
            if found.get(day) != declared.get(day)
        ]
        self._counts.record_problems(str(month), problems)
        self._counted[month] = list(found.values())

    def _compare(self, month: ReleaseMonth, ours: Ints, track: Track, theirs: Ints) -> None:
        time, latitude, longitude = month.time[ours], month["Latitude"], month["Longitude"]
        position_m = from_geocentric(latitude, longitude, month["Radius"])[ours]
        distance_m = lengths(position_m - 1000 * track.position_km[theirs])
        self._position.record(month.name, distance_m.max(), f"at {time[distance_m.argmax()]}")
        flagged = month["B_FLAG"][ours] & BFlag.INTERPOLATED_ACROSS_GAP != 0
        self._gaps.record_rows(month.name, flagged != track.across_gap[theirs], time)
        sample = slice(None, None, len(ours) // _ATTITUDE_SAMPLE_ROWS + 1)
        rows, quaternion = ours[sample], month["q_FGM_NEC"][ours[sample]]
        angle = np.nan
        if (lengths(quaternion) > 0).all() and np.isfinite(position_m[sample]).all():
            to_itrf = nec_to_itrf(latitude[rows], longitude[rows]) * Rotation.from_quat(quaternion)
            angle = np.max((to_itrf.inv() * track.satellite_to_itrf[theirs[sample]]).magnitude())
        self._attitude.record(month.name, np.degrees(angle) * 3600)

    def conclude(self) -> str:
        for month in sorted({*self._tracks.months, *self.subject.declared_days} - {*self._counted}):
            self._count(month, self._tracks.read(month, month + 1))
        days = [day for month in self._counted.values() for day in month]
        read = sum(day.input for day in days) + self._tracks.rows_without_time
        written = sum(day.written for day in days)
        total = self.subject.manifest.rows
        agrees = (total.input, total.written, total.input - sum(total.left_out.values()))
        problem = f"the inputs have {read} rows and give {written}, not {_describe(total)}"
        self._counts.record_problems(
            "total", [] if agrees == (read, written, written) else [problem]
        )
        self.values |= {"input_rows": read, "written_rows": written}
        return f"The inputs are unchanged. Of their {read:,} rows, {read - written:,} are left out."


def _describe(counts: RowCounts | None) -> str:
    if counts is None:
        return "no rows"
    reasons = "".join(f", {count} for {reason}" for reason, count in counts.left_out.items())
    return f"{counts.input} rows [{counts.written} written{reasons}]"
