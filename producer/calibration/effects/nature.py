"""Natural currents that the reference lacks, as patterns in magnetic latitude and local time.

They are fitted beside the calibration, so that no block of the satellite's takes them. Nothing of
them is added to the product or taken from it.
"""

import numpy as np
import scipy.sparse
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats
from platmag.frames import from_geocentric, nec_to_itrf, to_geocentric, unit_vectors
from platmag.producer.calibration.solver.blocks import Patterns, hats, outer_rows, sparse_rows
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import LOW_LATITUDE, POLAR_LATITUDE
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.times import mjd2000

_DAYTIME_NT, _POLAR_NT = 30.0, 200.0
"""How large these currents' fields may be."""
_DAY_HOURS = 7.5
"""From noon to where Sq has died away."""
_HOUR_STEP, _POLAR_DEGREE_STEP = 1.5, 1.5
# Close together across the equatorial electrojet.
_DAYTIME_LATITUDES = np.array([1.5, 3, 5, 8, 12, 17, 22, 28, 35, 42, LOW_LATITUDE, POLAR_LATITUDE])
_SEASONAL_DAYS = 150


def daytime_currents(rows: AlignedRows) -> dict[str, Patterns]:
    """Sq and the equatorial electrojet, and over several months their seasons too."""
    hours = rows.mlt - 12
    daylight = np.cos(np.pi / 2 * np.minimum(np.abs(hours) / _DAY_HOURS, 1)) ** 2
    daylight *= (np.abs(hours) < _DAY_HOURS) & (np.abs(rows.qd_latitude) < POLAR_LATITUDE)
    axes = daylight[:, None, None] * _nec_axes(rows)
    latitudes = np.concatenate([-_DAYTIME_LATITUDES[::-1], [0], _DAYTIME_LATITUDES])
    times = np.arange(-4, 5) * _HOUR_STEP

    def block(vectors: Floats, coarseness: int) -> Patterns:
        basis = outer_rows(
            hats(latitudes[::coarseness], rows.qd_latitude), hats(times[::coarseness], hours)
        )
        basis = _where_used(basis, daylight > 0)
        families = np.zeros(basis.shape[1] * vectors.shape[1], int)
        return Patterns(vectors, basis, prior_nt=_DAYTIME_NT, families=families, common=True)

    blocks, days = {"daytime currents": block(axes, 1)}, mjd2000(rows.time)
    if days[-1] - days[0] > _SEASONAL_DAYS:
        angle = 2 * np.pi * days[:, None, None] / 365.25
        blocks["their seasons"] = block(np.hstack([axes * np.sin(angle), axes * np.cos(angle)]), 4)
    return blocks


def polar_currents(rows: AlignedRows) -> Patterns:
    """Their prior is wide and stays so: whatever may be theirs is left to them."""
    knots = np.arange(LOW_LATITUDE, 90 + _POLAR_DEGREE_STEP, _POLAR_DEGREE_STEP)
    size = np.abs(rows.qd_latitude)
    hours = round(24 / _HOUR_STEP)
    around = hats(np.arange(hours + 1.0), rows.mlt / _HOUR_STEP)
    columns = around.indices.reshape(-1, 2) % hours + hours * (rows.qd_latitude > 0)[:, None]
    basis = outer_rows(
        hats(knots, size), sparse_rows(around.data.reshape(-1, 2), columns, 2 * hours)
    )
    polar = size > LOW_LATITUDE
    axes = np.zeros((len(rows), 3, 3))
    axes[polar] = _magnetic_axes(rows[polar])
    axes *= np.interp(size, [LOW_LATITUDE, POLAR_LATITUDE], [0, 1])[:, None, None]
    return Patterns(axes, _where_used(basis, polar), prior_nt=_POLAR_NT, common=True)


def _nec_axes(rows: AlignedRows) -> Floats:
    """North, east and centre as rows, in the satellite frame."""
    axes: Floats = Rotation.from_quat(rows.q_satellite_to_nec).as_matrix()
    return axes


def _magnetic_axes(rows: AlignedRows) -> Floats:
    """Toward the magnetic north, toward the magnetic east, and along the field."""
    position = from_geocentric(rows.latitude, rows.longitude, rows.radius_km)
    frame = nec_to_itrf(rows.latitude, rows.longitude)
    rises = [
        magnetic_coordinates(rows.time, *to_geocentric(position + frame.apply(step)))[0]
        - rows.qd_latitude
        for step in np.eye(2, 3)
    ]
    north = np.einsum("in,nij->nj", rises, _nec_axes(rows)[:, :2])
    along = unit_vectors(rows.reference_satellite)
    east = unit_vectors(np.cross(along, north) + 1e-12)
    return np.stack([np.cross(east, along), east, along], axis=1)


def _where_used(basis: scipy.sparse.csr_array, rows: np.ndarray) -> scipy.sparse.csr_array:
    """Without the functions that none of these rows touches. The other rows get no weight."""
    columns = basis.indices.reshape(len(rows), -1)
    used = np.union1d(columns[rows], columns[np.argmax(rows)])
    own = np.where(rows[:, None], np.searchsorted(used, columns), 0)
    return sparse_rows(basis.data.reshape(columns.shape) * rows[:, None], own, len(used))
