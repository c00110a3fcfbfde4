"""Worlds on demand: from a scene, edits and a number of seconds to sampled worlds and their events."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from physicsformer.core.errors import UserError
from physicsformer.data.scene import Scene
from physicsformer.mechanics.engine.dynamics import HITTING
from physicsformer.mechanics.engine.properties import GRAVITY
from physicsformer.mechanics.identify.clip import Clip, read_clip, subdivide
from physicsformer.mechanics.identify.estimates import Estimate, estimates
from physicsformer.mechanics.identify.identification import (
    TEMPERATURE,
    Posterior,
    dynamics_of,
    identify,
    masses_of,
    replay_with,
)
from physicsformer.mechanics.identify.kalman import ModelError
from physicsformer.mechanics.identify.physics import Physics
from physicsformer.mechanics.identify.record import Contacts, Record, record_contacts, record_states
from physicsformer.mechanics.identify.trust import Misfit, misfit
from physicsformer.mechanics.worlds import rollout
from physicsformer.mechanics.worlds.edits import USUAL, Edit, Laws
from physicsformer.mechanics.worlds.events import world_of
from physicsformer.mechanics.worlds.world import World

SAMPLES = 32
RECORDED_STATES = 2_000_000  # at most, over all of a scene's hypotheses


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """One draw of the world's properties, with the clip's states as they would then have been."""

    values: np.ndarray
    error: ModelError
    record: Record


class WorldModel:
    """One scene's physics. Nothing is computed until it is needed, and nothing twice.

    `read` takes the place of `read_clip` where a detector reads the tracks first.
    """

    def __init__(self, physics: Physics, scene: Scene, read: Callable[[Scene], Clip] | None = None) -> None:
        self.physics, self.scene, self.read = physics, scene, read or read_clip
        self._hypotheses: dict[int, Hypothesis] = {}
        self._worlds: dict[tuple[frozenset[tuple[int, Edit]], float, int], World] = {}

    def imagine(self, edits: Mapping[int, Edit], seconds: float, sample: int = 0, laws: Laws = USUAL) -> World:
        """From the clip's start to `seconds` after its end. Sample 0 is the likeliest world, and has no noise."""
        clip = self.observed
        if clip.contacts is not None and not (edits or seconds or sample or self.scene.fixed):
            return self._as_detected(clip.contacts)
        drawn, rng = self._hypothesis(sample), np.random.default_rng([1, sample])
        noisy, times = float(sample > 0), self._times(seconds)
        angles = noisy * clip.hidden_angles * rng.uniform(0, 2 * np.pi, len(self.scene.bodies))
        jitter = rollout.Jitter(sample, noisy, noisy * clip.tracks.noise / 2, noisy * drawn.error.flight, angles)
        dynamics = dynamics_of(clip, drawn.values, noisy * drawn.error.hit)
        dynamics = dynamics._replace(shapes=clip.true_shapes[bool(edits)]) if noisy else dynamics
        rows = self._edit_rows(edits)
        states, touching = rollout.unroll(drawn.record, self.contacts, dynamics, rows, times, jitter)
        masses = self._masses(drawn.values) * rows[:, rollout.MASS_FACTOR]
        return world_of(clip, times, states, touching, masses.copy)

    def sample(
        self, edits: Mapping[int, Edit], seconds: float, samples: int = SAMPLES, laws: Laws = USUAL
    ) -> list[World]:
        """The first `samples` worlds, with `edits` by the index of their object."""
        keys = [(frozenset(edits.items()), seconds, k) for k in range(samples)]
        for key in keys:
            if key not in self._worlds:
                self._worlds[key] = self.imagine(edits, seconds, key[2])
        return [self._worlds[key] for key in keys]

    @property
    def clip(self) -> World:
        return self.sample({}, 0.0, 1)[0]

    @property
    def horizon(self) -> float:
        """For how many seconds the world runs on, where a question does not say."""
        return self.observed.horizon

    @cached_property
    def observed(self) -> Clip:
        return self.read(self.scene)

    @cached_property
    def posteriors(self) -> list[Posterior]:
        view = self.observed.view
        if not (priors := [prior for prior in self.physics.priors if prior.view == view]):
            raise UserError(f"this model knows no world under the view {view!r}")
        return identify(self.observed, priors)

    @cached_property
    def contacts(self) -> Contacts:
        best = self.posteriors[0]
        return record_contacts(self.observed, replay_with(self.observed, best.values, best.error))

    @cached_property
    def properties(self) -> dict[str, Estimate]:
        return estimates(self.observed, self._draws, self.mass_draws)

    @cached_property
    def mass_draws(self) -> np.ndarray:
        """[draws, objects]"""
        return np.array([self._masses(values) for values in self._draws])

    @cached_property
    def _draws(self) -> np.ndarray:
        return np.array([self._draw(k)[0] for k in range(8 * SAMPLES)])

    @cached_property
    def misfit(self) -> Misfit:
        if self.observed.contacts is not None:
            return Misfit(0.0, "")  # its paths were cleaned to fit
        return misfit(self.observed, self.posteriors[0].error, self.contacts.touching)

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
        twin = WorldModel(self.physics, self.scene, self.read)  # a world that held `self` would keep it in memory
        twin.observed = self.observed
        return world_of(self.observed, tracks.times, states, HITTING * contacts, twin._likeliest_masses)

    def _likeliest_masses(self) -> np.ndarray:
        return self._masses(self.posteriors[0].values)

    def _draw(self, sample: int) -> tuple[np.ndarray, ModelError]:
        if not sample:
            return self.posteriors[0].values, self.posteriors[0].error
        rng = np.random.default_rng([0, sample])
        odds = softmax([-each.cost / TEMPERATURE for each in self.posteriors])
        posterior = self.posteriors[rng.choice(len(odds), p=odds)]
        return posterior.draw(rng), posterior.error

    def _hypothesis(self, sample: int) -> Hypothesis:
        """A long clip has few, since each holds a record of it. Samples then share them."""
        count = int(np.clip(RECORDED_STATES // self.observed.tracks.variance.size, 1, 2 * SAMPLES))
        if (key := sample and 1 + (sample - 1) % count) not in self._hypotheses:
            values, error = self._draw(key)
            replayed = replay_with(self.observed, values, error)
            self._hypotheses[key] = Hypothesis(
                values, error, record_states(self.observed.tracks, replayed, values[GRAVITY])
            )
        return self._hypotheses[key]

    def _masses(self, values: np.ndarray) -> np.ndarray:
        """In the user's unit where any was given, and otherwise as multiples of their geometric mean."""
        masses, told = masses_of(self.observed, values), np.array([body.mass for body in self.scene.bodies])
        ratios = 1 / masses if np.isnan(told).all() else told / masses
        return masses * np.exp(np.nanmean(np.log(ratios)))

    def _times(self, seconds: float) -> np.ndarray:
        if (seconds := self.horizon if seconds == math.inf else seconds) < 0:
            raise UserError(f"a world runs on for 0 seconds or more, not {seconds}")
        seen = self.observed.tracks.times
        later = subdivide(np.array([0, seconds / self.observed.units.time]))[0][1:] if seconds else np.empty(0)
        return np.r_[seen, seen[-1] + later]

    def _edit_rows(self, edits: Mapping[int, Edit]) -> np.ndarray:
        scene, tracks, units = self.scene, self.observed.tracks, self.observed.units
        rows = np.tile([-1, 0, 1, 1, *[np.nan] * 4], (len(scene.bodies), 1))
        for i, edit in edits.items():
            step = len(tracks.times) - 1 if edit.when == "now" else 0 if edit.remove else tracks.spans[i, 0]
            place = (np.subtract(edit.position or np.nan, scene.origin) / scene.scale - units.centre) / units.width
            velocity = np.multiply(edit.velocity or (np.nan, np.nan), units.time / units.width / scene.scale)
            rows[i] = step, edit.remove, edit.speed_factor, edit.mass_factor, *place, *velocity
        return rows
