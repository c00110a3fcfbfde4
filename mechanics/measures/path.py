"""One object's motion on a fine grid of times, whether it was fitted to a track or taken from a sampled world.

Shapes: S steps, J joints.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from physicsformer.mechanics.worlds.world import Event, World

NEAR = 0.15  # of the pieces on either side: a joint that no other hit is nearer to may be so far from its own
CRAWL = 0.03  # of its own top speed: below this, an object's direction and acceleration say little


class State(NamedTuple):
    """Each is [..., 2], in the tracks' units and axes."""

    position: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray


@dataclass(frozen=True, eq=False)
class Path:
    times: np.ndarray  # [S]
    states: np.ndarray  # [S, 3, 2]
    joints: np.ndarray  # [J, 2]: the last time of one smooth piece, and the first of the next
    slack: float  # how far an event's time may be from its joint in any case
    hits: tuple[float, ...] = ()  # the times at which the object is known to be hit

    @property
    def state(self) -> State:
        return State(*self.states.swapaxes(0, 1))

    def at(self, times: float | np.ndarray) -> State:
        """NaN where the object is not there."""
        if len(self.times) < 2:
            return State(*np.full((3, *np.shape(times), 2), np.nan))
        steps = np.interp(times, self.times, np.arange(len(self.times)))
        there = (self.times[0] - 1e-6 <= times) & (times <= self.times[-1] + 1e-6)
        earlier = np.minimum(steps.astype(int), len(self.times) - 2)
        share = np.where(there, steps - earlier, np.nan)[..., None, None]
        return State(*np.moveaxis((1 - share) * self.states[earlier] + share * self.states[earlier + 1], -2, 0))

    def joint(self, time: float) -> tuple[float, float]:
        """The one at about `time`; where there is none, that time twice."""
        away = np.maximum(self.joints[:, 0] - time, time - self.joints[:, 1])
        if not len(away):
            return time, time
        start, end = self.joints[k := int(away.argmin())].tolist()
        edges = np.r_[self.times[0], self.joints.ravel(), self.times[-1]]
        room = min(start - edges[2 * k], edges[2 * k + 3] - end)
        is_own = bool(self.hits) and all(max(start - hit, hit - end) > away[k] - 1e-9 for hit in self.hits)
        return (start, end) if away[k] <= max(self.slack, NEAR * room * is_own) else (time, time)

    def across(self, time: float) -> tuple[State, State]:
        """The smooth pieces on either side of a hit, each carried on to its middle."""
        start, end = self.joint(time)
        return _carried(self.at(start), (end - start) / 2), _carried(self.at(end), (start - end) / 2)

    @cached_property
    def speeds(self) -> np.ndarray:
        return np.linalg.norm(self.state.velocity, axis=-1)

    @cached_property
    def gliding(self) -> np.ndarray:
        """[S]: the time that each step stands for, where the object moves and is not being hit; and else 0."""
        if len(self.times) < 2:
            return np.zeros(len(self.times))
        begun, over = (np.searchsorted(np.sort(edge), self.times) for edge in self.joints.T)
        return np.gradient(self.times) * (begun == over) * (self.speeds > CRAWL * self.speeds.max())


def hits_of(world: World, body: int) -> list[Event]:
    """Its collisions, and its contacts with fixed bodies."""
    return [
        event
        for event in world.events
        if event.kind in ("collision", "contact")
        and (event.object == body or (event.kind, event.other) == ("collision", body))
    ]


def path_in(world: World, body: int) -> Path:
    there = ~np.isnan(world.positions[:, body, 0])
    times, positions, velocities = world.times[there], world.positions[there, body], world.velocities[there, body]
    if len(times) < 2:
        return Path(times, np.stack([positions, velocities, 0 * velocities], axis=1), np.empty((0, 2)), 0.0)
    accelerations = median_filter(np.gradient(velocities, times, axis=0), size=(7, 1), mode="mirror")
    step = float(np.median(np.diff(times)))
    joints = [hit.time + np.array([-1, 1]) * (hit.duration / 2 + 1.5 * step) for hit in hits_of(world, body)]
    states = np.stack([positions, velocities, accelerations], axis=1)
    return Path(times, states, np.reshape(joints, (-1, 2)).clip(times[0], times[-1]), 0.0)


def typical(values: np.ndarray, weights: np.ndarray) -> float:
    """The weighted median; NaN where nothing has any weight."""
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return float(values[order[total.searchsorted(total[-1] / 2)]]) if len(total) and total[-1] > 0 else np.nan


def _carried(state: State, seconds: float) -> State:
    velocity = state.velocity + state.acceleration * seconds
    return State(state.position + (state.velocity + velocity) / 2 * seconds, velocity, state.acceleration)
