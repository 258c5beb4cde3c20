"""The gate's report as a short table."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from platmag.product.report import Report

_STYLES = {"passed": "green", "failed": "bold red", "skipped": "dim"}


def print_report(report: Report) -> None:
    """Print a row for each check, the notes that qualify the verdict, and the verdict."""
    table = Table(box=None, pad_edge=False)
    table.add_column("Check", no_wrap=True)
    table.add_column("Status", no_wrap=True)
    table.add_column("Summary", overflow="fold")
    for name, check in report.checks.items():
        style, summary = _STYLES[check.status], check.summary
        if check.status == "skipped" and name in report.failures:
            style, summary = _STYLES["failed"], f"{summary} The mission requires it."
        table.add_row(Text(name), Text(check.status, style), Text(summary))
    console = Console()
    console.print(table)
    for note in _notes(report):
        console.print(Text(note), soft_wrap=True)
    if report.passed:
        console.print(Text("The gate passed.", _STYLES["passed"]))
    else:
        verdict = f"The gate failed: {', '.join(report.failures)}."
        console.print(Text(verdict, _STYLES["failed"]), soft_wrap=True)


def _notes(report: Report) -> list[str]:
    notes = [
        f"The mission changed {name} to {limit.value:g}; the default is {limit.default:g}."
        for name, limit in report.changed_limits.items()
    ]
    if report.coarse_reference:
        notes.append("The reference field is coarse: the gate cannot see its errors.")
    if report.simulated:
        notes.append("The data is simulated.")
    return notes
