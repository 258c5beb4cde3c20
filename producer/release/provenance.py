"""What a release records about how it was made."""

from collections import Counter
from collections.abc import Mapping
from datetime import date
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

import numpy as np

from platmag.mission import Mission
from platmag.product.identity import Identity, ReferenceInfo
from platmag.product.manifest import RowCounts
from platmag.product.schema import BFlag, Split
from platmag.reference.field import ReferenceModel
from platmag.streams.track import NO_TIME_GIVEN, DayCounts


def identity_of(
    mission: Mission, release_version: str, method: str, model: ReferenceModel
) -> Identity:
    settings = mission.settings
    return Identity(
        name=settings.name,
        code=settings.code,
        version=release_version,
        archive_path=settings.archive_path or settings.name,
        description=settings.description,
        simulated=settings.simulated,
        method=method,
        reference=ReferenceInfo(description=model.description, tag=model.tag, coarse=model.coarse),
        credit=settings.credit,
        platmag_version=version("platmag"),
    )


def recorded_settings(mission: Mission) -> dict[str, Any]:
    """The settings that shape the product, without the folders of the producer's machine."""
    settings = mission.settings.model_dump(mode="json", exclude={"gate"})
    reference = settings["reference"]
    reference.update({key: _without_folders(paths) for key, paths in reference.items()})
    tables = [settings[key] for key in ("magnetometers", "orbit", "attitude", "conjunctions")]
    for table in tables + settings["housekeeping"]:
        if table and "files" in table:
            table["files"] = _without_folders(table["files"])
    return settings


def _without_folders(paths: list[str] | str | None) -> object:
    if isinstance(paths, list):
        return [_without_folders(path) for path in paths]
    return PurePath(paths).name if paths and PurePath(paths).is_absolute() else paths


def row_counts(
    days: Mapping[date, DayCounts], rows_without_time: int
) -> tuple[RowCounts, dict[date, RowCounts]]:
    """For the whole mission, and for each day."""

    def counted(rows: int, left_out: Mapping[str, int]) -> RowCounts:
        return RowCounts(input=rows, written=rows - sum(left_out.values()), left_out=dict(left_out))

    left_out = sum(
        (Counter(day.left_out) for day in days.values()),
        Counter({NO_TIME_GIVEN: rows_without_time}),
    )
    total = counted(rows_without_time + sum(day.input for day in days.values()), left_out)
    return total, {day: counted(counts.input, counts.left_out) for day, counts in days.items()}


def flag_counts(values: Mapping[str, np.ndarray]) -> dict[str, int]:
    masks = {f"B_FLAG {bit.value}": values["B_FLAG"] & bit.value for bit in BFlag}
    masks |= {name: values[name] for name in ("NaN_FLAG", "KP_DST_FLAG")}
    masks |= {f"SPLIT {split.value}": values["SPLIT"] == split for split in Split}
    return {name: int(np.count_nonzero(mask)) for name, mask in masks.items()}
