"""`validation/report.json`: the gate's verdict on a release."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue, StrictBool, ValidationError, model_validator

from platmag.errors import InputError
from platmag.product.manifest import VALIDATION_FOLDER

REPORT_NAME = "report.json"
PAGE_NAME = "index.html"

Status = Literal["passed", "failed", "skipped"]


class CheckResult(BaseModel):
    # JSON has no NaN or infinity: a value that could not be computed is written as null.
    model_config = ConfigDict(ser_json_inf_nan="null")

    status: Status
    summary: str
    values: dict[str, JsonValue] = {}
    limits: dict[str, JsonValue] = {}

    @property
    def problems(self) -> list[str]:
        listed = self.values.get("problems")
        return [str(each) for each in listed] if isinstance(listed, list) else []


class ChangedLimit(BaseModel):
    value: float
    default: float


class Report(BaseModel):
    format_version: Literal[1] = 1
    passed: StrictBool
    manifest_sha256: str
    """The verdict holds for the release with this manifest, and for no other."""
    simulated: bool | None = None
    coarse_reference: bool | None = None
    """This and `simulated` are None only in a report that does not say."""
    required: list[str] = []
    """The checks that the mission does not allow to be skipped."""
    changed_limits: dict[str, ChangedLimit] = {}
    page_problems: list[str] = []
    """What could not be drawn. It has no bearing on the verdict."""
    checks: dict[str, CheckResult]

    @property
    def failures(self) -> list[str]:
        """The checks that failed, or that were skipped although they are required."""
        return [
            name
            for name, check in self.checks.items()
            if check.status == "failed" or (check.status == "skipped" and name in self.required)
        ]

    @property
    def verdict(self) -> str:
        return (
            "The gate passed." if self.passed else f"The gate failed: {', '.join(self.failures)}."
        )

    def summary_of(self, name: str) -> str:
        check = self.checks[name]
        is_owed = check.status == "skipped" and name in self.required
        return check.summary + " The mission requires it." * is_owed

    @property
    def notes(self) -> list[str]:
        """What qualifies the verdict."""
        notes = [
            f"The mission changed {name} to {limit.value:g}; the default is {limit.default:g}."
            for name, limit in self.changed_limits.items()
        ]
        if self.coarse_reference:
            notes.append("The reference field is coarse: the gate cannot see its errors.")
        if self.simulated:
            notes.append("The data is simulated.")
        return notes + self.page_problems

    @model_validator(mode="after")
    def _verdict_follows_from_checks(self) -> Self:
        if self.passed and self.failures:
            raise ValueError(f"it says passed, but `{self.failures[0]}` did not pass")
        return self


def read_report(release: Path) -> Report | None:
    """The gate's last report on a release, or None if it has none."""
    path = release / VALIDATION_FOLDER / REPORT_NAME
    if not path.exists():
        return None
    try:
        return Report.model_validate_json(path.read_bytes())
    except OSError as error:
        cause = str(error.strerror)
    except ValidationError as error:
        finding = error.errors()[0]
        cause = f"{'.'.join(map(str, finding['loc']))} {finding['msg']}".strip()
    raise InputError(f"{path}: not a readable gate report ({cause}). Run `platmag validate` again.")
