"""Estimators that turn readings and housekeeping into the field in the satellite frame."""
