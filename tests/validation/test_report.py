import pytest

from platmag.errors import InputError
from platmag.product.report import ChangedLimit, CheckResult, Report, read_report
from platmag.validation.report.terminal import print_report

FAILED = '{"files": {"status": "failed", "summary": ""}}'


def test_the_table_keeps_text_as_text_and_ends_with_the_verdict(capsys):
    print_report(
        Report(
            passed=False,
            manifest_sha256="",
            simulated=True,
            coarse_reference=True,
            required=["dst"],
            changed_limits={"max_residual_mae": ChangedLimit(value=17, default=10)},
            checks={
                "files": CheckResult(status="failed", summary="[/bold]:smile:.cdf is missing."),
                "dst": CheckResult(status="skipped", summary="No storm."),
            },
        )
    )
    text = capsys.readouterr().out
    for phrase in ("[/bold]:smile:", "requires it", "17; the default is 10", "coarse", "simulated"):
        assert phrase in text
    assert text.endswith("The gate failed: files, dst.\n")


@pytest.mark.parametrize(
    "text",
    [
        '{"passed": tr',
        '{"passed": "yes", "manifest_sha256": "", "checks": {}}',
        f'{{"passed": true, "manifest_sha256": "", "checks": {FAILED}}}',
    ],
)
def test_a_broken_report_is_refused(tmp_path, text):
    assert read_report(tmp_path) is None
    (tmp_path / "validation").mkdir()
    (tmp_path / "validation" / "report.json").write_text(text)
    with pytest.raises(InputError, match="platmag validate"):
        read_report(tmp_path)
