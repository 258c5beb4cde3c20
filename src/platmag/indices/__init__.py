"""Indices of magnetic and solar activity."""

from platmag.indices.activity import Activity, mission_activity
from platmag.indices.reading import read_dst, read_f107, read_kp
from platmag.indices.series import IndexSeries

__all__ = ["Activity", "IndexSeries", "mission_activity", "read_dst", "read_f107", "read_kp"]
