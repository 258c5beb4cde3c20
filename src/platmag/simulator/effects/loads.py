"""Sources whose currents are logged."""

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats
from platmag.frames import from_geocentric, to_geocentric, unit_vectors
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.simulator.columns import SimulatedColumn
from platmag.simulator.effects.base import EffectDraw, EffectHooks, SpacecraftEffect, along
from platmag.simulator.effects.scene import EffectScene, TimeSignal, commanded
from platmag.simulator.plan import HOUR_S, STEP_S

_DUMP_A = 0.25  # rms
_TRANSMITTER_A = 2.0
_WING_A = 10.0


class PolarTorquersEffect(SpacecraftEffect):
    """Three more rods, which dump momentum where the field is strong."""

    def __init__(self, draw: EffectDraw) -> None:
        self.fields_nt = np.array([draw.vector(30) for _ in range(3)])
        self.qd_latitude = draw.between(60, 66)
        self.scale_s = draw.about(100)

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        return columns + [
            SimulatedColumn(
                f"MTR{k + 4}_CURRENT", "hk", "cause", "polar_torquers", f"dump {k}", _DUMP_A, 0.002
            )
            for k in range(3)
        ]

    def act(self, scene: EffectScene) -> EffectHooks:
        ticks = scene.each_second[::STEP_S]
        place = to_geocentric(scene.orbit.position_km(ticks))
        latitude = np.abs(magnetic_coordinates(scene.orbit.plan.utc(ticks)[0], *place)[0])
        on = commanded(lambda t: 1.0 * (np.interp(t, ticks, latitude) > self.qd_latitude))

        def rod(k: int) -> TimeSignal:
            return lambda t: on(t) * scene.chance.wander(f"dump {k}", t, self.scale_s)

        rods = {f"dump {k}": rod(k) for k in range(3)}
        return EffectHooks(
            field=lambda t: np.stack([each(t) for each in rods.values()], -1) @ self.fields_nt,
            logged=rods,
            on=on,
        )


class PolarTransmitterEffect(SpacecraftEffect):
    """It sends while a station in the Arctic can see the satellite."""

    def __init__(self, draw: EffectDraw) -> None:
        self.field_nt = draw.vector(30)
        self.station_degrees = np.array([draw.between(76, 80), draw.between(-20, 30)])
        self.range_degrees = draw.between(13, 16)

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        current = SimulatedColumn(
            "TX_CURRENT", "hk", "cause", "polar_transmitter", "transmitter", _TRANSMITTER_A, 0.01
        )
        return [*columns, current]

    def act(self, scene: EffectScene) -> EffectHooks:
        station = from_geocentric(self.station_degrees[:1], self.station_degrees[1:], np.ones(1))[0]

        def in_view(seconds: Floats) -> Floats:
            nearness = unit_vectors(scene.orbit.position_km(seconds)) @ station
            return np.where(nearness > np.cos(np.radians(self.range_degrees)), 1.0, 0.0)

        on = commanded(in_view)
        return EffectHooks(field=along(self.field_nt, on), logged={"transmitter": on}, on=on)


class StormLoadEffect(SpacecraftEffect):
    """A payload that is powered while the ring current is strong."""

    def __init__(self, draw: EffectDraw) -> None:
        self.field_nt = draw.vector(40)
        self.rc_nt = draw.between(-50, -38)

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        state = SimulatedColumn(
            "PAYLOAD_STATE", "states", "cause", "storm_load", "storm load", words=("OFF", "ON")
        )
        return [*columns, state]

    def act(self, scene: EffectScene) -> EffectHooks:
        on = commanded(lambda t: 1.0 * (scene.nature.activity.at(t).rc < self.rc_nt))
        return EffectHooks(field=along(self.field_nt, on), logged={"storm load": on}, on=on)


class TurningArrayEffect(SpacecraftEffect):
    """A wing that turns about Y once an orbit, and takes the field of its current with it."""

    def __init__(self, draw: EffectDraw) -> None:
        self.field_nt = draw.vector(30)
        self.start_degrees = draw.between(0, 360)

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        return [
            *columns,
            SimulatedColumn("WING_ANGLE", "hk", "cause", "turning_array", "wing angle", 1, 0.02),
            SimulatedColumn("WING_CURRENT", "hk", "cause", "turning_array", "wing", _WING_A, 0.03),
        ]

    def act(self, scene: EffectScene) -> EffectHooks:
        def angle(seconds: Floats) -> Floats:
            tracking = 5 * scene.chance.wander("wing tracking", seconds, HOUR_S)
            return (np.degrees(scene.orbit.phase(seconds)) + self.start_degrees + tracking) % 360

        def current(seconds: Floats) -> Floats:
            demand = 1 + 0.15 * scene.chance.wander("wing demand", seconds, 600)
            return scene.bus["sunlight"](seconds) * demand

        def field(seconds: Floats) -> Floats:
            turn = Rotation.from_rotvec(np.outer(angle(seconds), [0, 1, 0]), degrees=True)
            return current(seconds)[:, None] * turn.apply(self.field_nt)

        return EffectHooks(field=field, logged={"wing angle": angle, "wing": current})
