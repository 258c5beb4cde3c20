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
        style = _STYLES["failed" if name in report.failures else check.status]
        table.add_row(Text(name), Text(check.status, style), Text(report.summary_of(name)))
    console = Console()
    console.print(table)
    for note in report.notes:
        console.print(Text(note), soft_wrap=True)
    style = _STYLES["passed" if report.passed else "failed"]
    console.print(Text(report.verdict, style), soft_wrap=True)
