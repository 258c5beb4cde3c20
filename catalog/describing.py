"""The catalog's record of a release."""

from collections.abc import Mapping
from datetime import datetime

import numpy as np

from platmag.catalog.approval import ApprovedRelease
from platmag.catalog.checksums import checksums_sha256
from platmag.catalog.listing import Listing
from platmag.product import statements
from platmag.product.manifest import VALIDATION_FOLDER
from platmag.product.report import REPORT_NAME
from platmag.product.schema import VARIABLES


def listing_of(release: ApprovedRelease, stored: Mapping[str, str]) -> Listing:
    """`stored` has the archive's hashes, whose `validation/` may be from an earlier gate run."""
    manifest, page = release.manifest, f"{VALIDATION_FOLDER}/index.html"
    months = np.arange(np.datetime64(manifest.start, "M"), np.datetime64(manifest.end, "M") + 1)
    paths = {str(month): manifest.netcdf_path(month) for month in months}
    return Listing(
        name=manifest.name,
        version=manifest.version,
        title=statements.title(manifest),
        description=statements.summary(manifest),
        simulated=manifest.simulated,
        reference=manifest.reference.description,
        coarse_reference=manifest.reference.coarse,
        start=_utc(manifest.start),
        end=_utc(manifest.end),
        rows=manifest.rows.written,
        variables={variable.name: variable.description for variable in VARIABLES},
        good_rows=statements.GOOD_ROWS,
        gate="passed",
        checks={name: check.status for name, check in release.report.checks.items()},
        citation=statements.citation(manifest),
        credit=manifest.credit.model_dump(exclude_none=True),
        folder=release.archive_folder,
        manifest_sha256=release.report.manifest_sha256,
        checksums_sha256=checksums_sha256(stored),
        report=page if page in stored else f"{VALIDATION_FOLDER}/{REPORT_NAME}",
        months={month: path for month, path in paths.items() if path in manifest.files},
    )


def _utc(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%S}.{time.microsecond // 1000:03}Z"
