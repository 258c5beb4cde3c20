"""One mission in every format, frame, unit and time scale, written by other libraries."""

import pickle
import warnings

import cdflib
import erfa
import h5py
import numpy as np
import pandas as pd
import pycdfpp
import pytest
import xarray as xr
from scipy.spatial.transform import Rotation
from small_mission import MISSION, SENSORS, build, circular_orbit, make_table, write_mission

from platmag import InputError
from platmag.frames import lvlh_to_itrf, nec_to_itrf, to_geocentric
from platmag.mission import load_mission
from platmag.streams.channel import Unusable
from platmag.streams.housekeeping import HousekeepingReader
from platmag.streams.track import TrackReader
from platmag.times import utc_to_tai

XYZ, Q = [*"xyz"], ["q1", "q2", "q3", "q4"]
READINGS = [column for sensor in SENSORS for column in sensor]
VECTORS = MISSION.replace('"ax", "ay", "az"', '"a[0]", "a[1]", "a[2]"')
FILL = -9999.0


def source():
    table = make_table().drop(columns=["true_n", "true_e", "true_c", "aurora"])
    table.loc[50, "ay"] = table.loc[60, "warmth"] = np.nan
    return table


def put(table, columns, values):
    return table.assign(**dict(zip(columns, np.asarray(values).T, strict=True)))


def named(name, text=MISSION):
    return text.replace("data*.parquet", name)


def cdf(epoch_type, compressed=False):
    def write(folder, table):
        fields = ("year", "month", "day", "hour", "minute", "second")
        parts = np.transpose([getattr(table.time.dt, field) for field in fields])
        compute, more = {
            31: (cdflib.cdfepoch.compute_epoch, 1),
            32: (cdflib.cdfepoch.compute_epoch16, 4),
            33: (cdflib.cdfepoch.compute_tt2000, 3),
        }[epoch_type]
        variables = {
            "time": (epoch_type, 1, [], np.array(compute(np.pad(parts, [(0, 0), (0, more)])))),
            "a": (45, 1, [3], table[SENSORS[0]].fillna(FILL).to_numpy()),
            "mode": (51, 7, [], table["mode"].tolist()),
        }
        for name in table.columns.drop(["time", "mode", *SENSORS[0]]):
            variables[name] = 45, 1, [], table[name].fillna(FILL).to_numpy()
        with cdflib.cdfwrite.CDF(folder / "d.cdf", {"Compressed": int(compressed)}) as file:
            for name, (kind, size, shape, values) in variables.items():
                spec = {"Variable": name, "Data_Type": kind, "Num_Elements": size}
                spec |= {"Rec_Vary": True, "Dim_Sizes": shape, "Compress": 0}
                file.write_var(spec, {"FILLVAL": FILL} if kind == 45 else {}, values)
        return named("d.cdf", VECTORS)

    return write


def netcdf(engine, units):
    def write(folder, table):
        data = xr.Dataset(table.drop(columns=SENSORS[0]).set_index("time").astype({"mode": object}))
        data["a"] = ("axis", "time"), table[SENSORS[0]].to_numpy().T
        encoding = {name: {"_FillValue": FILL} for name in ("a", "warmth")}
        encoding["bx"] = {"scale_factor": 0.5, "add_offset": 100.0}
        encoding["time"] = {"units": units, "dtype": "f8"}
        data.to_netcdf(folder / "d.nc", engine=engine, encoding=encoding)
        return named("d.nc", VECTORS)

    return write


def hdf5(indexed=False, **options):
    def write(folder, table):
        table = table.assign(time=table.time.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
        with warnings.catch_warnings(action="ignore"):
            table = table.set_index("time") if indexed else table
            table.to_hdf(folder / "d.h5", key="df", **options)
        return named("d.h5")

    return write


def text(name, **options):
    def write(folder, table):
        table.to_csv(folder / name, index=False, na_rep="NaN", **options)
        return named(name)

    return write


def aligned_text(folder, table):
    (folder / "d.txt").write_text(table.to_string(index=False, float_format="{:.12f}".format))
    return named("d.txt")


def level_1b(folder, table):
    names = "".join(f"    - {name}:\n        units: none\n" for name in table)
    seconds = (table.time - pd.Timestamp("2000-01-01T12:00")).dt.total_seconds() + 15
    rows = table.assign(time=seconds).to_csv(sep=" ", index=False, header=False, na_rep="nan")
    (folder / "d.txt").write_text(f"header:\n  variables:\n{names}# End of YAML header\n{rows}")
    clock = '{ column = "time", epoch = 2000-01-01T12:00:00, unit = "s", scale = "gps" }'
    return named("d.txt").replace('time = "time"', f'time = {clock}\nformat = "grace-l1b"')


def parquet(change, *replacements):
    def write(folder, table):
        change(table).to_parquet(folder / "d.parquet")
        mission = named("d.parquet")
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            assert old in mission
            mission = mission.replace(old, new)
        return mission

    return write


def to_gcrs(table):
    utc = (table.time - pd.Timestamp("2000-01-01")).dt.total_seconds().to_numpy() / 86_400
    matrix = erfa.c2t06a(2451544.5, utc + 66.184 / 86_400, 2451544.5, utc, 0, 0)
    return Rotation.from_matrix(matrix).inv()


def attitude_in(frame, from_itrf):
    def change(table):
        turn = from_itrf(table) * Rotation.from_quat(table[Q].to_numpy())
        return put(table, Q, turn.inv().as_quat())

    direction = "satellite_to_frame", "frame_to_satellite"
    return parquet(change, '"itrf"\nquat', f'"{frame}"\nquat', *direction)


def to_lvlh(table):
    return lvlh_to_itrf(*circular_orbit(16.0 * table.index.to_numpy())).inv()


def orbit_in(frame, unit, values):
    return parquet(
        lambda t: put(t, XYZ, values(t)), '"itrf"\ncol', f'"{frame}"\ncol', '"km"', f'"{unit}"'
    )


def geodetic(table):
    longitude, latitude, height_m = erfa.gc2gd(1, table[XYZ].to_numpy() * 1e3)
    return np.transpose([np.degrees(latitude), np.degrees(longitude) % 360, height_m])


def field_in(unit, size, more=""):
    return parquet(lambda t: put(t, READINGS, t[READINGS] / size), '"nT"', f'"{unit}"{more}')


def scale(name, ahead_s):
    return parquet(
        lambda t: t.assign(time=t.time + pd.Timedelta(ahead_s, "s")),
        'time = "time"',
        f'time = {{ column = "time", scale = "{name}" }}',
    )


def pivoted(folder, table):
    lines = table.melt("time", ["current", "warmth", "mode"]).sample(frac=1, random_state=0)
    lines.to_csv(folder / "lines.csv", index=False)
    mission = parquet(lambda t: t)(folder, table).partition("[[housekeeping]]")[0]
    pivot = 'pivot = { name = "variable", value = "value" }'
    return f'{mission}[[housekeeping]]\nfiles = "lines.csv"\ntime = "time"\n{pivot}'


FORMS = {
    "CDF_EPOCH": cdf(31),
    "TT2000": cdf(33),
    "compressed CDF": cdf(31, compressed=True),
    "netCDF-4": netcdf("h5netcdf", "milliseconds since 2011-03-01 02:00:00+02:00"),
    "classic netCDF": netcdf("scipy", "days since 1950-01-01"),
    "fixed HDF5": hdf5(),
    "fixed HDF5, indexed": hdf5(indexed=True, complib="blosc", complevel=1),
    "table HDF5": hdf5(format="table", data_columns=["x"], complevel=1),
    "table HDF5, indexed": hdf5(indexed=True, format="table"),
    "gzipped CSV": text("d.csv.gz"),
    "semicolons": text("d.csv", sep=";", decimal=",", encoding="utf-8-sig"),
    "single blanks": text("d.txt", sep=" "),
    "aligned blanks": aligned_text,
    "Level-1B": level_1b,
    "pivot": pivoted,
    "gcrs": orbit_in("gcrs", "km", lambda t: to_gcrs(t).apply(t[XYZ].to_numpy().copy())),
    "geocentric": orbit_in(
        "geocentric", "km", lambda t: np.transpose(to_geocentric(t[XYZ].to_numpy()))
    ),
    "geodetic": orbit_in("geodetic", "m", geodetic),
    "gcrs attitude": attitude_in("gcrs", to_gcrs),
    "nec attitude": attitude_in(
        "nec", lambda t: nec_to_itrf(*to_geocentric(t[XYZ].to_numpy())[:2]).inv()
    ),
    "lvlh attitude": attitude_in("lvlh", to_lvlh),
    "mG": field_in("mG", 1e2),
    "G": field_in("G", 1e5),
    "T": field_in("T", 1e9),
    "counts": field_in("uT", 7, "\nscale = 0.007"),
    "gps": scale("gps", 15),
    "tai": scale("tai", 34),
    "tt": scale("tt", 66.184),
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return build(tmp_path_factory.mktemp("plain"), source())[1]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_product(tmp_path, expected, form):
    product = build(tmp_path, text=FORMS[form](tmp_path, source()))[1]
    assert np.array_equal(product.Timestamp, expected.Timestamp)
    difference = product.B_NEC.values - expected.B_NEC.values
    assert np.isfinite(difference).all()
    assert np.abs(difference).max() < 0.1
    assert np.abs(product.Radius - expected.Radius).max() < 0.1


@pytest.mark.parametrize(
    "form", ["CDF_EPOCH", "compressed CDF", "netCDF-4", "classic netCDF", "fixed HDF5", "Level-1B"]
)
@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_truncated_file_is_named(tmp_path, form, share):
    mission = load_mission(write_mission(tmp_path, text=FORMS[form](tmp_path, source()[:200])))
    (path,) = tmp_path.glob("d.*")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        TrackReader(mission).read(np.datetime64("2011"), np.datetime64("2012"))


def housekeeping(folder, name, time="time"):
    text = f'{MISSION}[[housekeeping]]\nfiles = "{name}"\ntime = "{time}"'
    mission = load_mission(write_mission(folder, text=text))
    return HousekeepingReader(mission, "housekeeping 2", mission.settings.housekeeping[1])


def test_epoch16_and_a_leap_second_in_tt2000(tmp_path):
    time = np.array(["2012-06-30T23:59:59.25", "2012-07-01T00:00:00.25"], "M8[ns]")
    file = pycdfpp.CDF()
    file.add_variable("e16", pycdfpp.to_epoch16(time), pycdfpp.DataType.CDF_EPOCH16)
    file.add_variable("tt", pycdfpp.to_tt2000(time), pycdfpp.DataType.CDF_TIME_TT2000)
    file.add_variable("b", np.array([1.5, 2.5]))
    pycdfpp.save(file, str(tmp_path / "hk.cdf"))
    for clock, other in (("e16", "tt"), ("tt", "e16")):
        channels = dict(housekeeping(tmp_path, "hk.cdf", clock).channels(["b", other]))
        assert np.array_equal(channels["b"].tai_us, utc_to_tai(time))
        assert channels[other] == Unusable("time")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.filterwarnings("ignore")
def test_nothing_in_an_hdf5_file_is_unpickled(tmp_path):
    trap = Trap(tmp_path / "sprung")
    table = pd.DataFrame({"time": source().time[:2], "on": [True, False], "thing": [trap, trap]})
    table.to_hdf(tmp_path / "hk.h5", key="df")
    with h5py.File(tmp_path / "hk.h5", "a") as file:
        file["df"].attrs["note"] = np.bytes_(pickle.dumps(trap, 0))
    channels = dict(housekeeping(tmp_path, "hk.h5").channels(["on", "thing"]))
    assert channels["on"].values.tolist() == [1, 0]
    assert "pickled" in channels["thing"].reason
    assert not trap.path.exists()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_a_wide_hdf5_table_reads_the_same_however_often(tmp_path, layout):
    table = pd.DataFrame(np.random.default_rng(0).random((30, 70))).add_prefix("é ")
    words = {"mode": ["a", None, "b"] * 10, "other": ["c", "c", "d"] * 10}
    table = table.assign(time=source().time[:30], on=[True, False] * 15, **words)
    kinds = {"mode": object, "other": "category" if layout == "table" else object}
    table.astype(kinds).to_hdf(tmp_path / "hk.h5", key="df", format=layout)
    reader = housekeeping(tmp_path, "hk.h5")
    assert sorted(reader.columns) == sorted(table.columns.drop("time"))
    for _ in range(9):
        channels = dict(reader.channels(["é 69", "on", "mode", "other"]))
        assert np.array_equal(channels["é 69"].values, table["é 69"])
        assert np.array_equal(channels["on"].values, table["on"])
        assert (channels["mode"].labels, len(channels["mode"].values)) == (["a", "b"], 20)
        assert channels["other"].values.tolist() == [0, 0, 1] * 10
