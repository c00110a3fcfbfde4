"""The Python API. `physicsformer` re-exports these names, and only they are public."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal, Self, get_args

import torch

from physicsformer.adapter import publishing
from physicsformer.adapter.folders import find_model, shipped_for
from physicsformer.adapter.prefix_lm import Judging, Scorer
from physicsformer.core.errors import UserError
from physicsformer.data.readers.recording import Recording
from physicsformer.data.scene import Scene
from physicsformer.eval.results import Results
from physicsformer.inference import embeddings
from physicsformer.inference.observation import Protocol
from physicsformer.inference.spatial.worlds import SpatialWorlds
from physicsformer.mechanics.identify.estimates import Estimate
from physicsformer.mechanics.measures.summary import measures_of
from physicsformer.mechanics.worlds.edits import Edit, Laws
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline import scoring
from physicsformer.pipeline.question_sets import folder_questions
from physicsformer.pipeline.routes.choice import choose_3d_route, choose_rollout_route, choose_route
from physicsformer.pipeline.routes.parts import Parts
from physicsformer.pipeline.routes.route import Request, Route, RouteName
from physicsformer.query.explain.answer import Answer
from physicsformer.query.language.syntax import Query
from physicsformer.query.plan.search import Plan
from physicsformer.training.devices import Device

Asked = tuple[Scene, str | Query] | tuple[Scene, str | Query, Sequence[str]]


class Model:
    """A trained model. Get one with `from_pretrained`."""

    def __init__(self, folder: str | Path | None = None, device: Device = None, route: RouteName | None = None) -> None:
        """Each part is loaded when it is first used."""
        self._parts, self._chosen = Parts(find_model(folder), device), route
        self._protocol: Protocol = "clip" if route == "query" else self._parts.record.run["protocol"]
        self._route = choose_route(self._parts, route, self._protocol)
        self.route = self._route.name
        self._parts_3d = Parts(shipped_for(is_3d=True), device) if folder is None else self._parts

    @classmethod
    def from_pretrained(
        cls, source: str | Path | None = None, device: Device = None, *, route: RouteName | None = None
    ) -> Self:
        """From a saved model's folder, a run folder or a name on the Hugging Face Hub; by default, the shipped one.

        The default `device` is the machine's accelerator, and the default `route` is `query` if the model has a reader.
        With no `source`, a 3-D scene goes to the shipped `scene` model.
        """
        model = cls(source, device, route)
        model._route.load()
        return model

    def ask(
        self,
        scene: Scene,
        question: str | Query,
        choices: Sequence[str] = (),
        *,
        after: Answer | None = None,
        prefix: torch.Tensor | None = None,
    ) -> Answer:
        """Answer a question, or judge each of its choices. A refusal is a `UserError`.

        `after` is the answer that the question follows up. A `prefix` takes the place of the scene's own.
        """
        return self._route_for(scene).ask(Request(scene, question, choices, after, prefix))

    def ask_many(self, questions: Iterable[Asked]) -> list[Answer | UserError]:
        """`ask` on each (scene, question) or (scene, question, choices). A refusal stands in place of its answer."""
        asked, answers = list(questions), dict[int, Answer | UserError]()
        self._route.prepare(
            [(each[0], text) for each in asked if not each[0].is_3d for text in chain(each[1:2], *each[2:])]
        )
        for k in sorted(range(len(asked)), key=lambda k: id(asked[k][0])):  # a scene's questions share its worlds
            try:
                answers[k] = self.ask(*asked[k])
            except UserError as refusal:
                answers[k] = refusal
        return [answers[k] for k in range(len(asked))]

    def prefix(self, scene: Scene) -> torch.Tensor:
        """[64, width]: the tokens that describe the scene to the language model, whatever is then asked."""
        return self._route_for(scene).prefix(scene)

    def roll_out(
        self,
        scene: Scene,
        seconds: float | None = None,
        *,
        without: str | Sequence[str] | None = None,
        edits: Edit | Laws | Sequence[Edit | Laws] = (),
    ) -> Trajectories:
        """The likeliest world, from the clip's start to `seconds` after its end; by default, to the scene's `future`.

        The objects named `without` were never there. An `Edit` changes one object, and `Laws` the whole world.
        """
        removed = [Edit(name, remove=True) for name in ([without] if isinstance(without, str) else without or ())]
        changes = [*removed, *([edits] if isinstance(edits, Edit | Laws) else edits)]
        route = self._route_for(scene) if scene.is_3d else choose_rollout_route(self._parts, self._chosen)
        return route.roll_out(scene, changes, seconds)

    def plan(
        self,
        scene: Scene,
        goal: str | Query,
        *,
        push: str | None = None,
        remove: bool = False,
        max_speed: float | None = None,
        seconds: float | None = None,
    ) -> Plan:
        """The push at the clip's end, or the removal then, after which `goal` most often comes true within `seconds`.

        `push` names the object to push; by default it may be any.
        """
        return self._route_for(scene).plan(scene, goal, "remove" if remove else "push", push, max_speed, seconds)

    def properties(self, scene: Scene) -> dict[str, Estimate]:
        """What the clip shows of masses, drag, bounce, friction and gravity, and the measures that suit the scene."""
        worlds = self.world_model(scene)
        return worlds.properties | measures_of(worlds)

    def world_model(self, scene: Scene) -> WorldModel:
        """Not public: the engine as `ask` fits it to the scene, for the pictures of `show` and the page."""
        return self._parts.world_model(scene)

    def spatial_worlds(self, scene: Scene) -> SpatialWorlds:
        """Not public: a 3-D scene's worlds as `ask` imagines them, for the same."""
        return self._parts_3d.spatial_worlds(scene)

    def embed(self, scene: Scene) -> embeddings.Embeddings:
        """The encoder's vectors for each object and each pair, at each step of the clip."""
        return embeddings.embed(self._parts.encoder, scene)

    def evaluate(
        self,
        data: str | Path,
        *,
        split: Literal["heldout", "validation", "test", "all"] | None = None,
        protocol: Literal["clip", "frame"] | None = None,
        scorer: Literal["generate", "likelihood"] = "generate",
        frame_time: float | None = None,
        object_size: float | None = None,
        view: Literal["clevrer", "overhead", "side"] | None = None,
    ) -> Results:
        """Score the labelled questions of a DATA folder. The defaults are `eval`'s, and `scorer` is for `pooled`."""
        if (
            split not in (None, "heldout", "validation", "test", "all")
            or protocol not in (None, "clip", "frame")
            or scorer not in get_args(Scorer)
        ):
            raise UserError(
                "split is heldout, validation, test or all, protocol is clip or frame, "
                "and scorer is generate or likelihood"
            )
        protocol = protocol or self._protocol
        route = choose_route(self._parts, self._chosen, protocol, Judging(scorer))
        recording = Recording(frame_time=frame_time, object_size=object_size, view=view)
        question_set = folder_questions(Path(data), recording, split, protocol, True, route.answers_open_questions)
        route = choose_3d_route(self._parts_3d, self._chosen, protocol) if question_set.is_3d else route
        return scoring.evaluate(route, question_set)

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the model and its card, as a folder that can go on the Hugging Face Hub."""
        publishing.save_pretrained(self._parts.folder, Path(folder))

    def _route_for(self, scene: Scene) -> Route:
        return choose_3d_route(self._parts_3d, self._chosen) if scene.is_3d else self._route
