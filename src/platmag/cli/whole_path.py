"""The commands that go from a mission to an archive."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from platmag.cli.archive import show_publication
from platmag.cli.calibration import show_build
from platmag.cli.gate import show_report
from platmag.cli.parameters import (
    Archive,
    Data,
    Method,
    MissionFile,
    Out,
    Reference,
    Version,
)
from platmag.workflows import whole_path

if TYPE_CHECKING:
    pass

app = Typer()


@app.command()
def demo(
    directory: Annotated[Path, Argument(metavar="[DIR]")] = Path(whole_path.DEMO_FOLDER),
) -> None:
    """Take a simulated mission all the way to an Intake catalog."""
    done = whole_path.demo(directory)
    _show_released(done)
    print(f"\nIntake read this back. It is SIMULATED data, made from {done.mission}.\n")
    print(done.dataset.drop_attrs())


@app.command()
def release(
    mission: MissionFile,
    archive: Archive,
    version: Version,
    out: Out,
    method: Method = "hybrid",
    data: Data = None,
    reference: Reference = None,
) -> None:
    """Build, validate and publish, reusing an identical build."""
    _show_released(
        whole_path.release(
            mission, archive, version, out, method=method, data=data, reference=reference
        )
    )


def _show_released(done: whole_path.Released) -> None:
    show_build(done.release)
    show_report(done.report)
    show_publication(done.publication)
