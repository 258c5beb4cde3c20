"""From a mission to an archive in one call."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from platmag.api import PathLike
from platmag.api.archive import check_archive, publish
from platmag.api.calibration import build
from platmag.api.gate import GateFailedError, validate
from platmag.api.options import BuildOptions, PublishOptions, ReleaseOptions, pick, spelled_out
from platmag.api.simulation import simulate
from platmag.errors import InputError

if TYPE_CHECKING:
    import xarray

    from platmag.catalog import Publication
    from platmag.producer.build import Release
    from platmag.product.report import Report


DEMO_FOLDER = "platmag-demo"


@dataclass(frozen=True)
class Released:
    release: "Release"
    report: "Report"
    publication: "Publication"


@dataclass(frozen=True)
class Demo(Released):
    mission: Path
    dataset: "xarray.Dataset"
    """As Intake read it from the archive."""


@spelled_out
def release(
    mission: PathLike,
    archive: PathLike,
    version: str,
    out: PathLike,
    **options: Unpack[ReleaseOptions],
) -> Released:
    """Build, validate and publish. Run again, it reuses an identical build."""
    check_archive(archive, **pick(PublishOptions, options))
    if Path(out).resolve() == Path(archive).resolve():
        raise InputError(f"{out} is both --out and the archive. Give each a folder of its own.")
    built = build(mission, version, out, reuse=True, **pick(BuildOptions, options))
    report = validate(
        mission, built.path, data=options.get("data"), reference=options.get("reference")
    )
    if not report.passed:
        raise GateFailedError(built.path, report)
    return Released(built, report, publish(built.path, archive, **pick(PublishOptions, options)))


def demo(directory: PathLike = DEMO_FOLDER) -> Demo:
    """Simulate a mission, release it to `directory/archive`, and read it back through Intake."""
    import intake

    folder = Path(directory)
    mission = folder / "simulated" / "mission.toml"
    if not mission.is_file():
        simulate(mission.parent)
    done = release(mission, folder / "archive", "0101", folder / "products")
    dataset = intake.open_catalog(done.publication.catalog)[done.publication.name].read()
    return Demo(done.release, done.report, done.publication, mission, dataset)
