"""Natural currents that the reference lacks, as patterns in magnetic latitude and local time.

They are fitted beside the calibration, so that no block of the satellite's takes them. Nothing of
them is added to the product or taken from it.
"""

import numpy as np
import scipy.sparse
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints
from platmag.frames import from_geocentric, nec_to_itrf, to_geocentric, unit_vectors
from platmag.producer.calibration.solver.blocks import Patterns, hats, outer_rows, sparse_rows
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import LOW_LATITUDE, POLAR_LATITUDE
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.times import mjd2000

_DAYTIME_NT, _POLAR_NT = 15.0, 200.0
"""How large these currents' fields may be."""
_DAY_HOURS = 7.5
"""From noon to where Sq has died away."""
_HOUR_STEP, _POLAR_DEGREE_STEP = 1.5, 1.5
# Close together across the equatorial electrojet.
_DAYTIME_LATITUDES = np.array([1.5, 3, 5, 8, 12, 17, 22, 28, 35, 42, LOW_LATITUDE, POLAR_LATITUDE])
_SEASONAL_DAYS = 150
_STORM_SHARE, _UNKNOWN_DST_NT = 0.2, 200.0
"""Of Dst: the field that a symmetric ring current leaves unexplained."""
_STORM_S = 40_000.0
"""How long that field lasts: about a storm's main phase."""
DAY_TO_DAY = 0.3
"""The share by which the daytime currents vary."""
_SMOOTH_KNOTS = 12.0


def storms_nt2s(rows: AlignedRows) -> Floats:
    """The variance of their fields times its duration."""
    size = np.where(rows.quiet, 0, _STORM_SHARE * np.nan_to_num(rows.dst, nan=_UNKNOWN_DST_NT))
    return np.asarray(size**2 * _STORM_S)


def usual_daytime_nt(rows: AlignedRows) -> Floats:
    return _DAYTIME_NT * _daylight(rows)


def _daylight(rows: AlignedRows) -> Floats:
    hours = np.abs(rows.mlt - 12)
    lit = (hours < _DAY_HOURS) & (np.abs(rows.qd_latitude) < POLAR_LATITUDE)
    return np.where(lit, np.cos(np.pi / 2 * hours / _DAY_HOURS) ** 2, 0)


def daytime_currents(rows: AlignedRows) -> Patterns:
    """Sq and the equatorial electrojet, and over several months their seasons too.

    They are always there, so their prior is that of nature: smooth, and of the usual size.
    """
    daylight, days = _daylight(rows), mjd2000(rows.time)
    axes = daylight[:, None, None] * _magnetic_axes(rows, nec_axes(rows)[:, 2])
    if days[-1] - days[0] > _SEASONAL_DAYS:
        angle = 2 * np.pi * days[:, None, None] / 365.25
        axes = np.hstack([axes, axes * np.sin(angle) / 2, axes * np.cos(angle) / 2])
    latitudes = np.concatenate([-_DAYTIME_LATITUDES[::-1], [0], _DAYTIME_LATITUDES])
    hours = 12 + np.arange(-4, 5) * _HOUR_STEP
    basis, used = _where_used(
        outer_rows(hats(latitudes, rows.qd_latitude), hats(hours, rows.mlt)), daylight > 0
    )
    knots = np.column_stack(np.divmod(used, len(hours)))
    variances, shapes = np.linalg.eigh(np.exp(-squareform(pdist(knots)) / _SMOOTH_KNOTS))
    return Patterns(axes, basis, shapes * np.sqrt(variances), prior_nt=_DAYTIME_NT, common=True)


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
    axes[polar] = _magnetic_axes(rows[polar], unit_vectors(rows.reference_satellite[polar]))
    axes *= np.interp(size, [LOW_LATITUDE, POLAR_LATITUDE], [0, 1])[:, None, None]
    return Patterns(axes, _where_used(basis, polar)[0], prior_nt=_POLAR_NT, common=True)


def nec_axes(rows: AlignedRows) -> Floats:
    """North, east and centre as rows, in the satellite frame."""
    axes: Floats = Rotation.from_quat(rows.q_satellite_to_nec).as_matrix()
    return axes


def _magnetic_axes(rows: AlignedRows, along: Floats) -> Floats:
    """Toward the magnetic north and the magnetic east, both across `along`; and that itself."""
    position = from_geocentric(rows.latitude, rows.longitude, rows.radius_km)
    frame = nec_to_itrf(rows.latitude, rows.longitude)
    rises = [
        magnetic_coordinates(rows.time, *to_geocentric(position + frame.apply(step)))[0]
        - rows.qd_latitude
        for step in np.eye(2, 3)
    ]
    north = np.einsum("in,nij->nj", rises, nec_axes(rows)[:, :2])
    east = unit_vectors(np.cross(along, north) + 1e-12)
    return np.stack([np.cross(east, along), east, along], axis=1)


def _where_used(basis: scipy.sparse.csr_array, rows: Bools) -> tuple[scipy.sparse.csr_array, Ints]:
    """Without the functions that none of these rows touches. The other rows get no weight."""
    columns = basis.indices.reshape(len(rows), -1)
    used = np.union1d(columns[rows], columns[np.argmax(rows)])
    own = np.where(rows[:, None], np.searchsorted(used, columns), 0)
    return sparse_rows(basis.data.reshape(columns.shape) * rows[:, None], own, len(used)), used
