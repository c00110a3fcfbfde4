"""What a visitor has given: a film or tracks, with the marks and the options that belong to it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from physicsformer.core.errors import UserError
from physicsformer.data import units
from physicsformer.data.readers.problems import Checks, Problems
from physicsformer.data.readers.recording import Recording
from physicsformer.data.readers.scene_file import SceneFile
from physicsformer.data.scene import Scene
from physicsformer.pipeline.films import is_video, track_film
from physicsformer.pipeline.scenes import find_scene
from physicsformer.video.tracks import FilmTracks

Marks = Mapping[str, Any]  # a scene file's content


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"{text[:40]!r} is not a whole number")
    return int(text)


OPTIONS: dict[str, Callable[[str], Any]] = {  # how each is read from what was typed
    "frame_time": lambda text: units.amount(text, "s"),
    "object_size": lambda text: units.amount(text, ""),
    "scene_index": _whole_number,
    "view": str,
    "columns": str,
}


@dataclass(frozen=True)
class Source:
    path: Path
    scene_file: Path | None = None
    edited: Marks | None = None  # once there are any, they take the place of the scene file
    options: Mapping[str, str] = field(default_factory=dict)
    is_schema: bool = False  # the path is then only its name

    @property
    def is_film(self) -> bool:
        return not self.is_schema and is_video(self.path)

    @property
    def marks(self) -> Marks:
        """None at all, while the scene file is refused."""
        return self._description if isinstance(self._description, Mapping) else {}

    @property
    def scene_file_name(self) -> str | None:
        return self.scene_file.name if self.scene_file and self.edited is None else None

    @property
    def scene_file_content(self) -> Marks:
        """The marks, with those options that a scene file can hold."""
        options = {name: text for name in ("frame_time", "view") if (text := self.options.get(name))}
        return {**({"video": self.path.name} if self.is_film else {}), **self.marks, **options}

    @property
    def is_described(self) -> bool:
        """Whether it has no scene file that is refused."""
        return isinstance(self._description, Mapping)

    def track(self, on_progress: Callable[[float], None]) -> FilmTracks:
        checks = Checks()
        recording = self._recording(checks)
        with checks.one():
            if SceneFile(self._description).describe(None).view is None and self.scene_file is None:
                raise UserError("say whether the camera looks from the side or from above")
        checks.require_passed()
        return track_film(self.path, recording, on_progress=on_progress)

    def read(self) -> Scene:
        checks = Checks()
        recording = self._recording(checks)
        with checks.one():
            scene = find_scene(
                self.path.name if self.is_schema else self.path, self._option("scene_index", checks), recording
            )
        checks.require_passed()
        return replace(scene, warnings=tuple(map(self._as_given, scene.warnings)))

    def problems(self, error: UserError) -> list[str]:
        return [self._as_given(line) for line in (error.each if isinstance(error, Problems) else [str(error)])]

    @cached_property
    def _description(self) -> Marks | Path:
        """A scene file that is refused stays a path, so that reading the scene reports it with all else."""
        if self.edited is not None or self.scene_file is None:
            return self.edited or {}
        with suppress(UserError):
            described = SceneFile(self.scene_file).describe(self._option("scene_index", Checks()))
            return described.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={"video"})
        return self.scene_file

    def _recording(self, checks: Checks) -> Recording:
        given = {name: self._option(name, checks) for name in OPTIONS if name != "scene_index"}
        return Recording(scene_file=self._description or None, **given)

    def _option(self, name: str, checks: Checks) -> Any:
        """None where it was left empty, or is refused."""
        with checks.one():
            try:
                return OPTIONS[name](text) if (text := self.options.get(name)) else None
            except ValueError as error:
                raise UserError(f"--{name.replace('_', '-')}: {error}") from error
        return None

    def _as_given(self, line: str) -> str:
        """With the files' own names, and not their places on the server."""
        for path in filter(None, (self.path, self.scene_file)):
            line = line.replace(str(path), path.name)
        return line.replace("scene_file", self.scene_file_name or "the marks")
