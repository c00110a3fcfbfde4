"""Where trackers keep what they have tracked. The folder goes by the tracker's code, so it is never stale."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from physicsformer.core.errors import UserError
from physicsformer.core.files import atomic
from physicsformer.data.store import cache_folder


def tracker_folder(name: str, code: Path) -> Path:
    """`code` is the folder of the tracker's source."""
    return cache_folder() / f"{name}-{_digest(code)}"


def keep(place: Path, content: bytes) -> None:
    """The cache need not be writable."""
    with suppress(UserError), atomic(place) as scratch:
        scratch.write_bytes(content)


@cache
def _digest(code: Path) -> str:
    return hashlib.sha256(b"".join(source.read_bytes() for source in sorted(code.glob("*.py")))).hexdigest()[:12]
