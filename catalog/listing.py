"""What an archive's catalog records. The catalog and the index page are made from this alone."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from platmag.errors import InputError
from platmag.mission.table import ARCHIVE_PATH_PATTERN, NAME_PATTERN, VERSION_PATTERN
from platmag.product.manifest import is_plain_path


def _plain(path: str) -> str:
    if not is_plain_path(path):
        raise ValueError("this is not a plain path")
    return path


_PlainPath = Annotated[str, AfterValidator(_plain)]
_Month = Annotated[str, Field(pattern=r"^[0-9]{4}-(0[1-9]|1[0-2])$")]


class _Record(BaseModel):
    # A key from a later platmag must stop this one, which would otherwise drop it.
    model_config = ConfigDict(extra="forbid", frozen=True)


class Listing(_Record):
    """One version of a mission: the metadata of its catalog entry."""

    name: str = Field(pattern=NAME_PATTERN)
    version: str = Field(pattern=VERSION_PATTERN)
    title: str
    description: str
    withdrawn: str | None = None
    """The reason, if the version was withdrawn."""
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
    checksums_sha256: str
    report: _PlainPath
    """The gate's report within `folder`."""
    months: dict[_Month, _PlainPath] = Field(min_length=1)
    """Each month's netCDF file within `folder`, in order of time."""

    @property
    def entry(self) -> str:
        return f"{self.name}_v{self.version}"


class Contents(_Record):
    listings: list[Listing] = []
    """By name, and then by version."""
    public_url: str | None = None

    @property
    def newest(self) -> dict[str, Listing]:
        """Each mission's highest version that is not withdrawn."""
        return {listing.name: listing for listing in self.listings if listing.withdrawn is None}

    def including(self, listing: Listing) -> Self:
        listings = ({old.entry: old for old in self.listings} | {listing.entry: listing}).values()
        ordered = sorted(listings, key=lambda listing: (listing.name, listing.version))
        return self.model_copy(update={"listings": ordered})

    def pick(self, name: str, version: str | None, where: str) -> Listing:
        """A version, written 0101 or v0101, or else the newest. `name` may be a pinned entry."""
        wanted = name if version is None else f"{name}_v{version.removeprefix('v')}"
        entries = self.newest | {listing.entry: listing for listing in self.listings}
        if wanted in entries:
            return entries[wanted]
        versions = [listing for listing in self.listings if listing.name == name]
        if versions and version is None:
            last = versions[-1]
            raise InputError(
                f"Every version of {name} in {where} is withdrawn ({last.version}: "
                f"{last.withdrawn}). To read one all the same, name its version."
            )
        held = ", ".join(f"{other.name} {other.version}" for other in versions or self.listings)
        raise InputError(f"{where} has no {wanted!r}. Choose from: {held}.")
