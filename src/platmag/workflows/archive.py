"""Work with an archive."""

from __future__ import annotations

from typing import TYPE_CHECKING

from platmag.workflows import PathLike

if TYPE_CHECKING:
    from platmag.catalog import Publication


def publish(release: PathLike, archive: PathLike) -> Publication:
    """Add a release that passed the gate to an archive folder, and update its catalog."""
    from platmag import catalog

    return catalog.publish(release, archive)
