"""Atomic writes, and JSON files that carry a format name and version."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

import charset_normalizer
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from physicsformer.core.errors import UserError

T = TypeVar("T")

MAX_FILE_BYTES = 512 * 2**20


class Readable(Protocol):
    """A path, or a file inside an archive. As text, it says where it is."""

    def read_bytes(self) -> bytes: ...


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds, so that no reader sees half a file."""
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def only_writer(folder: Path) -> Iterator[None]:
    """The system frees the lock when its holder ends, however it ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout as error:
        raise UserError(f"{folder}: another process is writing here; wait for it, or name another folder") from error
    except OSError as error:
        raise UserError(f"{folder}: cannot be written: {error.strerror}") from error
    with lock:
        yield


def require_writable(path: Path) -> None:
    """Refuse now what would fail only after the work is done."""
    parent = next(folder for folder in path.absolute().parents if folder.exists())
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
        raise UserError(f"{path}: not a text file")
    return str(text)


def read_json(path: Readable, shape: type[T]) -> T:
    """Read `path` as the type `shape`, or say where it is something else."""
    try:
        value = json.loads(read_bytes(path))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise UserError(f"{path}, {place}: the JSON is cut short or broken ({error.msg})") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path}, byte {error.start}: not UTF-8 text") from error
    return validate(path, value, shape)


_adapter: Any = cache(TypeAdapter)


def validate(path: Readable, value: Any, shape: type[T], at: str = "") -> T:
    """`at` is where in the file `value` stands."""
    try:
        return _adapter(shape).validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]
        place = at + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        raise UserError(f"{path}, at {place.lstrip('.') or 'the top'}: {fault['msg']}") from error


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
