"""A scene with its physics fitted, and what is worked out for it ahead of any question."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence

from physicsformer.data.scene import Scene
from physicsformer.data.spatial.screening import Screen
from physicsformer.mechanics.identify.estimates import Estimate
from physicsformer.pipeline import panels, spatial_worlds
from physicsformer.pipeline.api import Model
from physicsformer.pipeline.suggestions import suggested
from physicsformer.query.explain.answer import Answer
from physicsformer.report.properties import units_note
from physicsformer.report.spatial import SpatialPicture
from physicsformer.report.worlds.picture import Picture

Drawn = Picture | SpatialPicture

NOTE_ON_3D = (
    "In a 3-D scene, a learned model of contact imagines what comes next, and the worlds in which one object is gone, "
    "heavier, lighter, faster or slower. A language model answers from a description of those. A probability, such as "
    "(0.95), is how often such an answer was right in simulation."
)


class Fit(ABC):
    """Only the host's worker may call its methods."""

    units: str
    picture: Drawn
    graphs: Picture | None = None
    notes: Sequence[str] = ()
    properties: Mapping[str, Estimate] = {}
    _suggestions: Iterator[Answer]

    def __init__(self, model: Model, scene: Scene) -> None:
        self._model, self.scene, self.warnings = model, scene, list(scene.warnings)
        self.suggested: list[Answer] = []
        self.is_suggesting = True

    def suggest(self) -> None:
        """One more question, so that a visitor's own never waits for them all."""
        try:
            self.suggested.append(next(self._suggestions))
        except StopIteration:
            self.is_suggesting = False

    def ask(self, question: str, after: Answer | None = None) -> Answer:
        known = next((answer for answer in self.suggested if answer.question == question), None)
        return known or self._model.ask(self.scene, question, after=after)

    @abstractmethod
    def picture_of(self, answer: Answer) -> Drawn: ...


class FlatFit(Fit):
    def __init__(self, model: Model, scene: Scene) -> None:
        super().__init__(model, scene)
        worlds = model.world_model(scene)
        self.units, self.notes, self.properties = units_note(worlds.scene), worlds.notes, model.properties(scene)
        self.warnings += worlds.warnings
        self.picture, self.graphs = panels.of_clip(worlds), panels.of_fit(worlds)
        self._suggestions = suggested(worlds, self.ask)

    def picture_of(self, answer: Answer) -> Picture:
        return panels.of_answer(self._model.world_model(self.scene), answer)


class SpatialFit(Fit):
    def __init__(self, model: Model, scene: Scene) -> None:
        super().__init__(model, scene)
        self._worlds = model.spatial_worlds(scene)
        self.units, self.picture = NOTE_ON_3D, spatial_worlds.picture(scene, self._worlds)
        self._suggestions = spatial_worlds.suggested(scene, self._worlds, self.ask)

    def picture_of(self, answer: Answer) -> SpatialPicture:
        return spatial_worlds.picture(self.scene, self._worlds, Screen(self.scene)(answer.question).world)


def fit_of(model: Model, scene: Scene) -> Fit:
    return (SpatialFit if scene.is_3d else FlatFit)(model, scene)
