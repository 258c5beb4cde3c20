"""Calibrate satellite platform magnetometers into validated, published data products."""
