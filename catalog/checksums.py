"""`SHA256SUMS`: the hash of every other file of a published version, for `sha256sum -c`."""

import re
from collections.abc import Mapping
from hashlib import sha256

from platmag.catalog.listing import Listing
from platmag.catalog.stores.store import ArchiveSource
from platmag.errors import RefusedError
from platmag.product.integrity import CHECKSUMS_NAME
from platmag.product.manifest import MANIFEST_NAME, is_plain_path

_LINE = re.compile(r"([0-9a-f]{64})  (.+)")


def checksums_bytes(hashes: Mapping[str, str]) -> bytes:
    return "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes)).encode()


def checksums_sha256(hashes: Mapping[str, str]) -> str:
    return sha256(checksums_bytes(hashes)).hexdigest()


def read_checksums(source: ArchiveSource, folder: str) -> dict[str, str]:
    """The hashes by path. There are none if the file is absent or not as platmag writes it."""
    content = source.content(f"{folder}/{CHECKSUMS_NAME}") or b""
    lines = map(_LINE.fullmatch, content.decode(errors="replace").splitlines())
    hashes = {line[2]: line[1] for line in lines if line and is_plain_path(line[2])}
    return hashes if checksums_bytes(hashes) == content else {}


def listed_checksums(source: ArchiveSource, listing: Listing) -> dict[str, str]:
    """The hashes that the catalog vouches for."""
    hashes = read_checksums(source, listing.folder)
    if (
        checksums_sha256(hashes) != listing.checksums_sha256
        or hashes.get(MANIFEST_NAME) != listing.manifest_sha256
        or not set(listing.months.values()) <= set(hashes)
    ):
        raise RefusedError(
            f"{listing.folder}/{CHECKSUMS_NAME} is missing or does not match the catalog, "
            f"so the files of {listing.entry} cannot be checked."
        )
    return hashes
