"""The gate: checks that prove a release good before it is published."""

from platmag.validation.gate import validate

__all__ = ["validate"]
