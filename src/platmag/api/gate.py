"""Validate a release."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from platmag.api import PathLike
from platmag.errors import RefusedError

if TYPE_CHECKING:
    from platmag.product.report import Report


class GateFailedError(RefusedError):
    def __init__(self, release: Path, report: Report) -> None:
        super().__init__(
            f"{release} failed the gate, and cannot be published. "
            f"{release / 'validation' / 'index.html'} shows why."
        )
        self.report = report


def validate(
    mission: PathLike,
    release: PathLike,
    *,
    data: PathLike | None = None,
    reference: PathLike | None = None,
) -> Report:
    """Run the gate and write `release/validation/`. The report says whether it `passed`."""
    from platmag import validation
    from platmag.mission import load_mission

    return validation.validate(load_mission(mission, data, reference), Path(release))
