"""Add a release that passed the gate to an archive."""

import re
from dataclasses import dataclass
from pathlib import Path

from platmag.catalog.approval import ApprovedRelease, approve, in_brief
from platmag.catalog.catalog_file import catalog_bytes, read_listings
from platmag.catalog.folder import FolderArchive
from platmag.catalog.listing import Listing, listing_of
from platmag.errors import InputError, RefusedError


@dataclass(frozen=True)
class Publication:
    catalog: Path
    folder: Path
    """The release's folder in the archive."""
    name: str
    """The catalog entry for the mission's newest version."""
    entry: str
    """The catalog entry for this version, such as goce_v0101."""
    version: str
    already_published: bool


def publish(release: str | Path, archive: str | Path) -> Publication:
    """Copy a release into an archive folder, and list it in the archive's catalog.

    Readers see the archive as it was or with the whole release. After an interruption, or with
    a release that is already there, calling this again is safe.
    """
    source, root = _as_folder(release, "release"), _as_folder(archive, "archive")
    if root.resolve().is_relative_to(source.resolve()):
        raise InputError(f"The archive {root} lies within the release. Name another folder.")
    target = FolderArchive(root)
    try:
        approved = approve(source)
        listing = listing_of(approved)
        with target.locked():
            changed = _add(target, approved, listing)
    except OSError as error:
        raise InputError(
            f"Cannot publish to {root}: {error}. Mend that, and run the command again."
        ) from None
    return Publication(
        catalog=target.catalog,
        folder=root / listing.folder,
        name=listing.name,
        entry=listing.entry,
        version=listing.version,
        already_published=not changed,
    )


def _as_folder(address: str | Path, role: str) -> Path:
    # One slash is enough, since Path has made ftp:/ of ftp://. Only the scheme is repeated,
    # since the rest may hold a password.
    if scheme := re.match(r"\s*(?:\w+::)*([A-Za-z][\w+.-]+):[/\\]", str(address)):
        raise InputError(
            f"The {role} is an address ({scheme[1]}://), but only folders are supported. "
            "Name a folder."
        )
    return Path(address).expanduser()


def _add(archive: FolderArchive, release: ApprovedRelease, listing: Listing) -> bool:
    """Store the files and then the catalog, each unless it is there. Say whether either was not."""
    content = archive.read_catalog()
    listings = [] if content is None else read_listings(content, str(archive.catalog))
    _refuse_clashes(archive, listings, listing)

    stored = archive.holds(listing.folder)
    if stored:
        _refuse_other_files(archive, release, listing)
    else:
        archive.store(listing.folder, release)
    listed = any(other.entry == listing.entry for other in listings)
    if not listed:
        archive.replace_catalog(catalog_bytes([*listings, listing]))
    return not (stored and listed)


def _refuse_clashes(archive: FolderArchive, listings: list[Listing], new: Listing) -> None:
    for old in listings:
        if old.entry == new.entry and old.manifest_sha256 != new.manifest_sha256:
            raise RefusedError(
                f"Version {new.version} of {new.name} is already in {archive.root} with other "
                "content, and a published version never changes. Build under a new version."
            )
        # An archive may be mirrored to a file system that ignores case.
        if old.entry != new.entry and old.folder.lower() == new.folder.lower():
            raise RefusedError(
                f"{archive.root / old.folder} belongs to {old.entry}. "
                f"Set another `archive_path` in the mission file of {new.name}, and build again."
            )


def _refuse_other_files(archive: FolderArchive, release: ApprovedRelease, new: Listing) -> None:
    place = archive.root / new.folder
    if archive.manifest_sha256(new.folder) != new.manifest_sha256:
        raise RefusedError(
            f"{place} already exists with other content, and is left as it is. "
            "Build under a new version, or move that folder away."
        )
    if problems := archive.damage(new.folder, release):
        raise RefusedError(
            f"The published copy {place} is damaged. {in_brief(problems)} "
            "Move that folder away, and publish again."
        )
