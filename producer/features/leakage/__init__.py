"""Telemetry that knows what only a magnetometer or a field model can know.

With such a column, a fit would reproduce the reference instead of calibrating the sensors.
"""

from platmag.producer.features.leakage.screen import LeakageScreen

__all__ = ["LeakageScreen"]
