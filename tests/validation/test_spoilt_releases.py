"""Each way to spoil a release fails the check that is meant for it."""

import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
from validation.companions import with_companion
from validation.spoiling import Rows, netcdf_files, rehash, rewrite, run_only

from platmag.product.report import read_report
from platmag.product.response import RESPONSE_PATH
from platmag.product.schema import TIME
from platmag.validation.checks import CHECKS


def bias_in_one_month(rows):
    rows.set_residual(rows.residual + np.outer(rows.last_month, [0, 15, 0]))


def bias_on_test_days_alone(rows):
    rows.set_residual(rows.residual + np.outer(rows["SPLIT"] == 2, [0, 0, -12]))


def bias_on_training_rows_alone(rows):
    rows.set_residual(rows.residual + np.outer(rows["SPLIT"] == 1, [0, 0, 15]))


def one_training_day_far_off(rows):
    day = rows.day[rows["SPLIT"] == 1][-1]
    assert not (rows["SPLIT"][rows.day == day] == 2).any()
    rows.set_residual(rows.residual + np.outer(rows.day == day, [0, 0, 500]))


def disturbed_rows_far_off(rows):
    rows.set_residual(rows.residual + np.outer(rows["KP_DST_FLAG"] == 1, [0, 0, 500]))


def far_off_between_low_and_polar_latitudes(rows):
    between = np.abs(np.abs(rows["QDLatitude"]) - 55) < 4
    rows.set_residual(rows.residual + 1000 * between[:, None])


def polar_field_too_strong(rows):
    polar = np.abs(rows["QDLatitude"]) > 60
    rows.set_residual(rows.residual + 0.02 * polar[:, None] * rows.reference)


def noise(rows):
    rows.set_residual(np.random.default_rng(0).normal(0, 15, rows["B_NEC"].shape))


def overfitting(rows):
    rows.set_residual(rows.residual * np.where(rows["SPLIT"] == 1, 0.6, 1)[:, None])


def swapped_components(rows):
    rows["B_NEC"] = rows["B_NEC"][:, [1, 0, 2]]


def conjugated_quaternion(rows):
    rows["q_FGM_NEC"][:, :3] *= -1


def conjugated_quaternion_with_matching_field(rows):
    conjugated_quaternion(rows)
    rows.set_residual(rows.residual)


def times_off_by_a_second(rows):
    rows[TIME] += np.timedelta64(1, "s")


def moved_positions(rows):
    rows["Radius"][1000] += 20


def cleared_flags(rows):
    for name in ("B_FLAG", "NaN_FLAG", "KP_DST_FLAG"):
        rows[name][:] = 0


def all_nan(rows):
    rows["B_NEC"][:] = rows["B_MAG"][:] = np.nan


def missing_day(rows):
    rows.keep(rows.day != np.unique(rows.day)[1])


def missing_month(rows):
    rows.keep(~rows.last_month)


def no_lithosphere(rows):
    rows["B_LIT_NEC"][:] = 0


def wrong_magnetosphere_for_a_day(rows):
    rows["B_EXT_NEC"][rows.day == rows.day[-1], 0] += 0.05


def wrong_magnetic_latitude(rows):
    rows["QDLatitude"] = rows["Latitude"]


def too_many_flagged(rows):
    rows.flag(rows.last_month & (np.arange(len(rows.day)) % 4 == 0), 1)


def no_test_rows(rows):
    rows["SPLIT"][rows["SPLIT"] == 2] = 1


def worst_test_rows_dropped(rows):
    rows["SPLIT"][(rows["SPLIT"] == 2) & (np.abs(rows.residual).max(axis=1) > 6)] = 0


def best_rows_picked_for_testing(rows):
    used = (rows["SPLIT"] > 0) & (rows["NaN_FLAG"] == 0)
    rows["SPLIT"][used] = 1 + (np.abs(rows.residual[used]).max(axis=1) < 3)


def trained_on_a_storm(rows):
    rows["SPLIT"][(rows["KP_DST_FLAG"] == 1) & (rows["B_FLAG"] == 0)] = 1


def filled_rows_in_the_test(rows):
    rows["NaN_FLAG"][np.argmax(rows["SPLIT"] == 2)] = 1


def false_reasons_for_flags(rows):
    for row, bit in zip(np.flatnonzero(rows["B_FLAG"] == 0), (2, 4, 16), strict=False):
        rows.flag(row, bit)


def southern_signal_cut(rows):
    rows.set_residual(rows.residual * np.where(rows["QDLatitude"] < -60, 0.9, 1)[:, None])


def northern_signal_inflated(rows):
    rows.set_residual(rows.residual * np.where(rows["QDLatitude"] > 60, 1.1, 1)[:, None])


def southern_pole_flagged_away(rows):
    rows.flag(rows["QDLatitude"] < -60, 1)


def storm_calibrated_away(rows):
    disturbed = (rows["KP_DST_FLAG"] == 1)[:, None]
    rows.set_residual(rows.residual - disturbed * rows["B_EXT_NEC"])


def storm_flagged_away(rows):
    rows.flag(rows["KP_DST_FLAG"] == 1, 1)


def storm_halved(rows):
    rows.set_residual((rows.residual - rows["B_EXT_NEC"]) / 2)


def offset_on_ascending_passes(rows):
    rows.set_residual(rows.residual + np.outer(np.gradient(rows["Latitude"]) > 0, [0, 7, 0]))


def errors_understated(rows):
    rows["B_ERR"] /= 1.5


def errors_overstated(rows):
    rows["B_ERR"] *= 2


SPOILT_ROWS = {
    southern_signal_cut: {"polar_signal": "south: the slope on the control is 0.|below"},
    northern_signal_inflated: {"polar_signal": "north: the slope on the control is 1.|above"},
    southern_pole_flagged_away: {"polar_signal": "south|too few good rows"},
    storm_calibrated_away: {"dst": "the correlation with Dst"},
    storm_flagged_away: {"dst": "outliers in storms is 1,"},
    storm_halved: {"dst": "the slope on Dst is 0."},
    offset_on_ascending_passes: {"conjunctions": "east, ascending"},
    errors_understated: {"uncertainty": "B_ERR is too small"},
    errors_overstated: {"uncertainty": "B_ERR is too large"},
    bias_in_one_month: {"residuals": "{month} east: the size of the mean residual is 1"},
    bias_on_test_days_alone: {"residuals": "centre: the size of the mean residual is 1"},
    bias_on_training_rows_alone: {
        "residuals": "{month} training centre: the size of the mean residual is 1"
    },
    one_training_day_far_off: {
        "residuals": "{month} training: the mean absolute residual",
        "signal_response": "quiet: the departure from a plain fit",
    },
    disturbed_rows_far_off: {"signal_response": "disturbed: the departure from a plain fit"},
    far_off_between_low_and_polar_latitudes: {"signal_response": "50 degrees, |the departure"},
    polar_field_too_strong: {"signal_response": "the departure from a plain fit"},
    noise: {"residuals": "{month}: the mean absolute residual is 1"},
    overfitting: {"train_test_gap": "all months: test MAE over training MAE is 1."},
    swapped_components: {"structure": "R(q) B_MAG", "residuals": "limit of 10 nT"},
    conjugated_quaternion: {"structure": "R(q) B_MAG"},
    conjugated_quaternion_with_matching_field: {"inputs": "the angle from the attitude"},
    times_off_by_a_second: {"inputs": "retimed"},
    moved_positions: {"inputs": "is 20 m, above the limit of 10 m"},
    cleared_flags: {"structure": "KP_DST_FLAG follows Kp and Dst"},
    all_nan: {
        "structure": "NaN",
        "coverage": "is 0, below",
        "residuals": "no finite value",
        **dict.fromkeys(
            ("train_test_gap", "conjunctions", "dst", "polar_signal", "uncertainty"),
            "no finite value",
        ),
        "signal_response": "the departure from a plain fit of the readings has no finite value",
    },
    missing_day: {"inputs": "not no rows"},
    missing_month: {"inputs": "{month}"},
    no_lithosphere: {"reference": "B_LIT_NEC"},
    wrong_magnetosphere_for_a_day: {"reference": "{month} B_EXT_NEC"},
    wrong_magnetic_latitude: {"reference": "quasi-dipole"},
    too_many_flagged: {"coverage": "{month}: the share of rows with B_FLAG 0 is 0."},
    no_test_rows: {
        "coverage": "test rows below 50 degrees is 0",
        "residuals": "0 test rows",
        "train_test_gap": "no finite value",
    },
    worst_test_rows_dropped: {"structure": "each quiet good row has a SPLIT"},
    best_rows_picked_for_testing: {"structure": "changes between training and test"},
    trained_on_a_storm: {"structure": "only quiet rows"},
    filled_rows_in_the_test: {"structure": "test rows have NaN_FLAG 0"},
    false_reasons_for_flags: {"inputs": "B_FLAG 2", "structure": "B_FLAG 4|B_FLAG 16"},
}


def truncated_cdf(release):
    path = min((release / "calcorr").iterdir())
    path.write_bytes(path.read_bytes()[:5000])


def truncated_netcdf(release):
    path = netcdf_files(release)[-1]
    path.write_bytes(path.read_bytes()[:5000])


def missing_file(release):
    min((release / "chaos").iterdir()).unlink()


def extra_file(release):
    shutil.copy(netcdf_files(release)[0], release / "netcdf" / "old.nc")


def netcdf_unlike_cdf(release):
    with h5py.File(netcdf_files(release)[-1], "r+") as file:
        file["B_ERR"][7, 1] += 0.001


def repeated_times(release):
    with h5py.File(netcdf_files(release)[-1], "r+") as file:
        file[TIME][8] = file[TIME][7]


def missing_variable(release):
    with h5py.File(netcdf_files(release)[-1], "r+") as file:
        file.move("B_ERR", "B_ERROR")


def simulation_label_removed(release):
    with h5py.File(netcdf_files(release)[-1], "r+") as file:
        file.attrs["simulated"] = "false"


def weak_response(release):
    with h5py.File(release / RESPONSE_PATH, "r+") as file:
        file["response"][...] *= 0.97


def response_with_swapped_axes(release):
    with h5py.File(release / RESPONSE_PATH, "r+") as file:
        file["response"][...] = file["response"][...][:, :, ::-1]


def response_of_other_rows(release):
    with h5py.File(release / RESPONSE_PATH, "r+") as file:
        file[TIME][...] += 1


def no_response(release):
    (release / RESPONSE_PATH).unlink()


SPOILT_FILES = {
    weak_response: {"signal_response": "changes by 0.9"},
    response_with_swapped_axes: {"signal_response": "the error of the response"},
    response_of_other_rows: {"signal_response": "rows that the release lacks"},
    no_response: {"signal_response": "is missing"},
    truncated_cdf: {"files": "damaged"},
    truncated_netcdf: dict.fromkeys(CHECKS, "cannot be read as netCDF"),
    missing_file: {"files": "the manifest does not list chaos/"},
    extra_file: {"files": "netcdf/old.nc belongs to no day"},
    netcdf_unlike_cdf: {"files": "differs in B_ERR"},
    repeated_times: {"structure": "{month}: the number of times out of order", "inputs": "retimed"},
    missing_variable: {"structure": "B_ERR is missing"},
    simulation_label_removed: {"structure": "`simulated`"},
}


def assert_fails(mission, release, expected, month=None):
    report = run_only(["files", *expected], mission, release)
    assert not report.passed
    assert read_report(release) == report
    for name, phrases in expected.items():
        assert report.checks[name].status == "failed", name
        for phrase in phrases.format(month=month).split("|"):
            assert phrase in " ".join(report.checks[name].values["problems"])
    assert not any("The check broke" in check.summary for check in report.checks.values())
    return report


@pytest.mark.parametrize("spoil", SPOILT_ROWS)
def test_spoilt_rows_fail_though_files_and_manifest_agree(mission, release, spoil):
    rows = Rows.of(release)
    month = rows[TIME][-1].astype("M8[M]")
    spoil(rows)
    rewrite(release, rows)
    report = assert_fails(mission, release, SPOILT_ROWS[spoil], month)
    assert report.checks["files"].status == "passed"


@pytest.mark.parametrize("spoil", SPOILT_FILES)
def test_spoilt_files_fail_though_the_manifest_has_their_hashes(mission, release, spoil):
    month = Rows.of(release)[TIME][-1].astype("M8[M]")
    spoil(release)
    rehash(release)
    assert_fails(mission, release, SPOILT_FILES[spoil], month)


def test_files_unlike_the_manifest_fail(mission, release):
    for spoil in (truncated_cdf, missing_file, extra_file):
        spoil(release)
    phrases = "has changed|is missing|old.nc is not in the manifest"
    assert assert_fails(mission, release, {"files": phrases}).failures == ["files"]


def test_a_second_satellite_that_is_off_fails(mission, release, tmp_path):
    def shifted(variables):
        return variables | {"B_NEC": variables["B_NEC"] + np.array([0, 0, 30])}

    other = with_companion(mission, tmp_path, shifted)
    assert_fails(other, release, {"conjunctions": "within 10 nT is 0.6|centre, both"})


def test_a_changed_input_fails(mission, release, tmp_path):
    copy = shutil.copytree(mission.data_dir, tmp_path / "inputs")
    mission = replace(mission, data_dir=copy, reference_dir=copy)
    (lithosphere,) = mission.reference_files("lithosphere")
    lithosphere.write_text(f"# a remark\n{lithosphere.read_text()}")
    expected = {"inputs": f"{lithosphere.name} (lithosphere) has changed"}
    assert assert_fails(mission, release, expected).failures == ["inputs"]
