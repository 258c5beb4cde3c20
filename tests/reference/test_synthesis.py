import numpy as np
import pytest
from reference.oracle import assert_within, synthesis
from scipy.special import eval_legendre, sph_legendre_p

from platmag.reference.constants import REFERENCE_RADIUS_KM
from platmag.reference.shc import MAX_DEGREE
from platmag.reference.synthesis import Expansion, Points


def field_of(coefficients, source, *position):
    return Expansion.of(coefficients[None], source).fields(Points.geocentric(*position))[:, 0].T


def test_an_axial_dipole_and_a_uniform_field(scattered):
    _, *position = scattered(70)
    lat, cube = np.radians(position[0]), (REFERENCE_RADIUS_KM / position[2]) ** 3
    axial = np.array([1.0, 0.0, 0.0])
    dipole = np.stack([-np.cos(lat) * cube, 0 * lat, -2 * np.sin(lat) * cube], axis=-1)
    uniform = np.stack([-np.cos(lat), 0 * lat, np.sin(lat)], axis=-1)
    assert_within(field_of(axial, "internal", *position), dipole, 1e-14)
    assert_within(field_of(axial, "external", *position), uniform, 1e-14)


@pytest.mark.parametrize("source", ["internal", "external"])
@pytest.mark.parametrize("degree", [1, 2, 3, 4, 5, 13, 40])
def test_random_coefficients_match_chaosmagpy(scattered, source, degree):
    _, *position = scattered(130)
    coefficients = np.random.default_rng(degree).normal(size=degree * (degree + 2))
    expected = synthesis(coefficients, *position, source)
    assert_within(field_of(coefficients, source, *position), expected, 1e-9 * abs(expected).max())


def test_unit_sets_give_the_design_matrix(scattered):
    _, *position = scattered(20)
    columns = Expansion.of(np.eye(35), "internal").fields(Points.geocentric(*position))
    expected = [synthesis(unit, *position) for unit in np.eye(35)]
    assert_within(columns.transpose(1, 2, 0), expected, 1e-9)


def test_a_high_degree_obeys_the_addition_theorem():
    """Schmidt functions of one degree, weighted by their values at a point, sum to P(cos arc)."""
    n, pole = 600, np.radians(40.0)
    orders = np.arange(n + 1)
    schmidt = np.sqrt(4 * np.pi * np.where(orders, 2, 1) / (2 * n + 1)) * (-1.0) ** orders
    coefficients = np.zeros(MAX_DEGREE * (MAX_DEGREE + 2))
    g_index = n * n - 1 + np.maximum(2 * orders - 1, 0)
    coefficients[g_index] = schmidt * sph_legendre_p(n, orders, pole).ravel()
    latitude, longitude = np.linspace(-90, 90, 19), np.linspace(0, 90, 19)
    lat, lon = np.radians(latitude), np.radians(longitude)
    cosine = np.cos(pole) * np.sin(lat) + np.sin(pole) * np.cos(lat) * np.cos(lon)
    b_nec = field_of(coefficients, "internal", latitude, longitude, REFERENCE_RADIUS_KM + 0 * lat)
    assert np.isfinite(b_nec).all()
    assert_within(b_nec[:, 2], -(n + 1) * eval_legendre(n, cosine), 1e-7)
