"""Calibrations that are linear in their coefficients, and the selection of their terms."""
