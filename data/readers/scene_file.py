"""A scene file: one description for every scene, or a list of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from physicsformer.core.errors import UserError, nearest, printable
from physicsformer.core.files import read_tree, validate
from physicsformer.data.readers import description
from physicsformer.data.readers.description import Description, Entry
from physicsformer.data.readers.problems import Problems
from physicsformer.data.readers.recording import SceneFileSource

ENTRIES: dict[str, type[Entry]] = {  # by the key that they stand under
    "objects": description.ObjectEntry,
    "corrections": description.Click,
    "floor": description.Surface,
    "fixed": description.PlaceEntry,
    "regions": description.RegionEntry,
    "links": description.LinkEntry,
    "<ruler>": description.Ruler,
    "<rectangle>": description.Rectangle,
}


class SceneFile:
    """Each description is checked when it is wanted."""

    def __init__(self, source: SceneFileSource) -> None:
        self.name = str(source) if isinstance(source, str | Path) else "scene_file"
        self.folder = Path(source).parent if isinstance(source, str | Path) else Path()
        tree = read_tree(Path(source)) if isinstance(source, str | Path) else source
        if tree is None:
            raise UserError(f"{self.name}: the scene file is empty")
        self.listed = isinstance(tree, list | tuple)
        self.entries: list[Any] = list(tree) if self.listed else [tree]
        self.places: dict[int | None, int] = {}
        for place, entry in enumerate(self.entries if self.listed else ()):
            keys = validate(self.name, entry, dict[str, Any], at=f"[{place}]")
            given = next((value for key, value in keys.items() if key.strip().lower() == "scene_index"), None)
            index = validate(self.name, given, int | None, at=f"[{place}].scene_index")  # type: ignore[arg-type]
            if self.places.setdefault(index, place) != place:
                cause = "it needs a scene_index" if index is None else f"scene {index} is there twice"
                raise UserError(f"{self.name}, at [{place}]: {cause}")

    def describe(self, index: int | None) -> Description:
        """`index` is None for tracks that do not number their scene."""
        alone = not self.listed or (index is None and len(self.entries) == 1)
        if (place := 0 if alone else self.places.get(index or 0, self.places.get(None))) is None:
            raise UserError(f"{self.name}: no entry has the scene_index {index or 0}")
        return self._checked(place)

    def films(self) -> dict[int, Description]:
        """The descriptions that name a video, by their scene's number."""
        every = map(self._checked, range(len(self.entries)))
        return {each.scene_index or 0: each for each in every if each.video}

    def _checked(self, place: int) -> Description:
        found = _validated(self.name, self.entries[place], f"[{place}]" * self.listed)
        return found.model_copy(update={"video": self.folder / found.video}) if found.video else found


def scene_file_text(content: Mapping[str, Any]) -> str:
    """As YAML, once it is clear that it can be read back."""
    tree = _validated("scene_file", content, "").model_dump(mode="json", by_alias=True, exclude_unset=True)
    return yaml.safe_dump(tree, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)


def _validated(source: str, content: Any, at: str) -> Description:
    try:
        return Description.model_validate(content)
    except ValidationError as error:
        raise Problems([printable(_problem(source, at, fault)) for fault in error.errors()]) from error


def _problem(source: str, at: str, fault: Mapping[str, Any]) -> str:
    path, cause = list(fault["loc"]), fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        key = path.pop()
        entry = next((ENTRIES[part] for part in reversed(path) if part in ENTRIES), Description)
        cause = f"there is no key {key!r}; {nearest(key, entry.known_keys())}"
    elif fault["type"] == "missing":
        cause = f"the key {path.pop()!r} is needed" if isinstance(path[-1], str) else "two numbers are needed"
    steps = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in path if not str(part).startswith("<"))
    return f"{source}, at {(at + ''.join(steps)).lstrip('.') or 'the top'}: {cause}"
