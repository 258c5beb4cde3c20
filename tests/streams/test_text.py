import gzip

import numpy as np
import pytest

from platmag import InputError
from platmag.mission.streams import StreamTable
from platmag.streams.clock import NO_TIME, read_clock
from platmag.streams.formats.text import TextFile
from platmag.streams.numbers import required_floats
from platmag.times import tai_to_utc

CLEAN = "time,b\n2011-03-25T13:00:00,1234.5\n2011-03-25T13:00:16,-0.25\n"
TIMES = np.array(["2011-03-25T13:00:00", "2011-03-25T13:00:16"], "M8[ms]")


def read(tmp_path, text, name="data.csv", **keys):
    path = tmp_path / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    table = StreamTable.model_validate({"files": name, "time": "time", **keys})
    file = TextFile(path, table, "`time`")
    column = file.require("b", "`sensors`")
    values = required_floats(file.read([column], slice(0, file.rows))[column], path, column)
    return read_clock(file, table.time, "`time`", table.fill_values), values


def dated(spelling):
    first, second = (time.item().strftime(spelling) for time in TIMES)
    return f"time,b\n{first},1234.5\n{second},-0.25\n"


def noted(first, second, text=CLEAN, name="note"):
    delimiter, cells = text[4], (name, first, second)
    return "".join(f"{a}{delimiter}{b}\n" for a, b in zip(text.splitlines(), cells, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("time,b", '" Time ","B"'),
        CLEAN.replace("time,b", "Ti me,b"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-0.25", "\u22120.25"),
        "Export of 25 March, by time\n\n" + CLEAN,
        "A title,\n,\n" + CLEAN + ",\n\n",
        "# " + CLEAN + "# the end\n",
        CLEAN.replace("5\n", "5,\n"),
        CLEAN.replace(",b", ",b,"),
        '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
        CLEAN.replace("4.5\n", "4.5\n\ufefftime,b\n"),
        CLEAN.replace("4.5\n", "4.5\ntime,b\n").replace(",", "  "),
        noted(1, 2, CLEAN.replace(",", ";"), "Temp (C, board)"),
        noted(1, 2, CLEAN.replace(",", "\t"), "Temp, C, board, top"),
        noted('"1,2"', 1),
        noted('"1,200"', "x"),
        noted('"two\nlines, both short"', '5" pipe'),
        noted("1.2", "1.3", CLEAN.replace(",", ";").replace(".", ",")),
        dated("%Y-%jT%H:%M:%S"),
        dated("%Y-%j %H:%M:%S.%fZ"),
        dated("%d/%m/%Y %H:%M:%S"),
        dated("%m/%d/%Y %I:%M:%S %p"),
        dated("%d.%m.%Y %H:%M:%S"),
        dated("%Y/%m/%d %H:%M:%S"),
        dated("%d %b %Y %H:%M:%S"),
        dated("%Y-%m-%d %H:%M:%SZ"),
        dated("%Y-%m-%dT15:%M:%S+02:00"),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    tai_us, values = read(tmp_path, text)
    assert (tai_to_utc(tai_us)[0] == TIMES).all()
    assert values.tolist() == [1234.5, -0.25]


def test_gzip(tmp_path):
    assert read(tmp_path, gzip.compress(CLEAN.encode()), "data.csv.gz")[1].tolist() == [
        1234.5,
        -0.25,
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (dated("03/04/%Y %H:%M:%S"), "either the day or the month"),
        (CLEAN.replace("2011-03-25T13:00:16", "soon"), "cannot read 'soon'"),
        (CLEAN.replace("-0.25", "oops"), "'oops', which is not a number"),
        (CLEAN + "2011-03-25T13:0", "not a whole table"),
        ("time;b\n2011-03-25T13:00:00;1,234\n", "decimals or thousands"),
        (noted('"ok', "x"), "row 1 of the data, the quote before 'ok"),
        (noted('"ok', '"x').replace("\n", ",1\r"), "row 1 of the data, the quote"),
        (noted(1, 2).replace("note\n", 'note\n# a,"b\n'), "not a whole table"),
        (CLEAN.replace("4.5", "4.5,").replace("0.25", "0,25"), "more values than the header"),
        (CLEAN + "b,time\n1,2011-03-25T13:00:32\n", "holds 'time'"),
        (CLEAN.replace("-0.25", '"-0,25"'), "'b' holds '1234.5' and '-0,25'"),
        (noted('"1,2"', 1, "time,b\n2011-03-25,12.345\n2011-03-26,7.250"), "'b' holds '12.345'"),
        ("time,b\n1301058000,1\n", "`epoch`"),
        (CLEAN.replace("time", "when"), "no column 'time'. It has when"),
        (CLEAN.replace(",b", ",c"), "no column 'b'"),
        (b"time,b \xb0C\n", "UTF-8"),
        ("", "no header"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, expected):
    with pytest.raises(InputError, match=r"data\.csv") as raised:
        read(tmp_path, text)
    assert expected in str(raised.value)


def test_settings_settle_what_is_ambiguous(tmp_path):
    clock = {"column": "time", "format": "%d/%m/%Y %H:%M"}
    tai_us, values = read(tmp_path, "time;b\n03/04/2011 10:00;1,234\n", time=clock, decimal=",")
    assert tai_to_utc(tai_us)[0][0] == np.datetime64("2011-04-03T10:00")
    assert values.tolist() == [1.234]


def test_a_leap_second_and_an_empty_time(tmp_path):
    rows = ["2012-06-30T23:59:59", "2012-06-30T23:59:60", "2012-07-01T00:00:00", ""]
    tai_us, _ = read(tmp_path, "time,b\n" + "".join(f"{row},1\n" for row in rows))
    assert np.diff(tai_us[:3]).tolist() == [1_000_000] * 2
    assert tai_us[3] == NO_TIME


@pytest.mark.parametrize(
    ("scale", "ahead_s"), [("utc", 0), ("gps", 15), ("tai", 34), ("tt", 66.184)]
)
def test_counted_time(tmp_path, scale, ahead_s):
    clock = {"column": "time", "epoch": "2011-03-25T00:00:00", "unit": "s", "scale": scale}
    clock["fraction"] = {"column": "b", "unit": "ms"}
    tai_us, _ = read(tmp_path, f"time,b\n{13 * 3600 + ahead_s},250\n", time=clock)
    assert tai_to_utc(tai_us)[0][0] == TIMES[0] + 250


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("1,2", "ok", 12.345), ("1,2;20345.678", "1;1.5", 12.345), ("1,2", "2,5", 12345)],
)
def test_only_columns_of_numbers_tell_the_decimal_mark(tmp_path, first, second, expected):
    text = "time;b\n2011-03-25;12.345\n2011-03-26;7.250"
    name = "c;d" if ";" in first else "c"
    assert read(tmp_path, noted(first, second, text, name))[1][0] == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2011-03-25 00:00:01,500", "00:00:01.5"),
        ("25.03.2011 00:00:01,500", "00:00:01.5"),
        ("3/25/2011 12:12:01 AM", "00:12:01"),
        ("3/25/2011 12:00:01 pm", "12:00:01"),
    ],
)
@pytest.mark.parametrize("nothing", ["NaN", "NA"])
def test_times_of_day_and_a_row_without_one(tmp_path, cell, expected, nothing):
    tai_us, _ = read(tmp_path, f"time;b\n{cell};1\n{nothing};2\n")
    assert tai_to_utc(tai_us[:1])[0] == np.datetime64(f"2011-03-25T{expected}")
    assert tai_us[1] == NO_TIME


def test_a_fill_value_is_no_counted_time(tmp_path):
    clock = {"column": "time", "epoch": "2011-03-25T00:00:00", "unit": "s", "scale": "utc"}
    clock["fraction"] = {"column": "b", "unit": "ms"}
    text = "time,b\n5,0\n-9999,1\n0,1\n6,-9999\n"
    tai_us, _ = read(tmp_path, text, time=clock, fill_values=[-9999, 0])
    assert (tai_us == NO_TIME).tolist() == [False, True, True, True]
