"""`platmag simulate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from platmag.api import simulation

app = Typer()


@app.command()
def simulate(
    directory: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    start: Annotated[str, Option(help="The first day, UTC.")] = simulation.SIMULATION_START,
    days: float = simulation.SIMULATION_DAYS,
    features: Annotated[int, Option(help="Housekeeping columns.")] = simulation.SIMULATION_FEATURES,
    seed: int = 0,
    local_time: Annotated[str, Option(help="Of the ascending node: hours, or 'drift'.")] = "18",
    reference: Annotated[
        Path | None, Option(metavar="DIR", help="Use the CHAOS model and real indices in DIR.")
    ] = None,
    effects: Annotated[
        str, Option(metavar="NAME,NAME", help="Effects of real spacecraft, or 'all'.")
    ] = "",
) -> None:
    """Write a simulated GOCE-like mission with a known true field."""
    made = simulation.simulate(
        directory,
        start=start,
        days=days,
        features=features,
        seed=seed,
        local_time=local_time,
        reference=reference,
        effects=effects,
    )
    print(f"Simulated {made.rows:,} rows: {made.mission}")
