"""The measures that change with time, read on one object or on several as a whole. All are in the tracks' units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from physicsformer.data.scene import Place
from physicsformer.mechanics.measures import hits, surroundings, swings
from physicsformer.mechanics.measures.motion import Motion, Unmeasurable
from physicsformer.mechanics.measures.path import State

ADDITIVE = ("momentum", "force", "energy", "potential", "mechanical")


@dataclass(frozen=True, eq=False)
class Probe:
    """`measure` of `bodies`, along `axis` or as a size. `other` is an object or a place that it is relative to."""

    motion: Motion
    measure: str
    axis: str
    bodies: Sequence[int]
    other: int | Place | None = None
    since: float = 0.0  # from when a displacement, or a distance along the path, counts

    @property
    def times(self) -> np.ndarray:
        return self.motion.path(self.bodies[0]).times

    def at(self, times: float | np.ndarray) -> np.ndarray:
        return self.size(self.raw(times))

    def raw(self, times: float | np.ndarray) -> np.ndarray:
        return self.read(lambda body: self.motion.path(body).at(times), np.asarray(times))

    def across(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Just before a hit and just after it, as `read` gives them."""
        before, after = (
            self.read(lambda body, side=side: self.motion.path(body).across(time)[side], np.asarray(time))  # type: ignore[misc]
            for side in (0, 1)
        )
        return before, after

    def size(self, values: np.ndarray) -> np.ndarray:
        """A vector's part along the axis, with y upward; or else its length. A place stays as the tracks have it."""
        if not np.iscomplexobj(values) or (self.measure == "where" and not self.axis):
            return values
        upward = 1 if self.measure == "where" else self.motion.up
        part = {"x": values.real, "y": upward * values.imag, "": np.abs(values)}[self.axis]
        return np.abs(part) if self.measure in ("speed", "distance") else part

    def read(self, state_of: Callable[[int], State], times: np.ndarray) -> np.ndarray:
        """A vector is a complex number."""
        states = [state_of(body) for body in self.bodies]
        if self.measure in ADDITIVE:
            own = [self._per_mass(state, body, times) for state, body in zip(states, self.bodies, strict=True)]
            return np.tensordot(self._masses[list(self.bodies)], own, axes=1)
        state, other = states[0], state_of(self.other) if isinstance(self.other, int) else None
        if self.measure == "distance":
            return self._travelled(times) if self.other is None else self._gap(state, other)
        if self.measure == "displacement":
            return _complex(state.position - self.motion.path(self.bodies[0]).at(self._first).position)
        if self.measure == "direction":
            return self._direction(state, other)
        if self.measure == "height" and not other:
            return self._height(state, self.bodies[0], times)
        if self.measure in ("angle", "spin"):
            return self._turning(state, times)
        position, velocity, acceleration = (_complex(each) for each in np.subtract(state, other or 0))
        if self.measure == "height":
            return self.motion.up * position.imag
        return {"where": position, "acceleration": acceleration}.get(self.measure, velocity)

    @cached_property
    def _masses(self) -> np.ndarray:
        return hits.masses(self.motion)

    @property
    def _first(self) -> float:
        return max(self.since, self.times[0]) if len(self.times) else self.since

    def _travelled(self, times: np.ndarray) -> np.ndarray:
        if not len(self.times):
            return np.nan * times
        rates = self.size(_complex(self.motion.path(self.bodies[0]).state.velocity))
        covered = np.r_[0, np.cumsum(np.diff(self.times) * (rates[1:] + rates[:-1]) / 2)]
        return np.asarray(np.interp(times, self.times, covered) - np.interp(self._first, self.times, covered))

    def _per_mass(self, state: State, body: int, times: np.ndarray) -> np.ndarray:
        if self.measure in ("momentum", "force"):
            return _complex(state.velocity if self.measure == "momentum" else state.acceleration)
        kinetic = (state.velocity**2).sum(axis=-1) / 2 * (self.measure != "potential")
        return kinetic if self.measure == "energy" else kinetic + self._potential(state, body, times)

    def _potential(self, state: State, body: int, times: np.ndarray) -> np.ndarray:
        """On a spring it is counted from where the object would rest, and so includes gravity's."""
        motion, tie = self.motion, self.motion.tie(body)
        if tie and tie.kind == "spring":
            swing = swings.swing(motion, body)
            return (2 * np.pi / swing.period * (state.position - swing.rest) @ swing.axis) ** 2 / 2
        if motion.scene.view != "side":
            return 0 * state.position[..., 0]
        return surroundings.gravity(motion) * self._height(state, body, times)

    def _height(self, state: State, body: int, times: np.ndarray) -> np.ndarray:
        levels = surroundings.levels(self.motion, state.position, self.other if isinstance(self.other, Place) else None)
        levels = levels + surroundings.level_slip(self.motion, body)
        heights = self.motion.up * state.position[..., 1] - self.motion.depth(body, times) - levels
        return heights if self.other is not None else np.maximum(heights, 0)

    def _gap(self, state: State, other: State | None) -> np.ndarray:
        """Between their edges, with each object taken as a disc. Along an axis, it is between their centres."""
        radius = self.motion.radius(self.bodies[0])
        if isinstance(self.other, Place):
            if self.axis:
                raise Unmeasurable("a distance to a fixed body or a region is the shortest, and has no axis")
            return np.maximum(self.motion.distance(state.position, self.other) - radius, 0)
        assert other and self.other is not None
        apart = _complex(state.position - other.position)
        return apart if self.axis else np.maximum(np.abs(apart) - radius - self.motion.radius(self.other), 0)

    def _direction(self, state: State, other: State | None) -> np.ndarray:
        """Degrees from +x towards up; or between two objects' directions. NaN at rest."""
        headings = _complex(state.velocity) * (_complex(other.velocity).conj() if other else 1)
        angles = np.where(headings == 0, np.nan, np.angle(headings, deg=True))
        return np.abs(angles) if other else self.motion.up * angles

    def _turning(self, state: State, times: np.ndarray) -> np.ndarray:
        """About its pivot if it hangs on one, and else about its own centre."""
        motion, body = self.motion, self.bodies[0]
        if swings.is_pendulum(motion, body):
            arm = _complex(state.position - swings.anchor(motion, body))
            angles, spins = swings.hanging_angles(motion, body, state.position), (_complex(state.velocity) / arm).imag
        else:
            angles, spins = (motion.up * each for each in motion.turning(body, times))
        return np.degrees(angles) if self.measure == "angle" else np.abs(spins)


def _complex(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors[..., 0] + 1j * vectors[..., 1])
