"""Each effect is in the files, with the form and the size that truth.nc claims.

A mission has the same noise with an effect as without, so their difference shows the effect.
"""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
import xarray as xr
from scipy.interpolate import CubicSpline
from scipy.signal import lsim
from scipy.spatial.transform import Rotation
from simulator.plain_fits import Aligned, align, nec_axes, read_stream, rms, seconds
from typer.testing import CliRunner

from platmag.cli.simulation import app
from platmag.simulator import plan, simulate
from platmag.simulator.effects import EFFECTS, effect_names

STORMY = {"start": "2011-08-05", "days": 2, "features": 60, "seed": 5}
RODS = ["MTR1_CURRENT", "MTR2_CURRENT", "MTR3_CURRENT"]
ROUNDING_NT = 0.9  # two roundings leave 0.72 nT in a difference of means
SLACK = 0.12  # the sensors' places change a field by 4% rms


@dataclass
class EffectCase:
    data: Aligned
    plain: Aligned
    told: dict
    on: np.ndarray | None

    @property
    def time(self):
        return seconds(self.data.truth.Timestamp) - seconds(STORMY["start"])

    @property
    def added(self):
        return (self.data.readings - self.plain.readings).reshape(-1, 3, 3).mean(axis=1)

    @property
    def turn_degrees(self):
        error = self.plain.nec_to_satellite @ self.data.nec_to_satellite.swapaxes(1, 2)
        return Rotation.from_matrix(error).as_rotvec(degrees=True)

    def fit(self, *shapes, rows=True, leaving_nt=ROUNDING_NT):
        """The field of each shape. Together they must explain what the effect added."""
        rows = rows & self.data.good
        design, added = np.column_stack(shapes)[rows].astype(float), self.added[rows]
        fields = np.linalg.lstsq(design, added)[0]
        assert rms(added - design @ fields) < leaving_nt
        return fields

    def delays_s(self, rows=True):
        """How much later than its stamp each reading seems to be taken, over these rows."""
        rate = CubicSpline(self.time, self.plain.in_satellite_frame("B_REF_NEC"))(self.time, 1)
        rows = rows & self.data.good & (np.abs(self.data.latitude) < 45)
        return np.vdot(self.added[rows], rate[rows]) / np.vdot(rate[rows], rate[rows])


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    @cache
    def mission(name):
        return align(simulate(tmp_path_factory.mktemp("effect"), **STORMY, effects=name).directory)

    def make(name):
        data = mission(name)
        on = data.truth[f"ON_{name}"].values if f"ON_{name}" in data.truth else None
        assert np.array_equal(data.truth.B_NEC, mission("").truth.B_NEC)
        return EffectCase(data, mission(""), json.loads(data.truth.effects)[name], on)

    return make


def assert_about(value, typical):
    assert typical / 1.5 <= abs(value) <= typical * 1.5


def assert_fields(found, claimed, *typical_nt):
    found, claimed = np.atleast_2d(found, claimed)
    for field, claim, typical in zip(found, claimed, typical_nt, strict=True):
        assert_about(np.linalg.norm(claim), typical)
        assert np.linalg.norm(field - claim) < SLACK * np.linalg.norm(claim)


def lagged(time, values, lag_s):
    grid = np.arange(time[0], time[-1] + 8, 8)
    change = np.interp(grid, time, values) - values[0]
    return values[0] + np.interp(time, grid, lsim(([1], [lag_s, 1]), change, grid - grid[0])[1])


def test_polar_torquers_work_only_near_the_poles(case):
    c = case("polar_torquers")
    currents = c.data.columns(["MTR4_CURRENT", "MTR5_CURRENT", "MTR6_CURRENT"])
    assert np.array_equal(c.on == 1, np.abs(c.data.latitude) > c.told["qd_latitude"])
    assert not c.added[c.on == 0].any()
    assert_fields(c.fit(currents) * rms(currents[c.on == 1]), c.told["fields_nt"], 30, 30, 30)


def test_the_transmitter_sends_over_its_station(case):
    c = case("polar_transmitter")
    up = -nec_axes(c.data.truth.Latitude.values, c.data.truth.Longitude.values)[:, 2]
    station = -nec_axes(*np.array(c.told["station_degrees"])[:, None])[0, 2]
    assert np.array_equal(c.on == 1, up @ station > np.cos(np.radians(c.told["range_degrees"])))
    assert c.data.latitude[c.on == 1].min() > 50
    assert_fields(c.fit(c.data.features.TX_CURRENT / 2), c.told["field_nt"], 30)


def test_the_storm_load_is_never_on_in_quiet_times(case):
    c = case("storm_load")
    assert np.array_equal(c.data.features["PAYLOAD_STATE=ON"], c.on)
    assert c.data.quiet.any()
    assert not c.on[c.data.quiet].any()
    assert_fields(c.fit(c.on), c.told["field_nt"], 40)


def test_the_storm_step_comes_in_the_storm(case):
    c = case("storm_step")
    begin, end = c.told["times_s"]
    assert np.array_equal(c.on == 1, c.time > begin)
    assert c.data.dst[c.on.argmax()] < -60
    assert_about(end - begin, 3 * 86400)
    assert_fields(c.fit(c.on), c.told["field_nt"], 40)


def test_steps_last(case):
    c = case("steps")
    taken = c.time[:, None] > c.told["times_s"]
    assert np.array_equal(c.on, taken.sum(axis=1))
    assert_fields(c.fit(taken), c.told["fields_nt"], 5, 10, 20, 40)


def test_the_switched_load_has_three_states_and_no_column(case):
    c = case("switched_load")
    assert set(c.on) == {-1, 0, 1}
    assert np.count_nonzero(np.diff(c.on)) / 2 == pytest.approx(c.told["switches_a_day"], rel=0.1)
    assert_about(c.told["switches_a_day"], 150)
    assert c.data.roles.equals(c.plain.roles)
    assert_fields(c.fit(c.on), c.told["field_nt"], 32)


def test_the_hidden_heater_warms_its_box(case):
    c = case("hidden_heater")
    assert_fields(c.fit(c.on), c.told["field_nt"], 20)
    box = c.data.features.BOX_TEMP.to_numpy()
    heading_for = box + c.told["lag_s"] * np.gradient(box, c.time)
    warming = np.median(heading_for[c.on == 1]) - np.median(heading_for[c.on == 0])
    assert warming == pytest.approx(c.told["warming_k"], rel=0.1)


def test_the_arrays_field_turns_with_it(case):
    c = case("turning_array")
    angle, current = np.radians(c.data.features.WING_ANGLE), c.data.features.WING_CURRENT / 10
    fixed, cosine, sine = c.fit(current, current * np.cos(angle), current * np.sin(angle))
    assert_fields(fixed + cosine, c.told["field_nt"], 30)
    assert_fields(fixed + sine, np.array(c.told["field_nt"])[::-1] * [1, 1, -1], 30)


def test_eddy_currents_delay_a_share_of_the_rods_field(case):
    c = case("eddy_currents")
    rods = 130 * 1.3 * np.tanh(c.data.columns(RODS).T / 1.3)
    fields = c.fit(*(lagged(c.time, rod, c.told["lag_s"]) - rod for rod in rods))
    assert np.linalg.norm(fields, axis=1) == pytest.approx(c.told["share"], rel=SLACK)
    assert_about(c.told["share"], 0.3)
    assert_about(c.told["lag_s"], 20)


def test_remanence_trails_the_current(case):
    c = case("remanence")
    currents = c.data.features[RODS].to_numpy()
    shapes = []
    for changes in np.diff(currents, axis=0).T:
        shapes.append([0.0])
        for change in changes:
            moved = 1 - np.exp(-abs(change) / c.told["reversal_a"])
            shapes[-1].append(shapes[-1][-1] - moved * (np.sign(change) + shapes[-1][-1]))
    fields = c.fit(*shapes, leaving_nt=1.1)
    assert np.linalg.norm(fields, axis=1) == pytest.approx(c.told["sizes_nt"], rel=0.15)
    for size in c.told["sizes_nt"]:
        assert_about(size, 5)


def test_a_field_follows_the_panels_rate_of_warming(case):
    c = case("temperature_rate")
    rate = np.gradient(c.data.features.PANEL_TEMP, c.time)
    found = c.fit(rate, leaving_nt=1.2) * rms(rate[c.data.good])
    assert_fields(found, c.told["field_nt"], 8)


def test_offsets_and_gains_lag_their_thermistor(case):
    c = case("thermal_lag")
    field = np.column_stack([c.plain.readings[:, :3] / 5e4, np.ones(len(c.time))])

    def left(lag_s):
        shown = (data.features.FGM1_TEMP.to_numpy() for data in (c.data, c.plain))
        core, plain = lagged(c.time, next(shown), lag_s), next(shown)
        design = np.column_stack([field * (core - plain)[:, None], core**2 - plain**2])
        rows = c.data.good & (c.time > 3600)
        added = (c.data.readings - c.plain.readings)[rows, :3]
        return rms(added - design[rows] @ np.linalg.lstsq(design[rows], added)[0])

    lag_s = c.told["lag_s"]
    assert_about(lag_s, 600)
    assert left(lag_s) < min(1.35, left(0.7 * lag_s), left(1.4 * lag_s))
    assert left(1) > 1.5 * left(lag_s)


def test_the_clock_drifts(case):
    c = case("clock_drift")
    assert_about(c.told["size_s"], 1)
    for day, share in enumerate([0.25, 0.75]):
        found = c.delays_s(c.time // 86400 == day)
        assert found == pytest.approx(share * c.told["size_s"], abs=0.03)


def test_the_clock_jumps(case):
    c = case("clock_jump")
    assert_about(c.told["size_s"], 1)
    assert np.array_equal(c.on == 1, c.time > c.told["time_s"])
    assert rms(c.added[c.on == 0]) < 0.01
    assert c.delays_s(c.on == 1) == pytest.approx(c.told["size_s"], rel=0.02)


def test_the_clock_wanders(tmp_path):
    longer = STORMY | {"days": 8}
    data, plain = (
        align(simulate(tmp_path / name, **longer, effects=effects).directory)
        for name, effects in (("with", "clock_wander"), ("without", ()))
    )
    c = EffectCase(data, plain, json.loads(data.truth.effects)["clock_wander"], None)
    delays = np.array([c.delays_s(c.time // 10_800 == k) for k in range(64)])
    assert_about(c.told["size_s"], 0.5)
    assert_about(rms(delays), c.told["size_s"])
    assert_about(rms(np.diff(delays)), 1.18 * c.told["size_s"] * 10_800 / c.told["scale_s"])


def test_the_filter_delays_the_field_and_rounds_off_a_switch(case):
    c = case("response_time")
    assert_about(c.told["lag_s"], 2)
    assert c.delays_s() == pytest.approx(-c.told["lag_s"], rel=0.02)

    # A heater switches 5 s before a reading, which a mere delay of 2 s would not show.
    switched = np.diff(c.data.features["HTR6_STATE=ON"], prepend=0)
    rate = CubicSpline(c.time, c.plain.in_satellite_frame("B_REF_NEC"))(c.time, 1)
    rest = c.added + c.told["lag_s"] * rate
    rest[1:-1] -= (rest[:-2] + rest[2:]) / 2
    rows = c.data.good & (np.abs(c.data.latitude) < 50) & (switched != 0)
    missing_nt = np.linalg.norm(np.mean(rest[rows] * switched[rows, None], axis=0))
    assert missing_nt == pytest.approx(20 * np.exp(-5 / c.told["lag_s"]), abs=0.6)


def test_one_sensor_is_noisy_for_a_while(case):
    c = case("noisy_sensor")
    added = (c.data.readings - c.plain.readings).reshape(-1, 3, 3)
    assert_about(c.on.mean(), 1 / 3)
    assert_about(c.told["factor"], 5)
    assert not added[c.on == 0].any()
    assert not np.delete(added, c.told["sensor"], axis=1).any()
    assert 1 + rms(added[c.on == 1, c.told["sensor"]]) / 4 == pytest.approx(c.told["factor"], 0.03)


def test_pointing_is_wrong_at_one_phase_of_each_orbit(case):
    c = case("pointing")
    assert not c.added.any()
    angle = np.linalg.norm(c.turn_degrees, axis=1)
    peak = np.linalg.norm(c.told["peak_degrees"])
    assert_about(peak, 0.2)
    assert angle[c.data.good].max() == pytest.approx(peak, abs=0.07)
    assert angle[c.data.good & (c.on == 0)].max() < 0.07
    assert c.on.mean() == pytest.approx(4.3 * c.told["width_degrees"] / 360, rel=0.1)
    assert np.median(np.diff(c.time[1:][np.diff(c.on) == 1])) == pytest.approx(5376, abs=17)


def test_a_leaning_attitude_hides_its_share_of_the_polar_signal(case):
    c = case("leaning_attitude")
    assert not c.added.any()
    rows = c.data.good & (np.abs(c.data.latitude) > 60)
    error = np.cross(np.radians(c.turn_degrees), c.plain.in_satellite_frame("B_NEC"))[rows]
    polar = c.plain.in_satellite_frame("B_POLAR_NEC")[rows]
    assert_about(c.told["share"], 0.3)
    assert -np.vdot(error, polar) / np.vdot(polar, polar) == pytest.approx(c.told["share"], 0.1)


def test_the_angle_leaks_the_polar_signal(case):
    c = case("leak_angle")
    assert not c.added.any()
    assert c.data.roles.role[c.told["column"]] == "leak"
    polar = np.linalg.norm(c.data.truth.B_POLAR_NEC.values, axis=1)
    rows = c.data.good & (polar > 300)
    expected = np.degrees(polar / np.linalg.norm(c.data.truth.B_NEC.values, axis=1))
    assert np.median((c.data.features[c.told["column"]] / expected)[rows]) == pytest.approx(1, 0.1)


def test_the_difference_leaks_it_beside_slowly_logged_rods(case):
    c = case("leak_difference")
    assert not c.added.any()
    roles = c.data.roles
    assert set(roles.stream[roles.index.isin(RODS) | roles.source.isin(RODS)]) == {"thermal"}
    rows = c.data.good & (np.abs(c.data.latitude) > 60)
    leak = c.data.features[c.told["names"]].to_numpy()[rows]
    polar = c.data.in_satellite_frame("B_POLAR_NEC")[rows]
    assert np.vdot(leak - leak.mean(axis=0), polar) / np.vdot(polar, polar) == pytest.approx(1, 0.1)


def test_all_is_all_that_can_be_undone():
    assert set(EFFECTS) - set(effect_names("all")) == {"leaning_attitude"}
    assert effect_names(["leaning_attitude", "all"]) == tuple(EFFECTS)


def test_the_command_takes_names_and_the_seed_sets_their_parameters(tmp_path):
    def parameters(seed, effects):
        folder = tmp_path / f"{seed} {effects}"
        options = f"--days 1 --features 60 --seed {seed} --effects {effects}".split()
        assert CliRunner().invoke(app, [str(folder), *options]).exit_code == 0
        return json.loads(xr.load_dataset(folder / "truth.nc").effects)

    both = parameters(1, "steps,storm_load")
    assert set(both) == {"steps", "storm_load"}
    assert parameters(1, "steps")["steps"] == both["steps"] != parameters(2, "steps")["steps"]


def test_effects_do_not_depend_on_where_blocks_and_months_end(tmp_path, monkeypatch):
    arguments = {"start": "2011-07-31T12:00:00", "days": 1, "features": 60, "effects": "all"}
    monkeypatch.setattr("platmag.simulator.sensors.digitise", lambda chance, exact, *_: exact)
    monkeypatch.setattr("platmag.simulator.faults._SPIKE_SHARE", 0)
    monkeypatch.setattr("platmag.simulator.faults._TRACKER_NOISE_RAD", 0)
    months = simulate(tmp_path / "months", **arguments).directory
    one_block = [plan.SimulatedMonth("201107", [range(5400)])]
    monkeypatch.setattr(plan.Plan, "months", lambda _: one_block)
    whole = simulate(tmp_path / "whole", **arguments).directory

    def difference(stream):
        return (read_stream(months, stream) - read_stream(whole, stream)).abs()

    assert len(list(months.glob("mag_*"))) == 2
    assert difference("mag").to_numpy().max() < 1e-3
    assert difference("attitude").to_numpy().max() < 1e-8
    assert difference("hk").BOX_TEMP.to_numpy().max() < 0.3
    assert read_stream(months, "states").equals(read_stream(whole, "states"))
    roles = json.loads((months / "roles.json").read_text())["columns"]
    for stream in ("hk", "thermal", "states"):
        listed = {name for name, role in roles.items() if role["stream"] == stream}
        assert set(read_stream(months, stream)) == listed
