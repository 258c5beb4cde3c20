"""Check every file of an archive against the hashes that its catalog vouches for."""

from dataclasses import dataclass
from pathlib import Path

from platmag.catalog.checksums import listed_checksums
from platmag.catalog.front import read_contents
from platmag.catalog.listing import Listing
from platmag.catalog.stores import source_at, using
from platmag.catalog.stores.access import Access
from platmag.catalog.stores.store import ArchiveSource, Store
from platmag.catalog.trees import damage, survey
from platmag.errors import RefusedError
from platmag.product.integrity import CHECKSUMS_NAME


@dataclass(frozen=True)
class VerifiedVersion:
    entry: str
    withdrawn: bool
    files: int
    problems: list[str]


@dataclass(frozen=True)
class Verification:
    archive: str
    versions: list[VerifiedVersion]

    @property
    def problems(self) -> list[str]:
        return [problem for version in self.versions for problem in version.problems]

    @property
    def passed(self) -> bool:
        return not self.problems


def verify(archive: str | Path, access: Access) -> Verification:
    source = source_at(archive, access)
    with using(source, "verify"):
        versions = [_verify(source, listing) for listing in read_contents(source).listings]
        return Verification(source.location, versions)


def _verify(source: ArchiveSource, listing: Listing) -> VerifiedVersion:
    withdrawn = listing.withdrawn is not None
    try:
        hashes = listed_checksums(source, listing)
    except RefusedError as error:
        return VerifiedVersion(listing.entry, withdrawn, 0, [str(error)])
    problems = damage(source, listing.folder, hashes)
    if isinstance(source, Store):  # A web server need not list its files.
        strays = survey(source, listing.folder, {*hashes, CHECKSUMS_NAME}).strays
        problems += [
            f"{listing.folder} holds {name!r}, which was not published." for name in strays
        ]
    return VerifiedVersion(listing.entry, withdrawn, len(hashes), problems)
