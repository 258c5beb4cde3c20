"""A simulated GOCE-like mission with a known true field, written as ordinary input files."""

from platmag.simulator.run import Simulation, simulate

__all__ = ["Simulation", "simulate"]
