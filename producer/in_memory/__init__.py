"""Calibration of a table in memory, with no mission file and no orbit."""
