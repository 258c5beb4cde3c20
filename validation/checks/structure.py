"""`structure`: the variables follow the schema, and flags and split follow their rules."""

import numpy as np

from platmag.arrays import Bools
from platmag.frames import lengths
from platmag.mission.spans import is_excluded
from platmag.product.schema import (
    QUIET_MAX_DST_NT,
    QUIET_MAX_KP,
    TIME,
    VARIABLES,
    BFlag,
    Split,
    Variable,
)
from platmag.validation.judging.check import Check
from platmag.validation.reading.month import ReleaseMonth, rotated
from platmag.validation.reading.subject import Subject

_MAX_QUATERNION_ERROR = 1e-9
_MAX_ROTATION_ERROR_NT = 1e-3
_MAX_SPLIT_CHANGES_A_DAY = 34
"""Twice the most orbits in a day."""
_MEASURED = ("B_MAG", "B_NEC", "B_ERR")


class StructureCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._layout = self.limit("wrong_variables", "the number of departures from the schema")
        self._times = self.limit("wrong_times", "the number of times out of order or of place")
        self._ranges = self.limit("wrong_values", "the number of rows that are NaN or out of range")
        self._lengths = self.limit(
            "quaternion_error", "the error in the length of q_FGM_NEC", _MAX_QUATERNION_ERROR
        )
        self._rotation = self.limit(
            "rotation_error", "B_NEC minus R(q) B_MAG", _MAX_ROTATION_ERROR_NT, "nT"
        )
        self._flags = self.limit("wrong_flags", "the number of rows with a wrong flag or split")
        self._selection = subject.mission.settings.selection
        if self._selection.split == "blocks":
            self._blocks = self.limit(
                "split_changes",
                "the number of changes between training and test within a day",
                _MAX_SPLIT_CHANGES_A_DAY,
            )
        self._activity = subject.activity
        self.values["rows"] = 0

    def observe(self, month: ReleaseMonth) -> None:
        problems = [problem for each in VARIABLES if (problem := _layout_problem(month, each))]
        label = str(self.subject.mission.settings.simulated).lower()
        if month.dataset.attrs.get("simulated") != label:
            problems.append(f"the attribute `simulated` is not '{label}', as in the mission file")
        self._layout.record_problems(month.name, problems)
        time = month.time
        wrong = (time != month[TIME]) | (time.astype("M8[M]") != month.start)
        wrong[1:] |= time[1:] <= time[:-1]
        self._times.record_rows(month.name, wrong, time)
        self._observe_values(month)
        for rule, broken in self._broken_rules(month).items():
            self._flags.record_rows(f"{month.name}, {rule}", broken, time)
        if self._selection.split == "blocks":
            self._observe_blocks(month)
        self.values["rows"] += len(time)

    def _observe_values(self, month: ReleaseMonth) -> None:
        unflagged = month["B_FLAG"] == 0
        for variable in VARIABLES:
            values = month[variable.name].reshape(len(unflagged), -1)
            lowest, highest = variable.valid_range
            wrong = np.asarray(~((values >= lowest) & (values <= highest)).all(axis=1))
            if variable.name in _MEASURED:
                wrong &= unflagged
            self._ranges.record_rows(f"{month.name} {variable.name}", wrong, month.time)
        quaternion, b_nec = month["q_FGM_NEC"], month["B_NEC"]
        self._lengths.record(month.name, np.abs(lengths(quaternion) - 1).max())
        # A flagged row may be NaN, or so large that rounding alone exceeds the limit.
        held = unflagged | (lengths(b_nec) < 1e9)
        error = lengths(b_nec - rotated(quaternion, month["B_MAG"]))
        error = np.where(held, error, 0)
        self._rotation.record(month.name, error.max(), f"at {month.time[error.argmax()]}")

    def _broken_rules(self, month: ReleaseMonth) -> dict[str, Bools]:
        time, b_flag, split = month.time, month["B_FLAG"], month["SPLIT"]
        disturbed = ~self._activity.quiet(time, QUIET_MAX_KP, QUIET_MAX_DST_NT)
        quiet = self._activity.quiet(time, self._selection.max_kp, self._selection.max_dst)
        used = split != Split.UNUSED
        stored = self.subject.manifest.calibration_from is not None
        return {
            "a stored calibration has no training rows": (split == Split.TRAINING) & stored,
            "KP_DST_FLAG follows Kp and Dst": month["KP_DST_FLAG"] != disturbed,
            "B_FLAG 4 marks unknown Kp or Dst": (
                (b_flag & BFlag.INDEX_MISSING != 0) != self._activity.unknown(time)
            ),
            "B_FLAG 16 marks declared exclusions": (
                (b_flag & BFlag.EXCLUDED != 0) != is_excluded(time, self._selection.exclude)
            ),
            "only quiet rows with B_FLAG 0 have a SPLIT": used & ~(quiet & (b_flag == 0)),
            "test rows have NaN_FLAG 0": (split == Split.TEST) & (month["NaN_FLAG"] != 0),
            "each quiet good row has a SPLIT": quiet & month.is_good & ~used,
        }

    def _observe_blocks(self, month: ReleaseMonth) -> None:
        """Test rows that were picked one by one, and not by day or orbit, prove nothing."""
        rows = month.good_rows(Split.TRAINING) | month.good_rows(Split.TEST)
        day, split = month.time[rows].astype("M8[D]"), month["SPLIT"][rows]
        changes = day[1:][(split[1:] != split[:-1]) & (day[1:] == day[:-1])]
        self._blocks.record(month.name, np.unique(changes, return_counts=True)[1].max(initial=0))

    def conclude(self) -> str:
        return f"{self.values['rows']:,} rows follow the schema and the rules for flags and split."


def _layout_problem(month: ReleaseMonth, variable: Variable) -> str:
    found = month.dataset.variables.get(variable.name)
    if found is None:
        return f"{variable.name} is missing"
    axis = variable.axis
    sizes = {TIME: len(month.time)} | ({axis.name: len(axis.labels)} if axis else {})
    if list(found.sizes.items()) != list(sizes.items()):
        return f"{variable.name} has dimensions {dict(found.sizes)}, not {sizes}"
    if axis and tuple(month[axis.name]) != axis.labels:
        return f"the components of {variable.name} are not labelled {', '.join(axis.labels)}"
    if found.dtype != variable.dtype:
        return f"{variable.name} is {found.dtype}, not {variable.dtype}"
    if (unit := found.attrs.get("units")) != variable.unit:
        return f"{variable.name} has the unit '{unit}', not '{variable.unit}'"
    return ""
