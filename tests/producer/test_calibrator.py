"""The scikit-learn estimator, on made-up tables whose noise is known."""

import pickle
from dataclasses import dataclass

import erfa
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation
from sgp4.api import Satrec
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import platmag
from platmag import Calibrator
from platmag.reference.field import load_reference

NOISE_NT = 5.0
ORBIT_S = 5600


@dataclass
class Flight:
    X: pd.DataFrame
    field: np.ndarray
    sensors: list[list[str]]

    def y(self, strength):
        return np.linalg.norm(self.field, axis=1) if strength else self.field

    @property
    def floor(self):
        return NOISE_NT / np.sqrt(len(self.sensors))


def flight(rows=4000, sensors=1, *, seed=0, step_s=20.0, tumbling=True, lag_s=0.0, noise=NOISE_NT):
    """A tilted dipole from a polar orbit. Each sensor has its own mounting, unit and sources."""
    random = np.random.default_rng(seed)
    seconds = step_s * np.arange(rows)
    phase, day = 2 * np.pi * seconds / ORBIT_S, 2 * np.pi * seconds / 86_164
    orbit = Rotation.from_euler("X", 97, degrees=True) * Rotation.from_rotvec(
        np.outer(phase, [0, 0, 1])
    )
    up = orbit.apply([1, 0, 0])
    moment = -np.column_stack([0.18 * np.cos(day), 0.18 * np.sin(day), np.full(rows, 0.98)])
    field = orbit.inv().apply(24_000 * (3 * np.sum(moment * up, 1)[:, None] * up - moment))
    if tumbling:
        angles = np.outer(seconds, 2 * np.pi / np.array([710, 1130, 1870]))
        field = Rotation.from_euler("ZXZ", angles).apply(field)

    def wander(time_s):
        keep = np.exp(-step_s / time_s)
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], random.standard_normal(rows))

    def held(states, time_s):
        return random.integers(states, size=rows + 1)[
            np.cumsum(random.random(rows) < step_s / time_s)
        ]

    mode, heater = held(3, 300), held(2, 200).astype(bool)
    columns = {
        "battery": 1.5 + 0.4 * wander(100),
        "array": np.maximum(np.sin(0.93 * phase + 1), 0) + 0.1 * wander(300),
        "temperature": 15 + 6 * np.sin(0.71 * phase) + 2 * wander(2000),
        "heater": heater,
        "mode": np.array(["idle", "science", "downlink"])[mode],
        "antenna": pd.Categorical(np.array(["left", "right"])[held(2, 900)]),
        **{f"idle_{n}": wander(30 * 3**n) for n in range(5)},
        "constant": 1.0,
    }
    battery = columns["battery"]
    if lag_s:
        keep = np.exp(-step_s / lag_s)
        battery = 1.5 + lfilter([1 - keep], [1, -keep], battery - 1.5)
    sources = np.column_stack([battery, columns["array"], heater, mode == 1, mode == 2])
    names = [[f"B{number}{axis}" for axis in "xyz"] for number in range(sensors)]
    for own, unit in zip(names, [1.0, 1e-9, 1e-3], strict=False):
        gain = 1 + np.outer(columns["temperature"] - 15, random.normal(0, 2e-4, 3))
        seen = gain * field + sources @ random.normal(0, 60, (5, 3))
        seen += noise * random.standard_normal((rows, 3))
        matrix = Rotation.random(random_state=random).as_matrix() + random.normal(0, 0.02, (3, 3))
        readings = unit * (seen @ matrix * [1, 0.9, 0.33] + random.normal(0, 60_000, 3))
        columns |= dict(zip(own, readings.T, strict=True))
    time = pd.Timestamp("2021-03-01") + pd.to_timedelta(seconds, "s")
    return Flight(pd.DataFrame(columns, time), field, names)


def rms(errors):
    assert np.isfinite(errors).all()
    return np.sqrt(np.mean(np.square(errors)))


def crossed(made, strength, cv):
    """The held-out error, as a multiple of the noise."""
    scores = cross_val_score(
        Calibrator(sensors=made.sensors),
        made.X,
        made.y(strength),
        cv=cv,
        scoring="neg_root_mean_squared_error",
        error_score="raise",
    )
    return rms(scores) / made.floor


def error(made, strength, X=None, y=None, **settings):
    """Of a fit to the first three quarters of `X`, on the last quarter of the untouched table."""
    X, y = made.X if X is None else X, made.y(strength) if y is None else y
    later = made.X.index[len(made.X) * 3 // 4]
    fitted = Calibrator(made.sensors, **settings).fit(X[X.index < later], y[X.index < later])
    rows = made.X.index >= later
    return rms(fitted.predict(made.X[rows]) - made.y(strength)[rows]) / made.floor, fitted


@pytest.fixture(scope="module")
def made():
    return flight(2000, 2, seed=1)


@pytest.fixture(scope="module", params=[False, True], ids=["vector", "strength"])
def strength(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(made, strength):
    return Calibrator(made.sensors).fit(made.X[:1500], made.y(strength)[:1500])


@pytest.mark.parametrize("sensors", [1, 3])
@pytest.mark.parametrize(
    "cv",
    [KFold(4), KFold(4, shuffle=True, random_state=0), TimeSeriesSplit(4)],
    ids=["contiguous", "shuffled", "forward"],
)
def test_cross_validation_reaches_the_noise(sensors, strength, cv):
    assert 0.9 < crossed(flight(sensors=sensors, seed=10 + sensors), strength, cv) < 1.15


def test_a_satellite_that_points_at_the_earth(strength):
    """The field hardly varies across the orbit, and its direction nearly tells its strength."""
    assert crossed(flight(tumbling=False, seed=2), strength, KFold(4)) < 1.15


def test_a_field_that_keeps_to_a_plane_does_not_upset_the_fit():
    made = flight(1500, tumbling=False)
    readings = made.X[made.sensors[0]]
    lost = np.linalg.lstsq(np.column_stack([made.field, np.ones(1500)]), readings)[0][2]
    made.X[made.sensors[0]] = readings - np.outer(made.field[:, 2], lost)
    made.field[:, 2] = 0
    assert error(made, False)[0] < 2  # the reference says nothing of the third axis


def test_a_few_hours(strength):
    assert crossed(flight(400, step_s=30, seed=3), strength, KFold(5)) < 1.25


def test_only_real_causes_are_used(fitted):
    columns = {name.split("=")[0] for name in fitted.used_}
    assert columns == {"battery", "array", "temperature", "heater", "mode"}
    assert fitted.dropped_["constant"].startswith("constant")


def test_without_housekeeping(strength):
    made = flight(600)
    noise = NOISE_NT * np.random.default_rng(0).standard_normal((600, 3))
    made.X = pd.DataFrame((made.field + noise) / 3 + 50_000, made.X.index, made.sensors[0])
    assert error(made, strength)[0] < 1.15


def test_a_strength_that_never_changes():
    made = flight(1000)
    made.field *= 48_000 / made.y(True)[:, None]
    seen = made.field + NOISE_NT * np.random.default_rng(0).standard_normal((1000, 3))
    made.X[made.sensors[0]] = seen * [1, 0.5, 3] + [70_000, -90_000, 20_000]
    _, fitted = error(made, True)
    made.X[made.sensors[0]] += 0.01 * made.field * [1, 0.5, 3]
    assert rms(fitted.predict(made.X) - 1.01 * 48_000) < 1.15 * NOISE_NT


@pytest.mark.parametrize("tumbling", [True, False])
def test_housekeeping_that_knows_the_strength_does_not_replace_the_readings(tumbling):
    """A natural signal that the reference lacks must come through whole."""
    made, louder = (flight(noise=300, tumbling=tumbling, seed=4) for _ in range(2))
    y = made.y(True)
    noise = 0.15 * y.std() * np.random.default_rng(0).standard_normal((6, len(y)))
    for table in (made.X, louder.X):
        table[[f"sunlight_{number}" for number in range(6)]] = (y + noise).T
    design = np.column_stack([made.field, np.ones(len(y))])
    response = np.linalg.lstsq(design, made.X[made.sensors[0]])[0][:3]
    louder.X[made.sensors[0]] += 0.01 * made.field @ response
    fitted = Calibrator(made.sensors).fit(made.X, y)
    gained = fitted.predict(louder.X) - fitted.predict(made.X)
    assert np.mean(gained / (0.01 * y)) == pytest.approx(1, abs=0.03)


def test_a_lag_is_found_and_survives_shuffled_folds():
    made = flight(lag_s=150, seed=5)
    assert crossed(made, False, KFold(4, shuffle=True, random_state=0)) < 1.15
    assert error(made, False, memory=False)[0] > 1.5


def test_a_glitch_is_not_remembered():
    made = flight(lag_s=150, seed=5)
    made.X.loc[made.X.index[[1000, 3500, 3502]], "battery"] = 255.0
    _, fitted = error(made, False)
    errors = (fitted.predict(made.X) - made.field)[3495:3540]
    assert rms(errors) < 1.5 * made.floor


@pytest.mark.parametrize("state", ["a", "b", "c"])
def test_an_effect_is_given_to_the_state_that_has_it(state):
    made, random = flight(1500), np.random.default_rng(0)
    mode = random.choice(["a", "b", "c"], 150).repeat(10)
    seen = made.field + np.outer(mode == state, [40, -30, 20]) + random.normal(0, 5, (1500, 3))
    X = pd.DataFrame(seen, made.X.index, made.sensors[0]).assign(mode=mode)
    assert Calibrator(made.sensors).fit(X, made.field).used_ == [f"mode={state}"]


def test_columns_made_from_the_readings_are_not_used(strength):
    made, random = flight(seed=6), np.random.default_rng(0)
    y = made.y(True)
    aurora = np.cross(made.field / y[:, None], random.normal(0, 100, made.field.shape))
    seen = made.field + aurora * (y > 42_000)[:, None] + random.normal(0, NOISE_NT, aurora.shape)
    seen += np.outer(made.X["battery"], [30, -20, 10])
    made.X[made.sensors[0]] = seen
    leaks = {
        "filtered": 2 * seen[:, 1] + 7,
        "model": y / 1000,
        "strength_error": np.linalg.norm(seen, axis=1) - y,
    }
    if not strength:
        leaks["x_error"] = seen[:, 0] - made.field[:, 0]
    fitted = Calibrator(made.sensors).fit(made.X.assign(**leaks), made.y(strength))
    assert leaks.keys() <= fitted.dropped_.keys()
    assert fitted.used_ == ["battery"]


def test_a_column_can_be_forced(made):
    assert "idle_2" in error(made, False, force=["idle_2"])[1].used_


def test_the_estimators_conventions(made, strength, fitted):
    assert is_regressor(fitted)
    assert fitted.get_params()["sensors"] is made.sensors
    assert list(fitted.feature_names_in_) == list(made.X)
    assert fitted.n_features_in_ == made.X.shape[1]
    predicted = fitted.predict(made.X)
    assert predicted.shape == made.y(strength).shape
    assert rms(pickle.loads(pickle.dumps(fitted)).predict(made.X) - predicted) == 0
    assert fitted.predict(made.X[:0]).shape == predicted[:0].shape
    assert rms(fitted.predict(made.X[-1:]) - predicted[-1:]) < 1e-6
    fresh = clone(fitted).set_params(drift=False)
    assert (fresh.drift, fitted.drift) == (False, True)
    with pytest.raises(NotFittedError):
        fresh.predict(made.X)


def test_a_search_over_a_pipeline(made):
    pipeline = make_pipeline(FunctionTransformer(lambda X: X.drop(columns="idle_0")), Calibrator())
    grid = {"calibrator__sensors": [made.sensors[:1], made.sensors]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    search.fit(made.X, pd.DataFrame(made.field, made.X.index))
    assert search.best_params_ == {"calibrator__sensors": made.sensors}
    assert search.score(made.X, made.field) > 0.999_999


def test_a_column_of_strengths_keeps_its_shape(made):
    y = pd.DataFrame({"F": made.y(True)}, made.X.index)[:500]
    assert Calibrator(made.sensors).fit(made.X[:500], y).predict(made.X).shape == (2000, 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X.iloc[:, ::-1],
        lambda X: X.tz_localize("UTC").tz_convert("Asia/Kolkata"),
        lambda X: X.set_axis(X.index.as_unit("s")),
        lambda X: X.set_axis(X.index.as_unit("ns")),
        lambda X: X.convert_dtypes(),
        lambda X: X.astype(object),
        lambda X: X.astype({"mode": "category"}),
        lambda X: X.assign(received=X.index, note=[[n] for n in range(len(X))], empty=None),
    ],
    ids=["columns", "zone", "s", "ns", "nullable", "objects", "category", "useless"],
)
def test_the_form_of_the_table_does_not_matter(made, strength, fitted, change):
    expected, X = fitted.predict(made.X), change(made.X)
    assert rms(fitted.predict(X) - expected) < 1e-6
    assert rms(clone(fitted).fit(X[:1500], made.y(strength)[:1500]).predict(X) - expected) < 0.5


def test_rows_in_any_order_and_repeated(made, strength, fitted):
    rows = np.random.default_rng(0).permutation(np.r_[:1500, :1500:2])
    again = clone(fitted).fit(made.X.iloc[rows], made.y(strength)[rows])
    assert rms(again.predict(made.X.iloc[rows]) - fitted.predict(made.X)[rows]) < 0.1


def test_rows_of_one_time_keep_their_own_housekeeping(made, strength, fitted):
    coarse = made.X.set_axis(made.X.index.floor("min"))
    assert rms(fitted.predict(coarse) - fitted.predict(made.X)) < 0.1
    again = clone(fitted).fit(coarse, made.y(strength))
    assert rms(again.predict(coarse) - made.y(strength)) < 1.15 * made.floor


def test_irregular_sampling(strength):
    made = flight(20_000, step_s=5, seed=7)
    rows = (np.random.default_rng(0).random(20_000) < 0.15) & (np.arange(20_000) % 3000 < 2000)
    assert crossed(Flight(made.X[rows], made.field[rows], made.sensors), strength, KFold(3)) < 1.15


def test_gaps_and_wild_values_in_training(made, strength):
    X, y, random = made.X.copy(), made.y(strength).copy(), np.random.default_rng(0)
    X = X.astype({"heater": "boolean"})
    X = X.mask(random.random(X.shape) < 0.02)
    X.loc[np.arange(len(X)) % 3 > 0, "idle_4"] = np.nan
    X.loc[np.arange(len(X)) % 500 < 150, "temperature"] = np.nan
    X.loc[random.random(len(X)) < 0.02, made.sensors[0]] = 999_999.0
    X.iloc[5, -1], y[random.random(len(y)) < 0.05] = np.inf, np.nan
    y[::97] = 99_999
    found, fitted = error(made, strength, X, y)
    assert found < 1.15
    y[::97] = np.nan
    assert fitted.score(made.X, y) > 0.9999


def test_a_row_is_nan_only_if_no_sensor_reads(made, strength, fitted):
    X = made.X[1500:].copy()
    X.loc[X.index[:200], "B0x"] = X.loc[X.index[190:300], "B1z"] = np.nan
    errors = fitted.predict(X) - made.y(strength)[1500:]
    assert np.isnan(errors[190:200]).all()
    assert rms(np.delete(errors, np.s_[190:200], axis=0)) < 1.15 * NOISE_NT


def test_an_unseen_state_or_a_gap_spoils_only_its_rows(made, strength, fitted):
    X = made.X[1500:].copy()
    X.loc[X.index[:50], "mode"] = "safe"
    X.loc[X.index[50:60], ["mode", "battery"]] = np.nan
    X.loc[X.index[100:110], "temperature"] = np.nan
    errors = fitted.predict(X) - made.y(strength)[1500:]
    assert rms(errors[:60]) < 200
    assert rms(errors[60:]) < 1.2 * made.floor
    assert rms(fitted.predict(X.assign(mode=np.nan, battery=None)) - made.y(strength)[1500:]) < 200


@pytest.mark.parametrize("reading", [np.nan, 0.0, "noise"])
def test_a_dead_sensor_is_left_out(strength, reading):
    made = flight(1500, 2)
    noise = np.random.default_rng(0).standard_normal((1500, 3))
    made.X[made.sensors[0]] = noise if reading == "noise" else reading
    assert error(made, strength)[0] * made.floor < 1.15 * NOISE_NT


def test_sensors_that_take_turns(strength):
    made = flight(3000, 2)
    first = np.arange(3000) // 300 % 2 == 0
    made.X.loc[first, made.sensors[1]] = made.X.loc[~first, made.sensors[0]] = np.nan
    assert error(made, strength)[0] * made.floor < 1.15 * NOISE_NT


def test_the_arguments_are_left_as_they_were(made, strength):
    X, y = made.X[:300].copy(), made.y(strength)[:300].copy()
    Calibrator(made.sensors).fit(X, y).predict(X)
    assert X.equals(made.X[:300])
    assert np.array_equal(y, made.y(strength)[:300])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.to_numpy(), y), "Give a pandas DataFrame"),
        (lambda X, y: (X.reset_index(), y), "Give it a DatetimeIndex"),
        (lambda X, y: (X.set_axis(X.index.where(X.heater)), y), "without a time"),
        (lambda X, y: (X.rename(columns={"B0x": "b0x"}), y), "no column 'B0x'.*mean"),
        (lambda X, y: (X.rename(columns={"array": "mode"}), y), "two columns named 'mode'"),
        (lambda X, y: (X.assign(B1y="off"), y), "'B1y' of X holds 'off'"),
        (lambda X, y: (X, None), "y is missing"),
        (lambda X, y: (X, y[1:]), r"shape \(1999, 3\)"),
        (lambda X, y: (X, y[:, :2]), r"shape \(2000, 2\)"),
        (lambda X, y: (X, y[:, 0]), "no strength"),
        (lambda X, y: (X, y * np.nan), "0 rows"),
        (lambda X, y: (X[:20], y[:20]), "20 rows"),
        (lambda X, y: (X[:0], y[:0]), "0 rows"),
        (lambda X, y: (X, np.random.default_rng(0).permutation(y)), "No sensor's readings follow"),
    ],
)
def test_bad_data_is_named(made, spoil, message):
    with pytest.raises(platmag.InputError, match=message) as raised:
        Calibrator(made.sensors).fit(*spoil(made.X, made.field))
    assert isinstance(raised.value, ValueError)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensors": ["B0x", "B0y", "B0z"]}, "three column names for each"),
        ({"sensors": [["B0x", "B0y", "B0z"], ["B1x"]]}, "three column names for each"),
        ({"sensors": [["B0x", "B0x", "B0z"]]}, "twice"),
        ({"force": ["batery"]}, "did you mean 'battery'"),
    ],
)
def test_a_bad_setting_is_named_in_fit(made, settings, message):
    with pytest.raises(ValueError, match=message):
        Calibrator(made.sensors).set_params(**settings).fit(made.X, made.field)


def test_a_column_in_use_must_come_back_as_it_was(made, fitted):
    with pytest.raises(ValueError, match="no column 'battery'"):
        fitted.predict(made.X.drop(columns="battery"))
    with pytest.raises(ValueError, match="'battery' of X holds text"):
        fitted.predict(made.X.assign(battery="low"))


def strength_on_orbit(path, time):
    """IGRF's, from the nearest of a file's element sets."""
    lines = [line for line in path.read_text().splitlines() if line[:2] in ("1 ", "2 ")]
    sets = list(map(Satrec.twoline2rv, lines[::2], lines[1::2]))
    days = time.to_julian_date().to_numpy()
    nearest = np.abs(days[:, None] - [each.jdsatepoch + each.jdsatepochF for each in sets])
    place = [sets[n].sgp4(day, 0)[1] for n, day in zip(nearest.argmin(1), days, strict=True)]
    angle, latitude, radius = erfa.p2s(place)
    longitude = erfa.anpm(angle - erfa.gmst82(days, 0))
    field = load_reference(None).evaluate(
        time.to_numpy("M8[ms]"), *np.degrees([latitude, longitude]), radius, internal_only=True
    )
    return np.linalg.norm(field.core, axis=1)


def test_the_beacons_of_a_real_cubesat(test_data):
    """Sapling Giganteum has no attitude. Its offsets are as large as the field."""
    folder = test_data / "missions" / "sapling"
    X = pd.read_csv(folder / "telemetry.csv", index_col="time").filter(like="tinygs")
    X = X.set_axis(pd.to_datetime(X.index, format="ISO8601"))
    X = X.drop(columns=["tinygsLat", "tinygsLng", "tinygsAlt"])
    y, axes = strength_on_orbit(folder / "orbit.tle", X.index), [f"tinygsMag{a}" for a in "XYZ"]
    cv = PredefinedSplit((X.index - X.index.min().floor("D")) // pd.Timedelta("12h") % 5)
    errors = (cross_val_predict(Calibrator([axes]), X, y, cv=cv) - y)[(X[axes] < 128).all(axis=1)]
    print(f"{rms(errors):.0f} nT rms, median {np.median(np.abs(errors)):.0f}")
    assert rms(errors) < 1360  # what three chosen offsets reach
