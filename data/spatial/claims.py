"""What can be asked of a 3-D scene: a predicate on one or two objects, in one world."""

from dataclasses import dataclass
from typing import Literal, get_args

from physicsformer.data.questions.question import Kind

Predicate = Literal[
    "moves", "hits", "lands", "falls", "topples", "stops",
    "exits left", "exits right", "exits forwards", "exits backwards", "further", "sooner",
]  # fmt: skip
PREDICATES: tuple[Predicate, ...] = get_args(Predicate)
MOVES, HITS, LANDS, FALLS, TOPPLES, STOPS, *EXITS, FURTHER, SOONER = range(len(PREDICATES))
CONTESTS = {FURTHER: MOVES, SOONER: LANDS}  # each compares two objects in what the other predicate says of one
SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0))  # of EXITS. As in the paper, +y is left

Span = Literal["clip", "future", "whole"]
SPANS: tuple[Span, ...] = get_args(Span)
Change = Literal["removed", "heavier", "lighter", "faster", "slower"]
CHANGES: tuple[Change, ...] = get_args(Change)
MASS_FACTORS, SPEED_FACTORS = {"heavier": 5.0, "lighter": 0.2}, {"faster": 2.0, "slower": 0.5}


@dataclass(frozen=True)
class World:
    """A span of the real world; or the whole of one in which an object was different from the clip's first frame."""

    span: Span = "whole"
    change: Change | None = None
    changed: int = 0

    @property
    def kind(self) -> Kind:
        return "counterfactual" if self.change else "observed" if self.span == "clip" else "predictive"

    def index(self, objects: int) -> int:
        """Its place in `all_worlds`."""
        if not self.change:
            return SPANS.index(self.span)
        return len(SPANS) + CHANGES.index(self.change) * objects + self.changed


REAL = tuple(map(World, SPANS))
CLIP, FUTURE, WHOLE = REAL


def all_worlds(objects: int) -> list[World]:
    return [*REAL, *(World("whole", change, k) for change in CHANGES for k in range(objects))]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """Without an `other`, a hit is on anything, and a contest is against all."""

    predicates: tuple[int, ...]  # any of which will do. There are several only for an exit to any side
    subject: int
    other: int | None = None
    world: World = WHOLE

    @property
    def is_contest(self) -> bool:
        return self.predicates[0] in CONTESTS

    @property
    def objects(self) -> tuple[int, ...]:
        return (self.subject,) if self.other is None else (self.subject, self.other)

    def entries(self, objects: int) -> list[tuple[int, int, int]]:
        """In a table by predicate, subject and other. A contest needs all of them, and any other claim one."""
        others = [self.subject] if self.other is None else [self.other]
        if self.other is None and (self.is_contest or self.predicates == (HITS,)):
            gone = self.world.changed if self.world.change == "removed" else None
            others = [k for k in range(objects) if k not in (self.subject, gone)]
        return [(predicate, self.subject, other) for predicate in self.predicates for other in others]
