"""Questions that a scene can answer, made from the events of its likeliest world."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from physicsformer.core.errors import UserError
from physicsformer.mechanics.worlds.world import SCENE
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.explain.answer import Answer
from physicsformer.query.language.paraphrase import Paraphrase
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.names.matcher import Names, Thing

QUESTIONS = 5
OFFERS = 2  # with a refusal
PLANS_TRIED = 2  # each is a search of a second or more

Ask = Callable[[str], Answer]


class Unanswered(Refusal):
    """A refusal, with questions that the scene can answer in its place."""

    def __init__(self, reason: str, suggestions: Sequence[str]) -> None:
        super().__init__(reason, suggestions)
        self.reason, self.suggestions = reason, suggestions

    def __str__(self) -> str:
        offers = " or ".join(f'"{question}"' for question in self.suggestions)
        return f"{self.reason.rstrip('.')}. This scene can answer {offers}" if offers else self.reason


def with_offers(refusal: Refusal, worlds: Callable[[], WorldModel], ask: Ask) -> Unanswered:
    offers: list[str] = []
    with suppress(UserError):  # tracks that cannot be fitted have none
        offers += (answer.question for answer in islice(_answers(_Story(worlds()).questions(), ask), OFFERS))
    return Unanswered(str(refusal), offers)


def suggested(worlds: WorldModel, ask: Ask) -> Iterator[Answer]:
    """Each question is asked before it is offered, so none is a dead end. The last may be a plan."""
    story = _Story(worlds)
    yield from islice(_answers(story.questions(), ask), QUESTIONS)
    yield from islice(_answers(islice(story.goals(), PLANS_TRIED), ask), 1)


def _answers(questions: Iterable[str], ask: Ask) -> Iterator[Answer]:
    for question in questions:
        with suppress(UserError):
            if (answer := ask(question)).value is not None:
                yield answer


class _Story:
    """Who does what in the likeliest world."""

    def __init__(self, worlds: WorldModel) -> None:
        self.scene, names = worlds.scene, Names(worlds.scene)
        world, words = worlds.sample({}, worlds.horizon, 1)[0], Paraphrase(names)
        self.objects = [words.thing(thing) for thing in names.objects]
        self.regions = [words.thing(Thing("region", k)) for k in range(len(self.scene.regions))]
        seen = [event for event in world.events if event.time <= self.scene.duration]
        self.hits = [event for event in seen if event.kind == "collision"]
        self.bounces = [event for event in seen if event.kind == "contact"]
        self.entries = [event for event in world.events if event.kind == "enter" and event.other != SCENE]
        busiest = sorted(range(len(self.objects)), key=lambda i: (not world.moving[0, i], -world.moving[:, i].sum()))
        self.striker = next(i for i in busiest if not self.hits or i in (self.hits[0].object, self.hits[0].other))

    def questions(self) -> Iterator[str]:
        objects, striker = self.objects, self.objects[self.striker]
        for link in self.scene.links[:1]:
            yield f"What is the period of {objects[link.body]}?"
            if link.kind != "spring" and self.scene.view == "side":
                yield f"What would the period of {objects[link.body]} be on the Moon?"
        yield "What will happen next?"
        for entry in self.entries[:1]:
            subject, place = objects[entry.object], self.regions[entry.other]
            yield f"{'Will' if entry.time > self.scene.duration else 'Why did'} {subject} go into {place}?"
        for hit in self.hits[:1]:
            struck = objects[hit.object + hit.other - self.striker]
            yield f"What would have happened without {struck}?"
            yield f"Is {striker} heavier than {struck}?"
        yield f"What is the top speed of {striker}?"
        for hit in self.hits[1:2]:
            yield f"Why did {objects[hit.object]} and {objects[hit.other]} collide?"
        for bounce in self.bounces[:1]:
            yield f"How many times did {objects[bounce.object]} bounce?"
        yield f"How far did {striker} travel?"

    def goals(self) -> Iterator[str]:
        """What does not happen by itself: the most ambitious first."""
        entered = {entry.object for entry in self.entries}
        idle = [i for i in range(len(self.objects)) if i != self.striker and i not in entered]
        idle.sort(key=lambda i: sum(i in (hit.object, hit.other) for hit in self.hits))
        unvisited = [name for k, name in enumerate(self.regions) if all(entry.other != k for entry in self.entries)]
        how = f"How should I hit {self.objects[self.striker]} so that"
        for target in idle[:1]:
            for region in (unvisited or self.regions)[:1]:
                yield f"{how} {self.objects[target]} goes into {region}?"
            yield f"{how} it hits {self.objects[target]}?"
