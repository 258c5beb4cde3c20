"""Take every check through a release in one pass, whatever happens to the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from platmag.errors import PlatmagError
from platmag.product.report import CheckResult
from platmag.progress import steps
from platmag.threads import single_threaded_blas
from platmag.validation.checks import CHECKS
from platmag.validation.judging.check import Check, NothingToTestError
from platmag.validation.judging.expectations import ExpectationRunner
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject
from platmag.validation.report.overview import Overview

_PROBLEMS_IN_SUMMARY = 3
_PROBLEMS_IN_REPORT = 200


@dataclass(frozen=True)
class Findings:
    results: dict[str, CheckResult]
    evidence: dict[str, dict[str, Any]]
    """By check and limit: the expectations, with their results."""
    checks: dict[str, Check]
    """Those that could start, with all that they measured."""
    overview: Overview


def run_checks(subject: Subject) -> Findings:
    runs: dict[str, _Run] = {name: _Run(kind, subject) for name, kind in CHECKS.items()}
    overview = Overview()
    with single_threaded_blas():
        for start in steps(subject.written_months, "Checking each month"):
            month = ReleaseMonth(subject, start)
            for run in runs.values():
                run.observe(month)
            overview.observe(month)
        judge = ExpectationRunner()
        results = {name: runs[name].finish(judge) for name in steps(runs, "Applying the limits")}
    evidence = {name: run.evidence for name, run in runs.items()}
    checks = {name: run.check for name, run in runs.items() if run.check}
    return Findings(results, evidence, checks, overview)


class _Run:
    """A check, and the problems that it has met."""

    def __init__(self, kind: type[Check], subject: Subject) -> None:
        self.evidence: dict[str, Any] = {}
        self._problems: list[str] = []
        self.check: Check | None = None
        self._skipped = ""
        with self._errors_as_problems():
            self.check = kind(subject)
        if not subject.written_months:
            self._problems.append("The release has no rows.")

    def observe(self, month: ReleaseMonth) -> None:
        if self.check:
            with self._errors_as_problems(f" on {month.name}"):
                self.check.observe(month)

    def finish(self, judge: ExpectationRunner) -> CheckResult:
        summary, values, limits = "", {}, {}
        if self.check:
            with self._errors_as_problems():
                summary = self.check.conclude()
            # An error explains the tables that it left empty.
            broke = bool(self._problems)
            for limit in self.check.limits:
                values[limit.name], limits[limit.name] = limit.worst, limit.bound
                with self._errors_as_problems():
                    ruling = judge.rule_on(limit)
                    self.evidence[limit.name] = ruling.evidence
                    self._problems += ruling.breaches if limit.measures or not broke else []
            values |= self.check.values
        problems = list(dict.fromkeys(self._problems))
        if self._skipped and not problems:
            return CheckResult(status="skipped", summary=self._skipped, values=values)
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
        except NothingToTestError as reason:
            self._skipped = str(reason)
        except PlatmagError as error:
            self._problems.append(str(error))
        except Exception as error:
            self._problems.append(f"The check broke{where}: {type(error).__name__}: {error}.")
