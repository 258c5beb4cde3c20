import json

import pytest
from made_up_release import make_release

from platmag.errors import InputError
from platmag.product.integrity import file_problems
from platmag.product.manifest import read_manifest


@pytest.fixture
def release(tmp_path):
    return make_release(tmp_path / "release")


def edit_manifest(release, **changes):
    path = release / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_a_missing_manifest_is_named(tmp_path):
    with pytest.raises(InputError, match=r"manifest\.json.*folder of one release"):
        read_manifest(tmp_path)


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"{}", b"\xff\xfe"])
def test_a_broken_manifest_is_named(tmp_path, content):
    (tmp_path / "manifest.json").write_bytes(content)
    with pytest.raises(InputError, match=r"manifest\.json is broken"):
        read_manifest(tmp_path)


def test_a_newer_format_asks_for_an_upgrade_whatever_else_it_holds(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        read_manifest(tmp_path)


@pytest.mark.parametrize(
    "entry",
    ["../x", "a/../../x", "/x", "C:/x", "a\\b", "a\nb", "a\n", "a\r", "", "a//b", "{x}", "a*"],
)
def test_an_entry_must_be_a_plain_path(release, entry):
    edit_manifest(release, files={entry: {"sha256": "0", "size": 0}})
    with pytest.raises(InputError, match="not a plain path") as caught:
        read_manifest(release)
    assert len(str(caught.value).splitlines()) == 1


@pytest.mark.parametrize("key", ["name", "code", "version", "archive_path"])
@pytest.mark.parametrize("value", ["../x", "0101\n"])
def test_names_that_become_paths_are_checked(release, key, value):
    edit_manifest(release, **{key: value})
    with pytest.raises(InputError, match=key):
        read_manifest(release)


def test_the_gates_folder_is_no_problem(release):
    (release / "validation").mkdir()
    (release / "validation" / "report.json").write_text("{}")
    assert file_problems(release, read_manifest(release)) == []


def test_all_problems_are_reported_together(release, tmp_path):
    (month,) = (release / "netcdf").iterdir()
    month.write_bytes(month.read_bytes()[::-1])
    (day,) = (release / "calcorr").iterdir()
    day.unlink()
    (release / "README.txt").write_text("x")
    (release / "chaos" / ".hidden").write_text("x")
    (release / "feature_list.csv").rename(tmp_path / "moved.csv")
    (release / "feature_list.csv").symlink_to(tmp_path / "moved.csv")
    (release / "validation").symlink_to(tmp_path)
    manifest = read_manifest(release)
    assert file_problems(release, manifest) == [
        f"README.txt has changed: it has 1 bytes, not {manifest.files['README.txt'].size}.",
        f"calcorr/{day.name} is missing.",
        "chaos/.hidden is not in the manifest.",
        "feature_list.csv is a symbolic link.",
        f"netcdf/{month.name} has changed: its SHA-256 differs.",
        "validation is a symbolic link.",
    ]
