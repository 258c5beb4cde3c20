"""The commands that go from a mission to an archive."""

from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Typer

from platmag.api import whole_path
from platmag.api.options import spelled_out
from platmag.cli.archive import show_publication
from platmag.cli.calibration import show_build
from platmag.cli.gate import show_report
from platmag.cli.parameters import Archive, MissionFile, Out, ReleaseFlags, Version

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
@spelled_out
def release(
    mission: MissionFile,
    archive: Archive,
    version: Version,
    out: Out,
    **options: Unpack[ReleaseFlags],
) -> None:
    """Build, validate and publish, reusing an identical build."""
    _show_released(whole_path.release(mission, archive, version, out, **options))


def _show_released(done: whole_path.Released) -> None:
    show_build(done.release)
    show_report(done.report)
    show_publication(done.publication)
