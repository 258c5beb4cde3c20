"""Apply a calibration to every row, and flag the rows that are wrong."""
