"""From a mission's files to rows with their reference field and magnetic coordinates."""

from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from platmag.arrays import Bools, Ints, Times
from platmag.errors import InputError
from platmag.frames import angle_along_orbit, nec_to_itrf, to_geocentric
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.rows import AlignedMonth, RowStore
from platmag.producer.preparation.workers import Workers
from platmag.product.schema import LOW_LATITUDE
from platmag.reference.magnetic_coordinates import magnetic_coordinates, sun_direction_itrf
from platmag.streams.track import DayCounts
from platmag.times import utc_to_tai

_ORBIT_BREAK = np.timedelta64(45, "m")
_REACH = np.timedelta64(4, "h")
"""Interpolation looks at no sample further from a month than this."""
MAX_ROWS_PER_MONTH = 6_000_000
_COUNTS = TypeAdapter(dict[date, DayCounts])
_ROWS_FILE, _COUNTS_FILE = "rows.npz", "counts.json"


@dataclass(frozen=True)
class Prepared:
    """A mission's rows, with the little of each that is needed for the whole mission at once."""

    store: RowStore
    counts: dict[date, DayCounts]
    time: Times
    usable: Bools
    """Quiet and unflagged."""
    unflagged: Bools
    low_latitude: Bools
    orbit: Ints


def prepare(inputs: MissionInputs, workers: Workers) -> Prepared:
    _require_months_that_fit(inputs)
    store = RowStore([], inputs.activity, inputs.mission.settings.selection)
    counts, outlines, first = {}, [], 0
    months = list(inputs.track.months)
    for folder in workers.map(
        partial(_month_folder, inputs), months, "Aligning, with the reference"
    ):
        counts.update(_COUNTS.validate_json((folder / _COUNTS_FILE).read_bytes()))
        if (folder / _ROWS_FILE).is_file():
            with np.load(folder / _ROWS_FILE) as rows:
                time = rows["time"]
                quiet, b_flag = store.selected(time, rows["across_gap"])
                low = np.abs(rows["qd_latitude"]) < LOW_LATITUDE
                outlines.append((time, quiet, b_flag == 0, low, rows["latitude"] >= 0))
            store.months.append(
                AlignedMonth(folder / _ROWS_FILE, slice(first, first := first + len(time)))
            )
    if not outlines:
        reasons = sorted({reason for day in counts.values() for reason in day.left_out})
        raise InputError(
            f"{inputs.mission.path}: no time has a reading, a position and an attitude together "
            f"({', '.join(reasons)}). Correct `files`, `time` or the columns of those streams."
        )
    time, quiet, unflagged, low_latitude, northern = map(
        np.concatenate, zip(*outlines, strict=True)
    )
    return Prepared(
        store,
        counts,
        time,
        quiet & unflagged,
        unflagged,
        low_latitude,
        orbit_numbers(time, northern),
    )


def orbit_numbers(time: Times, northern: Bools) -> Ints:
    """An orbit starts at the ascending node, or after a long gap."""
    starts = (northern[1:] & ~northern[:-1]) | (np.diff(time) > _ORBIT_BREAK)
    return np.concatenate([[0], np.cumsum(starts)]).astype(np.int32)


def _require_months_that_fit(inputs: MissionInputs) -> None:
    clocks, months = inputs.track.magnetometers.clocks, inputs.track.months
    edges = utc_to_tai(np.append(months, months[-1] + 1))
    rows = np.sum([np.histogram(clock, edges)[0] for clock in clocks], axis=0)
    if rows.max() > MAX_ROWS_PER_MONTH:
        raise InputError(
            f"{inputs.mission.path}: the magnetometers have {rows.max():,} rows in "
            f"{months[rows.argmax()]}; the limit is {MAX_ROWS_PER_MONTH:,} a month. "
            "Give fewer files, or thin them."
        )


def _month_folder(inputs: MissionInputs, month: np.datetime64) -> Path:
    return inputs.cache.entry(_month_key(inputs, month), partial(_write_month, inputs, month))


def _month_key(inputs: MissionInputs, month: np.datetime64) -> object:
    """All that a month's rows depend on. Of the streams, that is only the files near it."""
    settings = inputs.mission.settings
    start_us, end_us = utc_to_tai(np.array([month - _REACH, month + 1 + _REACH])).tolist()
    files: dict[str, object] = {"orbit": inputs.hashes("orbit")}
    for stream in inputs.track.streams:
        near = {
            id(piece.file) for piece in stream.window(start_us, end_us, declared_only=False).pieces
        }
        pairs = zip(stream.files, inputs.hashes(stream.role), strict=True)
        files[stream.role] = [
            stream.step_us,
            [sha256 for file, sha256 in pairs if id(file) in near],
        ]
    tables = [
        table.model_dump(exclude={"files", "breaks"})
        for table in (settings.magnetometers, settings.orbit, settings.attitude)
    ]
    reference = settings.reference.model_dump(exclude={"kp", "dst", "f107"})
    return [
        "month",
        str(month),
        tables,
        files,
        reference,
        inputs.hashes(*inputs.model.files, "earth_orientation"),
    ]


def _write_month(inputs: MissionInputs, month: np.datetime64, folder: Path) -> None:
    track = inputs.track.read(month, month + 1)
    (folder / _COUNTS_FILE).write_bytes(_COUNTS.dump_json(track.counts))
    if not len(track.time):
        return
    latitude, longitude, radius_km = to_geocentric(track.position_km)
    reference = inputs.model.evaluate(track.time, latitude, longitude, radius_km)
    qd_latitude, qd_longitude, mlt = magnetic_coordinates(
        track.time, latitude, longitude, radius_km
    )
    to_nec = nec_to_itrf(latitude, longitude).inv() * track.satellite_to_itrf
    motion = track.position_km, track.velocity_km_s
    np.savez(
        folder / _ROWS_FILE,
        time=track.time,
        latitude=latitude,
        longitude=longitude,
        radius_km=radius_km,
        qd_latitude=qd_latitude,
        qd_longitude=qd_longitude,
        mlt=mlt,
        orbit_angle=angle_along_orbit(*motion, np.array([0, 0, 1])).astype(np.float32),
        sun_angle=angle_along_orbit(*motion, sun_direction_itrf(track.time)).astype(np.float32),
        q_satellite_to_nec=np.clip(to_nec.as_quat(canonical=True), -1, 1),
        readings=track.readings,
        core_nec=reference.core,
        lithosphere_nec=reference.lithosphere,
        external_nec=reference.external,
        reference_satellite=to_nec.apply(reference.total, inverse=True),
        across_gap=track.across_gap,
    )
