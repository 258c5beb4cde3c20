import cdflib
import erfa
import numpy as np
import pytest
from chaosmagpy import coordinate_utils
from reference.oracle import assert_within

from platmag import frames

LATITUDE = np.array([90.0, -90.0, 0.0, 37.0, -62.0, 5.0])
LONGITUDE = np.array([10.0, -50.0, 180.0, -120.0, 45.0, 0.0])
RADIUS_KM = np.linspace(6500.0, 8000.0, 6)


@pytest.fixture
def swarm(test_data):
    name = "SW_OPER_MAGA_LR_1B_20160101T000000_20160101T010000_Filtered.cdf"
    file = cdflib.CDF(test_data / "oracles" / name)
    time = cdflib.cdfepoch.to_datetime(file["Timestamp"]).astype("M8[ms]")
    return time, (file["Latitude"], file["Longitude"], file["Radius"] / 1000), file["B_NEC"]


def test_geocentric_positions_match_erfa():
    expected = erfa.s2p(np.radians(LONGITUDE), np.radians(LATITUDE), RADIUS_KM)
    assert_within(frames.from_geocentric(LATITUDE, LONGITUDE, RADIUS_KM), expected, 1e-9)
    assert_within(frames.to_geocentric(expected), [LATITUDE, LONGITUDE, RADIUS_KM], 1e-9)


def test_nec_at_the_origin_of_latitude_and_longitude():
    north_east_centre = frames.nec_to_itrf(np.zeros(3), np.zeros(3)).apply(np.eye(3))
    assert_within(north_east_centre, [[0, 0, 1], [0, 1, 0], [-1, 0, 0]], 1e-15)


def test_nec_matches_chaosmagpy():
    latitude = LATITUDE.clip(-89.999, 89.999)
    up, south, east = coordinate_utils.basevectors_use(90 - latitude, LONGITUDE)
    expected = np.stack([-south, east, -up], axis=-1)
    assert_within(frames.nec_to_itrf(latitude, LONGITUDE).as_matrix(), expected, 1e-14)


def test_lvlh_follows_the_inertial_orbit():
    """Over the equator on a polar orbit, the ground track leans west but X points due north."""
    position = np.array([[7000.0, 0.0, 0.0]])
    velocity = np.array([[0.0, -7000 * 2 * np.pi / 86164.0905, 7.5]])
    axes = frames.lvlh_to_itrf(position, velocity).as_matrix()[0].T
    assert_within(axes, [[0, 0, 1], [0, 1, 0], [-1, 0, 0]], 1e-7)


def test_the_lvlh_frame_of_swarm_keeps_its_inclination(swarm):
    time, position, _ = swarm
    position_km = frames.from_geocentric(*position)
    seconds = (time - time[0]) / np.timedelta64(1, "s")
    velocity = np.gradient(position_km, seconds, axis=0, edge_order=2)
    normal = -frames.lvlh_to_itrf(position_km, velocity).apply([0.0, 1.0, 0.0])
    assert_within(np.degrees(np.arccos(normal[:, 2])), np.full(len(time), 87.35), 0.03)


def test_the_field_of_swarm_turns_into_an_earth_fixed_dipole(swarm):
    """Higher degrees leave up to a quarter of the field; a wrong axis or sign leaves far more."""
    _, position, b_nec = swarm
    up, moment_nt = frames.unit_vectors(frames.from_geocentric(*position)), [-1485, 4768, -29434]
    dipole = (3 * (up @ moment_nt)[:, None] * up - moment_nt) * (6371.2 / position[2][:, None]) ** 3
    b_itrf = frames.nec_to_itrf(*position[:2]).apply(b_nec)
    assert (frames.lengths(b_itrf - dipole) < 0.3 * frames.lengths(dipole)).all()


def test_lengths_and_unit_vectors():
    vectors = np.array([[[3.0, 4.0, 12.0]], [[0.0, -2.0, 0.0]]])
    assert_within(frames.lengths(vectors), [[13], [2]], 0)
    assert_within(frames.unit_vectors(vectors), [[[3 / 13, 4 / 13, 12 / 13]], [[0, -1, 0]]], 1e-16)
