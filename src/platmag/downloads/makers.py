"""Where each file is published, by the name that the mission file gives it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from platmag.arrays import Times

DTU = "https://www.spacecenter.dk/files/magnetic-models"
GFZ = "https://kp.gfz.de/app/files"
CELESTRAK = "https://celestrak.org/SpaceData"
KYOTO = "https://wdc.kugi.kyoto-u.ac.jp"
OMNI = "https://spdf.gsfc.nasa.gov/pub/data/omni/low_res_omni"

PINNED_SHA256 = {
    "CHAOS-7.8.mat": "521923e49894052b8c68e03c1ab9a41f93546762ddae030b4ec0bd752e107a9c",
    "CHAOS-7.12.mat": "ff4ac22d7251bb71d5c822f1aba8550ca8c8a6ca2140be25d735f4f1df0d359a",
    "CHAOS-8.3.mat": "cd8b38fe88f6b75cfd3892ed224f125c1a73bd642ddd4f28e303345aa292e629",
}
_CHAOS_PATHS = {"CHAOS-8.3.mat": "_downloads/21c4a48c1467d2ad6f99621910f5399f/CHAOS-8.3.mat"}
_GFZ_ALL = "Kp_ap_Ap_SN_F107_since_1932.txt"
_DST_GRADES = ("final", "provisional", "realtime")


@dataclass(frozen=True)
class Link:
    """An address that changes, and is found on a page."""

    page: str
    pattern: str


Part = list[str | Link]
"""A piece of a file: addresses to try in turn."""


def parts_of(key: str, name: str, mission_months: Callable[[], Times]) -> list[Part]:
    """The pieces to join for a key of `[reference]`; none if no maker is known."""
    if key == "model":
        chaos = re.fullmatch(r"CHAOS-(\d+)\.\d+\.mat", name)
        page = f"{DTU}/CHAOS-{chaos[1]}/" if chaos else None
        ending = rf"(^|/){re.escape(name)}$"
        return [[page + _CHAOS_PATHS.get(name, name), Link(page, ending)]] if page else []
    if key == "rc":
        return [[Link(f"{DTU}/RC/", r"current/.*\.(dat|txt)$")]]
    if key not in ("kp", "f107", "dst"):
        return []
    if re.fullmatch(r"omni2_(\d{4}|all_years)\.dat", name):
        return [[f"{OMNI}/{name}"]]
    if key == "dst":
        return [_dst_month(month) for month in _dst_months(name, mission_months)]
    if re.fullmatch(r"SW-(All|Last5Years)\.(txt|csv)", name):
        return [[f"{CELESTRAK}/{name}"]]
    is_gfz = re.fullmatch(r"Kp_ap(_Ap_SN_F107)?_(since_1932|nowcast)\.txt", name)
    return [[f"{GFZ}/{name if is_gfz else _GFZ_ALL}"]]


def _dst_months(name: str, mission_months: Callable[[], Times]) -> Times:
    """Those of the years in the name, as in dst_2006_2022.wdc, or else the mission's."""
    years = sorted(re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", name))
    if not years:
        return mission_months()
    end = min(np.datetime64(f"{years[-1]}-12"), np.datetime64("now", "M")) + 1
    return np.arange(np.datetime64(f"{years[0]}-01"), end)


def _dst_month(month: np.datetime64) -> Part:
    digits = str(month).replace("-", "")
    return [f"{KYOTO}/dst_{grade}/{digits}/dst{digits[2:]}.for.request" for grade in _DST_GRADES]
