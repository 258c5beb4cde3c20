"""One function for each command. Each imports what it needs, so `import platmag` stays instant."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from platmag.errors import RefusedError

if TYPE_CHECKING:
    import xarray

    from platmag.catalog import Publication
    from platmag.producer.building import Release
    from platmag.producer.simulator import Simulation
    from platmag.product.report import Report

PathLike: TypeAlias = str | Path

DEMO_FOLDER = "platmag-demo"
SIMULATION_START = "2011-07-20"
SIMULATION_DAYS = 30.0
SIMULATION_FEATURES = 270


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


class GateFailedError(RefusedError):
    def __init__(self, release: Path, report: Report) -> None:
        super().__init__(
            f"{release} failed the gate, and cannot be published. "
            f"{release / 'validation' / 'report.json'} has every value and limit."
        )
        self.report = report


def simulate(
    directory: PathLike,
    *,
    start: date | datetime | str = SIMULATION_START,
    days: float = SIMULATION_DAYS,
    features: int = SIMULATION_FEATURES,
    seed: int = 0,
    local_time: float | str = 18.0,
    reference: PathLike | None = None,
) -> Simulation:
    """Write a simulated GOCE-like mission, with its true field, as ordinary input files.

    `local_time` is that of the ascending node in hours, or "drift". `reference` is a folder with
    CHAOS and real indices, to use in place of IGRF and simulated indices.
    """
    from platmag.producer import simulator

    return simulator.simulate(
        directory,
        start=start,
        days=days,
        features=features,
        seed=seed,
        local_time=local_time,
        reference=reference,
    )


def build(
    mission: PathLike,
    version: str,
    out: PathLike,
    *,
    method: str = "hybrid",
    data: PathLike | None = None,
    reference: PathLike | None = None,
    reuse: bool = False,
) -> Release:
    """Calibrate a mission, and write the release `out/<name>/v<version>`.

    `data` and `reference` are where the mission file's relative paths start. A release that
    exists is an error, unless `reuse` is set and it has the same inputs and settings.
    """
    from platmag.mission import load_mission

    loaded = load_mission(mission, data, reference)
    from platmag.producer import building

    return building.build(loaded, version, Path(out), method, reuse=reuse)


def validate(
    mission: PathLike,
    release: PathLike,
    *,
    data: PathLike | None = None,
    reference: PathLike | None = None,
) -> Report:
    """Run the gate and write `release/validation/`. The report says whether it `passed`."""
    from platmag import validation
    from platmag.mission import load_mission

    return validation.validate(load_mission(mission, data, reference), Path(release))


def publish(release: PathLike, archive: PathLike) -> Publication:
    """Add a release that passed the gate to an archive folder, and update its catalog."""
    from platmag import catalog

    return catalog.publish(release, archive)


def release(
    mission: PathLike,
    archive: PathLike,
    version: str,
    out: PathLike,
    *,
    method: str = "hybrid",
    data: PathLike | None = None,
    reference: PathLike | None = None,
) -> Released:
    """Build, validate and publish. Run again, it reuses an identical build."""
    built = build(mission, version, out, method=method, data=data, reference=reference, reuse=True)
    report = validate(mission, built.path, data=data, reference=reference)
    if not report.passed:
        raise GateFailedError(built.path, report)
    return Released(built, report, publish(built.path, archive))


def demo(directory: PathLike = DEMO_FOLDER) -> Demo:
    """Simulate a mission, release it to `directory/archive`, and read it back through Intake."""
    import intake

    folder = Path(directory)
    mission = folder / "simulated" / "mission.toml"
    if not mission.is_file():
        simulate(mission.parent)
    done = release(mission, folder / "archive", "0101", folder / "products")
    dataset = intake.open_catalog(str(done.publication.catalog))[done.publication.name].read()
    return Demo(done.release, done.report, done.publication, mission, dataset)
