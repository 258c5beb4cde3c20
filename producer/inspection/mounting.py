"""A sensor's readings along the satellite's axes, uncalibrated."""

import numpy as np

from platmag.arrays import Floats
from platmag.producer.inspection.case import Case


def mounted_readings(case: Case, sensor: int) -> Floats:
    """In nT, (rows, 3). Without `mounting`, the sensor's axes are taken for the satellite's."""
    mounting = case.sampler.settings.magnetometers.mounting
    axes = mounting[sensor % len(mounting)] if mounting else ("+x", "+y", "+z")
    to_satellite = [
        int(f"{sign}1") * np.eye(3)["xyz".index(axis)] for sign, axis in map(tuple, axes)
    ]
    readings: Floats = case.sample.readings[:, sensor] @ np.array(to_satellite)
    return readings
