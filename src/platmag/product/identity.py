"""What a release is, and the file names that follow from that."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from platmag.mission.settings import Credit
from platmag.mission.table import (
    CODE_PATTERN,
    VERSION_PATTERN,
    ArchivePath,
    MissionName,
)
from platmag.product.schema import FileKind


class ReferenceInfo(BaseModel):
    model_config = ConfigDict(frozen=True)

    description: str
    """Such as "CHAOS-7.8" or "IGRF-14 with a degree-1 magnetosphere"."""
    tag: str = Field(pattern=r"^[A-Z0-9]{1,16}$")
    """For file names, such as CHAOS7 or IGRF14."""
    coarse: bool


class Identity(BaseModel):
    """What every file of a release says about it."""

    model_config = ConfigDict(frozen=True)

    name: MissionName
    code: str = Field(pattern=CODE_PATTERN)
    version: str = Field(pattern=VERSION_PATTERN)
    archive_path: ArchivePath
    """The folder of an archive that holds `v<version>`."""
    description: str | None
    simulated: bool
    method: str
    reference: ReferenceInfo
    credit: Credit
    platmag_version: str

    def product_type(self, kind: FileKind) -> str:
        """What stands between the mission's code and the dates in a file name."""
        return "MAG_ACAL_CORR_ML" if kind == "calcorr" else f"MODEL_{self.reference.tag}"

    def cdf_path(self, kind: FileKind, day: np.datetime64) -> str:
        """The path of a daily file within the release."""
        product = self.product_type(kind)
        date = str(day.astype("M8[D]")).replace("-", "")
        return f"{kind}/{self.code}_{product}_{date}T000000_{date}T235959_{self.version}.cdf"

    def netcdf_path(self, month: np.datetime64) -> str:
        """The path of a monthly file within the release."""
        date = str(month.astype("M8[M]")).replace("-", "")
        return f"netcdf/{self.code}_{self.product_type('calcorr')}_{date}_{self.version}.nc"
