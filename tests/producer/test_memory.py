"""Features made from a column's past, against their closed forms."""

import numpy as np
import pytest

from platmag.producer.features.memory import History, Memory
from platmag.streams.channel import Continuous, States

EPOCH_US = 1_700_000_000_000_000


def remembered(memory, seconds, values, wanted, *, held=False):
    tai_us, wanted_us = (
        EPOCH_US + np.round(1e6 * np.array(each)).astype(int) for each in (seconds, wanted)
    )
    values = np.array(values, float)
    channel = States(tai_us, values) if held else Continuous(tai_us, values, 60_000_000)
    return History(channel, values, wanted_us).of(memory)


@pytest.mark.parametrize("lag_s", [5, 75, 1200])
def test_a_lag_falls_behind_a_ramp_at_any_sampling(lag_s):
    seconds = np.append(0, np.cumsum(np.random.default_rng(0).integers(1, 40, 300)))
    wanted = np.arange(0.5, seconds[-1], 16)
    found = remembered(Memory("lag", lag_s), seconds, 7 + 0.1 * seconds, wanted)
    assert found == pytest.approx(0.1 * lag_s * np.expm1(-wanted / lag_s))


def test_a_lag_damps_and_delays_a_wave():
    seconds, wanted, turn = np.arange(8000.0), np.arange(3000.3, 7000, 16), 2 * np.pi / 900
    found = remembered(Memory("lag", 190), seconds, np.sin(turn * seconds), wanted)
    gain = 1 / (1 + 1j * turn * 190)
    assert found == pytest.approx(((gain - 1) * np.exp(1j * turn * wanted)).imag, abs=1e-4)


def test_a_lag_decays_after_each_switch_of_a_state_that_is_logged_on_change():
    wanted = np.arange(1.0, 1000, 7)
    found = remembered(Memory("lag", 75), [0, 200, 300], [0, 1, 0], wanted, held=True)
    on, off = ((wanted >= each) * np.exp((each - wanted) / 75) for each in (200, 300))
    assert found == pytest.approx(off - on, abs=1e-9)


def test_a_lag_is_the_same_for_a_few_rows_as_for_all():
    seconds = np.arange(0, 200_000.0, 20)
    values = np.cumsum(np.random.default_rng(1).normal(size=len(seconds)))
    wanted, few = seconds + 3, np.r_[2000:2050, 2300:2350, 8000:8050]
    whole, part = (
        remembered(Memory("lag", 1200), seconds, values, each) for each in (wanted, wanted[few])
    )
    assert whole.std() > 1
    assert part == pytest.approx(whole[few], abs=1e-3)


def test_a_rate_and_a_later_value_of_a_parabola():
    seconds, wanted = np.arange(1000.0), np.arange(100.0, 900, 16)
    rate, earlier = (
        remembered(memory, seconds, seconds**2, wanted)
        for memory in (Memory("rate", 24), Memory("later", -8))
    )
    assert rate == pytest.approx(4 * 24 * wanted)
    assert earlier == pytest.approx(64 - 16 * wanted)


def test_a_state_switches_so_much_earlier():
    wanted = np.arange(200.0)
    found = remembered(Memory("later", 24), [0, 100], [0, 1], wanted, held=True)
    assert list(np.flatnonzero(found)) == list(range(76, 100))


def test_a_stop_follows_the_column_from_each_turn_until_it_is_held():
    wanted = np.arange(0, 30, 0.25)
    found = remembered(Memory("stop", 2), [0, 10, 20, 21, 30], [0, 10, 0, 1, -8], wanted)
    assert found == pytest.approx(
        np.interp(wanted, [0, 2, 10, 14, 20, 21, 22], [0, 2, 2, -2, -2, -1, -2])
    )


def test_a_relay_keeps_the_sign_of_the_last_large_value():
    seconds = np.arange(2000.0)
    wanted, turn = seconds[100:-1:7] + 0.5, 2 * np.pi / 600
    values = np.sin(turn * seconds)
    found = remembered(Memory("relay", 0.5), seconds, values, wanted)
    assert (found == np.sign(np.sin(turn * wanted - np.pi / 6))).all()
    weaker = remembered(Memory("relay", 0.5), seconds, values / (1 + 3 * (seconds > 600)), wanted)
    assert (weaker[wanted > 400] == -1).all()


@pytest.mark.parametrize(("kind", "form"), [("sine", np.sin), ("cosine", np.cos)])
def test_an_angle_that_wraps_is_not_interpolated_through_half_a_turn(kind, form):
    seconds, wanted = np.arange(0, 2000.0, 4), np.arange(0, 1990.0)
    found = remembered(Memory(kind, np.pi / 180), seconds, seconds % 360, wanted)
    assert found == pytest.approx(form(np.radians(wanted)), abs=1e-3)


def test_missing_samples_are_bridged_and_none_at_all_give_no_value():
    seconds, wanted = np.arange(0, 1000.0, 10), np.arange(5.0, 990, 16)
    values = np.where(np.abs(seconds - 500) < 100, np.nan, seconds)
    lag = Memory("lag", 30)
    assert remembered(lag, seconds, values, wanted) == pytest.approx(30 * np.expm1(-wanted / 30))
    assert np.isnan(remembered(lag, seconds, np.nan * values, wanted)).all()
