"""Which housekeeping columns a mission has, and the role of each."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from platmag.simulator.bus import HEATERS
from platmag.simulator.chance import Chance

Stream = Literal["hk", "thermal", "states"]

_ON_OFF = ("OFF", "ON")
_WORDS = (_ON_OFF, ("NOMINAL", "REDUNDANT"), ("IDLE", "STANDBY", "ACTIVE", "DUMP"), ())
_SUBSYSTEMS = ("AOC", "CDM", "DFA", "EGG", "IPA", "PCU", "RFS", "SST", "THT")
# Over half say nothing new: they are constant, duplicated or mostly missing.
_FILLERS = {
    ("constant", ""): 0.33,
    ("duplicate", ""): 0.15,
    ("gappy", ""): 0.08,
    ("decoy", "orbit"): 0.15,
    ("decoy", "unrelated"): 0.14,
    ("decoy", "follows a cause"): 0.08,
    ("decoy", "aurora"): 0.02,
    ("decoy", "state"): 0.05,
}
_FOLLOWED = ("load", "drag", "sunlight", "battery", "array 1", "torquer 1", "temperature 0")


@dataclass(frozen=True)
class SimulatedColumn:
    """`source` is the signal that it shows or, for a duplicate, the column that it repeats."""

    name: str
    stream: Stream
    role: str
    group: str = ""
    source: str = ""
    scale: float = 1.0
    noise: float = 0.0
    words: tuple[str, ...] = ()


def _causes() -> list[SimulatedColumn]:
    def cause(
        name: str, group: str, source: str, noise: float, stream: Stream = "hk"
    ) -> SimulatedColumn:
        return SimulatedColumn(name, stream, "cause", group, source, noise=noise)

    def switch(name: str, group: str, source: str, words: tuple[str, ...]) -> SimulatedColumn:
        return SimulatedColumn(name, "states", "cause", group, source, words=words)

    return [
        *(cause(f"MTR{k + 1}_CURRENT", "magnetorquer", f"torquer {k}", 0.002) for k in range(3)),
        *(cause(f"SA{k + 1}_CURRENT", "array", f"array {k}", 0.03) for k in range(4)),
        cause("BAT_CURRENT", "battery", "battery", 0.04),
        cause("BUS_VOLTAGE", "battery", "voltage", 0.02),
        cause("IPA_THRUST", "thruster", "thrust", 0.02),
        cause("IPA_TEMP", "thruster", "thruster temperature", 0.1, "thermal"),
        *(
            cause(f"FGM{k + 1}_TEMP", "temperature", f"temperature {k}", 0.03, "thermal")
            for k in range(3)
        ),
        *(
            switch(f"HTR{k + 1}_STATE", "heater", f"heater {k}", _ON_OFF if k % 2 else ())
            for k in range(HEATERS)
        ),
        switch("DFACS_MODE", "mode", "mode", ("DRAG_FREE", "CALIBRATION", "COAST")),
        switch("PCU_REGULATOR", "mode", "regulator", ("A", "B")),
    ]


def choose_columns(chance: Chance, count: int) -> list[SimulatedColumn]:
    """Exactly `count` columns, in no telling order."""
    random = chance.generator("columns")
    numbers = random.choice(90_000, count, replace=False) + 10_000
    names = (f"{random.choice(_SUBSYSTEMS)}{number}" for number in numbers)

    columns = _causes()
    for k, scale in enumerate([1e-3] * 3 + [-1 / 6500] * 3):  # microtesla; volts, sign reversed
        columns.append(
            SimulatedColumn(next(names), "hk", "magnetometer copy", "", f"reading {k}", scale)
        )
    columns += [
        SimulatedColumn(next(names), "hk", "decoy", "aurora", f"wind {k}", 0.01, 0.02)
        for k in range(2)
    ]
    columns += [
        SimulatedColumn(next(names), "thermal", "time", source="seconds"),
        SimulatedColumn(next(names), "hk", "position", source="orbit angle"),
        *(
            SimulatedColumn(f"str1_q{k + 1}", "hk", "star tracker", source=f"tracker {k}")
            for k in range(4)
        ),
    ]

    shares = np.cumsum([0, *_FILLERS.values()])
    counts = np.diff(np.round(shares * (count - len(columns)))).astype(int)
    wanted = [kind for kind, times in zip(_FILLERS, counts, strict=True) for _ in range(times)]
    columns += [_filler(random, next(names), *kind) for kind in wanted if kind[0] != "duplicate"]
    originals = [c for c in columns if c.role in ("cause", "decoy") and c.stream != "states"]
    for _ in range(count - len(columns)):
        original = originals[random.integers(len(originals))]
        scale = float(random.choice([1, 1, -1, 1000]))
        columns.append(
            SimulatedColumn(next(names), original.stream, "duplicate", "", original.name, scale)
        )
    return [columns[k] for k in random.permutation(count)]


def _filler(random: np.random.Generator, name: str, role: str, group: str) -> SimulatedColumn:
    scale = float(2.0 ** random.integers(-6, 7))
    stream: Stream = "hk" if random.random() < 0.5 else "thermal"
    column = SimulatedColumn(
        name, stream, role, group, scale=scale, noise=scale * random.uniform(0.05, 0.3)
    )
    if group == "state" or (role == "constant" and random.random() < 0.2):
        return SimulatedColumn(
            name, "states", role, group, words=_WORDS[random.integers(len(_WORDS))]
        )
    if group == "aurora":
        source = str(random.choice(["wind 0", "wind 1", "particles"]))
        return replace(column, stream="hk", source=source, noise=2 * scale)
    if group == "follows a cause":
        return replace(column, source=str(random.choice(_FOLLOWED)))
    return column
