"""The commands that work on an archive."""

from __future__ import annotations

from typing import TYPE_CHECKING

from typer import Typer

from platmag.cli.parameters import (
    Archive,
    ReleaseFolder,
)
from platmag.workflows import archive as archives

if TYPE_CHECKING:
    from platmag.catalog import Publication

app = Typer()


@app.command()
def publish(release: ReleaseFolder, archive: Archive) -> None:
    """Add a release that passed the gate to an archive."""
    show_publication(archives.publish(release, archive))


def show_publication(publication: Publication) -> None:
    verb = "Already published" if publication.already_published else "Published"
    print(f"{verb} {publication.folder}. To load it:")
    print(f"  intake.open_catalog({str(publication.catalog)!r})[{publication.name!r}].read()")
