"""From a mission to an archive in one call."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platmag.api import PathLike
from platmag.api.archive import check_archive, publish
from platmag.api.calibration import build
from platmag.api.gate import GateFailedError, validate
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
    release: Release
    report: Report
    publication: Publication


@dataclass(frozen=True)
class Demo(Released):
    mission: Path
    dataset: xarray.Dataset
    """As Intake read it from the archive."""


def release(
    mission: PathLike,
    archive: PathLike,
    version: str,
    out: PathLike,
    *,
    method: str | None = None,
    calibration: PathLike | None = None,
    scheduler: str | None = None,
    data: PathLike | None = None,
    reference: PathLike | None = None,
    public_url: str | None = None,
    ca_file: PathLike | None = None,
    allow_plain_password: bool = False,
) -> Released:
    """Build, validate and publish. Run again, it reuses an identical build."""
    access: dict[str, Any] = {
        "public_url": public_url,
        "ca_file": ca_file,
        "allow_plain_password": allow_plain_password,
    }
    check_archive(archive, **access)
    if Path(out).resolve() == Path(archive).resolve():
        raise InputError(f"{out} is both --out and the archive. Give each a folder of its own.")
    built = build(
        mission,
        version,
        out,
        method=method,
        calibration=calibration,
        scheduler=scheduler,
        data=data,
        reference=reference,
        reuse=True,
    )
    report = validate(mission, built.path, data=data, reference=reference)
    if not report.passed:
        raise GateFailedError(built.path, report)
    return Released(built, report, publish(built.path, archive, **access))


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
