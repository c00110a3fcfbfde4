"""The Python API. `physicsformer` re-exports these names, and only they are public."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self, get_args

import torch

from physicsformer.adapter import publishing, saving
from physicsformer.adapter.prefix_lm import Judging, PrefixLM, Scorer
from physicsformer.core.errors import UserError
from physicsformer.data.readers.recording import Recording
from physicsformer.data.scene import Scene
from physicsformer.eval.results import Results
from physicsformer.inference import embeddings
from physicsformer.mechanics.identify.estimates import Estimate
from physicsformer.mechanics.identify.physics import has_physics
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.trajectories import Trajectories
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.pipeline import panels, rollouts, scoring
from physicsformer.pipeline.question_sets import folder_questions
from physicsformer.pipeline.routes import prefix
from physicsformer.pipeline.routes.query import QueryRoute, Route, choose_route, world_models
from physicsformer.query.explain.answer import Answer
from physicsformer.query.language.syntax import Query
from physicsformer.query.plan.search import Plan
from physicsformer.training.devices import find_device

Device = str | torch.device | None
Asked = tuple[Scene, str | Query] | tuple[Scene, str | Query, Sequence[str]]


class Model:
    """A trained model. Get one with `from_pretrained`."""

    def __init__(self, folder: Path, device: Device = None, route: Route | None = None) -> None:
        self._folder, self._record, self._chosen = folder, saving.read_record(folder), route
        self._device = find_device(device)
        self.route = choose_route(folder, route, "clip" if route else self._record.run["protocol"])
        self._query: QueryRoute | None = None
        self._world_model: Callable[[Scene], WorldModel] | None
        if self.route == "query":
            self._encoder = saving.load_encoder(folder).to(self._device)
            self._query = QueryRoute.load(folder, self._encoder)
            self._world_model = self._query.world_model
        else:
            self._encoder = self._network.encoder
            self._world_model = world_models(folder, self._encoder) if has_physics(folder) and not route else None

    @classmethod
    def from_pretrained(
        cls, source: str | Path | None = None, device: Device = None, *, route: Route | None = None
    ) -> Self:
        """From a saved model's folder, a run folder or a name on the Hugging Face Hub; by default, the shipped one.

        The default `device` is the machine's accelerator, and the default `route` is `query` if the model has a reader.
        """
        return cls(saving.find_model(source), device, route)

    @cached_property
    def _network(self) -> PrefixLM[Any]:
        """The prefix route's, which the query route never loads."""
        return saving.load_model(self._folder, device=self._device)

    def ask(self, scene: Scene, question: str | Query, choices: Sequence[str] = ()) -> Answer:
        """Answer a question, or judge each of its choices. A refusal is a `UserError`."""
        if route := self._query:
            answer = route.ask(scene, question, choices)
            return answer.pictured(lambda: panels.of_answer(route.world_model(scene), answer).png())
        if isinstance(question, Query):
            raise UserError("only the query route takes a query; ask this model in words")
        return prefix.ask(self._network, prefix.screen(scene, question, choices))

    def ask_many(self, questions: Iterable[Asked]) -> list[Answer | UserError]:
        """`ask` on each (scene, question) or (scene, question, choices). A refusal stands in place of its answer."""
        asked, answers = list(questions), dict[int, Answer | UserError]()
        if self._query:
            self._query.read_ahead([(each[0], text) for each in asked for text in chain(each[1:2], *each[2:])])
        for k in sorted(range(len(asked)), key=lambda k: id(asked[k][0])):  # a scene's questions share its worlds
            try:
                answers[k] = self.ask(*asked[k])
            except UserError as refusal:
                answers[k] = refusal
        return [answers[k] for k in range(len(asked))]

    def roll_out(
        self,
        scene: Scene,
        seconds: float | None = None,
        *,
        without: str | Sequence[str] | None = None,
        edits: Edit | Sequence[Edit] = (),
    ) -> Trajectories:
        """The likeliest world, from the clip's start to `seconds` after its end; by default, to the scene's `future`.

        The objects named `without` were never there.
        """
        removed = [Edit(name, remove=True) for name in ([without] if isinstance(without, str) else without or ())]
        changes = [*removed, *([edits] if isinstance(edits, Edit) else edits)]
        if world_model := self._world_model:
            world = rollouts.by_world_model(world_model(scene), changes, seconds)
        else:
            world = rollouts.by_encoder(self._encoder, scene, changes, seconds)
        return world.pictured(lambda: panels.of_world(scene, world, world_model(scene) if world_model else None).png())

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
        if not self._query:
            raise UserError("plans are made on the query route, and this model is on the prefix route")
        return self._query.plan(scene, goal, "remove" if remove else "push", push, max_speed, seconds)

    def properties(self, scene: Scene) -> dict[str, Estimate]:
        """What the clip shows of masses, drag, bounce, friction and gravity, each with an interval."""
        if not self._world_model:
            raise UserError("the prefix route infers no properties; that takes a model with physics for flat worlds")
        return dict(self._world_model(scene).properties)

    def embed(self, scene: Scene) -> embeddings.Embeddings:
        """The encoder's vectors for each object and each pair, at each step of the clip."""
        return embeddings.embed(self._encoder, scene)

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
        protocol = protocol or ("clip" if self._query else self._record.run["protocol"])
        by_query = choose_route(self._folder, self._chosen, protocol) == "query"
        answerer = (self._query or QueryRoute.load(self._folder, self._encoder)) if by_query else self._network
        recording = Recording(frame_time=frame_time, object_size=object_size, view=view)
        question_set = folder_questions(Path(data), recording, split, protocol, labelled=True, open_questions=by_query)
        return scoring.evaluate(answerer, self._record, question_set, Judging(scorer))

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the model and its card, as a folder that can go on the Hugging Face Hub."""
        publishing.save_pretrained(self._folder, Path(folder))
