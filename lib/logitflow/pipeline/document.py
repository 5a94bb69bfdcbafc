"""A YAML file, typed and checked by a JSON schema.

YAML alone reads `1e-3` as text and a column named `no` as false. Here every scalar is text until
the schema says what it should be.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import yaml
from jsonschema import Draft202012Validator, ValidationError

from logitflow.errors import InputError
from logitflow.names import shorten, suggestion

Keys = tuple[str | int, ...]
Schema = Mapping[str, Any]
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _typed(text: str, schema: Schema) -> Any:
    kinds = schema.get("type", "string")
    if "boolean" in kinds and text.lower() in _SWITCHES:
        return _SWITCHES[text.lower()]
    if "integer" in kinds or "number" in kinds:
        with suppress(ValueError):
            return int(text)
        with suppress(ValueError):
            if math.isfinite(number := float(text)):
                return int(number) if "integer" in kinds and number.is_integer() else number
    return text


def _place(source: str, node: yaml.Node) -> str:
    return f"{source}, line {node.start_mark.line + 1}" if "." in source else source


def _child(schema: Schema, key: str) -> Schema:
    return schema.get("properties", {}).get(key) or schema.get("additionalProperties") or {}


class Document:
    """Top-level keys from one or more sources, and where each value was written."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.values: dict[str, Any] = {}
        self._places: dict[Keys, str] = {}

    def read(self, path: Path) -> dict[str, Any]:
        try:
            return self.parse(path.read_bytes(), path.name)
        except OSError as error:
            raise InputError(
                f"{path.absolute()} cannot be opened: {error.strerror}. A project is a folder with "
                "a config.yaml; `logitflow init` writes one."
            ) from None

    def parse(self, text: bytes | str, source: str) -> dict[str, Any]:
        try:
            root = yaml.compose(text, LOADER)
            values = root and self._convert(root, self.schema, (), source)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(
                f"{source}, line {line}: {error.problem}. Indent with spaces, close every bracket, "
                "and put text with :, # or ` in quotes."
            ) from None
        except (yaml.YAMLError, RecursionError):
            raise InputError(f"{source} is not readable YAML. Save it as UTF-8 text.") from None
        if not isinstance(values, dict):
            raise InputError(f"{source} must hold keys such as `datasets:`.")
        return values

    def _convert(self, node: yaml.Node, schema: Schema, keys: Keys, source: str) -> Any:
        self._places.setdefault(keys, _place(source, node))
        if isinstance(node, yaml.SequenceNode):
            items = schema.get("items", {})
            return [
                self._convert(each, items, (*keys, at), source)
                for at, each in enumerate(node.value)
            ]
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else _typed(node.value, schema)
        seen = set()
        for key, _ in node.value:
            self._places[(*keys, str(key.value))] = _place(source, key)
            if str(key.value) in seen:
                self.refuse((*keys, str(key.value)), "is given twice. Remove or rename one.")
            seen.add(str(key.value))
        yaml.SafeLoader("").flatten_mapping(node)
        pairs = ((str(key.value), value) for key, value in node.value)
        values = {
            key: self._convert(value, _child(schema, key), (*keys, key), source)
            for key, value in pairs
        }
        # A key with nothing under it counts as absent, unless a default would hide the slip.
        optional = [
            key for key, child in schema.get("properties", {}).items() if not child.get("default")
        ]
        return {
            key: value for key, value in values.items() if value is not None or key not in optional
        }

    def refuse(self, keys: Keys, problem: str) -> NoReturn:
        places = (self._places.get(keys[:end]) for end in range(len(keys), -1, -1))
        place = next(filter(None, places), "config.yaml")
        name = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)[1:]
        raise InputError(f"{place}: {f'`{name}`' if name else 'the config'} {problem}")

    def validate(self) -> None:
        errors = list(Draft202012Validator(self.schema).iter_errors(self.values))
        if errors:  # a misspelt key is the likely cause of a missing one
            self._explain(min(errors, key=lambda error: error.validator != "additionalProperties"))

    def _explain(self, error: ValidationError) -> NoReturn:
        keys, value = tuple(error.absolute_path), error.instance
        schema: Any = error.schema
        if error.validator == "additionalProperties" and isinstance(value, dict):
            unknown = next(key for key in value if key not in schema["properties"])
            self.refuse(
                (*keys, unknown), f"is not a known key. {suggestion(unknown, schema['properties'])}"
            )
        if error.validator == "required" and isinstance(value, dict):
            self.refuse(
                keys, f"needs `{next(key for key in schema['required'] if key not in value)}`."
            )
        if error.validator == "dependentRequired":
            self.refuse(keys, "has a `url`, so it needs the file's `sha256` too.")
        found = "empty" if value in (None, "", [], {}) else f"`{shorten(str(value))}`"
        self.refuse(keys, f"must be {schema['description']}, but is {found}.")
