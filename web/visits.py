"""What the page does for a visitor. Each step is a `View`, and the page shows those parts of it that are set."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from physicsformer.core.errors import UserError
from physicsformer.data.readers.recording import Camera, Recording
from physicsformer.data.scene import Scene
from physicsformer.pipeline import panels
from physicsformer.pipeline.api import Model
from physicsformer.pipeline.scenes import find_scene, read_scene
from physicsformer.pipeline.suggestions import suggestions
from physicsformer.web import cards


@dataclass(frozen=True)
class View:
    scene: Scene | None = None
    suggestions: list[str] | None = None
    physics: str | None = None
    message: str | None = None
    worlds: str | None = None


@dataclass(frozen=True)
class Upload:
    tracks: str | None
    scene_file: str | None
    frame_time: float | None
    object_size: float | None
    view: Camera | None
    columns: str | None
    scene_index: int | None

    def read(self) -> Scene:
        if not self.tracks:
            raise UserError("choose a tracks file first")
        recording = Recording(
            scene_file=Path(self.scene_file) if self.scene_file else None,
            frame_time=self.frame_time,
            object_size=self.object_size,
            view=self.view or None,
            columns=(self.columns or "").strip() or None,
        )
        scene = find_scene(Path(self.tracks), self.scene_index, recording)
        return replace(scene, warnings=tuple(map(self.as_sent, scene.warnings)))

    def as_sent(self, line: str) -> str:
        """With the files' own names, and not their places on the server."""
        for path in filter(None, (self.tracks, self.scene_file)):
            line = line.replace(path, Path(path).name)
        return line


class Host:
    """It keeps nothing of a visitor's: their scene comes with each question."""

    def __init__(self, model: Model) -> None:
        self._model, self._examples = model, dict[str, View]()

    def example(self, name: str) -> Iterator[View]:
        if name in self._examples:
            yield self._examples[name]
            return
        for view in self._opening(read_scene(name)):
            yield view
        self._examples[name] = view

    def upload(self, upload: Upload) -> Iterator[View]:
        try:
            yield from self._opening(upload.read())
        except UserError as error:
            yield View(message=cards.problem(upload.as_sent(str(error))))

    def ask(self, scene: Scene | None, question: str) -> Iterator[View]:
        try:
            if scene is None:
                raise UserError("choose a scene first")
            answer = self._model.ask(scene, question)
            for worlds in cards.worlds(panels.of_answer(self._model.world_model(scene), answer)):
                yield View(message=cards.reply(answer), worlds=worlds)
        except UserError as error:
            yield View(message=cards.problem(str(error)))

    def _opening(self, scene: Scene) -> Iterator[View]:
        model = self._model.world_model(scene)
        warnings, physics = cards.cautions([*scene.warnings, *model.warnings]), cards.physics(model.properties)
        questions = suggestions(model, lambda question: self._model.ask(scene, question))
        for worlds in cards.worlds(panels.of_clip(model)):
            yield View(scene, questions, physics, warnings, worlds)
