"""`platmag validate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from typer import Typer

from platmag.api import gate
from platmag.cli.parameters import Data, MissionFile, Reference, ReleaseFolder

if TYPE_CHECKING:
    from platmag.product.report import Report

app = Typer()


@app.command()
def validate(
    mission: MissionFile, release: ReleaseFolder, data: Data = None, reference: Reference = None
) -> None:
    """Run the gate on a release, and write its report."""
    report = gate.validate(mission, release, data=data, reference=reference)
    if not report.passed:
        raise gate.GateFailedError(release, report)
    show_report(report)
    print(f"The report is {release / 'validation' / 'index.html'}.")


def show_report(report: Report) -> None:
    from platmag.validation.report.terminal import print_report

    print_report(report)
