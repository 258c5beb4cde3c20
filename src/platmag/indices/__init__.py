"""Indices of magnetic and solar activity."""

from platmag.indices.activity import Activity, mission_activity
from platmag.indices.celestrak import read_f107, read_kp
from platmag.indices.series import IndexSeries
from platmag.indices.wdc import read_dst

__all__ = ["Activity", "IndexSeries", "mission_activity", "read_dst", "read_f107", "read_kp"]
