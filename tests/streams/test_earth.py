import erfa
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sgp4.api import WGS72, Satrec
from sgp4.exporter import export_tle
from small_mission import MISSION, make_table, write_mission

from platmag import InputError
from platmag.mission import load_mission
from platmag.streams.earth import mission_earth
from platmag.streams.track import TrackReader
from platmag.times import utc_to_tai

POSITIONS = MISSION[MISSION.index("[orbit]") : MISSION.index("[attitude]")]
ELEMENTS = MISSION.replace(POSITIONS, '[orbit]\nfiles = "sets.tle"\nframe = "tle"\n')
DAYS_FROM_1950_TO_START = 22_344


def finals(mjd, kind="I"):
    return f"{'':7}{mjd:8.2f} {kind} {0.1:9.6f}{'':10}{0.4:9.6f}{'':11}{kind}{-0.3:10.7f}\n"


def test_the_rotation_is_erfas_with_and_without_measured_values(tmp_path):
    (tmp_path / "finals").write_text(finals(55625) + finals(55626) + finals(55630, "P"))
    time = make_table().time.to_numpy()[::50]
    days = (time - np.datetime64("2011-03-05")) / np.timedelta64(1, "D")
    measured = MISSION.replace("[reference]", '[reference]\nearth_orientation = "finals"')
    for text, ut1_s, pole in ((MISSION, 0, (0, 0)), (measured, -0.3, (0.1, 0.4))):
        earth = mission_earth(load_mission(write_mission(tmp_path, text=text)))
        tt, ut1 = ((2455625.5, days + ahead / 86_400) for ahead in (66.184, ut1_s))
        exact = Rotation.from_matrix(erfa.c2t06a(*tt, *ut1, *np.radians(pole) / 3600))
        error = (exact.inv() * earth.gcrs_to_itrf(utc_to_tai(time))).magnitude()
        assert np.degrees(error).max() * 3600 < 0.001
    with pytest.raises(InputError, match="no measured values for 2011-03-10"):
        earth.gcrs_to_itrf(utc_to_tai(time + np.timedelta64(5, "D")))


def element_set(days, minutes_an_orbit=93, number=1):
    elements, rate = Satrec(), 2 * np.pi / minutes_an_orbit
    epoch = DAYS_FROM_1950_TO_START + days
    elements.sgp4init(WGS72, "i", number, epoch, 0, 0, 0, 1e-4, 0, 1.5, 0, rate, 0)
    elements.classification, elements.intldesg = "U", "11001A"
    return "A NAME\r\n{}\r\n{}\r\n".format(*export_tle(elements))


def track(folder, sets):
    (folder / "sets.tle").write_text(sets)
    reader = TrackReader(load_mission(write_mission(folder, text=ELEMENTS)))
    return reader.read(reader.months[0], reader.months[0] + 1)


def test_the_nearest_element_set_is_used(tmp_path):
    both = track(tmp_path, element_set(1, 100) + element_set(0)).position_km
    assert np.array_equal(both[:2700], track(tmp_path, element_set(0)).position_km[:2700])
    assert np.array_equal(both[2701:], track(tmp_path, element_set(1, 100)).position_km[2701:])


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        (element_set(-9), "10.0 days .* too old"),
        (element_set(0)[:-20], "cut short"),
        (element_set(0).replace("85.9", "86.9"), "damaged"),
        (element_set(0) + element_set(1, number=2), "2 satellites"),
    ],
)
def test_unfit_element_sets_are_refused(tmp_path, sets, expected):
    with pytest.raises(InputError, match=rf"sets\.tle.*{expected}"):
        track(tmp_path, sets)
