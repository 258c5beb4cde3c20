"""The two files at an archive's root: its catalog and its index page."""

from contextlib import suppress
from hashlib import sha256
from io import BytesIO

from platmag.catalog.catalog_file import catalog_bytes, parse_catalog
from platmag.catalog.index_page import INDEX_NAME, index_bytes, is_index_page
from platmag.catalog.listing import Contents
from platmag.catalog.stores.address import CATALOG_NAME
from platmag.catalog.stores.store import ArchiveSource, Store
from platmag.catalog.trees import write_checked
from platmag.errors import InputError
from platmag.progress import say


def find_contents(source: ArchiveSource) -> Contents | None:
    content = source.content(CATALOG_NAME)
    return None if content is None else parse_catalog(content, source.place(CATALOG_NAME))


def read_contents(source: ArchiveSource) -> Contents:
    if (contents := find_contents(source)) is None:
        raise InputError(
            f"There is no {CATALOG_NAME} in {source.location}. "
            "Name the folder or address of an archive."
        )
    return contents


def write_contents(store: Store, claim: str, contents: Contents) -> None:
    """Replace each file that differs, the catalog last."""
    files = {INDEX_NAME: index_bytes(contents), CATALOG_NAME: catalog_bytes(contents)}
    found = {name: store.content(name) for name in files}
    if (page := found[INDEX_NAME]) and not is_index_page(page):
        say(f"{store.place(INDEX_NAME)} is not platmag's, so it is left as it is.")
        del files[INDEX_NAME]
    changed = {name: content for name, content in files.items() if content != found[name]}
    for name, content in changed.items():
        with suppress(FileNotFoundError, PermissionError):
            store.remove_file(f"{claim}/{name}")  # A stalled writer may still have it open.
        write_checked(store, f"{claim}/{name}", BytesIO(content), sha256(content).hexdigest())
    for name in changed:
        store.rename(f"{claim}/{name}", name)
