"""What every check is."""

from abc import ABC, abstractmethod
from typing import Any

from platmag.validation.judging.limits import Limit
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject


class NothingToTestError(Exception):
    """The mission gives a check nothing to work on, so it is skipped. The message says why."""


class Check(ABC):
    """Measures a release, a month at a time. Whether it passes is for its limits to say."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.gate = subject.mission.settings.gate
        self.limits: list[Limit] = []
        self.values: dict[str, Any] = {}
        """For the report, beside the worst value under each limit."""

    def limit(
        self, name: str, quantity: str, bound: float = 0, unit: str = "", at_least: bool = False
    ) -> Limit:
        """Declare a limit. By default it is on a count of faults, and allows none."""
        self.limits.append(Limit(name, quantity, bound, unit, at_least))
        return self.limits[-1]

    @abstractmethod
    def observe(self, month: ReleaseMonth) -> None:
        """Measure one month. Keep statistics, and not its rows."""

    @abstractmethod
    def conclude(self) -> str:
        """Measure what needs all months. Return the summary to give if all limits are met."""
