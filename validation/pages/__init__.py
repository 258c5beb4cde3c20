"""Offline HTML pages, and the style of their figures. Nothing here knows about the gate."""
