"""From a question that has been read to its answer, with the verdicts on its choices or candidate events."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from physicsformer.data.descriptions import synonyms
from physicsformer.data.questions.generate import YES
from physicsformer.mechanics.worlds.trajectories import Event, named
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.execute import verdicts
from physicsformer.query.execute.binding import Binding
from physicsformer.query.execute.scenario import Imagination
from physicsformer.query.execute.votes import CEILING, NUMBERS, Finding, run
from physicsformer.query.explain.answer import Answer, Verdict
from physicsformer.query.explain.explanation import Explanation, plain_value
from physicsformer.query.explain.figures import figure_of, units_of
from physicsformer.query.language.followups import merged
from physicsformer.query.language.paraphrase import Paraphrase, listed
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Goal, Query, Things, parts_of
from physicsformer.query.language.words import ATTRIBUTES
from physicsformer.query.names import vocabulary as v
from physicsformer.query.names.matcher import Names
from physicsformer.query.plan.asking import as_search, plan, wanted_of
from physicsformer.query.plan.search import Plan

YES_NO = (["yes"], ["no"])
WRONG_EDGE = "the scene has no `bounds`, so its edge is taken to be that of CLEVRER's camera; give a scene file"


class Read(NamedTuple):
    """A question or a choice, and what the reader made of it."""

    text: str
    query: Query
    probability: float = 1.0
    last: Answer | None = None  # that it follows


class Decision(NamedTuple):
    """What a question comes to. Sentences and evidence take time, so they wait until `explain` is called."""

    value: Any
    probability: float
    chances: Sequence[float]  # that each choice is correct
    explain: Callable[[], Answer]
    unit: str | None = None
    interval: tuple[Any, Any] | None = None


def decide(question: Read, choices: Sequence[Read], model: Imagination, names: Names) -> Decision:
    names = names if names.scene is model.scene else Names(model.scene, names.guessing)
    question, *choices = (completed(each, model, names) for each in (question, *choices))
    query = as_search(question.query)
    if query.ask == "refuse":
        raise Refusal(f"tracks cannot answer {query.unread or question.text!r}")
    if query.ask in NUMBERS:
        units_of(query, model.scene)  # refuses before any world is sampled
    if query.ask in ("whether", "plan") and choices:
        kind = "is a yes/no question" if query.ask == "whether" else "asks for a plan"
        raise Refusal(f"{question.text!r} {kind}, and takes no choices")
    if query.ask == "plan":
        planned = _planned(question, model, names)
        return Decision(planned.value, planned.probability, (), lambda: planned)
    finding = cache(partial(run, query, model, names))  # choices are judged without it
    if query.ask == "why" and finding().value is None:
        raise Refusal(f"there is nothing to explain: {Explanation(finding()).reasons()}")

    @cache
    def judged() -> list[tuple[str, float, Finding]]:
        """The choices, or else the candidate events."""
        claims = choices or [
            Read(*each) for each in verdicts.candidates(query, finding().scenario.history(finding().sample))
        ]
        return [(claim.text, *judge(question, claim, model, names)) for claim in claims]

    is_list = choices or query.negated
    value = [text for text, chance, _ in judged() if chance > 0.5] if is_list else plain_value(finding())
    chances = [chance for _, chance, _ in judged()] if choices else []
    probability = math.prod(max(p, 1 - p) for p in chances) if choices else discounted(finding(), question)
    figure = None if choices else figure_of(finding())
    unit, interval = (figure.unit, figure.interval) if figure else (None, None)

    def explain() -> Answer:
        explanation = Explanation(finding())
        headline = listed([repr(each) for each in value]) or "none of them" if choices else ""
        text = explanation.text(probability, headline)
        claims = [(YES, probability if value else 1 - probability, finding())] if query.ask == "whether" else judged()
        notes = (*explanation.supposed, *finding().warnings)
        return Answer(
            question=question.text,
            kind=verdicts.kind_of(question.query),
            form="yes/no" if query.ask == "whether" else "choices" if choices else "open",
            verdicts=tuple(_verdict(*claim) for claim in claims),
            warnings=(*warnings_for([query, *(choice.query for choice in choices)], model), *notes),
            value=value,
            unit=unit,
            interval=interval,
            probability=probability,
            text=text,
            query=question.query,
            reading=Paraphrase(names).query(question.query),
            events=_events(explanation),
            witness=explanation.shown.witness,
        )

    return Decision(value, probability, chances, explain, unit, interval)


def completed(read: Read, model: Imagination, names: Names) -> Read:
    """With a follow-up merged into the last query, and with names in the place of "it" and the like."""
    last, value = (read.last.query, read.last.value) if read.last else (None, None)
    binding = Binding(model, names, last, value)
    query = binding.bound(merged(read.query, last, value))
    return Read(read.text, query, read.probability * binding.probability)


def answer(question: Read, choices: Sequence[Read], model: Imagination, names: Names) -> Answer:
    return decide(question, choices, model, names).explain()


def _planned(question: Read, model: Imagination, names: Names) -> Answer:
    if not isinstance(model, WorldModel):
        raise Refusal("a plan needs the model's own physics")
    goal, as_it_is = question.query.about, run(wanted_of(question.query, model), model, names)
    assert isinstance(goal, Goal)
    averts = goal.means == "push" and goal.outcome.never and not goal.subject
    if as_it_is.value and averts and not run(Query("whether", goal.outcome), model, names).value:
        # No push can undo what is past, but a removal from the start could have.
        return answer(question._replace(query=Query("plan", replace(goal, means="remove"))), (), model, names)
    if as_it_is.value and as_it_is.probability > 0.9:
        found = Plan(None, as_it_is.probability, Explanation(as_it_is).text(as_it_is.probability, "no need"))
    else:
        found = plan(question.query, model, names)
    return Answer(
        question=question.text,
        kind="counterfactual",
        form="open",
        verdicts=(),
        warnings=warnings_for([question.query], model),
        value=found.edit,
        probability=found.probability,
        text=found.text,
        query=question.query,
        reading=Paraphrase(names).query(question.query),
        events=found.told,
        witness=found.witness,
    )


def discounted(finding: Finding, *read: Read) -> float:
    """The finding's probability, less the reader's doubt. A misread yes/no question is still right half the time."""
    sure, floor = math.prod([each.probability for each in read]), 0.5 * (finding.scenario.query.ask == "whether")
    return round(floor + (finding.probability - floor) * sure, 6)


def judge(question: Read, choice: Read, model: Imagination, names: Names) -> tuple[float, Finding]:
    """The probability that `choice` is a correct answer, and the finding behind it."""
    query = as_search(question.query)
    if query.ask in ("refuse", "plan", "and"):
        raise Refusal("that is no question with choices")
    states_event = verdicts.lists_events(query) or (query.ask == "whether" and v.terms(choice.text) not in YES_NO)
    if not states_event or (query.ask in ("which", "who") and names.match(choice.text)):
        finding = run(query, model, names)
        share = sum(_is_value(choice.text, vote, query.ask, names) for vote in finding.votes) / len(finding.votes)
        return 0.5 + (share - 0.5) * (2 * CEILING - 1) * question.probability, finding
    finding = run(verdicts.claim_of(query, choice.query), model, names)
    probability = discounted(finding, question, choice)
    return probability if finding.value != verdicts.is_negated(query) else round(1 - probability, 6), finding


def _verdict(choice: str, probability: float, finding: Finding) -> Verdict:
    evidence = verdicts.evidence_for(finding)
    return Verdict(choice=choice, correct=probability > 0.5, probability=probability, evidence=evidence)


def _is_value(choice: str, value: object, ask: str, names: Names) -> bool:
    terms = v.terms(choice)
    if ask == "whether":
        return terms == ["yes" if value else "no"]
    if ask in ("count", "times"):
        return terms[:1] == [str(value)] or (terms, value) == (["none"], 0)
    if ask in ATTRIBUTES:
        return isinstance(value, tuple) and any(word in {term, *synonyms(term)} for term in terms for word in value)
    if ask in ("which", "who") and (match := names.match(choice)):
        return isinstance(value, tuple) and not set(value).isdisjoint(match.things)
    raise Refusal(f"{choice!r} cannot be an answer to that question; ask it without choices")


def warnings_for(queries: Sequence[Query], model: Imagination) -> tuple[str, ...]:
    scene = model.scene
    at_edge = any(things.quantifier == "scene" for things in parts_of(tuple(queries), Things))
    borrowed = at_edge and Names(scene).borrows_bounds
    return (*scene.warnings, *model.warnings, *[WRONG_EDGE] * borrowed)


def _events(explanation: Explanation) -> tuple[Event, ...]:
    scenario, events = explanation.scenario, dict[object, Event]()
    for each in explanation.told:
        event = named(each.event(), scenario.world_with(each, explanation.finding.sample), scenario.scene)
        event = replace(event, kind="leave") if each.verb == "leave" else event
        events.setdefault((event.time, event.kind, frozenset((event.object, event.other))), event)
    return tuple(events.values())
