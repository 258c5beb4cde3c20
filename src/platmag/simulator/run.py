"""Write a simulated mission, a few days at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from platmag.atomic import new_folder
from platmag.progress import steps
from platmag.simulator.chance import Chance
from platmag.simulator.companion import companion_orbit, write_companion
from platmag.simulator.descriptions import write_mission, write_roles
from platmag.simulator.effects import effect_names
from platmag.simulator.plan import LABEL, SimulatedMonth, make_plan
from platmag.simulator.reference_files import prepare_reference
from platmag.simulator.satellite import Satellite
from platmag.simulator.truth import append_truth, create_truth

_MISSION, _TRUTH, _ROLES = "mission.toml", "truth.nc", "roles.json"


@dataclass(frozen=True)
class Simulation:
    directory: Path
    mission: Path
    truth: Path
    roles: Path
    rows: int
    """Of the magnetometers, and of the truth."""


def simulate(
    directory: str | Path,
    *,
    start: date | datetime | str = "2011-07-20",
    days: float = 30,
    features: int = 270,
    seed: int = 0,
    local_time: float | str = 18.0,
    reference: str | Path | None = None,
    effects: str | Iterable[str] = (),
) -> Simulation:
    """Write a GOCE-like mission and its true field into a new or empty directory.

    `features` counts the housekeeping columns. `local_time` is that of the ascending node in
    hours, or "drift". `reference` is a folder with CHAOS and real indices, to use instead of
    IGRF and simulated indices. `effects` are names from `EFFECTS`, or "all". The same arguments
    give the same data.
    """
    directory = Path(directory)
    plan = make_plan(start, days, features, seed, local_time, effect_names(effects))
    chance = Chance(plan.seed)
    real = None if reference is None else Path(reference)
    with new_folder(directory) as folder:
        nature, reference_keys = prepare_reference(folder, plan, chance, real)
        satellite = Satellite(plan, chance, nature)
        companion = companion_orbit(satellite.orbit)
        write_mission(folder / _MISSION, plan, reference_keys, satellite.telemetry.columns)
        write_roles(folder / _ROLES, satellite.telemetry.columns)
        create_truth(folder / _TRUTH, plan, satellite.effects)
        (folder / "champ").mkdir()
        rows = 0
        for month in steps(plan.months(), "Simulating months"):
            rows += _write_month(folder, month, satellite)
            path = folder / "champ" / f"simulated_champ_{month.name}.cdf"
            write_companion(path, month, companion, nature, chance, satellite.faults)
    return Simulation(directory, directory / _MISSION, directory / _TRUTH, directory / _ROLES, rows)


def _write_month(folder: Path, month: SimulatedMonth, satellite: Satellite) -> int:
    """A Parquet file for each stream, with a row group for each block. Returns the rows."""
    writers: dict[str, pq.ParquetWriter] = {}
    rows = 0
    with ExitStack() as stack:
        for ticks in month.blocks:
            tables, truth = satellite.fly(ticks)
            for stream, table in tables.items():
                if not len(table):
                    continue
                if stream not in writers:
                    path = folder / f"{stream}_{month.name}.parquet"
                    writers[stream] = stack.enter_context(_writer(path, stream, table.schema))
                writers[stream].write_table(table)
            append_truth(folder / _TRUTH, truth)
            rows += len(tables["mag"])
    return rows


def _writer(path: Path, stream: str, schema: pa.Schema) -> pq.ParquetWriter:
    # Converter steps repeat, and suit a dictionary; positions and quaternions never repeat.
    values = schema.names[1:]
    smooth = values if stream in ("orbit", "attitude") else []
    return pq.ParquetWriter(
        path,
        schema.with_metadata({"simulated": LABEL}),
        compression="zstd",
        use_dictionary=False if smooth else values,
        column_encoding={"time": "DELTA_BINARY_PACKED"}
        | dict.fromkeys(smooth, "BYTE_STREAM_SPLIT"),
        write_statistics=["time"],
    )
