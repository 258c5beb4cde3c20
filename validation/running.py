"""Take every check through a release in one pass, whatever happens to the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from platmag.errors import PlatmagError
from platmag.product.report import CheckResult
from platmag.progress import steps
from platmag.validation.check import Check
from platmag.validation.checks import CHECKS
from platmag.validation.expectations import Judge
from platmag.validation.month import Month
from platmag.validation.subject import Subject

_PROBLEMS_IN_SUMMARY = 3
_PROBLEMS_IN_REPORT = 200


def run_checks(subject: Subject) -> tuple[dict[str, CheckResult], dict[str, dict[str, Any]]]:
    """By check: its result, and its expectations with theirs."""
    runs = {name: _Run(kind, subject) for name, kind in CHECKS.items()}
    for start in steps(subject.written_months, "Checking each month"):
        month = Month(subject, start)
        for run in runs.values():
            run.observe(month)
    judge = Judge()
    results: dict[str, CheckResult] = {
        name: runs[name].finish(judge) for name in steps(runs, "Applying the limits")
    }
    return results, {name: run.evidence for name, run in runs.items()}


class _Run:
    """A check, and the problems that it has met."""

    def __init__(self, kind: type[Check], subject: Subject) -> None:
        self.evidence: dict[str, Any] = {}
        self._problems: list[str] = []
        self._check: Check | None = None
        with self._errors_as_problems():
            self._check = kind(subject)

    def observe(self, month: Month) -> None:
        if self._check:
            with self._errors_as_problems(f" on {month.name}"):
                self._check.observe(month)

    def finish(self, judge: Judge) -> CheckResult:
        summary, values, limits = "", {}, {}
        if self._check:
            with self._errors_as_problems():
                summary = self._check.conclude()
            # An error explains the tables that it left empty.
            broke = bool(self._problems)
            for limit in self._check.limits:
                values[limit.name], limits[limit.name] = limit.worst, limit.bound
                with self._errors_as_problems():
                    ruling = judge.rule_on(limit)
                    self.evidence[limit.name] = ruling.evidence
                    self._problems += ruling.breaches if limit.measures or not broke else []
            values |= self._check.values
        problems = list(dict.fromkeys(self._problems))
        if not problems:
            return CheckResult(status="passed", summary=summary, values=values, limits=limits)
        more = len(problems) - _PROBLEMS_IN_SUMMARY
        summary = " ".join(problems[:_PROBLEMS_IN_SUMMARY]) + (f" And {more} more." * (more > 0))
        listed = values | {"problems": problems[:_PROBLEMS_IN_REPORT]}
        return CheckResult(status="failed", summary=summary, values=listed, limits=limits)

    @contextmanager
    def _errors_as_problems(self, where: str = "") -> Iterator[None]:
        try:
            # Arithmetic on spoilt data gives NaN, which then fails its limit.
            with np.errstate(all="ignore"):
                yield
        except PlatmagError as error:
            self._problems.append(str(error))
        except Exception as error:
            self._problems.append(f"The check broke{where}: {type(error).__name__}: {error}.")
