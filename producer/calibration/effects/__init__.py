"""Blocks that follow the orbit and the calendar, and need no housekeeping."""
