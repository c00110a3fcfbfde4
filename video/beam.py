"""A beam search for one object's path through the detections of successive frames.

A path pays for every change of velocity and for every frame in which it sees nothing, and gains by each detection's
score. A step that no motion explains cannot be taken at any price: a long run on something else would repay any price.
Points are complex numbers here, in radii of the object, and times are in frames.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from physicsformer.video.rivals import NOBODY, STRONG

UNSEEN = -1
WIDTH, BEHIND = 10, 16.0  # the paths that are kept, and how much more than the best one they may cost
GAIN, BREAK_EVEN, GAP = 8.0, 0.3, 1.0
BOUNCE, STRIKE = 2.5, 5.0  # the costs of a change of velocity as large as the speed, and of a far larger one
BRIEF = 2  # frames: after a longer gap, only a detection as good as the earlier ones is believed
LONGEST_GAP = 1.5  # seconds, or a dozen frames if that is longer; an object that stays put may hide for any time
FASTEST = 30.0
BLURRING = 0.6  # the speed at which blur can explain a poor score


class Candidate(NamedTuple):
    point: complex
    score: float
    smear: float = 0.0  # how far it moved while the shutter was open


class _Path(NamedTuple):
    cost: float
    frame: int  # of its last detection
    pick: int
    point: complex
    time: float
    velocity: complex | None = None
    acceleration: complex = 0j
    unrest: float = 0.0  # how far its recent velocities were from those expected
    quality: float = 1.0  # its recent scores
    rivals: frozenset[int] = frozenset()  # the trails that were seen elsewhere while it was seen
    earlier: "_Path | None" = None

    def ahead(self, elapsed: float) -> tuple[complex, complex]:
        """At a steady velocity, and at a steady acceleration."""
        straight = self.point + (self.velocity or 0) * elapsed
        return straight, straight + self.acceleration * elapsed * (elapsed + 1) / 2


class Beam:
    """`trails` numbers each detection as `rivals.trails` does."""

    def __init__(
        self, point: complex, time: float, frame_rate: float, pick: int = 0, trails: Sequence[int] = ()
    ) -> None:
        self.longest, self.frame = max(12, LONGEST_GAP * frame_rate), 0
        self.paths = [_Path(0.0, 0, pick, point, time, rivals=_rivals(frozenset(), trails, pick))]

    def add(self, time: float, candidates: Sequence[Candidate], trails: Sequence[int] = ()) -> None:
        self.frame += 1
        grown = [path._replace(cost=path.cost + GAP) for path in self.paths]
        for path in self.paths:
            elapsed, missed = abs(time - path.time), self.frame - path.frame - 1
            for k, (point, score, smear) in enumerate(candidates):
                fastest = max(abs(point - path.point) / elapsed, abs(path.velocity or 0))
                if (trails and trails[k] in path.rivals) or fastest < 0.5 * smear:
                    continue
                if ways := list(_ways(path, candidates[k], elapsed, missed, elapsed > self.longest)):
                    cost, is_smooth = min(ways)
                    grown.append(
                        _Path(
                            path.cost + cost - GAIN * (min(score, 1) - BREAK_EVEN),
                            *(self.frame, k, point, time),
                            *_motion(path, point, elapsed, is_smooth),
                            path.quality + 0.12 * is_smooth * (min(score, 1) - path.quality),
                            _rivals(path.rivals, trails, k),
                            path,
                        )
                    )
        self.paths = _cheapest(grown)

    def expected(self, time: float) -> list[complex]:
        """Where the best paths would be."""
        points: list[complex] = []
        for path in self.paths[:3]:
            if abs(time - path.time) <= self.longest and path.cost < self.paths[0].cost + BEHIND / 2:
                for point in path.ahead(abs(time - path.time)):
                    points += [point] * all(abs(point - other) > 0.7 for other in points)
        return points

    def picks(self) -> list[int]:
        """The best path's detection in each frame."""
        picks = [UNSEEN] * (self.frame + 1)
        last: _Path | None = self.paths[0]
        while last:
            picks[last.frame], last = last.pick, last.earlier
        return picks


def _ways(path: _Path, seen: Candidate, elapsed: float, missed: int, overdue: bool) -> Iterator[tuple[float, bool]]:
    """The cost of each way in which the object could have come here, and whether its motion was smooth."""
    point, score, smear = seen
    jump, likeness = abs(point - path.point), score / path.quality
    sure, speed = likeness > 0.7 and score > 0.35 and (not smear or missed < 2 * BRIEF), abs(path.velocity or 0)
    if (missed > BRIEF and not sure) or (likeness < 0.4 and jump < BLURRING * elapsed):
        return
    if jump < 1 and sure and missed:
        yield BOUNCE, False
    if overdue or jump > FASTEST + 3 * speed * elapsed:
        return
    if path.velocity is None:
        if jump < FASTEST:
            yield 1.5 * math.log1p((jump / (3 * elapsed)) ** 2) + min(missed, 4), True
        return
    travel = speed * elapsed
    spread = 0.2 + min(path.unrest * min(elapsed, 6) * (1 + 0.3 * min(missed, 6)), 6)
    along, across = spread + 0.15 * speed + 0.1 * travel, spread + 0.08 * travel  # a frame's time may be off too
    for expected in path.ahead(elapsed):
        miss = (point - expected) * (path.velocity.conjugate() / speed if speed else 1)
        if (surprise := (miss.real / along) ** 2 + (miss.imag / across) ** 2) < 14:
            yield surprise / 2 + 0.6 * math.log1p(along * across) + 0.5 * min(missed, 4), True
    if (sure or (score > 0.25 and missed < BRIEF)) and travel < 12 + 2 * speed and jump < 1.6 * (1 + 1.1 * travel):
        yield BOUNCE + 0.6 * math.log1p(travel**2) + min(missed, 5) + (jump / (1 + 1.1 * travel)) ** 4, False
    if missed <= BRIEF and score > (STRONG if speed > 1 or missed > 1 else BREAK_EVEN) and jump < 3 * (6 + travel):
        yield STRIKE + 0.6 * math.log1p(travel**2) + 2 * missed + (jump / (6 + travel)) ** 2, False


def _motion(path: _Path, point: complex, elapsed: float, is_smooth: bool) -> tuple[complex, complex, float]:
    """The velocity, acceleration and unrest after this step."""
    velocity = (point - path.point) / elapsed
    if path.velocity is None:
        return velocity, 0j, 0.12 * abs(velocity)
    if not is_smooth:  # part of the step was at the old velocity
        return velocity, 0j, 0.15 + 0.3 * max(abs(velocity), abs(path.velocity))
    change = (velocity - path.velocity) / ((elapsed + 1) / 2)
    unrest = min(abs(change), abs(change - path.acceleration), 0.3 + 0.3 * abs(velocity))
    acceleration = change if not path.acceleration else (change + path.acceleration) / 2
    return velocity + acceleration * (elapsed - 1) / 2, acceleration, (path.unrest + unrest) / 2


def _rivals(known: frozenset[int], trails: Sequence[int], pick: int) -> frozenset[int]:
    new = [number for number in trails if number not in (NOBODY, trails[pick]) and number not in known]
    return known.union(new) if new else known


def _cheapest(paths: list[_Path]) -> list[_Path]:
    """Of paths whose last two detections are the same, only the cheapest can win."""
    kept: dict[tuple[object, ...], _Path] = {}
    paths.sort(key=lambda path: path.cost)
    for path in paths:
        if len(kept) < WIDTH and path.cost < paths[0].cost + BEHIND:
            kept.setdefault((path.frame, path.pick, path.earlier and path.earlier[1:3]), path)
    return list(kept.values())
