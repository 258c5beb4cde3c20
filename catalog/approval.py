"""Whether a release may be published: it passed the gate, and has not changed since."""

from dataclasses import dataclass
from pathlib import Path

from platmag.errors import RefusedError
from platmag.hashing import sha256_of
from platmag.product.integrity import file_problems, files_in, record_of
from platmag.product.manifest import (
    MANIFEST_NAME,
    FileRecord,
    Manifest,
    is_covered,
    is_plain_path,
    read_manifest,
)
from platmag.product.report import Report, read_report

_PROBLEMS_SHOWN = 3


@dataclass(frozen=True)
class ApprovedRelease:
    folder: Path
    manifest: Manifest
    report: Report
    files: dict[str, FileRecord]
    """All that is published: the manifest's files, the manifest itself and `validation/`."""


def approve(release: Path) -> ApprovedRelease:
    report = read_report(release)
    manifest_path = release / MANIFEST_NAME
    if report and manifest_path.is_file() and sha256_of(manifest_path) != report.manifest_sha256:
        raise _changed(release, [f"{MANIFEST_NAME} is not the one that the gate saw."])
    manifest = read_manifest(release)
    if report is None:
        raise RefusedError(f"{release} was never validated. Run `platmag validate` on it first.")
    if not report.passed:
        checks = f" ({', '.join(report.failures)})" if report.failures else ""
        raise RefusedError(
            f"{release} failed the gate{checks}. Mend what its report names, and build it again."
        )
    if problems := file_problems(release, manifest):
        raise _changed(release, problems)
    return ApprovedRelease(release, manifest, report, manifest.files | _uncovered_files(release))


def in_brief(problems: list[str]) -> str:
    more = len(problems) - _PROBLEMS_SHOWN
    return " ".join(problems[:_PROBLEMS_SHOWN]) + (f" And {more} more." if more > 0 else "")


def _changed(release: Path, problems: list[str]) -> RefusedError:
    return RefusedError(
        f"{release} has changed since it was validated. {in_brief(problems)} "
        "Restore it, or build and validate it again."
    )


def _uncovered_files(release: Path) -> dict[str, FileRecord]:
    paths = {name: release / name for name in files_in(release) if not is_covered(name)}
    for name, path in paths.items():
        # A link could carry a private file into a public archive.
        if path.is_symlink() or not path.is_file() or not is_plain_path(name):
            raise RefusedError(
                f"{name!r} in {release} is not an ordinary file with a plain name. Remove it."
            )
    return {name: record_of(path) for name, path in paths.items()}
