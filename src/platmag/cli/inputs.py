"""The commands that get and check a mission's inputs."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from platmag.api import inputs
from platmag.cli.parameters import Data, MissionFile, Reference
from platmag.errors import InputError

if TYPE_CHECKING:
    from platmag.producer.inspection.summary import Inspection

app = Typer()

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


@app.command()
def fetch(mission: MissionFile, data: Data = None, reference: Reference = None) -> None:
    """Download the model and index files that a mission lacks."""
    fetched = inputs.fetch(mission, data=data, reference=reference)
    for file in fetched:
        print(f"Fetched {file.path}: SHA-256 {file.sha256}{', as pinned' if file.pinned else ''}")
    if not fetched:
        print("Nothing is missing.")


@app.command()
def inspect(
    mission: MissionFile, as_json: AsJson = False, data: Data = None, reference: Reference = None
) -> None:
    """Read a mission's inputs and say whether they make sense."""
    report = inputs.inspect(mission, data=data, reference=reference)
    if as_json:
        print(json.dumps(asdict(report), indent=1, allow_nan=False))
    else:
        _show(report)
    if report.problems:
        raise Exit(InputError.exit_status)


def _show(report: Inspection) -> None:
    print(f"{'Stream':<15}{'Rows':>12}  {'Start':<21}{'End':<19}{'Step':>10}{'Overlap':>9}  Gaps")
    for stream in report.streams:
        gaps = f"{stream.gaps:,}, up to {stream.longest_gap_s:,.0f} s" if stream.gaps else "none"
        print(
            f"{stream.name:<15}{stream.rows:>12,}  {stream.start[:19]}  {stream.end[:19]}"
            f"{stream.step_s:>8.4g} s{stream.overlap:>9.0%}  {gaps}"
        )
    print()
    if report.quiet_share is not None:
        print(f"Quiet: {report.quiet_share:.0%} of the rows")
    if report.reference:
        print(f"Reference: {report.reference}")
    for number, sensor in enumerate(report.sensors, start=1):
        if sensor.mean is None or sensor.std is None:
            print(f"Sensor {number}: no readings in the sample")
            continue
        mean, std = (", ".join(f"{v:.0f}" for v in values) for values in (sensor.mean, sensor.std))
        left = "" if sensor.residual is None else f"; a linear fit leaves {sensor.residual:.0f} nT"
        print(f"Sensor {number} minus reference: mean ({mean}), deviation ({std}) nT{left}")
    for label, sentences in (
        ("Note", report.notes),
        ("Overruled", report.overruled),
        ("Problem", report.problems),
    ):
        for sentence in sentences:
            print(f"{label}: {sentence}")
    if not report.problems:
        print("No problems found.")
