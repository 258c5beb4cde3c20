"""The error within reach of a calibration that is told every form, and fits every size.

It is generalised least squares against the reference, on all rows. What the reference lacks is
taken for a random walk, whose local size and roughness come from the residuals. So sharp changes
count everywhere, and levels count where nature is quiet. The true field only judges the result.
"""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation, Slerp
from simulator.informed_forms import STEP_S, ToldForms, unit
from simulator.plain_fits import align, nec_axes, read_stream, seconds

from platmag.frames import to_geocentric
from platmag.mission import load_mission
from platmag.reference.field import mission_reference

_PASSES = 4
_CHUNK_ROWS = 4000


def informed_error(directory, withheld=()):
    """The calibrated field minus the truth: NEC, in nT, on the rows of truth.nc.

    It is NaN at planted faults and gaps, which such a calibration would flag. The fit is not told
    of the effects in `withheld`.
    """
    data = align(directory)
    forms = ToldForms(directory, data, withheld)
    reference = data.in_satellite_frame("B_REF_NEC")
    rate, bend = _reference_rates(directory, forms, reference)
    clock, pointing = forms.clock_columns(), forms.pointing_columns()
    axes = _field_aligned_axes(data, reference)
    ring_current = _ring_current(data)
    joined = np.diff(forms.time) < 1.5 * STEP_S

    clock_s = np.zeros(len(reference))
    reading, noise = _combined_reading(data, forms)
    size, roughness = _expected_nature(data, first=True), 0.0
    for _ in range(_PASSES):
        shift = (clock_s - forms.response_s)[:, None]
        seen = reference + shift * rate + (shift**2 + forms.response_s**2) / 2 * bend
        terms = [
            (forms.field_columns(clock_s), np.broadcast_to(np.eye(3), axes.shape)),
            (pointing, np.cross(np.eye(3), reading[:, None])),
            (clock, (rate + shift * bend)[:, None]),
            ring_current,
        ]
        sizes = _solve(terms, reading - seen, axes, data.good / noise, joined, size, roughness)
        *errors, storm = (
            np.einsum("nd,ndi->ni", shapes @ found, vectors)
            for (shapes, vectors), found in zip(terms, sizes, strict=True)
        )
        residual = _bridged(reading - seen - sum(errors), forms.time, data.good)
        clock_s += clock @ sizes[2][:, 0]
        size, roughness = _nature_in(np.einsum("nai,ni->na", axes, residual - storm), noise)
        size += _expected_nature(data)

    # The residual too was measured at other instants than the stamps.
    residual = np.einsum("nij,ni->nj", data.nec_to_satellite, residual)
    residual -= (clock_s - forms.response_s)[:, None] * np.gradient(residual, forms.time, axis=0)
    error = data.truth.B_REF_NEC.values + residual - data.truth.B_NEC.values
    return np.where(data.good[:, None], error, np.nan)


def _solve(terms, target, axes, precision, joined, size, roughness):
    """A term is shapes (n, k) times vectors (n, d, 3). Returns its sizes, (k, d)."""
    level = 1 / (50 * size)  # as nature repeats itself from orbit to orbit
    change = joined[:, None] / (roughness + size)[1:]
    gram = 0.0
    for first in range(0, len(target), _CHUNK_ROWS):
        rows = slice(first, first + _CHUNK_ROWS)
        weight = precision[rows]
        for k in range(3):
            axis = axes[rows, k]
            parts = (
                shapes[rows, :, None] * np.einsum("ndi,ni->nd", vectors[rows], axis)[:, None]
                for shapes, vectors in terms
            )
            design = np.column_stack(
                [*(part.reshape(len(axis), -1) for part in parts), np.vecdot(target[rows], axis)]
            )
            links = np.pad(change[first : first + len(axis) - 1, k], 1)
            band = np.array([-links[:-1], weight + level[rows, k] + links[:-1] + links[1:]])
            weighted = design * weight[:, None]
            gram += weighted.T @ (design - solveh_banded(band, weighted, check_finite=False))
    scale = np.sqrt(np.diag(gram)[:-1].clip(1e-12))
    normal = gram[:-1, :-1] / np.outer(scale, scale) + 1e-11 * np.eye(len(scale))
    solution = np.linalg.solve(normal, gram[:-1, -1] / scale) / scale
    layouts = [(shapes.shape[1], vectors.shape[1]) for shapes, vectors in terms]
    pieces = np.split(solution, np.cumsum(np.prod(layouts, axis=1))[:-1])
    return [piece.reshape(layout) for piece, layout in zip(pieces, layouts, strict=True)]


def _ring_current(data):
    """A term for the storm's field by latitude and local time. It is fitted, but not taken off."""
    latitude, angle = np.radians(data.latitude), np.pi / 12 * data.truth.MLT.values
    depression = -uniform_filter1d(data.dst, 3600 // STEP_S)
    shapes = [
        np.maximum(depression - onset, 0) * wave * np.cos(latitude) ** 2
        for onset in (15, 30, 60)
        for wave in (1, np.cos(angle), np.sin(angle))
    ]
    north = unit(data.truth.B_REF_NEC.values * [1, 1, 0]) * np.cos(latitude)[:, None]
    vectors = np.stack([north, np.outer(np.sin(latitude), [0, 0, 1])], axis=1)
    return np.column_stack(shapes), np.einsum("nij,ndj->ndi", data.nec_to_satellite, vectors)


def _expected_nature(data, first=False):
    """Its variance on each axis before any residual is seen: by day, in storms, at the poles."""
    truth = data.truth
    solar_time = (seconds(truth.Timestamp) / 3600 + truth.Longitude.values / 15) % 24
    daytime = 20 * np.cos(np.pi / 2 * np.clip((solar_time - 12) / 7, -1, 1)) ** 2
    storm = 0.05 * np.maximum(-data.dst - 20, 0)
    polar = 100.0 * first * (np.abs(data.latitude) > 50)
    return (0.1**2 + daytime**2 + storm**2)[:, None] + np.outer(polar**2, [0, 1, 1])


def _nature_in(residual, noise):
    """The local variance of its level and of its changes, where they stand out from the noise."""

    def excess(values, rows, expected):
        local = uniform_filter1d(values**2, rows, axis=0)
        return np.maximum(local - 2.5 * expected[:, None], 0)

    level = uniform_filter1d(residual, 5, axis=0)
    changes = np.diff(residual, axis=0, prepend=residual[:1])
    return excess(level, 3, noise / 3), excess(changes, 7, 2 * noise)


def _combined_reading(data, forms):
    """The mean of the sensors, weighted where one is noisy, and its variance."""
    sensors = data.readings.reshape(-1, 3, 3)
    mean, noise = sensors.mean(axis=1), np.full(len(sensors), data.truth.noise_floor**2)
    if told := forms.effects.get("noisy_sensor"):
        noisy = np.searchsorted(told["times_s"], forms.time) == 1
        own = sensors[:, told["sensor"]]
        apart = own - (3 * mean - own) / 2
        columns, calm = forms.field_columns(0.0), data.good & ~noisy
        apart -= columns @ np.linalg.lstsq(columns[data.good], apart[data.good])[0]
        ratio = 1.5 * np.var(apart[data.good & noisy]) / np.var(apart[calm]) - 0.5
        share = 1 / (1 + 2 * ratio)
        mean[noisy] += (share - 1 / 3) * apart[noisy]
        noise[noisy] *= 3 * ratio * share
    return mean, noise


def _reference_rates(directory, forms, reference):
    """The first two derivatives of the reference in the satellite frame."""
    if not (forms.response_s or forms.clock_columns().size):
        return np.zeros((2, *reference.shape))
    model = mission_reference(load_mission(directory / "mission.toml"))
    table = read_stream(directory, "attitude")
    known, samples = seconds(table.index) - forms.start, table.to_numpy(copy=True)
    attitude = Slerp(known, Rotation.from_quat(samples))

    def after(delay_s):
        latitude, longitude, radius = to_geocentric(forms.orbit(forms.time + delay_s))
        time = forms.data.truth.Timestamp.values.astype("M8[ms]") + np.timedelta64(delay_s, "s")
        field = model.evaluate(time, latitude, longitude, radius).total
        itrf = np.einsum("nij,ni->nj", nec_axes(latitude, longitude), field)
        return attitude(forms.time + delay_s).inv().apply(itrf)

    before, here, later = after(-2), after(0), after(2)
    return (later - before) / 4, (later - 2 * here + before) / 4


def _field_aligned_axes(data, reference):
    """Along the field, where polar currents show least, and two across it. (n, axis, 3)."""
    along = unit(reference)
    across = unit(np.cross(along, data.nec_to_satellite[:, :, 1]))
    return np.stack([along, across, np.cross(along, across)], axis=1)


def _bridged(values, time, good):
    return np.column_stack([np.interp(time, time[good], each[good]) for each in values.T])
