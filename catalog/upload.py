"""Put a release's files into a store: aside, checked, and then under their name in one step."""

from io import BytesIO

from platmag.catalog.approval import ApprovedRelease
from platmag.catalog.checksums import checksums_bytes, checksums_sha256
from platmag.catalog.stores.store import Store
from platmag.catalog.trees import folders_of, remove_tree, survey, write_checked
from platmag.product.integrity import CHECKSUMS_NAME
from platmag.progress import steps


def upload(store: Store, claim: str, release: ApprovedRelease) -> None:
    """Files that an earlier run left whole in the claim are not sent again."""
    aside = f"{claim}/release"
    hashes = release.hashes | {CHECKSUMS_NAME: checksums_sha256(release.hashes)}
    left = survey(store, aside, hashes)
    for name in left.strays:
        remove_tree(store, f"{aside}/{name}")
    for folder in [aside, *(f"{aside}/{name}" for name in folders_of(hashes))]:
        store.make_folder(folder)

    for name in steps(hashes, "Sending the files"):
        path = f"{aside}/{name}"
        if name in left.present:
            if store.sha256(path) == hashes[name]:
                continue
            store.remove_file(path)  # A stalled writer may still have it open.
        with (
            BytesIO(checksums_bytes(release.hashes))
            if name == CHECKSUMS_NAME
            else (release.folder / name).open("rb")
        ) as file:
            write_checked(store, path, file, hashes[name])

    for folder in folders_of([release.archive_folder]):
        store.make_folder(folder)
    store.rename(aside, release.archive_folder)
