"""A follow-up, such as "and at 2 s?" or "why?", merged into the query before it."""

from dataclasses import replace
from typing import Any

from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import (
    Causation,
    Contrast,
    Fact,
    FollowUp,
    Gauge,
    Goal,
    Moment,
    Quantity,
    Query,
    Setting,
    Things,
    Topic,
    parts_of,
    rewritten,
)
from physicsformer.query.language.words import HAPPENINGS, SELECTING

WITH_A_UNIT = ("measure", "when", "difference")


def merged(query: Query, last: Query | None, value: Any = None) -> Query:
    """`value` is the answer to `last`. Any query but a follow-up is returned as it is."""
    parts = query.about
    if not isinstance(parts, FollowUp):
        return query
    if last is None or last.ask in ("refuse", "describe"):
        if parts == FollowUp() and query.setting.edited:
            return Query("events", Topic(), query.setting)
        raise Refusal("that follows from an earlier question, and there is none; ask it in full")
    whole = _with_head(last, parts.head, value) if parts.head else last
    if parts.subject:
        whole = _with_subject(whole, parts.subject)
    for name in ("other", "ordinal", "moment"):
        if part := getattr(parts, name):
            whole = replace(whole, about=_with_part(whole.about, name, part))
    if parts.amount:
        whole = _with_amount(whole, parts.amount)
    if query.unit and whole.ask not in WITH_A_UNIT:
        raise Refusal(f"the last answer is no measure, so it cannot be given in {query.unit!r}")
    return replace(whole, setting=_with_world(whole.setting, query.setting), unit=query.unit or whole.unit)


def _with_head(last: Query, head: str | Gauge, value: Any) -> Query:
    about = last.about.number.about if isinstance(last.about, Contrast) else last.about
    if head in ("difference", "ratio"):
        if isinstance(last.about, Contrast) and last.about.test != "conserved":
            contrast = replace(last.about, test=None, never=False)
        elif isinstance(about, Fact) and about.verb in ("heavier", "lighter", "faster", "slower"):
            gauge = Gauge("mass" if about.verb in ("heavier", "lighter") else "speed")
            contrast = Contrast(
                Query("measure", Quantity(gauge, about.subject, None, about.moment)), subject=about.other
            )
        elif last.ask in ("measure", "when", "times", "count"):
            contrast = Contrast(Query(last.ask, about))
        else:
            raise Refusal("the last answer compared no numbers; ask the question in full")
        return replace(last, ask=head, about=contrast, unit=last.unit * (head == "difference"))  # type: ignore[arg-type]
    if isinstance(about, Quantity) and isinstance(head, Gauge):
        return Query("measure", Quantity(head, about.subject, None, about.moment), last.setting)
    if isinstance(about, Quantity) and head == "when" and about.gauge.summary in ("greatest", "least"):
        return Query("when", replace(about, moment=None), last.setting)
    fact = _told(last, about, value)
    if isinstance(head, Gauge):
        moment = Moment("at", replace(fact, again=False, moment=None)) if fact.verb in HAPPENINGS else fact.moment
        return Query("measure", Quantity(head, fact.subject, None, None if fact.never else moment), last.setting)
    fact = replace(fact, verb="enter", moment=None) if fact.verb == "inside" else fact
    if fact.verb not in (*HAPPENINGS, *("moving", "still") * (head == "why")):
        raise Refusal(f"'{head}' is asked of an event, and the last answer tells of none")
    denied = (
        value in (False, 0, None, []) and last.ask != "measure" and not isinstance(last.about, Causation | Contrast)
    )
    return Query(head, replace(fact, never=head == "why" and fact.never != denied), last.setting)  # type: ignore[arg-type]


def _told(last: Query, about: object, value: Any) -> Fact:
    """The event or state that the last answer was about, with the answer in place of its `?`."""
    fact = about.effect if isinstance(about, Causation) else next(parts_of(about, Fact), None)
    if fact is None:
        raise Refusal("the last answer tells of no one event; ask the question in full")
    found = [value] if isinstance(value, str) else value if isinstance(value, list) else []
    named = Things(tuple(found), joint="or") if found and last.ask in ("who", "which") else None

    def answered(things: Things) -> Things:
        return (named or replace(things, quantifier="any")) if things.quantifier == "?" else things

    fact = rewritten(fact, Things, answered)
    return replace(fact, ordinal=None) if last.ask in SELECTING else fact


def _with_subject(last: Query, new: Things) -> Query:
    """It takes the place of the first thing that was named. If it was named too, the two change places."""
    named = (things for part in (last.about, last.setting) for things in parts_of(part, Things) if things.phrases)
    if (old := next(named, None)) is None:
        return replace(last, about=_with_part(last.about, "subject", new))

    def exchanged(things: Things) -> Things:
        if things.phrases == old.phrases:
            return replace(new, quantifier="?") if things.quantifier == "?" else new
        return old if things == new else things

    if any(things is old for things in parts_of(last.about, Things)):
        return replace(last, about=rewritten(last.about, Things, exchanged))
    return rewritten(last, Things, exchanged)


def _with_part(about: Any, name: str, part: object) -> Any:
    for kind, field in ((Contrast, "number"), (Query, "about"), (Causation, "effect"), (Goal, "outcome")):
        if isinstance(about, kind):
            return replace(about, **{field: _with_part(getattr(about, field), name, part)})
    if name == "ordinal" and isinstance(about, Quantity) and about.moment and isinstance(about.moment.time, Fact):
        return replace(about, moment=replace(about.moment, time=_with_part(about.moment.time, name, part)))
    is_asked = getattr(getattr(about, name, None), "quantifier", "") == "?"
    lacks_place = isinstance(about, Fact) and name == "other" and about.other is None
    if not isinstance(about, Fact | Quantity | Topic) or not hasattr(about, name) or is_asked or lacks_place:
        raise Refusal("that does not fit into the last question; ask it in full")
    return replace(about, **{name: part})  # type: ignore[arg-type]


def _with_amount(last: Query, amount: str) -> Query:
    setting, about = last.setting, last.about
    if setting.changes and setting.changes[-1].quantity not in ("elastic", "sticking", "pinned"):
        change = replace(setting.changes[-1], amount=amount)
        return replace(last, setting=replace(setting, changes=(*setting.changes[:-1], change)))
    if isinstance(about, Contrast | Fact) and about.amount:
        return replace(last, about=replace(about, amount=amount))
    if isinstance(about, Quantity | Fact) and about.moment and isinstance(about.moment.time, str):
        return replace(last, about=replace(about, moment=replace(about.moment, time=amount)))
    if setting.duration:
        return replace(last, setting=replace(setting, duration=amount))
    raise Refusal(f"the last question has no number for {amount!r} to replace; ask it in full")


def _with_world(old: Setting, new: Setting) -> Setting:
    """Another change takes the place of the last. A question on the future stays one."""
    world = new if new.edited else old
    looks_ahead = new.next or (old.next and not (new.edited and old.acts_now))
    return replace(world, next=looks_ahead, duration=new.duration or old.duration * looks_ahead)
