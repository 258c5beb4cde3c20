"""From a mission's files to rows with their reference field, coordinates and first flags."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError
from platmag.frames import nec_to_itrf, to_geocentric
from platmag.indices import Activity
from platmag.mission import Mission
from platmag.mission.settings import Selection
from platmag.producer.rows import Rows, RowStore
from platmag.product.schema import LOW_LATITUDE, QUIET_MAX_DST_NT, QUIET_MAX_KP, BFlag
from platmag.progress import steps
from platmag.reference.field import ReferenceModel
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.streams.track import DayCounts, Track, TrackReader

_ORBIT_BREAK = np.timedelta64(45, "m")


@dataclass(frozen=True)
class Prepared:
    """A mission's rows, with the little of each that is needed for the whole mission at once."""

    store: RowStore
    counts: dict[date, DayCounts]
    time: Times
    usable: Bools
    """Quiet and unflagged."""
    low_latitude: Bools
    orbit: Ints


def prepare(
    mission: Mission, reader: TrackReader, model: ReferenceModel, activity: Activity, scratch: Path
) -> Prepared:
    store, counts, outlines = RowStore(scratch), {}, []
    for month in steps(reader.months, "Aligning, with the reference"):
        track = reader.read(month, month + 1)
        counts.update(track.counts)
        if len(track.time):
            rows = _with_reference(track, model, activity, mission.settings.selection)
            store.append(rows)
            usable = rows.quiet & (rows.b_flag == 0)
            outlines.append(
                (rows.time, usable, np.abs(rows.qd_latitude) < LOW_LATITUDE, rows.latitude >= 0)
            )
    if not outlines:
        reasons = sorted({reason for day in counts.values() for reason in day.left_out})
        raise InputError(
            f"{mission.path}: no time has a reading, a position and an attitude together "
            f"({', '.join(reasons)}). Correct `files`, `time` or the columns of those streams."
        )
    time, usable, low_latitude, northern = map(np.concatenate, zip(*outlines, strict=True))
    return Prepared(store, counts, time, usable, low_latitude, orbit_numbers(time, northern))


def orbit_numbers(time: Times, northern: Bools) -> Ints:
    """An orbit starts at the ascending node, or after a long gap."""
    starts = (northern[1:] & ~northern[:-1]) | (np.diff(time) > _ORBIT_BREAK)
    return np.concatenate([[0], np.cumsum(starts)]).astype(np.int32)


def _with_reference(
    track: Track, model: ReferenceModel, activity: Activity, selection: Selection
) -> Rows:
    time = track.time
    latitude, longitude, radius_km = to_geocentric(track.position_km)
    reference = model.evaluate(time, latitude, longitude, radius_km)
    qd_latitude, qd_longitude, mlt = magnetic_coordinates(time, latitude, longitude, radius_km)
    to_nec = nec_to_itrf(latitude, longitude).inv() * track.satellite_to_itrf
    quaternions: Floats = to_nec.as_quat(canonical=True)
    excluded = np.zeros(len(time), bool)
    for period in selection.exclude:
        excluded |= (time >= np.datetime64(period.start)) & (time < np.datetime64(period.end))
    b_flag = (
        track.across_gap * int(BFlag.INTERPOLATED_ACROSS_GAP)
        | activity.unknown(time) * int(BFlag.INDEX_MISSING)
        | excluded * int(BFlag.EXCLUDED)
    )
    return Rows(
        time=time,
        latitude=latitude,
        longitude=longitude,
        radius_km=radius_km,
        qd_latitude=qd_latitude,
        qd_longitude=qd_longitude,
        mlt=mlt,
        q_satellite_to_nec=np.clip(quaternions, -1, 1),
        readings=track.readings,
        core_nec=reference.core,
        lithosphere_nec=reference.lithosphere,
        external_nec=reference.external,
        reference_satellite=to_nec.apply(reference.total, inverse=True),
        kp=activity.kp.at(time),
        dst=activity.dst.at(time),
        kp_dst_flag=~activity.quiet(time, QUIET_MAX_KP, QUIET_MAX_DST_NT),
        quiet=activity.quiet(time, selection.max_kp, selection.max_dst),
        b_flag=b_flag.astype(np.int8),
    )
