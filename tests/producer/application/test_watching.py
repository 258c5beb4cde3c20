"""A column that was constant in training, and changes later."""

import numpy as np
import pytest
from made_up_fits import Orbit, predicted

from platmag.producer.application.watching import disturbed_by
from platmag.producer.features.feature import FeatureValues

VECTOR_NT = np.array([12.0, -6, 9])


@pytest.fixture
def orbit():
    return Orbit(2)


def flagged(orbit, columns, effect, usable=None):
    values = np.array(columns, np.float32).reshape(-1, orbit.rows)
    departures = FeatureValues([f"column {n}" for n in range(len(values))], values, {}, {})
    field = orbit.field + orbit.noise() + orbit.nature() + np.outer(effect, VECTOR_NT)
    usable = np.ones(orbit.rows, bool) if usable is None else usable
    return disturbed_by(departures, orbit.aligned(), predicted(field), usable)


def spell(orbit, start_s, length_s):
    return (orbit.seconds >= start_s) & (orbit.seconds < start_s + length_s)


@pytest.mark.parametrize("length_s", [200, 5000, 80_000])
@pytest.mark.parametrize("unit", [1e-3, -500])
def test_a_source_is_flagged_while_it_is_on_and_an_idle_column_never(orbit, length_s, unit):
    heater, idle = spell(orbit, 55_500, length_s), spell(orbit, 20_000, length_s)
    assert (flagged(orbit, [idle, unit * heater], heater) == heater).all()


def test_idle_columns_flag_nothing_even_under_the_aurora(orbit):
    polar, ramp = ~orbit.low & spell(orbit, 90_000, 20_000), np.maximum(orbit.seconds - 1e5, 0)
    assert not flagged(orbit, [polar, ramp, spell(orbit, 9000, 50_000)], 0 * ramp).any()


def test_a_growing_source_is_flagged_once_it_is_well_beyond_the_stated_error(orbit):
    current = np.maximum(orbit.seconds / orbit.seconds[-1] - 0.5, 0)
    size_nt, found = current * np.linalg.norm(VECTOR_NT), flagged(orbit, [current], current)
    assert found[size_nt > 3 * np.sqrt(3)].all()
    assert not found[size_nt < 0.8 * np.sqrt(3)].any()


def test_unusable_rows_are_no_evidence_but_are_flagged_with_the_rest(orbit):
    heater = spell(orbit, 55_500, 20_000)
    assert not flagged(orbit, [heater], heater, usable=~heater).any()
    assert (flagged(orbit, [heater], heater, usable=~spell(orbit, 60_000, 3000)) == heater).all()


def test_nothing_is_flagged_without_columns_or_with_too_few_rows(orbit):
    heater = spell(orbit, 55_500, 200)
    assert not flagged(orbit, [], heater).any()
    assert not flagged(orbit, [heater], heater, usable=spell(orbit, 55_400, 400)).any()
