"""Get a mission's reference files, and look at its inputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from platmag.api import PathLike

if TYPE_CHECKING:
    from platmag.downloads.fetching import Fetched
    from platmag.producer.inspection.summary import Inspection


def fetch(
    mission: PathLike, *, data: PathLike | None = None, reference: PathLike | None = None
) -> list[Fetched]:
    """Download the model and index files that the mission names and its reference folder lacks."""
    from platmag.mission import load_mission

    loaded = load_mission(mission, data, reference)
    from platmag.downloads import fetching

    return fetching.fetch(loaded)


def inspect(
    mission: PathLike, *, data: PathLike | None = None, reference: PathLike | None = None
) -> Inspection:
    """Read the inputs and say whether they make sense. What is wrong is in `problems`."""
    from platmag.mission import load_mission

    loaded = load_mission(mission, data, reference)
    from platmag.producer.inspection import summary

    return summary.inspect(loaded)
