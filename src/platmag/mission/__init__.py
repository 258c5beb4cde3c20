"""The mission file: what it may say, and where its paths lead."""

from platmag.mission.loading import Mission, load_mission

__all__ = ["Mission", "load_mission"]
