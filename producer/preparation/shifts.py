"""Time shifts: how much later than its time says each kind of sample was really taken."""

from platmag.mission.calibration import Groups
from platmag.producer.calibration.fitted import Fitted
from platmag.streams.patterns import matches_any
from platmag.times import SECOND_US


class Shift(Fitted):
    seconds: float = 0.0
    spread: float | None = None
    """The standard deviation of `by_period`."""
    by_period: dict[str, float] = {}
    """For each fold of days. Format 1 has it for each month, if there were several."""
    improvement: float = 0.0
    """The share of the weighted misfit that it removes, beyond its price."""
    applied: bool = False

    @property
    def in_force_s(self) -> float:
        return self.seconds if self.applied else 0.0


class Shifts(Fitted):
    magnetometers: Shift = Shift()
    housekeeping: dict[str, Shift] = {}
    """For each named group, and for the other continuous columns of each stream."""
    groups: Groups = {}

    def group_of(self, stream: str, column: str, *, continuous: bool) -> str | None:
        named = (name for name, patterns in self.groups.items() if matches_any(column, patterns))
        return next(named, stream if continuous else None)

    def lookup_us(self, group: str | None) -> int:
        """From a row's time to the time at which a group logged what that reading saw."""
        own = self.housekeeping.get(group or "", Shift())
        return round((self.magnetometers.in_force_s - own.in_force_s) * SECOND_US)

    @property
    def in_force(self) -> dict[str, float]:
        """The applied shifts, in seconds."""
        every = {"the magnetometers": self.magnetometers, **self.housekeeping}
        return {name: shift.seconds for name, shift in every.items() if shift.applied}
