"""`verify`, `withdraw` and the index page."""

import re
from html.parser import HTMLParser

import intake
import pytest
from archive_servers import assert_holds, contents

import platmag
from platmag.errors import InputError


@pytest.fixture
def two_versions(passed_release, archive):
    releases = [passed_release(seed=1), passed_release(version="0102", seed=2)]
    for release in releases:
        platmag.publish(release, archive)
    return releases


@pytest.fixture(params=["folder", "ftp", "web"])
def readable(request, archive, two_versions):
    if request.param == "folder":
        return str(archive)
    return f"{request.getfixturevalue(request.param).url}/archive"


def test_verify_names_each_damaged_file(readable, archive, run):
    for address in (readable, f"{readable}/", f"{readable}/catalog.yaml"):
        status, output = run("verify", address)
        assert (status, output.count("7 files are whole")) == (0, 2)
    (month,) = (archive / "goce/v0101/netcdf").iterdir()
    month.write_bytes(month.read_bytes()[::-1])
    (archive / "goce/v0101/validation/report.json").unlink()
    status, output = run("verify", readable)
    assert (status, "goce_v0102: 7 files are whole" in output) == (1, True)
    assert platmag.verify(readable).problems == [
        f"goce/v0101/netcdf/{month.name} has changed.",
        "goce/v0101/validation/report.json is missing.",
    ]


def test_verify_is_not_fooled_by_checksums_that_follow_a_change(two_versions, archive):
    folder = archive / "goce/v0101"
    (folder / "README.txt").unlink()
    (folder / "SHA256SUMS").write_text(
        re.sub(".*README.*\n", "", (folder / "SHA256SUMS").read_text())
    )
    (problem,) = platmag.verify(archive).problems
    assert "SHA256SUMS is missing or does not match" in problem


def test_verify_finds_a_file_that_was_added(two_versions, archive, address):
    (archive / "goce/v0102/netcdf/more.nc").touch()
    (problem,) = platmag.verify(address).problems
    assert "netcdf/more.nc" in problem


def test_a_cut_catalog_is_damage_and_no_catalog_is_a_wrong_address(two_versions, archive, run):
    catalog = archive / "catalog.yaml"
    catalog.write_bytes(catalog.read_bytes()[:-400])
    assert run("verify", archive)[0] == 1
    catalog.unlink()
    assert run("verify", archive)[0] == 2


def test_withdrawal_keeps_the_files_and_moves_newest_back(two_versions, archive, address, run):
    files = contents(archive / "goce")
    status, output = run("withdraw", address, "goce", "0102", "--reason", "Wrong sign")
    assert (status, "now version 0101" in output) == (0, True)
    status, output = run("publish", two_versions[1], address)
    assert (status, "stays withdrawn: Wrong sign" in output) == (0, True)
    assert contents(archive / "goce") == files

    catalog = intake.open_catalog(archive / "catalog.yaml")
    assert catalog["goce_v0102"].metadata["withdrawn"] == "Wrong sign"
    for entry, seed in {"goce": 1, "goce_2010-02": 1, "goce_v0102": 2}.items():
        assert_holds(catalog[entry], seed=seed)


def test_with_every_version_withdrawn_there_is_no_newest(two_versions, passed_release, archive):
    assert platmag.withdraw(archive, "goce", "v0101", "Old").newest == "0102"
    assert platmag.withdraw(archive, "goce", "0102", "Wrong sign").newest is None
    assert list(intake.open_catalog(archive / "catalog.yaml")) == ["goce_v0101", "goce_v0102"]
    assert "Every version is withdrawn" in (archive / "index.html").read_text()
    with pytest.raises(InputError, match=r"Every version.*Wrong sign"):
        platmag.open(archive, "goce")
    with pytest.warns(UserWarning, match="withdrawn: Old"):
        platmag.open(archive, "goce", version="0101")
    assert platmag.publish(passed_release(version="0103"), archive).is_newest


@pytest.mark.parametrize(
    ("name", "version", "reason", "message"),
    [
        ("goce", "0103", "x", "goce 0101, goce 0102"),
        ("../goce", "0101", "x", "has no"),
        ("goce", "0101\r\nDELE x", "x", "has no"),
        ("goce", "0101", " ", "reason"),
    ],
)
def test_a_mistaken_withdrawal_writes_nothing(two_versions, ftp, name, version, reason, message):
    with pytest.raises(InputError, match=message):
        platmag.withdraw(f"{ftp.url}/archive", name, version, reason)
    assert not [line for line in ftp.commands if line.startswith(("MKD", "STOR", "DELE"))]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, text):
        self.text += text


def test_the_index_links_only_what_is_there_and_text_stays_text(passed_release, archive):
    text = '<script src="x"></script> {{ 7 * 7 }} & Zoë'
    release = passed_release(description=text, credit={"license": text, "citation": text})
    (release / "validation" / "index.html").write_text("report")
    platmag.publish(release, archive)
    platmag.publish(passed_release(version="0102"), archive)
    platmag.withdraw(archive, "goce", "0102", text)
    page = Page(archive / "index.html")
    assert (page.text.count(text), "script" in page.tags) == (4, False)
    assert {"goce/v0101/validation/index.html", "goce/v0102/SHA256SUMS"} < set(page.links)
    assert all((archive / link).exists() for link in page.links)


def test_an_index_page_of_the_keepers_own_is_kept(passed_release, archive):
    archive.mkdir()
    (archive / "index.html").write_text("Our data centre")
    platmag.publish(passed_release(), archive)
    assert (archive / "index.html").read_text() == "Our data centre"
