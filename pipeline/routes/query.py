"""The query route: the language model reads a question, and PhysicsFormer imagines the worlds that it asks about."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal, Self

from physicsformer.adapter.reader.reading import Reader, Reading
from physicsformer.adapter.reader.saving import has_reader, load_reader
from physicsformer.core.errors import UserError
from physicsformer.core.progress import progress
from physicsformer.data.limits import MAX_CHOICES, MAX_TEXT
from physicsformer.data.scene import Scene
from physicsformer.mechanics.identify.physics import has_physics, load_physics
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.pipeline import panels
from physicsformer.query.explain import response
from physicsformer.query.explain.answer import Answer
from physicsformer.query.explain.response import Read
from physicsformer.query.language.paraphrase import Paraphrase
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Fact, Goal, Means, Query, Things
from physicsformer.query.names.masks import mask
from physicsformer.query.names.matcher import Names
from physicsformer.query.plan.search import Plan

Route = Literal["prefix", "query"]

REMEMBERED = 4  # scenes whose worlds are kept for the next question
READ_AT_ONCE = 128
UNANSWERABLE = (
    "tracks cannot answer that. Ask what happened or why, what happens next, "
    "what would happen without an object or with a change to one, or how to bring something about"
)


@dataclass(frozen=True)
class QueryRoute:
    reader: Reader
    world_model: Callable[[Scene], WorldModel]

    def ask(self, scene: Scene, question: str | Query, choices: Sequence[str] = ()) -> Answer:
        """The whole path, from a scene and a question to the answer."""
        names = Names(scene)
        texts = [question, *checked(choices)]
        readings = self.read([(text, names) for text in texts])  # words -> queries
        asked, *stated = (understood(text, reading, names) for text, reading in zip(texts, readings, strict=True))
        worlds = self.world_model(scene)  # tracks -> physics, and sampled worlds on demand
        return response.answer(asked, stated, worlds, names)  # queries and worlds -> votes -> sentences

    def plan(
        self,
        scene: Scene,
        goal: str | Query,
        means: Means,
        subject: str | None,
        max_speed: float | None,
        seconds: float | None,
    ) -> Plan:
        """Only what happens after the clip counts towards `goal`."""
        names = Names(scene)
        query = understood(goal, self.read([(goal, names)])[0], names).query
        if seconds is not None and not 0 < seconds < math.inf:
            raise UserError(f"a plan looks more than 0 seconds ahead, not {seconds}")
        duration = query.setting.duration if seconds is None else f"{seconds:f} s"
        outcome = query.about.outcome if isinstance(query.about, Goal) else query.about
        if query.ask not in ("whether", "plan") or not isinstance(outcome, Fact):
            raise Refusal(f"{str(goal)!r} is no goal; say what should happen or not, as in 'A goes into the goal'")
        wanted = Goal(means, Things((subject,)) if subject else None, outcome)
        setting = replace(query.setting, next=True, duration=duration)
        query = Query("plan", wanted, setting)
        plan = response.plan(query, self.world_model(scene), names, max_speed)
        return plan.pictured(lambda: panels.of_plan(self.world_model(scene), query, plan.edit, plan.probability).png())

    def read_ahead(self, texts: Sequence[tuple[Scene, str | Query]]) -> None:
        """The reader is fastest on many texts at once, and remembers them."""
        names = {scene: Names(scene) for scene in dict(texts)}
        self.read([(text, names[scene]) for scene, text in texts if 0 < len(str(text).strip()) <= MAX_TEXT])

    def read(self, texts: Sequence[tuple[str | Query, Names]]) -> list[Reading]:
        """In batches. A query needs no reading."""
        masked = [mask(_within_limit(text), names) for text, names in texts if isinstance(text, str)]
        batches = range(0, len(masked), READ_AT_ONCE)
        starts = progress(batches, "read", unit="batch", leave=False) if len(batches) > 1 else batches
        readings = iter([each for start in starts for each in self.reader.read(masked[start : start + READ_AT_ONCE])])
        return [Reading(text, 1.0, True) if isinstance(text, Query) else next(readings) for text, _ in texts]

    @classmethod
    def load(cls, folder: Path, encoder: PhysicsFormer) -> Self:
        return cls(load_reader(folder, device=encoder.device), world_models(folder, encoder))


def world_models(folder: Path, encoder: PhysicsFormer) -> Callable[[Scene], WorldModel]:
    return lru_cache(REMEMBERED)(partial(WorldModel, load_physics(folder), encoder=encoder))


def understood(text: str | Query, reading: Reading, names: Names) -> Read:
    """It would rather refuse than answer another question."""
    if reading.query.ask == "refuse":
        raise Refusal(UNANSWERABLE if reading.sure else f"the model does not understand {text!r}; try plainer words")
    if not reading.sure:
        best = Paraphrase(names).query(reading.query)
        raise Refusal(f"the model is not sure what {text!r} means. Its best reading is: {best}; try plainer words")
    return Read(str(text), reading.query, reading.probability)


def checked(choices: Sequence[str]) -> Sequence[str]:
    if isinstance(choices, str) or len(choices) > MAX_CHOICES:
        raise UserError(f"choices must be a list of at most {MAX_CHOICES} texts")
    return choices


def choose_route(folder: Path, route: str | None, protocol: str) -> Route:
    """By default it is the query route, where the model has its parts and sees the whole clip."""
    if route not in (None, "prefix", "query"):
        raise UserError(f"the route is prefix or query, not {route!r}")
    lacks = "reader" if not has_reader(folder) else None if has_physics(folder) else "physics for flat worlds"
    if route == "query" and lacks:
        raise UserError(f"{folder}: this model has no {lacks}, so it answers only on the prefix route")
    if route == "query" and protocol != "clip":
        raise UserError("the query route needs the whole clip; pass --protocol clip, or --route prefix")
    return "prefix" if route == "prefix" or lacks or (protocol != "clip") else "query"


def _within_limit(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_TEXT:
        raise Refusal(f"a question or a choice has 1 to {MAX_TEXT} characters, and this one has {len(text.strip())}")
    return text
