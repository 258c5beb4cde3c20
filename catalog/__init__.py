"""Publish releases to an archive, with its Intake catalog."""

from platmag.catalog.publication import Publication, publish

__all__ = ["Publication", "publish"]
