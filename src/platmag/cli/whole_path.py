"""The commands that go from a mission to an archive."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Typer

from platmag.api import whole_path
from platmag.cli.archive import AllowPlainPassword, Archive, CaFile, PublicUrl, show_publication
from platmag.cli.calibration import show_build
from platmag.cli.gate import show_report
from platmag.cli.parameters import (
    Calibration,
    Data,
    Method,
    MissionFile,
    Out,
    Reference,
    Scheduler,
    Version,
)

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
    method: Method = None,
    calibration: Calibration = None,
    scheduler: Scheduler = None,
    data: Data = None,
    reference: Reference = None,
    public_url: PublicUrl = None,
    ca_file: CaFile = None,
    allow_plain_password: AllowPlainPassword = False,
) -> None:
    """Build, validate and publish, reusing an identical build."""
    _show_released(
        whole_path.release(
            mission,
            archive,
            version,
            out,
            method=method,
            calibration=calibration,
            scheduler=scheduler,
            data=data,
            reference=reference,
            public_url=public_url,
            ca_file=ca_file,
            allow_plain_password=allow_plain_password,
        )
    )


def _show_released(done: whole_path.Released) -> None:
    show_build(done.release)
    show_report(done.report)
    show_publication(done.publication)
