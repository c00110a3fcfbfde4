"""Atomic writes, and JSON files that carry a format name and version."""

import json
import os
import re
from collections import ChainMap, Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

import charset_normalizer
import yaml
from pydantic import TypeAdapter, ValidationError

from physicsformer.core.errors import UserError, system_fault

T = TypeVar("T")

MAX_FILE_BYTES = 512 * 2**20
MAX_DEPTH = 20  # of a config or a scene file
ALIASED = 50  # values for each character of one
_FENCE = re.compile(r"(?m)^```\w*")  # of text that was copied from a page
_TYPED_JSON = re.compile(r'("(?:\\.|[^"\\\n])*")|//.*|,(?=\s*[\]}])|\xa0')  # a string, or what people add around it


class Readable(Protocol):
    """A path, or a file inside an archive. As text, it says where it is."""

    def read_bytes(self) -> bytes: ...


class _WriteError(UserError):
    """Its cause is the system's own error."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A failure to write, such as a full disk, as one line. It names `path`, and not the scratch file that failed."""
    try:
        yield
    except (OSError, _WriteError) as error:
        fault = error if isinstance(error, OSError) else error.__cause__
        raise _WriteError(f"{path}: cannot be written: {getattr(fault, 'strerror', None) or fault}") from fault


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds, so that no reader sees half a file."""
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.part{path.suffix}")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def looking_at(path: Path | str) -> Iterator[None]:
    """Even asking whether a file exists fails where a folder may not be entered, or the name is too long."""
    try:
        yield
    except OSError as error:
        raise UserError(system_fault(error, path)) from error


def require_writable(path: Path) -> None:
    """Refuse now what would fail only after the work is done."""
    with looking_at(path):
        parent = next((folder for folder in path.absolute().parents if folder.exists()), path)
        if path.is_dir() or not parent.is_dir() or not os.access(parent, os.W_OK):
            cause = "it is a folder" if path.is_dir() else f"{parent} is not a folder that you may write to"
            raise UserError(f"{path}: cannot be written: {cause}")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def require_small(path: Readable, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"{path}: the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")


def read_bytes(path: Readable) -> bytes:
    try:
        if isinstance(path, Path):
            require_small(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}") from error


def decode(path: Path, content: bytes) -> str:
    text = charset_normalizer.from_bytes(content, cp_isolation=["ascii", "utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise UserError(f"{path}: not text in an encoding that can be read; save it as UTF-8 (a table, as UTF-8 CSV)")
    return str(text)


def read_json(path: Readable, shape: type[T]) -> T:
    """Read `path` as the type `shape`, or say where it is something else."""
    return validate(path, parse_json(path, read_bytes(path)), shape)


def read_tree(path: Path) -> Any:
    """A file that a person wrote, in JSON or YAML; None if it is empty.

    No key may repeat, and YAML's values stay text, but for null. JSON may have comments and trailing commas.
    """
    text = _FENCE.sub("", decode(path, read_bytes(path)))
    if path.suffix.lower() == ".json" and text.strip():
        text = _TYPED_JSON.sub(lambda match: match[1] or " " * len(match[0]), text)
        tree = parse_json(path, text, object_pairs_hook=lambda pairs: _without_repeats(path, pairs))
    else:
        tree = _parse_yaml(path, text.replace("\N{NO-BREAK SPACE}", " "))
    level, room = [tree], ALIASED * len(text) + 1
    for _ in range(MAX_DEPTH):
        branches = [
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        ]
        if (room := room - sum(map(len, branches))) < 0:
            raise UserError(f"{path}: its aliases repeat too much; write the values out")
        if not (level := [value for branch in branches for value in branch]):
            return tree
    raise UserError(f"{path}: its values are nested too deeply")


def _parse_yaml(path: Path, text: str) -> Any:
    try:
        return yaml.load(text, Loader=_TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise UserError(f"{path}{line}: not valid YAML ({cause})") from error
    except yaml.YAMLError as error:
        raise UserError(f"{path}: not valid YAML (it holds control characters)") from error
    except RecursionError as error:
        raise UserError(f"{path}: the YAML is nested too deeply") from error


def parse_json(path: Readable, content: bytes | str, **options: Any) -> Any:
    try:
        return json.loads(content, **options)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise UserError(f"{path}, {place}: the JSON is cut short or broken ({error.msg})") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path}, byte {error.start}: not UTF-8 text") from error
    except RecursionError as error:
        raise UserError(f"{path}: the JSON is nested too deeply") from error
    except ValueError as error:
        raise UserError(f"{path}: a number has thousands of digits") from error


def _without_repeats(place: object, pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise UserError(f"{place}: the key {key!r} is there twice")
    return mapping


class Anchor(str):
    """A key under which YAML defines values that aliases use elsewhere, such as `defaults` in `defaults: &ball ..`."""


class _TextLoader(yaml.BaseLoader):
    """What a value means is left to the type that it is read as, so `no` and `1e3` are safe."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        aliased, node = self.check_event(yaml.AliasEvent), super().compose_node(parent, index)
        vars(node)["aliased"] = aliased
        return node

    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and re.fullmatch("null|Null|NULL|~|", node.value) else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for k, (key, _) in enumerate(node.value if len(set(map(str, keys))) < len(keys) else ()):
            if key.value in keys[:k]:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is there twice", problem_mark=key.start_mark)
        anchors = {str(key.value) for key, value in node.value if _defines(key, value)}
        own = {Anchor(k) if k in anchors else k: value for k, value in super().construct_mapping(node, deep).items()}
        merged = given if isinstance(given := own.pop("<<", []), list) else [given]
        if not all(isinstance(each, dict) for each in merged):
            raise yaml.MarkedYAMLError(problem="`<<` takes a mapping, or a list of them", problem_mark=node.start_mark)
        return dict(ChainMap(own, *merged))


def _defines(key: Any, value: Any) -> bool:
    parts: list[Any] = [value, *(part for _, part in value.value)] if isinstance(value, yaml.MappingNode) else [value]
    return any(part.aliased and part.start_mark.index > key.start_mark.index for part in parts)


_adapter: Any = cache(TypeAdapter)


def validate(path: Readable | str, value: Any, shape: type[T], at: str = "") -> T:
    """`at` is where in the file `value` stands."""
    try:
        return _adapter(shape).validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]
        place = at + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        cause = fault["msg"].removeprefix("Value error, ")
        raise UserError(f"{path}, at {place.lstrip('.') or 'the top'}: {cause}") from error


@dataclass(frozen=True)
class Format:
    """A kind of stored JSON file. Raise `version` when it changes. Older ones are read too: give new keys defaults."""

    name: str
    version: int

    def stamp(self, content: dict[str, Any]) -> dict[str, Any]:
        return {"format": self.name, "version": self.version, **content}

    def write(self, path: Path, content: dict[str, Any]) -> None:
        write_json(path, self.stamp(content))

    def read(self, path: Path) -> dict[str, Any]:
        content = read_json(path, dict[str, Any])
        if content.pop("format", None) != self.name:
            raise UserError(f"{path}: not a {self.name} file")
        if (version := content.pop("version", None)) not in range(1, self.version + 1):
            raise UserError(f"{path}: format version {version}, but this release reads {self.version}; upgrade it")
        return content
