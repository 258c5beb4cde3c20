import cdflib
import numpy as np
import pytest
from validation.companions import with_companion
from validation.spoiling import run_only, with_table

from platmag.frames import lengths
from platmag.hashing import sha256_of
from platmag.reference.field import load_reference
from platmag.validation.reading.companion import CompanionFile


def conjunctions(mission, release):
    return run_only(["conjunctions"], mission, release).checks["conjunctions"]


def champ_layout(swarm):
    flags = np.column_stack([swarm["Flags_B"], swarm["Flags_q"]])
    names = {
        "EPOCH": "Timestamp",
        "GEO_LAT": "Latitude",
        "GEO_LON": "Longitude",
        "NEC_VEC": "B_NEC",
    }
    own = {"GEO_ALT": swarm["Radius"] / 1000 - 6371.2, "FGM_FLAGS": flags}
    return {name: swarm[source] for name, source in names.items()} | own


def tt2000(swarm):
    first = cdflib.cdfepoch.breakdown_epoch(swarm["Timestamp"][0])
    since_ns = (swarm["Timestamp"] - swarm["Timestamp"][0]).astype(np.int64) * 1_000_000
    return swarm | {"Timestamp": cdflib.cdfepoch.compute_tt2000([*first, 0, 0]) + since_ns}


def backwards(swarm):
    return {name: values[::-1] for name, values in swarm.items()}


def no_scalar_instrument(swarm):
    return swarm | {"Flags_F": swarm["Flags_F"] | 255, "Flags_B": swarm["Flags_B"] | 1}


@pytest.mark.parametrize("change", [champ_layout, tt2000, backwards, no_scalar_instrument])
def test_other_layouts_give_the_same_pairs(mission, release, validated, tmp_path, change):
    found = conjunctions(
        with_companion(mission, tmp_path, change, {"REFRADIUS": "6371.2"}), release
    )
    expected = validated[1].checks["conjunctions"]
    assert found.summary == expected.summary
    assert found.values["median"] == pytest.approx(expected.values["median"], abs=1e-6)
    path = min(tmp_path.glob("*.cdf"))
    assert found.values["files"][0]["name"] == path.name
    assert found.values["files"][0]["sha256"] == sha256_of(path)


def test_flagged_rows_are_left_out(mission, release, validated, tmp_path):
    def half_wrong(swarm):
        wrong = np.arange(len(swarm["F"])) // 50 % 2 == 1
        flags = swarm["Flags_q"] | wrong.astype(np.uint8)
        return swarm | {"B_NEC": swarm["B_NEC"] + 100 * wrong[:, None], "Flags_q": flags}

    found = conjunctions(with_companion(mission, tmp_path, half_wrong), release)
    assert found.values["share"] > 0.9
    assert found.values["pairs"] < 0.6 * validated[1].checks["conjunctions"].values["pairs"]


@pytest.mark.parametrize(("offset", "status"), [(0, "passed"), (30, "failed")])
def test_strength_alone_at_a_slower_rate(mission, release, tmp_path, offset, status):
    def scalar(swarm):
        kept = {name: swarm[name][::4] for name in ("Timestamp", "Latitude", "Longitude", "Radius")}
        return kept | {"F": swarm["F"][::4] + offset}

    found = conjunctions(with_companion(mission, tmp_path, scalar), release)
    assert found.status == status
    assert {row["component"] for row in found.values["table"]} == {"strength"}


def test_a_satellite_that_is_never_met_fails(mission, release, tmp_path):
    other = with_companion(mission, tmp_path, lambda v: v | {"Timestamp": v["Timestamp"] - 1e11})
    assert "the number of pairs is 0" in conjunctions(other, release).summary


def test_a_file_that_is_no_cdf_is_named(mission, release, tmp_path):
    (tmp_path / "champ.cdf").write_text("<html>")
    other = with_table(mission, "conjunctions", files=str(tmp_path / "champ.cdf"))
    assert "champ.cdf: not a whole CDF file" in conjunctions(other, release).summary


@pytest.mark.parametrize(("name", "shape"), [("20160101", (192, 3)), ("20180801", (5760, 1))])
def test_real_swarm_files_agree_with_chaos(test_data, name, shape):
    (path,) = (test_data / "oracles").glob(f"SW_OPER_MAGA_LR_1B_{name}*.cdf")
    swarm = CompanionFile(path).read()
    assert swarm.field.shape == shape
    model = load_reference(test_data / "reference" / "CHAOS-7.8.mat")
    field = model.evaluate(swarm.time, swarm.latitude, swarm.longitude, swarm.radius_km).total
    difference = swarm.field - (field if shape[1] == 3 else lengths(field)[:, None])
    assert np.median(np.abs(difference[np.abs(swarm.latitude) < 45])) < 15
