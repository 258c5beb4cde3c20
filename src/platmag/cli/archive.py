"""The commands that work on an archive."""

from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument, Option, Typer

import platmag
from platmag.api.options import spelled_out
from platmag.cli.parameters import AccessFlags, Archive, PublishFlags, ReleaseFolder
from platmag.errors import RefusedError

if TYPE_CHECKING:
    from platmag.catalog.publication import Publication

app = Typer()


@app.command()
@spelled_out
def publish(release: ReleaseFolder, archive: Archive, **options: Unpack[PublishFlags]) -> None:
    """Add a release that passed the gate to an archive.

    An FTP login comes from PLATMAG_FTP_USER and PLATMAG_FTP_PASSWORD, or from ~/.netrc.
    """
    show_publication(platmag.publish(release, archive, **options))


@app.command()
@spelled_out
def verify(
    archive: Annotated[
        str, Argument(metavar="ARCHIVE", help="A folder, or an FTP, FTPS, HTTP or HTTPS address.")
    ],
    **options: Unpack[AccessFlags],
) -> None:
    """Check the hash of every file in an archive."""
    found = platmag.verify(archive, **options)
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
@spelled_out
def withdraw(
    archive: Archive,
    name: Annotated[str, Argument(metavar="NAME", help="The mission, such as goce.")],
    version: Annotated[str, Argument(metavar="VERSION", help="Such as 0101.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why; readers see this.")],
    **options: Unpack[AccessFlags],
) -> None:
    """Retire a version. Its files and its pinned entry stay."""
    done = platmag.withdraw(archive, name, version, reason, **options)
    now = f"is now version {done.newest}" if done.newest else "has no version left"
    print(f"Withdrew {done.entry}. The entry {done.name} {now}.")


def show_publication(publication: "Publication") -> None:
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
