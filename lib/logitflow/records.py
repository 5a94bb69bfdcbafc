"""Typed records, and their form as JSON files."""

from pathlib import Path
from typing import TypeVar

import msgspec

Kind = TypeVar("Kind")


class Record(msgspec.Struct, frozen=True, rename={"lam": "lambda"}):
    """A frozen dataclass whose field `lam` is saved as `lambda`, which Python reserves."""


def write_record(path: Path | str, record: object) -> None:
    """Any nest of records, dataclasses, lists, dicts and NumPy values. NaN and ∞ become null."""
    text = msgspec.json.encode(record, enc_hook=lambda value: value.tolist())
    Path(path).write_bytes(msgspec.json.format(text, indent=1) + b"\n")


def read_record(path: Path | str, kind: type[Kind]) -> Kind:
    """Every field is checked against its annotation. A fault is a ValueError that names it."""
    return msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=kind)
