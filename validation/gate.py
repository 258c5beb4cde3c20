"""Run the gate on a release, and record the verdict in it."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from platmag.errors import InputError
from platmag.hashing import sha256_of
from platmag.mission import Mission
from platmag.mission.gate import Gate
from platmag.product.integrity import CHECKSUMS_NAME
from platmag.product.manifest import MANIFEST_NAME, VALIDATION_FOLDER, read_manifest
from platmag.product.report import PAGE_NAME, REPORT_NAME, ChangedLimit, Report
from platmag.validation.report.junit import JUNIT_NAME, junit_xml

if TYPE_CHECKING:
    from platmag.validation.judging.running import Findings
    from platmag.validation.reading.subject import Subject

EXPECTATIONS_FOLDER = "expectations"


def validate(mission: Mission, release: Path, *, page: bool = True) -> Report:
    """Run every check, and replace `validation/` in the release. A failure does not raise.

    Without `page`, nothing is drawn, which saves a few seconds.
    """
    manifest = read_manifest(release)
    if (release / CHECKSUMS_NAME).exists():
        raise InputError(
            f"{release}: it holds {CHECKSUMS_NAME}, so it is a published release, and a new "
            f"verdict would damage its archive. Copy the folder, delete {CHECKSUMS_NAME} from "
            "the copy, and validate the copy."
        )
    settings = mission.settings
    if manifest.name != settings.name:
        raise InputError(
            f"{release}: a release of '{manifest.name}', but {mission.path} describes "
            f"'{settings.name}'. Give the mission file that the release was built from."
        )
    manifest_sha256 = sha256_of(release / MANIFEST_NAME)
    folder = release / VALIDATION_FOLDER
    _remove_old_verdict(folder)

    # These take seconds to import.
    from platmag.validation.judging.running import run_checks
    from platmag.validation.reading.subject import Subject

    subject = Subject(mission, release, manifest)
    findings = run_checks(subject)
    report = Report(
        passed=False,
        manifest_sha256=manifest_sha256,
        simulated=manifest.simulated or settings.simulated,
        coarse_reference=manifest.reference.coarse,
        required=list(settings.gate.required),
        changed_limits=_changed_limits(settings.gate),
        checks=findings.results,
    )
    report.passed = not report.failures
    if page:
        report.page_problems = _write_page(subject, report, findings)
    _save(folder, report, findings.evidence, f"{manifest.name} v{manifest.version}")
    return Report.model_validate_json(report.model_dump_json())


def _write_page(subject: Subject, report: Report, findings: Findings) -> list[str]:
    """Return what could not be shown. No fault here may cost the verdict."""
    try:
        from platmag.validation.report.page import gate_page

        page = gate_page(subject, report, findings)
        page.write(subject.release / VALIDATION_FOLDER / PAGE_NAME)
    except Exception as error:
        return [f"Could not write {PAGE_NAME}: {type(error).__name__}: {error}"]
    return page.problems


def _changed_limits(gate: Gate) -> dict[str, ChangedLimit]:
    changed = gate.model_dump(exclude_defaults=True, exclude={"required"})
    return {
        name: ChangedLimit(value=value, default=Gate.model_fields[name].default)
        for name, value in changed.items()
    }


def _remove_old_verdict(folder: Path) -> None:
    """Done before any check runs, so that a crash leaves no verdict at all."""
    with _writing(folder):
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        elif folder.exists():
            (folder / REPORT_NAME).unlink(missing_ok=True)
            shutil.rmtree(folder)
        (folder / EXPECTATIONS_FOLDER).mkdir(parents=True)


def _save(folder: Path, report: Report, evidence: dict[str, dict[str, Any]], title: str) -> None:
    """The report appears last, and whole."""
    with _writing(folder):
        for name, limits in evidence.items():
            path = folder / EXPECTATIONS_FOLDER / f"{name}.json"
            path.write_bytes(to_json(limits, indent=1, inf_nan_mode="null"))
        (folder / JUNIT_NAME).write_bytes(junit_xml(report, title))
        draft = folder / f"{REPORT_NAME}.partial"
        draft.write_text(report.model_dump_json(indent=1), encoding="utf-8")
        draft.replace(folder / REPORT_NAME)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write the gate's report ({error.strerror}). "
            "Make the release's folder writable, with room to spare."
        ) from error
