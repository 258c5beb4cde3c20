"""The command line: a thin layer over the functions of the same names in `platmag`."""

from __future__ import annotations

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from platmag import workflows
from platmag.errors import InputError, PlatmagError

if TYPE_CHECKING:
    from platmag.catalog import Publication
    from platmag.producer.building import Release
    from platmag.product.report import Report

app = typer.Typer(
    help="Calibrate satellite platform magnetometers into validated, published data products.",
    epilog="Exit status: 0 done, 1 the gate failed or publication was refused, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

MissionFile = Annotated[Path, Argument(metavar="MISSION", help="The mission's TOML file.")]
ReleaseFolder = Annotated[Path, Argument(metavar="RELEASE", help="Such as products/goce/v0101.")]
Archive = Annotated[str, Argument(metavar="ARCHIVE", help="The archive's folder.")]
Version = Annotated[str, Option(help="Four digits, such as 0101.")]
Out = Annotated[Path, Option(metavar="DIR", help="The release goes to DIR/<name>/v<version>.")]
Method = Annotated[str, Option(help="The calibration method.")]
Data = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where the streams' paths start; by default beside MISSION."),
]
Reference = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where the paths in [reference] start; by default beside MISSION."),
]


@app.command()
def demo(
    directory: Annotated[Path, Argument(metavar="[DIR]")] = Path(workflows.DEMO_FOLDER),
) -> None:
    """Take a simulated mission all the way to an Intake catalog."""
    done = workflows.demo(directory)
    _show_released(done)
    print(f"\nIntake read this back. It is SIMULATED data, made from {done.mission}.\n")
    print(done.dataset.drop_attrs())


@app.command()
def simulate(
    directory: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    start: Annotated[str, Option(help="The first day, UTC.")] = workflows.SIMULATION_START,
    days: float = workflows.SIMULATION_DAYS,
    features: Annotated[int, Option(help="Housekeeping columns.")] = workflows.SIMULATION_FEATURES,
    seed: int = 0,
    local_time: Annotated[str, Option(help="Of the ascending node: hours, or 'drift'.")] = "18",
    reference: Annotated[
        Path | None, Option(metavar="DIR", help="Use the CHAOS model and real indices in DIR.")
    ] = None,
) -> None:
    """Write a simulated GOCE-like mission with a known true field."""
    made = workflows.simulate(
        directory,
        start=start,
        days=days,
        features=features,
        seed=seed,
        local_time=local_time,
        reference=reference,
    )
    print(f"Simulated {made.rows:,} rows: {made.mission}")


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
    _show_build(
        workflows.build(mission, version, out, method=method, data=data, reference=reference)
    )


@app.command()
def validate(
    mission: MissionFile, release: ReleaseFolder, data: Data = None, reference: Reference = None
) -> None:
    """Run the gate on a release."""
    report = workflows.validate(mission, release, data=data, reference=reference)
    if not report.passed:
        raise workflows.GateFailedError(release, report)
    _show_report(report)


@app.command()
def publish(release: ReleaseFolder, archive: Archive) -> None:
    """Add a release that passed the gate to an archive."""
    _show_publication(workflows.publish(release, archive))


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
        workflows.release(
            mission, archive, version, out, method=method, data=data, reference=reference
        )
    )


def _show_build(built: Release) -> None:
    rows = built.manifest.rows
    left_out = "".join(f", {count:,} left out ({why})" for why, count in rows.left_out.items())
    kind = " simulated" if built.manifest.simulated else ""
    verb = "Reused" if built.reused else "Built"
    print(f"{verb} {built.path}: {rows.written:,}{kind} rows{left_out}")


def _show_report(report: Report) -> None:
    from platmag.validation.terminal import print_report

    print_report(report)


def _show_publication(publication: Publication) -> None:
    verb = "Already published" if publication.already_published else "Published"
    print(f"{verb} {publication.folder}. To load it:")
    print(f"  intake.open_catalog({str(publication.catalog)!r})[{publication.name!r}].read()")


def _show_released(done: workflows.Released) -> None:
    _show_build(done.release)
    _show_report(done.report)
    _show_publication(done.publication)


def main() -> None:
    # As an exception, so that a terminated run still clears away its half-written folder.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="platmag")
    except PlatmagError as error:
        if isinstance(error, workflows.GateFailedError):
            _show_report(error.report)
        _fail(str(error), error.exit_status)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        remedy = "Check the path, its permissions and the free space on the disk."
        _fail(f"{place}{error.strerror or error}. {remedy}", InputError.exit_status)


def _fail(message: str, status: int) -> None:
    print(f"platmag: {message}", file=sys.stderr)
    sys.exit(status)
