"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, TypedDict

from typer import Argument, Option

MissionFile = Annotated[Path, Argument(metavar="MISSION", help="The mission's TOML file.")]
ReleaseFolder = Annotated[Path, Argument(metavar="RELEASE", help="Such as products/goce/v0101.")]
Archive = Annotated[
    str, Argument(metavar="ARCHIVE", help="A folder, or an ftp:// or ftps:// address.")
]
Version = Annotated[str, Option(help="Four digits, such as 0101.")]
Out = Annotated[Path, Option(metavar="DIR", help="The release goes to DIR/<name>/v<version>.")]
Data = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where the streams' paths start; by default beside MISSION."),
]
Reference = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where the paths in [reference] start; by default beside MISSION."),
]


class BuildFlags(TypedDict):
    method: Annotated[str | None, Option(help="hybrid (the default), neural or analytic.")]
    calibration: Annotated[
        Path | None,
        Option(metavar="RELEASE", help="Apply this release's calibration, with no training."),
    ]
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
    data: Data
    reference: Reference


class AccessFlags(TypedDict):
    ca_file: Annotated[
        Path | None, Option(metavar="PEM", help="Also trust this private certificate authority.")
    ]
    allow_plain_password: Annotated[
        bool,
        Option("--allow-plain-password", help="Let ftp:// carry a password to another machine."),
    ]


class _ReaderFlags(TypedDict):
    public_url: Annotated[
        str | None,
        Option(metavar="URL", help="The archive's address for readers, if it is not ARCHIVE."),
    ]


class PublishFlags(_ReaderFlags, AccessFlags):
    pass


class ReleaseFlags(BuildFlags, PublishFlags):
    pass
