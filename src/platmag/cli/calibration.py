"""The commands that calibrate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from typer import Typer

from platmag.cli.parameters import (
    Data,
    Method,
    MissionFile,
    Out,
    Reference,
    Version,
)
from platmag.workflows import calibration

if TYPE_CHECKING:
    from platmag.producer.building import Release

app = Typer()


@app.command()
def build(
    mission: MissionFile,
    version: Version,
    out: Out,
    method: Method = "hybrid",
    data: Data = None,
    reference: Reference = None,
) -> None:
    """Calibrate a mission and write a release."""
    show_build(
        calibration.build(mission, version, out, method=method, data=data, reference=reference)
    )


def show_build(built: Release) -> None:
    rows = built.manifest.rows
    left_out = "".join(f", {count:,} left out ({why})" for why, count in rows.left_out.items())
    kind = " simulated" if built.manifest.simulated else ""
    verb = "Reused" if built.reused else "Built"
    print(f"{verb} {built.path}: {rows.written:,}{kind} rows{left_out}")
