"""Worlds on demand: from a scene, edits and a number of seconds to sampled worlds and their events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from physicsformer.data.scene import Scene
from physicsformer.mechanics.engine import state as s
from physicsformer.mechanics.engine.properties import GRAVITY
from physicsformer.mechanics.identify.clip import Clip, read_clip
from physicsformer.mechanics.identify.estimates import Estimate, estimates
from physicsformer.mechanics.identify.identification import Identification
from physicsformer.mechanics.identify.kalman import ModelError
from physicsformer.mechanics.identify.parameters import Parameters, dynamics_of, replay_with
from physicsformer.mechanics.identify.physics import Physics
from physicsformer.mechanics.identify.record import record_contacts, record_states
from physicsformer.mechanics.identify.tracks import Contacts, Record
from physicsformer.mechanics.identify.trust import Misfit, misfit
from physicsformer.mechanics.worlds.changes import changed
from physicsformer.mechanics.worlds.doubts import doubts_of
from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws
from physicsformer.mechanics.worlds.events import world_of
from physicsformer.mechanics.worlds.rollout import unroll
from physicsformer.mechanics.worlds.sampling import course_of, jittered
from physicsformer.mechanics.worlds.world import Tie, World

SAMPLES = 32
RECORDED_STATES = 2_000_000  # at most, over all of a scene's hypotheses


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """One draw of the world's properties, with the clip's states as they would then have been."""

    parameters: Parameters
    error: ModelError
    dynamics: s.Dynamics
    masses: np.ndarray
    record: Record


class WorldModel:
    """One scene's physics. Nothing is computed until it is needed, and nothing twice.

    `read` takes the place of `read_clip` where a detector reads the tracks first.
    """

    def __init__(self, physics: Physics, scene: Scene, read: Callable[[Scene], Clip] | None = None) -> None:
        self.physics, self.given, self._read = physics, scene, read
        self._hypotheses: dict[int, Hypothesis] = {}
        self._worlds: dict[object, World] = {}

    def imagine(self, edits: Mapping[int, Edit], seconds: float, sample: int = 0, laws: Laws = USUAL) -> World:
        """From the clip's start to `seconds` after its end, or if they are infinite until all is at rest or gone.

        Sample 0 is the likeliest world, and has no noise.
        """
        clip = self.observed
        if clip.contacts is not None and not (edits or laws or seconds or sample or self.scene.fixed):
            return self._as_detected(clip.contacts)
        drawn = self._hypothesis(sample)
        usual, jitter = jittered(clip, drawn.dynamics, drawn.parameters, drawn.error, sample, bool(edits))
        altered = changed(clip, drawn.record, self.contacts, usual, edits, laws)
        course = course_of(clip, altered, seconds)
        rollout = unroll(drawn.record, self.contacts, *altered, course, jitter)
        times, masses = course.times[: len(rollout.states)], drawn.masses.copy()
        for i, edit in edits.items():
            masses[i] *= edit.mass_factor
        world = world_of(clip, times, rollout.states, rollout.touching, masses.copy, rollout.pockets)
        doubts = doubts_of(clip, self.misfit, rollout, times * clip.units.time, world.events)
        return replace(world, links=self._ties(altered.after), doubts=doubts, settled=rollout.settled)

    def sample(
        self, edits: Mapping[int, Edit], seconds: float, samples: int = SAMPLES, laws: Laws = USUAL
    ) -> list[World]:
        """The first `samples` worlds, with `edits` by the index of their object."""
        keys = [(frozenset(edits.items()), laws, seconds, k) for k in range(samples)]
        for k, key in enumerate(keys):
            if key not in self._worlds:
                self._worlds[key] = self.imagine(edits, seconds, k, laws)
        return [self._worlds[key] for key in keys]

    @property
    def clip(self) -> World:
        return self.sample({}, 0.0, 1)[0]

    @property
    def scene(self) -> Scene:
        """As its clip bears it out: with fitted sizes, floors and times, and the floors and links that were found."""
        return self.given if self._read else self.observed.scene

    @property
    def horizon(self) -> float:
        """For how many seconds the world runs on, where a question does not say."""
        return self.observed.horizon

    @cached_property
    def observed(self) -> Clip:
        return (self._read or read_clip)(self.given)

    @cached_property
    def identification(self) -> Identification:
        return Identification(self.observed, self.physics)

    @cached_property
    def contacts(self) -> Contacts:
        return record_contacts(self.observed, replay_with(self.observed, *self.identification.draw(0)))

    @cached_property
    def properties(self) -> dict[str, Estimate]:
        return estimates(self.observed, self.identification.draws, self.mass_draws)

    @cached_property
    def mass_draws(self) -> np.ndarray:
        """[draws, objects]"""
        return self.identification.mass_draws(
            (self.contacts.touching[..., : len(self.given.bodies)] == s.HITTING).any()
        )

    @cached_property
    def gravity(self) -> np.ndarray:
        """Draws of its size, in the tracks' units a second squared. There are none from above."""
        units, draws = self.observed.units, self.identification.draws if self.observed.findings.gravity else []
        return np.abs([own.values[GRAVITY] for own in draws]) * units.width * self.given.scale / units.time**2

    @property
    def gravity_shown(self) -> bool:
        """Whether the clip or the scene file shows its size, which is otherwise assumed or left wide."""
        return bool(self.observed.findings.gravity and self.observed.findings.gravity.shown)

    @property
    def held(self) -> dict[int, float]:
        """By object, the time until which a hand has it."""
        return self.observed.findings.held

    @property
    def noise(self) -> float:
        """Of a row, in the tracks' units."""
        return self.observed.tracks.noise * self.observed.units.width * self.given.scale

    @property
    def notes(self) -> list[str]:
        """What was mended, found or assumed."""
        return self.observed.findings.notes

    @cached_property
    def misfit(self) -> Misfit:
        if self.observed.contacts is not None:
            return Misfit(0.0, "")  # its paths were cleaned to fit
        return misfit(self.observed, self.identification.posteriors[0].error, self.contacts.touching)

    @property
    def trust(self) -> float:
        """From 0 to 1: how much of its distance from a half an imagined outcome's probability should keep."""
        return 1 / max(self.misfit.size, 1.0)

    @property
    def warnings(self) -> list[str]:
        return [self.misfit.warning] if self.misfit.size > 1 else []

    def _as_detected(self, contacts: np.ndarray) -> World:
        """The detector and the cleaner have told all that happened, so nothing is identified until a mass is wanted."""
        tracks = self.observed.tracks
        states = np.where(tracks.spans[:, 1:] > 0, tracks.states, np.nan)
        return world_of(self.observed, tracks.times, states, s.HITTING * contacts, self.identification.likeliest_masses)

    def _hypothesis(self, sample: int) -> Hypothesis:
        """A long clip has few, since each holds a record of it. Samples then share them."""
        clip, count = self.observed, min(max(RECORDED_STATES // self.observed.tracks.variance.size, 4), 2 * SAMPLES)
        if (key := sample and 1 + (sample - 1) % count) not in self._hypotheses:
            parameters, error = self.identification.draw(key)
            record = record_states(clip, replay_with(clip, parameters, error), parameters.values[GRAVITY])
            masses = self.identification.masses(parameters)
            self._hypotheses[key] = Hypothesis(parameters, error, dynamics_of(clip, parameters), masses, record)
        return self._hypotheses[key]

    def _ties(self, dynamics: s.Dynamics) -> tuple[Tie, ...]:
        clip, ties = self.observed, []
        for i, tether in clip.findings.tethers.items():
            link = dynamics.links[i]
            anchor, length = link[s.ANCHOR_X : s.ANCHOR_Y + 1], link[s.LENGTH]
            if tether.kind == "spring":
                rest = anchor + tether.axis * (length + dynamics.law[s.FALL] * tether.axis[1] / link[s.STIFFNESS])
                anchor, length = tether.anchor, np.linalg.norm(rest - tether.anchor)
            x, y = clip.scene.in_source_units(np.array(clip.units.scene_points(anchor)[0])).tolist()
            width = clip.units.width * clip.scene.scale
            ties.append(Tie(i, tether.kind, (x, y), float(length * width), float(tether.length_error * width)))
        return tuple(ties)
