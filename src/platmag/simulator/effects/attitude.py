"""Attitude files that are systematically wrong."""

import numpy as np

from platmag.arrays import Floats
from platmag.frames import lengths, lvlh_to_itrf
from platmag.reference.magnetic_coordinates import sun_direction_itrf
from platmag.simulator.effects.base import EffectDraw, EffectHooks, SpacecraftEffect
from platmag.simulator.effects.scene import EffectScene
from platmag.simulator.flight import CircularOrbit
from platmag.simulator.plan import DAY_S
from platmag.simulator.sensors import NOISE_NT


class PointingEffect(SpacecraftEffect):
    """Sunlight upsets the attitude sensors at one phase of each orbit, and bends their mount.

    The upset is a bell in the phase from orbit noon, whose size and axis drift. The bending has
    the sine and cosine of that phase, and of twice it.
    """

    def __init__(self, draw: EffectDraw) -> None:
        self.peak_degrees = draw.vector(0.2)
        self.phase_degrees = draw.between(0, 360)
        self.width_degrees = draw.about(12)
        self.drift_degrees = draw.about(0.02)
        self.drift_scale_s = draw.about(10 * DAY_S)
        self.bending_degrees = np.array([draw.vector(0.01) for _ in range(4)])

    def act(self, scene: EffectScene) -> EffectHooks:
        def bell(phase: Floats) -> Floats:
            nearness = np.cos(phase - np.radians(self.phase_degrees)) - 1
            height: Floats = np.exp(nearness / np.radians(self.width_degrees) ** 2)
            return height

        def turn(seconds: Floats) -> Floats:
            phase = _phase_from_noon(scene.orbit, seconds)
            drift = scene.chance.wanders("pointing drift", seconds, self.drift_scale_s)
            upset = bell(phase)[:, None] * (self.peak_degrees + self.drift_degrees * drift)
            waves = np.stack([wave(k * phase) for k in (1, 2) for wave in (np.sin, np.cos)], -1)
            error: Floats = np.radians(upset + waves @ self.bending_degrees)
            return error

        return EffectHooks(
            turn=turn, on=lambda t: 1.0 * (bell(_phase_from_noon(scene.orbit, t)) > 0.1)
        )


class LeaningAttitudeEffect(SpacecraftEffect):
    """A filter that turns the attitude part of the way to where a reading matches the model."""

    def __init__(self, draw: EffectDraw) -> None:
        self.share = draw.about(0.3)

    def act(self, scene: EffectScene) -> EffectHooks:
        def turn(seconds: Floats) -> Floats:
            true, model = scene.true_and_model(seconds)
            noise = scene.chance.generator(f"filter noise {seconds[0]}").normal(size=true.shape)
            across = np.cross(true + NOISE_NT * noise, model)
            error: Floats = self.share * across / lengths(model)[:, None] ** 2
            return error

        return EffectHooks(turn=turn)


def _phase_from_noon(orbit: CircularOrbit, seconds: Floats) -> Floats:
    velocity = orbit.position_km(seconds + 0.5) - orbit.position_km(seconds - 0.5)
    to_lvlh = lvlh_to_itrf(orbit.position_km(seconds), velocity).inv()
    sun = to_lvlh.apply(sun_direction_itrf(orbit.plan.utc(seconds)[0]))
    phase: Floats = np.arctan2(-sun[:, 0], -sun[:, 2])
    return phase
