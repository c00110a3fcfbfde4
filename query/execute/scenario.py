"""The worlds that a query is about: their edits, how long they run, and which stretch of them counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

from physicsformer.mechanics.measures.motion import Identified, Motion, has_plain_tracks
from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws
from physicsformer.mechanics.worlds.world import World
from physicsformer.query.execute import changes
from physicsformer.query.execute.constants import OF_A_SWING
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.execute.witness import Sampler, Witness
from physicsformer.query.language import amounts
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Gauge, Moment, Offset, Query, Setting, Things, parts_of
from physicsformer.query.names.matcher import Names, Thing

SWINGS = 4  # clips' lengths for which a changed pendulum or spring is followed


class Imagination(Identified, Sampler, Protocol):
    """What running a query needs of the physics. `WorldModel` is the real one, and a control may be another."""

    @property
    def horizon(self) -> float: ...
    @property
    def trust(self) -> float: ...
    @property
    def warnings(self) -> Sequence[str]: ...


class Scenario:
    """With `looks_on`, its worlds run until they are settled, whatever the scene's `future`."""

    def __init__(self, query: Query, model: Imagination, names: Names, looks_on: bool = False) -> None:
        self.query, self.model, self.names, self.scene = query, model, names, model.scene
        self.measures = {gauge.measure for gauge in parts_of(query.about, Gauge)}
        self.since = self.scene.duration if query.setting.next else -math.inf
        self.edits, self.laws = self.changes(query.setting)
        self.seconds = math.inf if looks_on else self._seconds()
        self.imagined = False  # whether any world but the clip has been looked at
        self.histories: dict[Witness, History] = {}

    @cached_property
    def clip(self) -> History:
        return clip_of(self.model, self.names)

    @property
    def future(self) -> float:
        """For how long a world runs on where the question does not say: as the scene has it, or until it is settled."""
        is_open = self.scene.future is None and self.scene.conventions.future is None
        if is_open and self.measures.intersection(OF_A_SWING):
            return min(SWINGS * self.scene.duration, amounts.LONGEST)
        return math.inf if is_open else self.model.horizon

    def history(self, sample: int, without: Thing | None = None, runs_on: bool = False) -> History:
        """The query's own world, or that one `without` one more object. What is edited always `runs_on`."""
        edits, seconds = dict(self.edits), self.seconds
        if without:
            edits[without.number] = Edit(self.names.name(without), remove=True)
        if (without or runs_on) and not self.query.setting.next:
            seconds = max(seconds, self.future)
        return self._sampled(edits, self.laws, seconds, sample)

    def unedited(self, sample: int) -> History:
        """What the query's own world differs from."""
        edits, laws = self.changes(self.query.versus) if self.query.versus else ({}, USUAL)
        return self._sampled(edits, laws, self.seconds, sample)

    def variants(self, sample: int, spared: Thing | None = None) -> Iterator[tuple[Thing | None, History]]:
        """The query's world; or under `without each`, one for each object that is taken out."""
        each = [things for things in (self.query.setting.without, self.query.setting.remove) if _is_each(things)]
        if not each or not each[0]:
            yield None, self.history(sample)
            return
        for thing in self._others(each[0]):
            if thing != spared:
                edit = Edit(
                    self.names.name(thing), True, when="start" if each[0] is self.query.setting.without else "now"
                )
                yield thing, self._sampled(self.edits | {thing.number: edit}, self.laws, self.seconds, sample)

    def world_with(self, occurrence: Occurrence, sample: int) -> World:
        """Of that sample's worlds that have been looked at, the first in which it happens."""
        histories = [history for witness, history in self.histories.items() if witness.sample == sample]
        found = (each for each in histories if any(event.time == occurrence.time for event in each.world.events))
        return next(found, self.history(sample)).world

    @property
    def has_variants(self) -> bool:
        return _is_each(self.query.setting.without) or _is_each(self.query.setting.remove)

    def changes(self, setting: Setting) -> tuple[dict[int, Edit], Laws]:
        edits, laws = dict[int, Edit](), USUAL
        for change in setting.changes:
            laws = changes.changed(change, edits, laws, self.clip)
        if setting.missed:
            laws = replace(laws, ghosts=changes.ghosts(setting.missed, self.clip))
        for things, now in ((setting.remove, True), (setting.without, False)):
            for thing in self._others(things) if things and not _is_each(things) else ():
                edits[thing.number] = Edit(self.names.name(thing), remove=True, when="now" if now else "start")
        return edits, laws

    def _sampled(self, edits: dict[int, Edit], laws: Laws, seconds: float, sample: int) -> History:
        """The clip's own measures come from draws of the fit to its tracks, among the likeliest world's events."""
        imagined = bool(edits or laws or seconds)
        self.imagined |= imagined
        if (witness := Witness(edits, laws, seconds, sample)) not in self.histories:
            fitted = not imagined and has_plain_tracks(self.scene)
            own = witness._replace(sample=0) if fitted and self.measures else witness
            motion = Motion(self.model, own.world(self.model), sample, fitted, laws)
            self.histories[witness] = History(self.names, motion, self.since, own)
        return self.histories[witness]

    def _named(self, things: Things) -> list[Thing]:
        many = bool(things.quantifier)
        return [thing for phrase in things.phrases for thing in self.names.find(phrase, ("object",), any_number=many)]

    def _others(self, things: Things) -> list[Thing]:
        """Those that a removal takes: "all" and "each" spare the objects that the question is about."""
        if things.quantifier in ("", "only"):
            return self._named(things)
        matches = (self.names.match(phrase) for own in parts_of(self.query.about, Things) for phrase in own.phrases)
        spared = {match.things[0] for match in matches if match and len(match.things) == 1}
        return [
            thing for thing in (self._named(things) if things.phrases else self.names.objects) if thing not in spared
        ]

    def _seconds(self) -> float:
        setting, scene = self.query.setting, self.scene
        seconds = amounts.seconds(setting.duration, scene) if setting.duration else 0.0
        seconds -= scene.duration * amounts.names_a_frame(setting.duration)
        for time in (time for each in parts_of(self.query.about, Moment) for time in (each.time, each.until)):
            if isinstance(time, Offset) and (time.relation, time.time) == ("after", "end"):
                seconds = max(seconds, amounts.seconds(time.amount, scene))
            elif isinstance(time, str) and time not in ("start", "end"):
                relative = setting.next and not amounts.names_a_frame(time)
                seconds = max(seconds, amounts.seconds(time, scene) - scene.duration * (not relative))
        if seconds > max(amounts.LONGEST, self.model.horizon):
            raise Refusal(f"that is {seconds:g} s after the clip, over the limit of {amounts.LONGEST:g} s")
        if (setting.next or setting.edited) and not setting.duration:
            is_dated = seconds > 0 and self.future == math.inf and self.query.ask == "measure"
            seconds = seconds if is_dated else max(seconds, self.future)
        if setting.next and seconds <= 0:
            raise Refusal("say how far ahead to look, as in 'in the next 2 seconds'; the scene's `future` does not")
        return seconds * (seconds > 1e-6)


def clip_of(model: Imagination, names: Names) -> History:
    """The likeliest clip, with the best fit to its tracks."""
    return History(names, Motion(model, Witness().world(model), fitted=has_plain_tracks(model.scene)))


def _is_each(things: Things | None) -> bool:
    """ "Without A or B" is not: it means with neither."""
    return things is not None and things.quantifier == "each"
