"""Tables of the features that the calibration uses, and of where every input came from."""

import csv
from typing import Any

from platmag.validation.pages.page import Table, number
from platmag.validation.reading.subject import Subject


def feature_tables(subject: Subject) -> list[Table]:
    with (subject.release / "feature_list.csv").open(encoding="utf-8", newline="") as file:
        # The file puts an apostrophe before text that a spreadsheet would run.
        features = [
            {key: row[key].removeprefix("'") for key in ("name", "used", "reason")}
            for row in csv.DictReader(file)
        ]
    used = [[each["name"], each["reason"]] for each in features if each["used"] == "true"]
    unused = [[each["name"], each["reason"]] for each in features if each["used"] != "true"]
    return [
        Table("Features in use", ["Feature", "Role"], used),
        Table("Features not in use", ["Feature", "Why"], unused),
    ]


def input_tables(subject: Subject, conjunction_files: list[dict[str, Any]]) -> list[Table]:
    manifest = subject.manifest
    made = {
        "Method": manifest.method,
        "Reference field": manifest.reference.description,
        "Seed": str(manifest.seed),
        "Software": ", ".join(
            f"{name} {version}"
            for name, version in (
                {"platmag": manifest.platmag_version} | manifest.libraries
            ).items()
        ),
    }
    if source := manifest.calibration_from:
        made["Calibration"] = f"{source.name} v{source.version}, manifest {source.manifest_sha256}"
    if manifest.overruled:
        made["Findings overruled"] = " ".join(manifest.overruled)
    made |= {key.capitalize(): text for key, text in manifest.credit if text}
    files = [(each.role, each.path, each.size, each.sha256) for each in manifest.inputs]
    files += [
        ("conjunctions", each["name"], each["size"], each["sha256"]) for each in conjunction_files
    ]
    rows = [[role, name, f"{number(size)} bytes", sha256] for role, name, size, sha256 in files]
    return [
        Table("How the release was made", ["Item", "Value"], list(made.items())),
        Table("Input files", ["Role", "File", "Size", "SHA-256"], rows),
    ]
