"""Fitted things, stored as JSON with their arrays in safetensors. Loading them runs no code."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
import safetensors.numpy
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

from platmag.arrays import Floats


def _from_stored(value: object, info: ValidationInfo) -> object:
    if isinstance(value, np.ndarray):
        return value
    if not isinstance(value, str) or value not in (info.context or {}):
        raise ValueError("no such array")
    return (info.context or {})[value]


def _to_stored(array: Floats, info: SerializationInfo) -> str:
    arrays = info.context if info.context is not None else {}
    key = f"array_{len(arrays)}"
    arrays[key] = np.ascontiguousarray(array)
    return key


Array = Annotated[Floats, PlainValidator(_from_stored), PlainSerializer(_to_stored)]


class Fitted(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def save(self, path: Path) -> None:
        """Write the JSON file `path`, and the safetensors file beside it."""
        arrays: dict[str, Floats] = {}
        path.write_bytes(f"{self.model_dump_json(indent=1, context=arrays)}\n".encode())
        path.with_suffix(".safetensors").write_bytes(safetensors.numpy.save(arrays))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = safetensors.numpy.load(path.with_suffix(".safetensors").read_bytes())
        return cls.model_validate_json(path.read_bytes(), context=arrays)
