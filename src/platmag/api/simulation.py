"""Make a simulated mission."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, datetime
from typing import TYPE_CHECKING

from platmag.api import PathLike

if TYPE_CHECKING:
    from platmag.simulator import Simulation


SIMULATION_START = "2011-07-20"
SIMULATION_DAYS = 30.0
SIMULATION_FEATURES = 270


def simulate(
    directory: PathLike,
    *,
    start: date | datetime | str = SIMULATION_START,
    days: float = SIMULATION_DAYS,
    features: int = SIMULATION_FEATURES,
    seed: int = 0,
    local_time: float | str = 18.0,
    reference: PathLike | None = None,
    effects: str | Iterable[str] = (),
) -> Simulation:
    """Write a simulated GOCE-like mission, with its true field, as ordinary input files.

    `local_time` is that of the ascending node in hours, or "drift". `reference` is a folder with
    CHAOS and real indices, to use in place of IGRF and simulated indices. `effects` names what
    else the spacecraft does to its readings, such as "steps"; "all" is all that can be undone.
    """
    from platmag import simulator

    return simulator.simulate(
        directory,
        start=start,
        days=days,
        features=features,
        seed=seed,
        local_time=local_time,
        reference=reference,
        effects=effects,
    )
