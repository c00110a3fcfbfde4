"""The base of every component's config, and overrides from `--config` and `--set`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from physicsformer.core.errors import UserError, nearest
from physicsformer.core.files import read_tree
from physicsformer.core.migrations import is_gone, migrated, renamed


class Config(BaseModel):
    """Frozen and keyword-only; a bad value or an unknown key is rejected by name."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _under_todays_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        kept = {key: value for key, value in values.items() if not is_gone(str(key))}
        return {key: migrated(key, value) if isinstance(value, dict) else value for key, value in kept.items()}


C = TypeVar("C", bound=Config)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        own = flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
        if twice := own.keys() & flat.keys():
            raise UserError(f"the key {min(twice)!r} is there twice")
        flat |= own
    return flat


def override(config: C, file: Path | None = None, settings: Sequence[str] = ()) -> C:
    """Apply a YAML or JSON `file`, then each `key=value` of `settings`."""
    changes = {key: (value, str(file)) for key, value in _read(file).items()} if file else {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise UserError(f"--set {setting}: expected key=value")
        changes[key.strip()] = text.strip(), "--set"

    changes = {renamed(key): change for key, change in changes.items() if not is_gone(key)}
    tree = config.model_dump()
    known = flatten(tree)
    for key, (value, source) in changes.items():
        if value is None and isinstance(tree.get(key), dict):  # a section with nothing under it
            continue
        if key not in known:
            raise UserError(f"{source}: there is no key {key[:80]!r}; {nearest(key[:80], known)}")
        if key == "preset" and value != known[key]:
            raise UserError(f"{source}: preset={value}: choose a preset with --preset")
        *parents, leaf = key.split(".")
        branch = tree
        for parent in parents:
            branch = branch[parent]
        branch[leaf] = "" if value is None and isinstance(known[key], str) else value
    try:
        return type(config).model_validate(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(part for part in fault["loc"] if isinstance(part, str))  # without a place in a list
        place = f"{changes[key][1]}: {key}={str(changes[key][0])[:80]}" if key in changes else key
        valid = re.findall(r"'(.*?)'", fault["msg"]) if fault["type"] == "literal_error" else []
        hint = f"; {nearest(str(fault['input']), valid)}" if valid else ""
        raise UserError(f"{place or 'the config'}: {fault['msg'].removeprefix('Value error, ')}{hint}") from error


def _read(file: Path) -> dict[str, Any]:
    if not isinstance(tree := read_tree(file), dict):
        raise UserError(f"{file}: expected `key: value` lines, such as `seed: 1`")
    try:
        return flatten(tree)
    except UserError as error:
        raise UserError(f"{file}: {error}") from error
