"""The commands that work on an archive."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from platmag.api import archive as archives
from platmag.cli.parameters import ReleaseFolder
from platmag.errors import RefusedError

if TYPE_CHECKING:
    from platmag.catalog.publication import Publication

Archive = Annotated[
    str, Argument(metavar="ARCHIVE", help="A folder, or an ftp:// or ftps:// address.")
]
PublicUrl = Annotated[
    str | None,
    Option(metavar="URL", help="The archive's address for readers, if it is not ARCHIVE."),
]
CaFile = Annotated[
    Path | None, Option(metavar="PEM", help="Also trust this private certificate authority.")
]
AllowPlainPassword = Annotated[
    bool,
    Option("--allow-plain-password", help="Let ftp:// carry a password to another machine."),
]

app = Typer()


@app.command()
def publish(
    release: ReleaseFolder,
    archive: Archive,
    public_url: PublicUrl = None,
    ca_file: CaFile = None,
    allow_plain_password: AllowPlainPassword = False,
) -> None:
    """Add a release that passed the gate to an archive.

    An FTP login comes from PLATMAG_FTP_USER and PLATMAG_FTP_PASSWORD, or from ~/.netrc.
    """
    show_publication(
        archives.publish(
            release,
            archive,
            public_url=public_url,
            ca_file=ca_file,
            allow_plain_password=allow_plain_password,
        )
    )


@app.command()
def verify(
    archive: Annotated[
        str, Argument(metavar="ARCHIVE", help="A folder, or an FTP, FTPS, HTTP or HTTPS address.")
    ],
    ca_file: CaFile = None,
    allow_plain_password: AllowPlainPassword = False,
) -> None:
    """Check the hash of every file in an archive."""
    found = archives.verify(archive, ca_file=ca_file, allow_plain_password=allow_plain_password)
    for version in found.versions:
        verdict = "DAMAGED" if version.problems else f"{version.files} files are whole"
        print(f"{version.entry}{' (withdrawn)' if version.withdrawn else ''}: {verdict}")
        for problem in version.problems:
            print(f"  {problem}")
    if not found.passed:
        raise RefusedError(
            f"{found.archive} is damaged. Restore the files named above, "
            "or move their version's folder away and publish it again."
        )


@app.command()
def withdraw(
    archive: Archive,
    name: Annotated[str, Argument(metavar="NAME", help="The mission, such as goce.")],
    version: Annotated[str, Argument(metavar="VERSION", help="Such as 0101.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why; readers see this.")],
    ca_file: CaFile = None,
    allow_plain_password: AllowPlainPassword = False,
) -> None:
    """Retire a version. Its files and its pinned entry stay."""
    done = archives.withdraw(
        archive, name, version, reason, ca_file=ca_file, allow_plain_password=allow_plain_password
    )
    now = f"is now version {done.newest}" if done.newest else "has no version left"
    print(f"Withdrew {done.entry}. The entry {done.name} {now}.")


def show_publication(publication: Publication) -> None:
    verb = "Already published" if publication.already_published else "Published"
    if publication.withdrawn:
        print(f"{verb} {publication.folder}. It stays withdrawn: {publication.withdrawn}")
        return
    catalog = publication.catalog
    entry = publication.name if publication.is_newest else publication.entry
    print(f"{verb} {publication.folder}. To load it:")
    if catalog.startswith("ftps://"):  # Intake has no such protocol.
        print(f"  platmag.open({catalog!r}, {entry!r})")
    else:
        print(f"  intake.open_catalog({catalog!r})[{entry!r}].read()")
