"""The names under which earlier releases stored things. They are renamed as they are read, and known nowhere else."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# A part of a dotted key, be it of a config, a weight or a stage; and its name today, or None if it is gone.
RENAMED: dict[str, str | None] = {
    r"seeing": "detector",
    r"stepping": "dynamics",
    r"naming": "schema",
    r"answering": "qa",
    r"(?:^|(?<=encoder\.)|(?<=pretrain\.)|(?<=model\.))events": "frame_head",
    r"weigher": "events",
    r"reader_width": "pointer_width",
    r"^flat": None,  # how networks were trained to copy the laws that the engine now has
}
SEEDED_AS = {"detector": "seeing", "frame_head": "events"}  # a stage's batches follow from the name that it first had
_RULES = [(re.compile(rf"(?<![^.]){old}(?![^.])"), new) for old, new in RENAMED.items()]


def renamed(key: str) -> str:
    for old, new in _RULES:
        key = key if new is None else old.sub(new, key)
    return key


def is_gone(key: str) -> bool:
    return any(new is None and old.search(key) for old, new in _RULES)


def migrated(section: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """One section of a config, under today's keys."""
    keys = {key: f"{section}.{key}" for key in values}
    return {renamed(keys[key]).partition(".")[2]: value for key, value in values.items() if not is_gone(keys[key])}


def rename_stages(folder: Path) -> None:
    """The folders of a run's stages, so that an unfinished one goes on."""
    for stage in sorted(folder.glob("*/")):
        if not (today := stage.with_name(renamed(stage.name))).exists():
            stage.rename(today)


def flags_as_digested(flags: Mapping[str, Any]) -> str:
    """The text by whose digest analyses of versions 1 and 2 knew the flags that were given with plain tracks."""
    time, size, view, *others = flags.values()
    return (
        "" if any(others) else f"Recording(frame_time={time or 0.028}, object_size={size}, view={view or 'clevrer'!r})"
    )
