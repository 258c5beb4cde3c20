"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

MissionFile = Annotated[Path, Argument(metavar="MISSION", help="The mission's TOML file.")]
ReleaseFolder = Annotated[Path, Argument(metavar="RELEASE", help="Such as products/goce/v0101.")]
Version = Annotated[str, Option(help="Four digits, such as 0101.")]
Out = Annotated[Path, Option(metavar="DIR", help="The release goes to DIR/<name>/v<version>.")]
Method = Annotated[str | None, Option(help="hybrid (the default), neural or analytic.")]
Calibration = Annotated[
    Path | None,
    Option(metavar="RELEASE", help="Apply this release's calibration, with no training."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Data = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where the streams' paths start; by default beside MISSION."),
]
Reference = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where the paths in [reference] start; by default beside MISSION."),
]
