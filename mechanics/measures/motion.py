"""What every measure is taken on: the objects' paths, in a sampled world or in one draw of the fit to the clip."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data.scene import Place, Scene
from physicsformer.mechanics.engine.geometry import signed_distance
from physicsformer.mechanics.identify.survey.paths import FILM_NOISE
from physicsformer.mechanics.measures.fit import Fit
from physicsformer.mechanics.measures.path import Path, hits_of, path_in
from physicsformer.mechanics.worlds.edits import USUAL, Laws
from physicsformer.mechanics.worlds.world import Tie, World

LEAST_NOISE = 0.002  # of an object's radius. Exact tracks still bend in ways that are not worth a piece
ANCHOR, FLOOR = range(2)  # what the user gave, and a measure rests on
BRIDGED = 0.15  # seconds at either end of a clip for which an object that is not seen is taken to go on as it was


class Unmeasurable(UserError):
    """The scene lacks what a measure needs."""


class Identified(Protocol):
    """What the engine has made of a clip. `WorldModel` is one."""

    @property
    def scene(self) -> Scene: ...
    @property
    def mass_draws(self) -> np.ndarray: ...
    @property
    def gravity(self) -> np.ndarray: ...
    @property
    def gravity_shown(self) -> bool: ...
    @property
    def held(self) -> Mapping[int, float]: ...


_KNOWN: WeakKeyDictionary[Scene, dict[Hashable, Any]] = WeakKeyDictionary()


def has_plain_tracks(scene: Scene) -> bool:
    """CLEVRER's camera hides and shifts objects, so there only the engine's cleaned paths are worth measuring."""
    return scene.view in ("overhead", "side")


@dataclass(frozen=True, eq=False)
class Motion:
    """With `fitted`, `world` is the clip, and gives only the events. Draw 0 is the best fit."""

    model: Identified
    world: World
    draw: int = 0
    fitted: bool = False
    laws: Laws = USUAL
    _paths: dict[int, Path] = field(default_factory=dict, init=False)

    @property
    def scene(self) -> Scene:
        return self.model.scene

    @property
    def known(self) -> dict[Hashable, Any]:
        """What all the draws of a scene's fit share. It is kept for as long as the scene is."""
        return _KNOWN.setdefault(self.scene, {})

    def path(self, body: int) -> Path:
        if body not in self._paths:
            fit = self._fit(body, of_angle=False) if self.fitted else None
            self._paths[body] = fit.path(self._seed(body)) if fit else path_in(self.world, body)
        return self._paths[body]

    def turning(self, body: int, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its angle and its spin at `times`, in radians from +x towards +y."""
        if self.scene.angles is None or np.isnan(self.scene.angles[:, body]).all():
            raise Unmeasurable(f"the tracks give no angle for {self.name(body)}; add a column `angle`")
        if self.fitted and (fit := self._fit(body, of_angle=True)):
            state = fit.path(self._seed(body)).at(times)
            return state.position[..., 0] / self.radius(body), state.velocity[..., 0] / self.radius(body)
        angles = np.unwrap(self.world.angles[:, body])
        spins = np.gradient(angles, self.world.times)
        return np.interp(times, self.world.times, angles), np.interp(times, self.world.times, spins)

    def name(self, body: int) -> str:
        return repr(self.scene.bodies[body].name)

    def radius(self, body: int) -> float:
        return self.scene.bodies[body].extents[0] * self.scene.scale

    def depth(self, body: int, times: np.ndarray) -> np.ndarray:
        """How far its lowest point is below its centre."""
        if not (outline := self.scene.bodies[body].outline):
            return np.full(np.shape(times), self.radius(body))
        angles = np.nan_to_num(np.interp(times, self.world.times, self.world.angles[:, body]))
        corners = np.exp(1j * angles)[..., None] * (np.array(outline) @ [1, 1j])
        return (-self.up * corners.imag).max(axis=-1) * self.scene.scale

    def distance(self, positions: np.ndarray, place: Place) -> np.ndarray:
        """From `positions` [..., 2] to a fixed body or a region; negative inside it."""
        scene = self.scene
        distances = signed_distance((positions.reshape(-1, 2) - scene.origin) / scene.scale, place)
        return np.where(np.isnan(positions[..., 0]), np.nan, distances.reshape(positions.shape[:-1]) * scene.scale)

    def tie(self, body: int) -> Tie | None:
        """In a draw of the fit, its anchor is as far off as the clip allows."""
        tie = next((tie for tie in self.world.links if tie.object == body), None)
        if not (tie and (slip := self.slip(ANCHOR) * tie.error)):
            return tie
        arm = np.subtract(tie.anchor, self.path(body).state.position.mean(axis=0))
        x, y = (tie.anchor + slip * arm / np.linalg.norm(arm)).tolist()
        return tie._replace(anchor=(x, y), length=tie.length + slip)

    def slip(self, source: int) -> float:
        """By how many standard errors this draw takes the ANCHOR or the FLOOR to be off."""
        return float(np.random.default_rng([self.draw, 0, 1 + source]).standard_normal()) * (
            self.fitted and self.draw > 0
        )

    def noise(self, body: int) -> float:
        """Of a row of its track."""
        fit = self._fit(body, of_angle=False) if self.fitted else None
        return fit.curve.noise if fit else 0.0

    @cached_property
    def up(self) -> int:
        """The sign of y, upward."""
        return -1 if self.scene.y_down else 1

    def _seed(self, body: int) -> tuple[int, int] | None:
        return (self.draw, body) if self.draw else None

    def _fit(self, body: int, of_angle: bool) -> Fit | None:
        scene, fits = self.scene, self.known
        if (body, of_angle) in fits:
            return fits[body, of_angle]
        points = scene.in_source_units(scene.tracks[:, body])
        if of_angle and scene.angles is not None:  # as the arc that its rim covers
            points = scene.angles[:, body, None] * np.array([self.radius(body), 0.0])
        seen = ~np.isnan(points).any(axis=1)
        if seen.sum() < 2:
            return None
        times, points = scene.frame_times[seen], points[seen]
        if of_angle:
            points = np.unwrap(points, period=2 * np.pi * self.radius(body), axis=0)
        stays, bridged = not np.isnan(self.world.positions[-1, body, 0]), max(BRIDGED, 3 * scene.frame_time)
        first = 0.0 if times[0] < bridged else times[0]
        last = scene.duration if stays and scene.duration - times[-1] < bridged else times[-1]
        hits = [hit.time for hit in hits_of(self.world, body)]
        least = (2 * FILM_NOISE if self.scene.video else LEAST_NOISE) * self.radius(body)
        fit = fits[body, of_angle] = Fit(times, points, (first, last), least, hits)
        return fit
