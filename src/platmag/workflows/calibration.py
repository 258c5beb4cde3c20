"""Calibrate a mission."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from platmag.workflows import PathLike

if TYPE_CHECKING:
    from platmag.producer.building import Release


def build(
    mission: PathLike,
    version: str,
    out: PathLike,
    *,
    method: str = "hybrid",
    data: PathLike | None = None,
    reference: PathLike | None = None,
    reuse: bool = False,
) -> Release:
    """Calibrate a mission, and write the release `out/<name>/v<version>`.

    `data` and `reference` are where the mission file's relative paths start. A release that
    exists is an error, unless `reuse` is set and it has the same inputs and settings.
    """
    from platmag.mission import load_mission

    loaded = load_mission(mission, data, reference)
    from platmag.producer import building

    return building.build(loaded, version, Path(out), method, reuse=reuse)
