"""Choices and candidate events: each is a yes/no claim, put into its question's world or tried as its cause."""

import itertools
import math
from dataclasses import replace

import numpy as np

from physicsformer.data.questions.question import Kind
from physicsformer.query.execute import causes, happenings
from physicsformer.query.execute.groups import ANY, KINDS, OBJECTS, members, others_of
from physicsformer.query.execute.happenings import FalsePremise
from physicsformer.query.execute.history import History
from physicsformer.query.execute.votes import Finding
from physicsformer.query.explain.answer import Evidence, Moment, World
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Causation, Contrast, Fact, Quantity, Query, Things, Topic
from physicsformer.query.language.words import ACCOUNTS, HAPPENINGS
from physicsformer.query.names.matcher import VIEW, Names, Thing

MOMENTS: dict[str, Moment] = {"hit": "contact", "push": "contact", "enter": "entry", "leave": "exit"}
MOMENTS |= {"start": "start", "stop": "stop", "bounce": "contact", "land": "contact", "stick": "contact"}


def kind_of(query: Query) -> Kind:
    if query.ask in ("why", "effects") or isinstance(query.about, Causation):
        return "explanatory"
    if query.setting.edited or query.ask == "plan":
        return "counterfactual"
    return "predictive" if query.setting.next else "observed"


def claim_of(question: Query, choice: Query) -> Query:
    """The yes/no query that `choice` amounts to as an answer to `question`, before any "not"."""
    about, stated = question.about, choice.about
    if choice.ask != "whether" or not isinstance(stated, Fact | Causation):
        raise Refusal("a choice states an event or names an object")
    if isinstance(stated, Fact):
        if question.ask == "why" and isinstance(about, Fact):
            stated = Causation(stated, "responsible", about)
        elif question.ask == "effects" and isinstance(about, Fact | Topic):
            stated = Causation(about if isinstance(about, Fact) else about.subject or ANY, "responsible", stated)
        elif isinstance(about, Causation) and isinstance(about.cause, Things) and about.cause.quantifier == "?":
            stated = replace(about, cause=stated)
        elif isinstance(about, Topic | Fact) and about.moment and not stated.moment:
            stated = replace(stated, moment=about.moment)
    return Query("whether", stated, choice.setting if choice.setting.edited else question.setting)


def is_negated(question: Query) -> bool:
    return question.negated or (question.ask != "why" and isinstance(question.about, Fact) and question.about.never)


def lists_events(question: Query) -> bool:
    """Whether events or causes can answer it. A number, a word or a name cannot be such a choice."""
    about = question.about
    if question.ask in ("which", "who") and isinstance(about, Causation):
        return isinstance(about.cause, Things) and about.cause.quantifier == "?"
    if question.ask in ("which", "who") and isinstance(about, Fact):
        return about.verb == "hit" and not about.ordinal and not about.again
    return question.ask in ACCOUNTS


def candidates(question: Query, history: History) -> list[tuple[str, Query]]:
    """Every pair; or, as causes, every object and every other collision that the model saw."""
    names, about = history.names, question.about
    if not lists_events(question) or question.ask in ("changes", "describe") or getattr(about, "ordinal", None):
        return []
    titles = {thing: names.name(thing) for thing in history.present}
    if len(set(titles.values())) < len(titles):
        return []
    pairs = list(itertools.combinations(titles, 2))

    def stated(*things: Thing) -> Query:
        subject, *other = (Things((titles[thing],)) for thing in things)
        return Query("whether", Fact(subject, "hit", other[0]) if other else Fact(subject, "exist"))

    if kind_of(question) != "explanatory":
        sides = [about.subject or ANY, getattr(about, "other", None) or ANY] if isinstance(about, Fact | Topic) else []
        groups = [set(members(side, KINDS["hit"], history)) for side in sides]
        pairs = [(i, j) for i, j in pairs if (i in groups[0] and j in groups[1]) or (j in groups[0] and i in groups[1])]
        return [(f"The {titles[i]} and the {titles[j]} collide", stated(i, j)) for i, j in pairs]
    event = about.effect if isinstance(about, Causation) else about
    seen = {each.objects for each in history.collisions if history.counts(each)} - {frozenset(_objects(event, history))}
    return [
        *((f"the presence of the {titles[i]}", stated(i)) for i in titles if question.ask != "effects"),
        *(
            (f"the collision between the {titles[i]} and the {titles[j]}", stated(i, j))
            for i, j in pairs
            if {i, j} in seen
        ),
    ]


def evidence_for(finding: Finding) -> Evidence:
    scenario, statement = finding.scenario, finding.scenario.query.about
    names, history, setting = scenario.names, scenario.history(finding.sample), scenario.query.setting
    about = statement.number.about if isinstance(statement, Contrast) else statement
    event = causes.as_presence(about.cause) if isinstance(about, Causation) else about
    objects = _objects(event, history)
    world: World = "counterfactual" if setting.edited else "future" if setting.next else "clip"
    moment, time = _moment(event, objects, history)
    if moment == "closest approach" and world == "future" and scenario.scene.conventions.pair_meets_once:
        # A pair collides only once, so a contact in the clip is the evidence that it will not collide next.
        earlier = _moment(event, objects, history.whole)
        if earlier[0] == "contact":
            world, (moment, time) = "clip", earlier
    removed = [edit.object for edit in scenario.edits.values() if edit.remove]
    return Evidence(
        objects=tuple(map(names.name, objects)),
        effect=tuple(map(names.name, _objects(statement.effect, history))) if isinstance(statement, Causation) else (),
        world=world,
        removed=" and ".join(removed) or None,
        moment=moment,
        frame=None if math.isnan(time) else scenario.scene.frame_at(time - scenario.scene.duration),
    )


def _objects(event: object, history: History) -> tuple[Thing, ...]:
    sides = (event.subject, getattr(event, "other", None)) if isinstance(event, Fact | Quantity | Topic) else (event,)
    named = [side for side in sides if isinstance(side, Things) and side.phrases]
    things = (thing for side in named for thing in members(replace(side, quantifier="any"), KINDS["hit"], history))
    return tuple(dict.fromkeys(thing for thing in things if thing.kind == "object"))


def _moment(event: object, objects: tuple[Thing, ...], history: History) -> tuple[Moment, float]:
    if not isinstance(event, Fact):
        return "first seen", _first_seen(objects[0], history.names) if objects else math.nan
    if event.verb not in HAPPENINGS:
        try:
            return "state", happenings.time_of(event.moment, history) if event.moment else history.names.scene.duration
        except FalsePremise:
            return "state", math.nan
    plain = replace(event, ordinal=None, moment=None)
    if found := happenings.occurrences(plain, history):
        return MOMENTS.get(event.verb, "state"), found[0].time
    subjects, others = members(event.subject, OBJECTS, history), others_of(event, history)
    nearest = [history.nearest(subject, other) for subject in subjects for other in others if subject != other]
    gap, time = min(nearest, default=(math.inf, math.nan))
    moment: Moment = "nearest the edge" if others == (VIEW,) else "closest approach" if others else "state"
    return moment, time if gap < math.inf else math.nan


def _first_seen(thing: Thing, names: Names) -> float:
    seen = ~np.isnan(names.scene.tracks[:, thing.number, 0])
    return float(names.scene.frame_times[seen.argmax()]) if seen.any() else math.nan
