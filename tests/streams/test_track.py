import numpy as np
import pandas as pd
import pytest
from small_mission import MISSION, START, attitude, circular_orbit, make_table, write_mission

from platmag import InputError
from platmag.frames import lvlh_to_itrf, nec_to_itrf, to_geocentric
from platmag.mission import load_mission
from platmag.streams.track import TrackReader

QUATERNION = ["q1", "q2", "q3", "q4"]


def own_files(text, table, name):
    return text.replace(f'[{table}]\nfiles = "data*.parquet"', f'[{table}]\nfiles = "{name}"')


def read(folder, table=None, text=MISSION):
    reader = TrackReader(load_mission(write_mission(folder, table, text)))
    return reader.read(reader.months[0], reader.months[-1] + 1)


def read_apart(folder, seconds, frame="itrf", inverse=False):
    """With orbit and attitude at their own times, in whole centimetres and with flipping signs."""
    position, velocity = circular_orbit(seconds)
    frames = {
        "nec": nec_to_itrf(*to_geocentric(position)[:2]),
        "lvlh": lvlh_to_itrf(position, velocity),
    }
    turn = attitude(seconds) if frame == "itrf" else frames[frame].inv() * attitude(seconds)
    quaternions = (turn.inv() if inverse else turn).as_quat()
    quaternions[::2] *= -1
    own = pd.DataFrame(np.hstack([position.round(5), quaternions]), columns=[*"xyz", *QUATERNION])
    own.assign(time=START + (seconds * 1000).astype("m8[ms]")).to_parquet(folder / "own.parquet")
    text = own_files(own_files(MISSION, "orbit", "own.parquet"), "attitude", "own.parquet")
    text = text.replace('"itrf"\nquaternion', f'"{frame}"\nquaternion')
    track = read(
        folder, text=text.replace("satellite_to_frame", "frame_to_satellite") if inverse else text
    )
    wanted = (track.time - START) / np.timedelta64(1, "s")
    metres = 1000 * np.linalg.norm(track.position_km - circular_orbit(wanted)[0], axis=1)
    arcseconds = 3600 * np.degrees((track.satellite_to_itrf.inv() * attitude(wanted)).magnitude())
    assert np.isfinite(metres + arcseconds).all()
    return track, wanted, metres, arcseconds


@pytest.mark.parametrize("frame", ["itrf", "nec", "lvlh"])
@pytest.mark.parametrize(("step", "inverse"), [(1.0, False), (10.0, True)])
def test_streams_at_their_own_rate(tmp_path, step, frame, inverse):
    track, _, metres, arcseconds = read_apart(
        tmp_path, np.arange(3.5, 86_380, step), frame, inverse
    )
    assert len(track.time) == 5400  # the first and last rows lie just outside the samples
    assert not track.across_gap.any()
    assert metres.max() < 1
    assert arcseconds.max() < 5


@pytest.mark.parametrize("step", [1.0, 16.0])
def test_a_short_gap_is_flagged_and_a_long_one_left_out(tmp_path, step):
    samples = np.arange(5, 86_400, step)
    samples = samples[(np.abs(samples - 10_000) > 100) & (np.abs(samples - 50_000) > 3000)]
    track, wanted, metres, arcseconds = read_apart(tmp_path, samples)
    distance = np.abs(
        wanted[:, None]
        - samples[np.searchsorted(samples, wanted)[:, None].clip(1, len(samples) - 1) - [0, 1]]
    ).min(1)
    assert (track.across_gap == (distance > 16)).all()
    assert track.across_gap.sum() >= 10
    assert (np.abs(wanted - 50_000) > 2980).all()
    assert metres[~track.across_gap].max() < 10
    assert metres.max() < 100
    assert arcseconds[~track.across_gap].max() < 45
    (day,) = track.counts.values()
    assert day.left_out == {"no position": 5400 - len(wanted)}


def test_untidy_rows_are_tidied_and_counted(tmp_path):
    clean = read(tmp_path)
    table = make_table()
    table.loc[100:102, ["ax", "by", "cz"]] = np.nan
    table.loc[200, ["ax", "ay", "az"]] = 0
    table.loc[201, "bx"] = -1e31
    table[3000:3010].to_parquet(tmp_path / "data_overlap.parquet")
    track = read(tmp_path, table.sample(frac=1, random_state=0))
    assert next(iter(track.counts.values())).left_out == {"no reading": 3, "repeated time": 10}
    assert (track.time == np.delete(clean.time, [100, 101, 102])).all()
    assert np.argwhere(np.isnan(track.readings[:, :, 0])).tolist() == [[197, 0], [198, 1]]
    assert (track.readings[300:] == clean.readings[303:]).all()


def test_units_and_declared_span(tmp_path):
    clean, table = read(tmp_path), make_table()
    table[[*"xyz"]] *= 1000
    text = MISSION.replace('"km"', '"m"').replace(
        '"nT"', '"uT"\nscale = 0.002\nend = 2011-03-05T12:00:00'
    )
    track = read(tmp_path, table, text)
    assert next(iter(track.counts.values())).left_out == {"outside start and end": 2700}
    np.testing.assert_allclose(track.readings, 2 * clean.readings[:2700], equal_nan=False)
    np.testing.assert_allclose(
        track.position_km, clean.position_km[:2700], atol=1e-8, equal_nan=False
    )


def test_rows_inside_a_leap_second_are_left_out(tmp_path):
    table = make_table(days=0.01, step=0.5).assign(time=lambda t: np.arange(len(t)) / 2)
    clock = '{ column = "time", epoch = 2012-06-30T23:55:00, unit = "s", scale = "gps" }'
    track = read(tmp_path, table, MISSION.replace('time = "time"', f"time = {clock}"))
    assert [day.left_out for day in track.counts.values()] == [{"leap second": 2}, {}]
    assert (np.diff(track.time) == np.timedelta64(500, "ms")).all()


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda t: t.assign(x=t.x * 1000, y=t.y * 1000, z=t.z * 1000), 'Change `unit` to "m"'),
        (lambda t: t.assign(q1=t.x), "the quaternions have length"),
        (lambda t: t.assign(time=t.time.dt.floor("min")), "many different readings share a time"),
        (lambda t: t.drop(columns="by"), "no column 'by'"),
        (lambda t: t[::30], "too far to interpolate"),
    ],
)
def test_inputs_that_make_no_sense_are_refused(tmp_path, spoil, expected):
    with pytest.raises(InputError, match=rf"data\.parquet.*{expected}"):
        read(tmp_path, spoil(make_table()))


def test_a_truncated_file_is_named(tmp_path):
    make_table().to_parquet(tmp_path / "data_cut.parquet")
    (tmp_path / "data_cut.parquet").write_bytes((tmp_path / "data_cut.parquet").read_bytes()[:-99])
    with pytest.raises(InputError, match=r"data_cut\.parquet: not a whole Parquet file"):
        read(tmp_path)


def test_a_frozen_sensor_gives_no_reading_wherever_the_window_is_cut(tmp_path):
    table = make_table()
    table.loc[100:104, ["ax", "ay", "az"]] = table.loc[200:203, ["ax", "ay", "az"]] = 77.0
    reader = TrackReader(load_mission(write_mission(tmp_path, table)))
    cut = START + np.timedelta64(102 * 16, "s")
    parts = [reader.read(*span).readings for span in ((START, cut), (cut, cut + 10**8))]
    missing = np.argwhere(np.isnan(np.concatenate(parts)[:, :, 0]))
    assert missing.tolist() == [[row, 0] for row in range(100, 105)]
