"""The form of each term of a simulated mission, as columns to fit. No size is read here."""

import json
from functools import cached_property

import numpy as np
from scipy.interpolate import BSpline, CubicSpline
from scipy.signal import lfilter
from simulator.plain_fits import powers, read_stream, seconds

from platmag.reference.magnetic_coordinates import sun_direction_itrf

STEP_S = 16
_SWITCH_LEAD_S = 5
_GRID_S = 4


class ToldForms:
    """Knows the causes, each effect's time constants, the steps' times and the load's states."""

    def __init__(self, directory, data, withheld=()):
        self.directory, self.data = directory, data
        effects = json.loads(data.truth.effects)
        self.effects = {name: told for name, told in effects.items() if name not in withheld}
        self.start = seconds(json.loads(data.truth.arguments)["start"])
        self.time = seconds(data.truth.Timestamp) - self.start
        self.response_s = self.effects.get("response_time", {}).get("lag_s", 0.0)
        self.streams = {name: read_stream(directory, name) for name in ("hk", "thermal")}
        self.grid = np.arange(self.time[0], self.time[-1] + STEP_S, _GRID_S)

    def clock_columns(self):
        """The shapes in time of the clock's error, (n, k)."""
        shapes = [np.zeros((len(self.time), 0))]
        if "clock_wander" in self.effects:
            shapes.append(self._splines(self.effects["clock_wander"]["scale_s"] / 2))
        elif "clock_drift" in self.effects:
            shapes.append(powers(self.time[:, None] / self.time[-1], (0, 1)))
        if "clock_jump" in self.effects:
            shapes.append(self.time > self.effects["clock_jump"]["time_s"])
        return np.column_stack(shapes)

    def pointing_columns(self):
        """The shapes in time of a turn about any axis, (n, k)."""
        if not (told := self.effects.get("pointing")):
            return np.zeros((len(self.time), 0))
        position, velocity = self.orbit(self.time), self.orbit(self.time, 1)
        velocity += np.cross([0, 0, 7.292115e-5], position)
        up, normal = unit(position), unit(np.cross(position, velocity))
        sun = sun_direction_itrf(self.data.truth.Timestamp.values.astype("M8[ms]"))
        phase = np.arctan2(-np.vecdot(sun, np.cross(normal, up)), np.vecdot(sun, up))
        nearness = np.cos(phase - np.radians(told["phase_degrees"])) - 1
        bell = np.exp(nearness / np.radians(told["width_degrees"]) ** 2)
        waves = [wave(k * phase) for k in (1, 2) for wave in (np.sin, np.cos)]
        return np.column_stack([bell[:, None] * self._splines(told["drift_scale_s"] / 1.5), *waves])

    def field_columns(self, clock_s):
        """Each has a field of fixed direction. They are taken when the readings were, (n, k)."""
        when = self.time + clock_s - self.response_s
        leftover = self._unsettled(np.maximum(_SWITCH_LEAD_S + clock_s, 0))

        def switch(state, leftover=leftover):
            return state - leftover * np.diff(state, prepend=state[0])

        columns = [*self._sensors(when), *self._bus(when, switch)]
        for name, told in self.effects.items():
            columns += self._effect(name, told, when, switch)
        return np.column_stack(columns)

    @cached_property
    def orbit(self):
        table = read_stream(self.directory, "orbit")
        return CubicSpline(seconds(table.index) - self.start, table)

    def _sensors(self, when):
        field = self.data.readings.reshape(-1, 3, 3).mean(axis=1) / 5e4
        warmth = np.column_stack([self._sensor_temperature(k, when) - 16 for k in (1, 2, 3)])
        ageing = self._splines(100 * 86400)
        return [
            powers(field, (1, 2, 3)),
            ageing,
            warmth,
            warmth**2,
            *(field * factor[:, None] for factor in (*warmth.T, *ageing.T[1:])),
        ]

    def _sensor_temperature(self, sensor, when):
        name = f"FGM{sensor}_TEMP"
        if told := self.effects.get("thermal_lag"):
            return self._lagged(self._logged(name, self.grid), told["lag_s"], when)
        return self._logged(name, when)

    def _bus(self, when, switch):
        def state(name, *values):
            features = self.data.features
            return features.filter([f"{name}={value}" for value in values]).sum(axis=1).to_numpy()

        def logged(name):
            return self._logged(name, when)

        thrust = logged("IPA_THRUST").clip(0) * (1 - state("DFACS_MODE", "COAST"))
        solenoid = switch(np.sqrt(thrust))
        heaters = [state(f"HTR{k}_STATE", "ON", "1") for k in range(1, 7)]
        voltage, battery = logged("BUS_VOLTAGE") / 32, logged("BAT_CURRENT")
        return [
            *(_iron_core(logged(f"MTR{k}_CURRENT")) for k in (1, 2, 3)),
            *(logged(f"SA{k}_CURRENT") for k in (1, 2, 3, 4)),
            *(switch(heater) * voltage for heater in heaters),
            battery,
            np.abs(battery),
            switch(thrust),
            solenoid,
            solenoid * (logged("IPA_TEMP") - 45),
            switch(state("DFACS_MODE", "CALIBRATION")),
            switch(state("PCU_REGULATOR", "B")) * logged("SA1_CURRENT"),
            switch(state("DFACS_MODE", "DRAG_FREE") * heaters[0]),
        ]

    def _effect(self, name, told, when, switch):
        rods = [f"MTR{k}_CURRENT" for k in (1, 2, 3)]
        match name:
            case "polar_torquers":
                return [self._logged(f"MTR{k}_CURRENT", when) for k in (4, 5, 6)]
            case "polar_transmitter":
                return [switch(1.0 * (self._logged("TX_CURRENT", self.time) > 1))]
            case "storm_load":
                features = self.data.features
                return [switch(features.filter(["PAYLOAD_STATE=ON"]).sum(axis=1).to_numpy())]
            case "storm_step":
                return [np.searchsorted(told["times_s"], when) == 1]
            case "steps":
                return [when > time_s for time_s in told["times_s"]]
            case "switched_load":
                # It switched at some time since the last row.
                unsettled = self._unsettled(np.arange(0.5, STEP_S)).mean()
                return [switch(1.0 * self.data.truth.ON_switched_load.values, unsettled)]
            case "hidden_heater":
                return [switch(self._heater_from_its_box(told["lag_s"]))]
            case "eddy_currents":
                fields = [_iron_core(self._logged(rod, self.grid)) for rod in rods]
                return [self._lagged(field, told["lag_s"], when) for field in fields]
            case "remanence":
                loops = [_dahl(self._logged(rod, self.grid), told["reversal_a"]) for rod in rods]
                return [np.interp(when, self.grid, loop) for loop in loops]
            case "temperature_rate":
                # Two spans, which the fit blends to suit the noise.
                later, earlier = (
                    self._logged("PANEL_TEMP", when[:, None] + sign * np.array([32, 160]))
                    for sign in (1, -1)
                )
                return [later - earlier]
            case "turning_array":
                angle = np.radians(self._logged("WING_ANGLE", when, period=360))
                current = self._logged("WING_CURRENT", when)
                return [current, current * np.cos(angle), current * np.sin(angle)]
            case "leak_difference":
                # Straight lines beside the splines, for the same reason. The leak is left alone.
                return [self.data.columns(rods)]
        return []

    def _heater_from_its_box(self, lag_s):
        box = self._logged("BOX_TEMP", self.time[:, None] + STEP_S * np.array([-1, 0, 1]))
        kept = np.exp(-STEP_S / lag_s)
        heading_for = (box[:, 1:] - kept * box[:, :-1]) / (1 - kept)
        around = heading_for @ [_SWITCH_LEAD_S, STEP_S - _SWITCH_LEAD_S]
        return 1.0 * (around > np.percentile(around, [10, 90]).mean())

    def _logged(self, name, when, period=None):
        """A spline through a column, but straight across its gaps."""
        column = self.streams[self.data.roles.stream[name]][name]
        known, values = seconds(column.index) - self.start, column.to_numpy(float)
        if period:
            values = np.unwrap(values, period=period)
        steps = np.diff(known)
        in_gap = (steps > 1.5 * np.median(steps))[np.searchsorted(known[1:-1], when)]
        curve = CubicSpline(known, values)(np.clip(when, known[0], known[-1]))
        return np.where(in_gap, np.interp(when, known, values), curve)

    def _lagged(self, on_grid, lag_s, when):
        kept = np.exp(-_GRID_S / lag_s)
        newer = 1 - (1 - kept) * lag_s / _GRID_S  # exact for straight lines between the samples
        response = lfilter([newer, 1 - kept - newer], [1, -kept], on_grid - on_grid[0])
        return np.interp(when, self.grid, response + on_grid[0])

    def _unsettled(self, since_s):
        """The share of a switch that the sensors' filter has yet to pass on."""
        return np.exp(-since_s / max(self.response_s, 1e-9))

    def _splines(self, spacing_s):
        first, last = self.time[[0, -1]]
        knots = np.linspace(first, last, int(np.ceil((last - first) / spacing_s)) + 1)
        return BSpline.design_matrix(self.time, np.pad(knots, 3, "edge"), 3).toarray()


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _iron_core(current):
    return np.tanh(current / 1.3)


def _dahl(current, reversal_a):
    loop = [0.0]
    changes = np.diff(current)
    kept = np.exp(-np.abs(changes) / reversal_a)
    for side, share in zip(np.sign(changes).tolist(), kept.tolist(), strict=True):
        loop.append(side + (loop[-1] - side) * share)
    return loop
