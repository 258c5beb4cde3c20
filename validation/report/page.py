"""The gate's page: the verdict, then each check with its values, its limits and its pictures."""

from collections.abc import Iterator
from typing import Any

from platmag.product.report import Report
from platmag.product.statements import title
from platmag.validation.checks.conjunctions import ConjunctionsCheck
from platmag.validation.checks.coverage import CoverageCheck
from platmag.validation.checks.dst import DstCheck
from platmag.validation.checks.polar_signal import PolarSignalCheck
from platmag.validation.checks.residuals import ResidualsCheck
from platmag.validation.checks.signal_response import SignalResponseCheck
from platmag.validation.checks.train_test_gap import TrainTestGapCheck
from platmag.validation.checks.uncertainty import UncertaintyCheck
from platmag.validation.judging.check import Check
from platmag.validation.judging.limits import Limit
from platmag.validation.judging.running import Findings
from platmag.validation.pages.page import Cell, Page, Picture, Section, Table
from platmag.validation.reading.subject import Subject
from platmag.validation.report import conjunctions, coverage, provenance, residuals, signal, storms

_QUESTIONS = {
    "files": "Are the files those of the manifest, and do CDF and netCDF hold the same numbers?",
    "inputs": "Was the release made from the mission's files, and is every row accounted for?",
    "structure": "Do the variables follow the schema, and the flags and the split their rules?",
    "reference": "Does the reference field agree with an independent synthesis?",
    "coverage": "Does most of the input come out unflagged, with enough held out for testing?",
    "residuals": "In quiet times, is the product close to the reference field, and unbiased?",
    "train_test_gap": "Does the calibration do as well on rows that it never saw?",
    "conjunctions": "Does a science-grade satellite see the same when it passes close by?",
    "dst": "Do storms survive calibration?",
    "signal_response": "Does a change in the real field come through whole, at every latitude?",
    "polar_signal": "Do polar currents survive? The control is a fit that never saw the poles.",
    "uncertainty": "Does B_ERR tell the truth about the size of the residuals?",
}


def gate_page(subject: Subject, report: Report, findings: Findings) -> Page:
    manifest = subject.manifest
    page = Page(
        title=title(manifest),
        subtitle=f"{manifest.start:%Y-%m-%d} to {manifest.end:%Y-%m-%d}. "
        f"{manifest.rows.written:,} rows, calibrated against {manifest.reference.description} "
        f"by the {manifest.method} method.",
        simulated=bool(report.simulated),
        headline=report.verdict,
        status="passed" if report.passed else "failed",
        notes=[_first_problem(report, name) for name in report.failures] + report.notes,
        problems=list(findings.overview.problems),
    )
    statuses = {
        name: "failed" if name in report.failures else result.status
        for name, result in report.checks.items()
    }
    order = sorted(statuses, key=lambda name: statuses[name] != "failed")
    rows: list[list[str | Cell]] = [
        [Cell(name, anchor=name), Cell(statuses[name], statuses[name]), report.summary_of(name)]
        for name in order
    ]
    table = Table("Every check", ["Check", "Status", "Finding"], rows)
    page.sections.append(Section("summary", "Summary", blocks=[table]))
    for name in order:
        section = Section(name, name, _QUESTIONS[name], statuses[name])
        section.blocks.append(report.summary_of(name))
        page.sections.append(section)
        with page.noting_faults(f"the details of {name}"):
            if check := findings.checks.get(name):
                limits = [_limit_row(limit, findings.evidence[name]) for limit in check.limits]
                columns = ["Quantity", "Status", "Value", "Limit"]
                section.blocks.append(Table("Each limit, where it is tightest", columns, limits))
                section.blocks += _details(check, findings)
        if len(problems := report.checks[name].problems) > 3:
            section.blocks.append(Table("Problems", ["Problem"], [[each] for each in problems]))
    with page.noting_faults("the features"):
        tables = provenance.feature_tables(subject)
        page.sections.append(Section("features", "Features", blocks=[*tables]))
    companion: Any = report.checks["conjunctions"].values.get("files", [])
    text = f"This verdict is for the manifest with SHA-256 {report.manifest_sha256}."
    tables = provenance.input_tables(subject, companion)
    page.sections.append(Section("provenance", "Provenance", text, blocks=[*tables]))
    return page


def _first_problem(report: Report, name: str) -> str:
    return f"{name} \N{EN DASH} {next(iter(report.checks[name].problems), report.summary_of(name))}"


def _limit_row(limit: Limit, evidence: dict[str, Any]) -> list[str | Cell]:
    status = "passed" if evidence.get(limit.name, {}).get("success") else "failed"
    quantity = limit.quantity.removeprefix("the ")
    tightest = limit.tightest
    bound = limit.with_unit(tightest.limit if tightest else limit.bound)
    if tightest and limit.with_unit(limit.bound) != bound:
        bound += f", eased from {limit.bound:g}"
    value = limit.with_unit(tightest.value) if tightest else "none"
    if tightest and (tightest.value != 0 or limit.at_least):
        value += f" ({tightest.place})"
    side = "at least" if limit.at_least else "at most"
    return [quantity[0].upper() + quantity[1:], Cell(status, status), value, f"{side} {bound}"]


def _details(check: Check, findings: Findings) -> Iterator[Table | list[Picture]]:
    overview = findings.overview
    match check:
        case CoverageCheck():
            yield [*coverage.coverage_pictures(overview, check.subject.manifest)]
        case ResidualsCheck():
            yield from residuals.monthly_tables(check.values["months"])
            if isinstance(readings := findings.checks.get("signal_response"), SignalResponseCheck):
                yield [*signal.histogram_pictures(readings)]
            yield [*residuals.map_pictures(overview)]
            yield [*residuals.profile_pictures(overview)]
        case TrainTestGapCheck():
            yield [*residuals.gap_pictures(findings.checks["residuals"].values["months"])]
        case ConjunctionsCheck():
            yield conjunctions.conjunction_table(check)
            yield [*conjunctions.conjunction_pictures(check)]
        case DstCheck():
            yield storms.storm_table(check)
            yield [*storms.storm_pictures(check)]
        case SignalResponseCheck():
            yield [*signal.response_pictures(check)]
        case PolarSignalCheck():
            yield [*signal.polar_pictures(check)]
        case UncertaintyCheck():
            yield [*signal.uncertainty_pictures(check)]
