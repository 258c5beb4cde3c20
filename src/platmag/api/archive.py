"""Work with an archive: a folder, an ftp:// or ftps:// address or, for reading, HTTP.

Each function takes `ca_file`, the PEM file of a private certificate authority, and
`allow_plain_password`, which lets plain FTP carry a password to another machine.
"""

from typing import TYPE_CHECKING, Unpack

from platmag.api import PathLike
from platmag.api.options import AccessOptions, PublishOptions, pick, spelled_out

if TYPE_CHECKING:
    import xarray

    from platmag.catalog.loading import Moment
    from platmag.catalog.publication import Publication
    from platmag.catalog.stores.access import Access
    from platmag.catalog.verification import Verification
    from platmag.catalog.withdrawal import Withdrawal


@spelled_out
def check_archive(archive: PathLike, **options: Unpack[PublishOptions]) -> None:
    """Raise what `publish` would about its address and options, without connecting or writing."""
    from platmag.catalog import publication

    publication.check_archive(archive, _access(options), options.get("public_url"))


@spelled_out
def publish(
    release: PathLike, archive: PathLike, **options: Unpack[PublishOptions]
) -> "Publication":
    """Add a release that passed the gate to an archive, and update its catalog.

    Readers see the archive as it was or with the whole release, and calling this again is always
    safe. `public_url` is the archive's address for readers, where that differs from `archive`.
    """
    from platmag.catalog import publication

    return publication.publish(release, archive, _access(options), options.get("public_url"))


@spelled_out
def verify(archive: PathLike, **options: Unpack[AccessOptions]) -> "Verification":
    """Hash every published file. The result has `passed` and `problems`."""
    from platmag.catalog import verification

    return verification.verify(archive, _access(options))


@spelled_out
def withdraw(
    archive: PathLike, name: str, version: str, reason: str, **options: Unpack[AccessOptions]
) -> "Withdrawal":
    """Record why a version should not be used, and move "newest" back. Its files stay."""
    from platmag.catalog import withdrawal

    return withdrawal.withdraw(archive, name, str(version), reason, _access(options))


@spelled_out
def open(
    archive: PathLike,
    name: str,
    start: "Moment | None" = None,
    end: "Moment | None" = None,
    version: str | None = None,
    good: bool = True,
    quiet: bool = False,
    **options: Unpack[AccessOptions],
) -> "xarray.Dataset":
    """Load a mission's rows from `start` up to, but not including, `end` (UTC) into memory.

    `version` is the newest by default. `good` keeps the rows where B_FLAG and NaN_FLAG are 0, and
    `quiet` those where KP_DST_FLAG is 0. Only the months needed are fetched; each is checked
    against its published hash, and cached.
    """
    from platmag.catalog.loading import load

    flags = ["B_FLAG", "NaN_FLAG"] * bool(good) + ["KP_DST_FLAG"] * bool(quiet)
    pinned = None if version is None else str(version)
    return load(archive, name, pinned, (start, end), flags, _access(options))


def _access(options: AccessOptions) -> "Access":
    from platmag.catalog.stores.access import Access

    return Access(**pick(AccessOptions, options))
