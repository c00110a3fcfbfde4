"""A scene with its physics fitted, and what is worked out for it ahead of any question."""

from physicsformer.data.scene import Scene
from physicsformer.pipeline import panels
from physicsformer.pipeline.api import Model
from physicsformer.pipeline.suggestions import suggested
from physicsformer.query.explain.answer import Answer
from physicsformer.report.properties import units_note
from physicsformer.report.worlds.picture import Picture


class Fit:
    """Only the host's worker may call its methods."""

    def __init__(self, model: Model, scene: Scene) -> None:
        self._model, self.scene, worlds = model, scene, model.world_model(scene)
        self.units, self.notes = units_note(worlds.scene), worlds.notes
        self.properties = model.properties(scene)
        self.warnings = [*scene.warnings, *worlds.warnings]
        self.picture, self.graphs = panels.of_clip(worlds), panels.of_fit(worlds)
        self.suggested: list[Answer] = []
        self.is_suggesting = True
        self._suggestions = suggested(worlds, lambda question: model.ask(scene, question))

    def suggest(self) -> None:
        """One more question, so that a visitor's own never waits for them all."""
        try:
            self.suggested.append(next(self._suggestions))
        except StopIteration:
            self.is_suggesting = False

    def ask(self, question: str, after: Answer | None) -> Answer:
        known = next((answer for answer in self.suggested if answer.question == question), None)
        return known or self._model.ask(self.scene, question, after=after)

    def picture_of(self, answer: Answer) -> Picture:
        return panels.of_answer(self._model.world_model(self.scene), answer)
