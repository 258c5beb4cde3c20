"""A mission's opened files, shared by all the steps of a run."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from platmag.caching import Cache, code_fingerprint
from platmag.errors import InputError
from platmag.indices import mission_activity, read_f107
from platmag.mission import Mission
from platmag.producer.features.telemetry import Telemetry
from platmag.product.inputs import input_records
from platmag.product.manifest import InputRecord
from platmag.reference.field import mission_reference
from platmag.streams.track import TrackReader


class MissionInputs:
    """Sent to a cluster's worker, it opens the same files there, once for each process."""

    def __init__(
        self, mission: Mission, cache: Cache, records: list[InputRecord] | None = None
    ) -> None:
        self.mission, self.cache = mission, cache
        self.model = mission_reference(mission)
        self.activity = mission_activity(mission)
        has_f107 = mission.settings.reference.f107
        self.f107 = read_f107(mission.reference_files("f107")) if has_f107 else None
        self.track = TrackReader(mission)
        self.telemetry = Telemetry.of(mission, self.track.magnetometers)
        self.records = records or input_records(mission, self.model.files)
        self._run = uuid4().hex

    def hashes(self, *roles: str) -> list[str]:
        return [record.sha256 for role in roles for record in self.records if record.role == role]

    def __reduce__(self) -> tuple[Any, ...]:
        folders: dict[str, Any] = {
            key: Path.absolute(getattr(self.mission, key)) for key in ("data_dir", "reference_dir")
        }
        mission = replace(self.mission, **folders)
        return _Elsewhere, (self._run, code_fingerprint(), mission, self.cache, self.records)


_opened: dict[str, MissionInputs] = {}
_opening = threading.Lock()


class _Elsewhere:
    """Stands for `MissionInputs` in another process. It opens nothing until a task uses it."""

    def __init__(self, *state: Any) -> None:
        self._state = state

    def __reduce__(self) -> tuple[Any, ...]:
        return _Elsewhere, self._state

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        run, fingerprint, *arguments = self._state
        with _opening:
            if run not in _opened:
                if fingerprint != code_fingerprint():
                    raise InputError(
                        "A worker has other versions of platmag or its libraries. "
                        "Install the same ones on the whole cluster."
                    )
                _opened.clear()
                _opened[run] = MissionInputs(*arguments)
            return getattr(_opened[run], name)
