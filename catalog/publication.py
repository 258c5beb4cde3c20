"""Add a release that passed the gate to an archive."""

from dataclasses import dataclass
from pathlib import Path

from platmag.catalog.approval import ApprovedRelease, approve
from platmag.catalog.checksums import checksums_sha256, read_checksums
from platmag.catalog.claim import exclusively
from platmag.catalog.describing import listing_of
from platmag.catalog.front import find_contents, write_contents
from platmag.catalog.listing import Contents, Listing
from platmag.catalog.stores import store_at, using
from platmag.catalog.stores.access import Access
from platmag.catalog.stores.address import CATALOG_NAME, Url, parse_address, parse_public_url
from platmag.catalog.stores.folder import FolderStore
from platmag.catalog.stores.store import Store
from platmag.catalog.trees import damage, in_brief
from platmag.catalog.unlisted import version_folders
from platmag.catalog.upload import upload
from platmag.errors import InputError, RefusedError
from platmag.product.integrity import CHECKSUMS_NAME
from platmag.product.manifest import MANIFEST_NAME
from platmag.progress import say


@dataclass(frozen=True)
class Publication:
    catalog: str
    """The catalog's path or address, for readers."""
    folder: str
    """The release's folder in the archive."""
    name: str
    """The catalog entry for the mission's newest version."""
    entry: str
    """The catalog entry for this version, such as goce_v0101."""
    version: str
    already_published: bool
    is_newest: bool
    withdrawn: str | None
    """The reason, if this version was published and withdrawn before."""


def check_archive(archive: str | Path, access: Access, public_url: str | None) -> Store:
    """Reject what can be rejected without connecting or writing."""
    store = store_at(archive, access)
    if public_url is not None:
        parse_public_url(public_url)
    if isinstance(store, FolderStore):
        nearest = next(path for path in [store.root, *store.root.parents] if path.exists())
        if not nearest.is_dir():
            raise InputError(f"Cannot publish to {store.root}: {nearest} is a file. Name a folder.")
    return store


def publish(
    release: str | Path, archive: str | Path, access: Access, public_url: str | None
) -> Publication:
    folder, store = parse_address(release, "release"), check_archive(archive, access, public_url)
    if isinstance(folder, Url):
        raise InputError("The release must be a folder. Name it first, and the archive second.")
    if isinstance(store, FolderStore) and store.root.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"The archive {store.root} lies within the release. Name another folder.")
    with using(store, "publish to"):
        approved = approve(folder)
        if isinstance(store, FolderStore):
            _refuse_build_folder(store.root, approved)
        job = f"{approved.manifest.name}_v{approved.manifest.version}"
        return exclusively(store, job, lambda claim: _add(store, claim, approved, public_url))


def _refuse_build_folder(archive: Path, release: ApprovedRelease) -> None:
    """A published copy may be published onto itself, to restore a lost catalog."""
    in_place = (archive / release.archive_folder).resolve() == release.folder.resolve()
    if in_place and not (release.folder / CHECKSUMS_NAME).exists():
        raise InputError(
            f"{release.folder} was built in {archive}, where its published copy would go. "
            "Name another folder as the archive."
        )


def _add(store: Store, claim: str, release: ApprovedRelease, public_url: str | None) -> Publication:
    """Store the files and then the catalog, each unless it is there."""
    before = find_contents(store) or _first_contents(store, release)
    listing = listing_of(release, release.hashes)
    _refuse_clashes(store, before, listing)
    earlier = next((old for old in before.listings if old.entry == listing.entry), None)

    if stored := bool(store.names(listing.folder)):
        hashes = _stored_hashes(store, release, earlier)
        listing = earlier or listing_of(release, hashes)
    else:
        upload(store, claim, release)
        listing = listing.model_copy(update={"withdrawn": earlier and earlier.withdrawn})
    public = before.public_url if public_url is None else parse_public_url(public_url)
    contents = before.including(listing).model_copy(update={"public_url": public})
    write_contents(store, claim, contents)
    return Publication(
        catalog=f"{public}/{CATALOG_NAME}" if public else store.place(CATALOG_NAME),
        folder=store.place(listing.folder),
        name=listing.name,
        entry=listing.entry,
        version=listing.version,
        already_published=stored and earlier is not None,
        is_newest=contents.newest.get(listing.name) == listing,
        withdrawn=listing.withdrawn,
    )


def _first_contents(store: Store, release: ApprovedRelease) -> Contents:
    """Other versions are named and not restored: only the lost catalog knew the withdrawals."""
    if others := [folder for folder in version_folders(store) if folder != release.archive_folder]:
        say(
            f"{store.place(CATALOG_NAME)} is missing, so the new one lacks {', '.join(others)}. "
            "Publish each of those again, which copies nothing, and repeat any withdrawals."
        )
    return Contents()


def _refuse_clashes(store: Store, contents: Contents, new: Listing) -> None:
    for old in contents.listings:
        if old.entry == new.entry and old.manifest_sha256 != new.manifest_sha256:
            raise RefusedError(
                f"Version {new.version} of {new.name} is already in {store.location} with other "
                "content, and a published version never changes. Build under a new version."
            )
        # An archive may be mirrored to a file system that ignores case.
        if old.entry != new.entry and old.folder.lower() == new.folder.lower():
            raise RefusedError(
                f"{store.place(old.folder)} belongs to {old.entry}. "
                f"Set another `archive_path` in the mission file of {new.name}, and build again."
            )


def _stored_hashes(
    store: Store, release: ApprovedRelease, earlier: Listing | None
) -> dict[str, str]:
    """Those of a folder that is already there, which must be a whole copy of this release."""
    folder = release.archive_folder
    hashes = read_checksums(store, folder)
    own = {name: release.hashes[name] for name in [MANIFEST_NAME, *release.manifest.files]}
    if not earlier and not own.items() <= hashes.items():
        raise RefusedError(
            f"{store.place(folder)} already exists with other content, and is left as it is. "
            "Build under a new version, or move that folder away."
        )
    if earlier and checksums_sha256(hashes) != earlier.checksums_sha256:
        problems = ["Its checksums are missing or have changed."]
    else:
        problems = damage(store, folder, hashes)
    if problems:
        raise RefusedError(
            f"The published copy {store.place(folder)} is damaged. {in_brief(problems)} "
            "Move that folder away, and publish again."
        )
    return hashes
