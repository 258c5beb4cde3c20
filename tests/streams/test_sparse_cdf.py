"""A sparse CDF variable stores only some records. pycdfpp before 0.13.1 misplaces them."""

import cdflib
import numpy as np
import pytest
from small_mission import MISSION, START, write_mission

from platmag.mission import load_mission
from platmag.streams.housekeeping import HousekeepingReader
from platmag.times import utc_to_tai

FILL = -1e31
ROWS = 200
STORED = np.r_[3:50, 90:91, 120:ROWS]


def read(folder):
    """Two columns of a vector whose stored records hold their own number, and its negative."""
    epoch = cdflib.cdfepoch.compute_epoch([2011, 3, 5, 0, 0, 0, 0]) + 1000.0 * np.arange(ROWS)
    spec = {"Num_Elements": 1, "Rec_Vary": True, "Compress": 0}
    with cdflib.cdfwrite.CDF(folder / "hk.cdf") as file:
        file.write_var(spec | {"Variable": "Epoch", "Data_Type": 31, "Dim_Sizes": []}, {}, epoch)
        spec |= {"Variable": "v", "Data_Type": 45, "Dim_Sizes": [2]}
        spec |= {"Sparse": "pad_sparse", "Pad": np.array([FILL])}
        file.write_var(spec, {"FILLVAL": FILL}, [STORED, np.outer(STORED, [1.0, -1.0])])
    text = f'{MISSION}[[housekeeping]]\nfiles = "hk.cdf"\ntime = "Epoch"'
    mission = load_mission(write_mission(folder, text=text))
    reader = HousekeepingReader(mission, "housekeeping 2", mission.settings.housekeeping[1])
    return dict(reader.channels(["v[0]", "v[1]"]))


@pytest.mark.parametrize(("column", "sign"), [("v[0]", 1), ("v[1]", -1)])
def test_padded_records_have_no_value_and_the_others_keep_their_times(tmp_path, column, sign):
    channel = read(tmp_path)[column]
    assert np.array_equal(channel.values, sign * STORED)
    assert np.array_equal(channel.tai_us, utc_to_tai(START + STORED.astype("m8[s]")))
