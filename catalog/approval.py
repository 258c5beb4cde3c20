"""Whether a release may be published: it passed the gate, and has not changed since."""

from dataclasses import dataclass
from pathlib import Path

from platmag.catalog.trees import in_brief
from platmag.errors import RefusedError
from platmag.hashing import sha256_of
from platmag.product.integrity import file_problems, files_in
from platmag.product.manifest import (
    MANIFEST_NAME,
    Manifest,
    is_covered,
    is_plain_path,
    read_manifest,
)
from platmag.product.report import Report, read_report


@dataclass(frozen=True)
class ApprovedRelease:
    folder: Path
    manifest: Manifest
    report: Report
    hashes: dict[str, str]
    """Of all that is published: the manifest's files, the manifest itself and `validation/`."""

    @property
    def archive_folder(self) -> str:
        return f"{self.manifest.archive_path}/v{self.manifest.version}"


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
    hashes = {name: record.sha256 for name, record in manifest.files.items()}
    return ApprovedRelease(release, manifest, report, hashes | _uncovered_hashes(release))


def _changed(release: Path, problems: list[str]) -> RefusedError:
    return RefusedError(
        f"{release} has changed since it was validated. {in_brief(problems)} "
        "Restore it, or build and validate it again."
    )


def _uncovered_hashes(release: Path) -> dict[str, str]:
    paths = {name: release / name for name in files_in(release) if not is_covered(name)}
    for name, path in paths.items():
        # A link could carry a private file into a public archive.
        if path.is_symlink() or not path.is_file() or not is_plain_path(name):
            raise RefusedError(
                f"{name!r} in {release} is not an ordinary file with a plain name. Remove it."
            )
    return {name: sha256_of(path) for name, path in paths.items()}
