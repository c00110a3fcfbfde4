"""The worlds that a query is about: their edits, how long they run, and which stretch of them counts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from physicsformer.data.scene import Scene
from physicsformer.mechanics.worlds.edits import Edit
from physicsformer.mechanics.worlds.world import World
from physicsformer.query.execute.history import History, Occurrence
from physicsformer.query.language import amounts
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.language.syntax import Moment, Query, Things, parts_of
from physicsformer.query.names.matcher import Names, Thing


class Imagination(Protocol):
    """What running a query needs of the physics. `WorldModel` is the real one, and a control may be another."""

    @property
    def scene(self) -> Scene: ...
    @property
    def horizon(self) -> float: ...
    @property
    def trust(self) -> float: ...
    @property
    def warnings(self) -> Sequence[str]: ...
    def sample(self, edits: Mapping[int, Edit], seconds: float, samples: int) -> list[World]: ...


class Scenario:
    def __init__(self, query: Query, model: Imagination, names: Names) -> None:
        self.query, self.model, self.names, self.scene = query, model, names, model.scene
        self.edits = self._edits()
        self.since = self.scene.duration if query.setting.next else -math.inf
        self.seconds = self._seconds()
        self.imagined = False  # whether any world but the clip has been looked at
        self._histories: dict[object, History] = {}

    def history(self, sample: int, without: Thing | None = None, runs_on: bool = False) -> History:
        """The query's own world, or that one `without` one more object. What is edited always `runs_on`."""
        edits = dict(self.edits)
        if without:
            edits[without.number] = Edit(self.names.name(without), remove=True)
        seconds = self.seconds
        if (without or runs_on) and not self.query.setting.next:
            seconds = max(seconds, self.model.horizon)
        return self._sampled(edits, seconds, sample)

    def unedited(self, sample: int) -> History:
        """What the query's own world differs from."""
        return self._sampled({}, self.seconds, sample)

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
                yield thing, self._sampled(self.edits | {thing.number: edit}, self.seconds, sample)

    def world_with(self, occurrence: Occurrence) -> World:
        """Of the worlds that have been looked at, the first in which it happens."""
        sides = occurrence.event(), occurrence.turned().event()
        worlds = [history.world for history in self._histories.values()]
        return next((world for world in worlds if any(side in world.events for side in sides)), worlds[0])

    @property
    def has_variants(self) -> bool:
        return _is_each(self.query.setting.without) or _is_each(self.query.setting.remove)

    def _sampled(self, edits: dict[int, Edit], seconds: float, sample: int) -> History:
        self.imagined |= bool(edits or seconds)
        if (key := (frozenset(edits.items()), seconds, sample)) not in self._histories:
            world = self.model.sample(edits, seconds, sample + 1)[sample]
            self._histories[key] = History(self.names, world, self.since)
        return self._histories[key]

    def _edits(self) -> dict[int, Edit]:
        setting, edits = self.query.setting, dict[int, Edit]()
        for change in setting.changes:
            field = "mass_factor" if change.quantity in ("mass", "heavier", "lighter") else "speed_factor"
            for thing in self._named(change.subject) if change.subject.phrases else self.names.objects:
                edit = edits.get(thing.number, Edit(self.names.name(thing), when="now" if change.now else "start"))
                edits[thing.number] = replace(edit, **{field: amounts.factor(change)})  # type: ignore[arg-type]
        for things, now in ((setting.remove, True), (setting.without, False)):
            for thing in self._others(things) if things and not _is_each(things) else ():
                edits[thing.number] = Edit(self.names.name(thing), remove=True, when="now" if now else "start")
        return edits

    def _named(self, things: Things) -> list[Thing]:
        many = bool(things.quantifier)
        return [thing for phrase in things.phrases for thing in self.names.find(phrase, ("object",), any_number=many)]

    def _others(self, things: Things) -> list[Thing]:
        """Those that a removal takes: "all" and "each" spare the objects that the question is about."""
        if not things.quantifier:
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
        for moment in parts_of(self.query.about, Moment):
            if isinstance(moment.time, str) and moment.time not in ("start", "end"):
                relative = setting.next and not amounts.names_a_frame(moment.time)
                seconds = max(seconds, amounts.seconds(moment.time, scene) - scene.duration * (not relative))
        if (setting.next or setting.edited) and not setting.duration:
            seconds = max(seconds, self.model.horizon)
        if setting.next and seconds <= 0:
            raise Refusal("say how far ahead to look, as in 'in the next 2 seconds'; the scene's `future` does not")
        if seconds > max(amounts.LONGEST, self.model.horizon):
            raise Refusal(f"that is {seconds:g} s after the clip, over the limit of {amounts.LONGEST:g} s")
        return seconds


def _is_each(things: Things | None) -> bool:
    """ "Without A or B" is not: it means with neither."""
    return things is not None and things.quantifier == "each"
