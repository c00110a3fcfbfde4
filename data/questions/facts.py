"""The 41 types of simulated question on the curriculum, with answers computed from the episode.

They are posed as a type and up to two objects, not in words, and are answered by a head on the encoder. Each is about
"now", the last frame that the encoder is shown, or about what follows. Nothing in a simulation has an intent or poses
a threat, so questions on hits stand where the paper's set has those.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from physicsformer.data import state
from physicsformer.data.episode import Episode
from physicsformer.data.schemas.layout import FLOOR

ANSWERS = 10  # the most that any type has
STILL = 0.05  # a speed, or a distance moved, below which nothing is happening


class Facts:
    """An episode's truth from the frame `now` on."""

    def __init__(self, episode: Episode, now: int) -> None:
        self.bodies, self.movable = episode.scene.bodies, episode.scene.movable
        self.motion = episode.scene.motion[now:]
        self.path, self.velocity = self.motion[..., state.POSITION], self.motion[0, :, state.VELOCITY]
        self.height, self.speed = self.path[0, :, 2], np.linalg.norm(self.velocity, axis=-1)
        self.mass = np.array([body.mass for body in self.bodies])
        self.energy, self.momentum = self.mass * self.speed**2 / 2, self.mass * self.speed
        self.potential = -self.mass * episode.scene.forces.gravity[2] * self.height
        self.touching = {(i, j) for frame, i, j in episode.contacts.tolist() if frame == now}
        # The frames until each new contact: one between two bodies that do not touch now.
        later = episode.contacts[episode.contacts[:, 0] > now].tolist()
        self.coming = {(i, j): frame - now for frame, i, j in reversed(later) if (i, j) not in self.touching}
        self.hits = dict(
            sorted(((pair, wait) for pair, wait in self.coming.items() if FLOOR not in pair), key=lambda hit: hit[1])
        )

    @cached_property
    def apart(self) -> np.ndarray:
        """[T, N, N], between centres."""
        return np.linalg.norm(self.path[:, :, None] - self.path[:, None], axis=-1)

    @cached_property
    def travel(self) -> np.ndarray:
        return np.linalg.norm(self.path[-1] - self.path[0], axis=-1)

    def partners(self, a: int) -> list[int]:
        """Those that `a` will hit, in order."""
        return [i + j - a for i, j in self.hits if a in (i, j)]

    def nearest(self, a: int) -> int:
        return min((i for i in self.movable if i != a), key=lambda i: self.apart[0, a, i])

    def blocked(self, a: int, b: int) -> bool:
        line = np.linspace(self.path[0, a], self.path[0, b], 20)
        others = (i for i in range(len(self.bodies)) if i not in (FLOOR, a, b))
        return any(np.linalg.norm(line - self.path[0, i], axis=-1).min() < min(self.bodies[i].extents) for i in others)

    def topples(self, a: int) -> bool:
        _, x, y, _ = self.motion[:, a, state.ORIENTATION].T
        upright = 1 - 2 * (x * x + y * y)  # the height of its own z axis
        return self.bodies[a].shape != "sphere" and upright[0] > 0.7 > upright[-1]

    def acceleration(self, a: int) -> float:
        """The change of velocity in the next tenth of a second, per second."""
        return 10 * float(np.linalg.norm(self.motion[6, a, state.VELOCITY] - self.velocity[a]))

    def reached_from(self, a: int) -> set[int]:
        """Those that a chain of hits, in order of time, leads to."""
        reached = {a}
        for pair in self.hits:
            if reached.intersection(pair):
                reached |= {i for i in pair if i in self.movable}
        return reached


def _band(value: float, *edges: float) -> int:
    return int(np.searchsorted(edges, value))


def _count(items: Sequence[object] | dict) -> int:
    return min(len(items), ANSWERS - 1)


def _pair(a: int, b: int) -> tuple[int, int]:
    return min(a, b), max(a, b)


# A rule takes the facts and as many objects as it is about. Its answer is a truth value, a count or a band's number.
TYPES: dict[str, Callable[..., int | bool | np.bool_]] = {
    # Properties
    "count": lambda f: _count(f.movable),
    "count_moving": lambda f: _count([i for i in f.movable if f.speed[i] > STILL]),
    "count_airborne": lambda f: _count([i for i in f.movable if not any(i in pair for pair in f.touching)]),
    "shape": lambda f, a: state.SHAPES.index(f.bodies[a].shape),
    "height": lambda f, a: _band(f.height[a], 0.3, 0.8, 1.6),
    "speed": lambda f, a: _band(f.speed[a], STILL, 1.5, 3),
    "mass": lambda f, a: _band(f.mass[a], 0.75, 1.05, 2),
    "rising_or_falling": lambda f, a: _band(f.velocity[a, 2], -STILL, STILL),
    "is_spinning": lambda f, a: np.linalg.norm(f.motion[0, a, state.SPIN]) > 0.5,
    # Quantities
    "kinetic_energy": lambda f, a: _band(f.energy[a], 0.01, 1.5, 6),
    "potential_energy": lambda f, a: _band(f.potential[a], 2, 6, 15),
    "total_energy": lambda f: _band((f.energy + f.potential)[f.movable].sum(), 15, 35, 80),
    "momentum": lambda f, a: _band(f.momentum[a], STILL, 1.5, 4),
    "distance": lambda f, a, b: _band(f.apart[0, a, b], 0.6, 1.2, 2),
    "is_faster": lambda f, a, b: f.speed[a] > f.speed[b] + STILL,
    "is_heavier": lambda f, a, b: f.mass[a] > 1.1 * f.mass[b],
    "is_rougher": lambda f, a, b: f.bodies[a].friction > f.bodies[b].friction + 0.05,
    "has_more_energy": lambda f, a, b: f.energy[a] > f.energy[b] + 0.1,
    # Prediction
    "will_collide": lambda f, a, b: _pair(a, b) in f.hits,
    "will_hit_something": lambda f, a: bool(f.partners(a)),
    "will_land": lambda f, a: (FLOOR, a) in f.coming,
    "time_to_contact": lambda f, a: _band(min((t for p, t in f.coming.items() if a in p), default=np.inf), 20, 40, 1e9),
    "will_rise": lambda f, a: f.path[:, a, 2].max() > f.height[a] + 0.1,
    "will_be_at_rest": lambda f, a: np.linalg.norm(f.motion[-1, a, state.VELOCITY]) < STILL,
    "distance_to_go": lambda f, a: _band(f.travel[a], STILL, 1, 3),
    "will_reach": lambda f, a, b: np.linalg.norm(f.path[:, a] - f.path[0, b], axis=-1).min() < 0.5,
    "is_obstructed": Facts.blocked,
    # Relations
    "is_nearest": lambda f, a, b: f.apart[0, a, b] < 1.05 * f.apart[0, a, f.nearest(a)],
    "is_touching": lambda f, a, b: _pair(a, b) in f.touching,
    "is_on_floor": lambda f, a: (FLOOR, a) in f.touching,
    "is_higher": lambda f, a, b: f.height[a] > f.height[b] + 0.1,
    "is_approaching": lambda f, a, b: f.apart[2, a, b] < f.apart[0, a, b] - 0.003,
    # Stability and force
    "is_stable": lambda f: f.travel.max() < STILL,
    "will_topple": Facts.topples,
    "supports": lambda f, a, b: _pair(a, b) in f.touching and f.height[b] > f.height[a] + 0.1,
    "net_force": lambda f, a: _band(f.acceleration(a), 0.5, 7),
    # Causal chains
    "will_be_set_in_motion": lambda f, a: f.speed[a] < STILL < f.travel[a],
    "chain_reaches": lambda f, a, b: b in f.reached_from(a),
    "count_hits": lambda f: _count(f.hits),
    "hits_first": lambda f, a, b: f.partners(a)[:1] == [b],
    "count_hit_by": lambda f, a: _count(f.partners(a)),
}


@dataclass(frozen=True)
class Sample:
    episode: int
    type: int  # an index into TYPES
    objects: tuple[int, ...]
    answer: int


def draw_samples(episodes: Sequence[Episode], now: int, count: int, rng: np.random.Generator) -> list[Sample]:
    """`count` samples, in turn of each type, on random episodes that have enough objects for it."""
    rules = list(TYPES.values())
    arities = [rule.__code__.co_argcount - 1 for rule in rules]
    fit = {
        arity: [e for e, episode in enumerate(episodes) if len(episode.scene.movable) >= arity]
        for arity in set(arities)
    }
    kinds = [k % len(rules) for k in range(count)]
    planned = sorted((fit[arities[kind]][rng.integers(len(fit[arities[kind]]))], kind) for kind in kinds)
    samples = []
    for index, group in itertools.groupby(planned, key=lambda plan: plan[0]):
        facts = Facts(episodes[index], now)
        for _, kind in group:
            objects = tuple(rng.permutation(facts.movable)[: arities[kind]].tolist())
            samples.append(Sample(index, kind, objects, int(rules[kind](facts, *objects))))
    return samples
