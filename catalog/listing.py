"""What an archive's catalog records about one version of a mission."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from platmag.catalog.approval import ApprovedRelease
from platmag.mission.table import ARCHIVE_PATH_PATTERN, NAME_PATTERN, VERSION_PATTERN
from platmag.product import statements
from platmag.product.schema import VARIABLES


class Listing(BaseModel):
    """The metadata of a catalog entry. The whole catalog is written from these alone."""

    # A key from a later platmag must stop this one, which would otherwise drop it.
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(pattern=NAME_PATTERN)
    version: str = Field(pattern=VERSION_PATTERN)
    title: str
    description: str
    simulated: bool
    reference: str
    coarse_reference: bool
    start: str
    end: str
    rows: int
    variables: dict[str, str]
    good_rows: str
    gate: Literal["passed"]
    checks: dict[str, str]
    citation: str
    credit: dict[str, str]
    folder: str = Field(pattern=ARCHIVE_PATH_PATTERN.removesuffix("$") + r"/v[0-9]{4}$")
    manifest_sha256: str
    files: list[str] = Field(min_length=1)
    """The monthly netCDF files within `folder`, in order of time."""

    @property
    def entry(self) -> str:
        return f"{self.name}_v{self.version}"


def listing_of(release: ApprovedRelease) -> Listing:
    manifest = release.manifest
    return Listing(
        name=manifest.name,
        version=manifest.version,
        title=statements.title(manifest),
        description=statements.summary(manifest),
        simulated=manifest.simulated,
        reference=manifest.reference.description,
        coarse_reference=manifest.reference.coarse,
        start=_utc(manifest.start),
        end=_utc(manifest.end),
        rows=manifest.rows.written,
        variables={variable.name: variable.description for variable in VARIABLES},
        good_rows=statements.GOOD_ROWS,
        gate="passed",
        checks={name: check.status for name, check in release.report.checks.items()},
        citation=statements.citation(manifest),
        credit=manifest.credit.model_dump(exclude_none=True),
        folder=f"{manifest.archive_path}/v{manifest.version}",
        manifest_sha256=release.report.manifest_sha256,
        files=sorted(name for name in manifest.files if name.startswith("netcdf/")),
    )


def _utc(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%S}.{time.microsecond // 1000:03}Z"
