"""Publish releases to an archive with an Intake catalog, and check, withdraw and read them."""

from platmag.catalog.publication import Publication

__all__ = ["Publication"]
