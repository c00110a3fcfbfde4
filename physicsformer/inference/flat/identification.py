"""System identification: the properties under which the learned dynamics best replay a clip, and how sure they are.

Each kind of world that the model knows is fitted by Gauss-Newton steps from its prior. The curvature at the best fit
gives the spread, and the kinds are weighed by their evidence.

Shapes: N objects, P properties, F of them fitted.
"""

from dataclasses import dataclass, field

import numpy as np

from physicsformer.inference.flat import properties as p
from physicsformer.inference.flat.clip import Clip
from physicsformer.inference.flat.dynamics import STEP, Dynamics
from physicsformer.inference.flat.filtering import ModelError, Replay, replay
from physicsformer.inference.flat.forces import VY

PRIOR_TAILS = 3.0
NUDGE = 0.04  # of a property's spread, for derivatives
FIRST_ERROR = ModelError(flight=0.004, hit=0.1)
ERRORS = {"flight": np.geomspace(2e-4, 0.05, 7), "hit": np.geomspace(0.008, 0.4, 6)}
ROUNDS = (4, 3)  # of Gauss-Newton steps, before and after the model's own error is measured
OUTCLASSED = 25.0  # in nats; a kind this far behind after the first round is dropped
GRIP_STARTS = (-0.8, -0.65, -0.45, 0, 1, 3)  # in spreads from the centre
TRIES = 48


@dataclass(frozen=True, eq=False)
class Posterior:
    kind: str
    values: np.ndarray  # [P], the likeliest
    root: np.ndarray  # [P, F]; times standard normal numbers, it gives a sample's offset from them
    error: ModelError
    cost: float  # the negative log of the kind's weight and evidence

    @property
    def spread(self) -> np.ndarray:
        return np.linalg.norm(self.root, axis=1)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """By rejection. To clip one property would undo its balance with others, such as drag's with braking."""
        tries = self.values + rng.standard_normal((TRIES, self.root.shape[1])) @ self.root.T
        low, high = p.limits(len(p.split(self.values)[1]))
        beyond = np.abs(tries - tries.clip(low, high)) / (self.spread + 1e-12)
        return within_limits(tries[beyond.sum(axis=1).argmin()])


def within_limits(values: np.ndarray) -> np.ndarray:
    return values.clip(*p.limits(len(p.split(values)[1])))


def dynamics_of(clip: Clip, values: np.ndarray, weights: np.ndarray, noise: float = 0.0) -> Dynamics:
    law, own = p.split(values.copy())
    bodies = np.c_[own, np.zeros(len(own))]
    _, gyration, radius_squared = clip.inertia.T
    law[p.DEAD_SPEED] = max(law[p.DEAD_SPEED], 2 * STEP * abs(law[p.GRAVITY]))  # or else what rests would hop
    light = 1 / masses_of(clip, values)
    bodies[:, p.INVERSE_MASS], bodies[:, p.INVERSE_INERTIA] = (
        light,
        light / (gyration + law[p.GYRATION] * radius_squared),
    )
    bodies[:, p.INVERSE_ROLL] = light / p.ROLLING_INERTIA * (law[p.GRIP] > 0) * (radius_squared > 0)
    return Dynamics(clip.shapes, law, bodies, weights, noise)


def masses_of(clip: Clip, values: np.ndarray) -> np.ndarray:
    return clip.inertia[:, 0] * np.exp(p.split(values)[1][:, p.LOG_DENSITY])


def replay_with(clip: Clip, values: np.ndarray, weights: np.ndarray, error: ModelError) -> Replay:
    spins = p.split(values)[1][:, p.FIRST_SPIN].copy()
    return replay(clip.tracks, dynamics_of(clip, values, weights), spins, error)


def identify(clip: Clip, priors: list[p.Prior], weights: np.ndarray) -> list[Posterior]:
    """The kinds of world that the clip leaves open, likeliest first."""
    fits = [_Fit(clip, prior, weights) for prior in priors]
    for steps in ROUNDS:
        for fit in fits:
            fit.descend(steps)
            fit.measure_error()
        found = sorted(((fit.posterior(), fit) for fit in fits), key=lambda pair: pair[0].cost)
        fits = [fit for posterior, fit in found if posterior.cost < found[0][0].cost + OUTCLASSED]
    return [posterior for posterior, fit in found if fit in fits]


def belief(clip: Clip, prior: p.Prior) -> tuple[np.ndarray, np.ndarray]:
    """The prior's centre and spread [P], with what the scene tells outright, and no spread where it cannot matter."""
    centre, spread = prior.vectors([body.shape for body in clip.scene.bodies], clip.units.time)
    (law, own), (law_spread, own_spread) = p.split(centre), p.split(spread)
    if prior.view == "side":
        law[p.GRAVITY] = _falling(clip) or law[p.GRAVITY]
        law_spread[p.GRAVITY] = 0.15 * abs(law[p.GRAVITY])
    densities = np.log([body.mass for body in clip.scene.bodies] / clip.inertia[:, 0])
    if (told := ~np.isnan(densities)).any():
        own[told, p.LOG_DENSITY], own_spread[told, p.LOG_DENSITY] = densities[told] - densities[told].mean(), 0
    starts = clip.tracks.states[clip.tracks.spans[:, 0], np.arange(len(own))]
    own_spread[~starts[:, 3:5].any(axis=1), p.FIRST_SPIN] = 0
    return centre, spread


def _falling(clip: Clip) -> float:
    """The vertical acceleration that explains the most of all change of vertical speed. Supports only lessen it."""
    tracks = clip.tracks
    smooth = ~tracks.kinks[:-1].any(axis=-1) & (tracks.variance[:-1] < 0.05**2) & (tracks.variance[:-1] > 0)
    rates = (np.diff(tracks.states[..., VY], axis=0) / np.diff(tracks.times)[:, None])[smooth]
    candidates = np.quantile(rates, np.linspace(0.01, 0.99, 99), method="nearest") if len(rates) else np.zeros(1)
    support = (np.abs(rates - candidates[:, None]) < 0.1 * np.abs(candidates[:, None])).sum(axis=1)
    return float(candidates[np.argmax(support * np.abs(candidates) ** 1.5)])


@dataclass(eq=False)
class _Fit:
    clip: Clip
    prior: p.Prior
    weights: np.ndarray
    error: ModelError = FIRST_ERROR
    idle: set[int] = field(default_factory=set)  # properties on which the replay was found not to depend

    def __post_init__(self) -> None:
        self.centre, self.spread = belief(self.clip, self.prior)
        self.free, self.values = np.flatnonzero(self.spread), within_limits(self.centre)
        self.curvature = np.eye(len(self.free))
        if self.spread[p.GRIP]:  # a skid's length is too far from linear in it for a local search
            starts = np.tile(self.values, (len(GRIP_STARTS), 1))
            starts[:, p.GRIP] = self.centre[p.GRIP] + self.spread[p.GRIP] * np.array(GRIP_STARTS)
            starts[:, p.GRIP] = starts[:, p.GRIP].clip(min=self.centre[p.GRIP] / 8)
            self.values = min(starts, key=lambda values: self._unlikeliness(values, self.error))

    def descend(self, steps: int) -> None:
        """Levenberg-Marquardt, in units of each property's spread. A property at one of its limits stays there."""
        misses, damping, (low, high) = self._misses(self.values), 0.02, p.limits(len(self.clip.scene.bodies))
        self.idle.clear()
        for _ in range(steps):
            slopes = np.stack([self._slope(k, misses, high) for k in self.free], axis=1)
            offsets = self._offsets(self.values)
            stiffness = (PRIOR_TAILS + 1) / (PRIOR_TAILS + offsets**2)
            self.curvature, pull = slopes.T @ slopes + np.diag(stiffness), -slopes.T @ misses - stiffness * offsets
            loose = ~((self.values <= low)[self.free] & (pull < 0) | (self.values >= high)[self.free] & (pull > 0))
            curvature, cost = self.curvature[loose][:, loose], self._cost(self.values, misses)
            for _ in range(5):
                trial, change = (
                    self.values.copy(),
                    np.linalg.solve(curvature + damping * np.diag(curvature.diagonal()), pull[loose]),
                )
                trial[self.free[loose]] += change * self.spread[self.free[loose]]
                trial_misses = self._misses(trial := within_limits(trial))
                if (gain := cost - self._cost(trial, trial_misses)) > 0:
                    self.values, misses, damping = trial, trial_misses, damping / 4
                    break
                damping = 6 * damping + 0.02
            if gain < 0.3:
                return

    def measure_error(self) -> None:
        for name, levels in ERRORS.items():
            errors = [self.error._replace(**{name: level}) for level in levels]
            self.error = min(errors, key=lambda error: self._unlikeliness(self.values, error))

    def posterior(self) -> Posterior:
        root = np.zeros((len(self.values), len(self.free)))
        factor = np.linalg.cholesky(np.linalg.inv(self.curvature))
        root[self.free] = self.spread[self.free, None] * factor
        occam = -np.log(factor.diagonal() * np.sqrt((PRIOR_TAILS + 1) / PRIOR_TAILS)).sum()
        cost = (
            self._unlikeliness(self.values, self.error)
            + self._cost(self.values, np.zeros(0))
            + occam
            - np.log(self.prior.weight)
        )
        return Posterior(self.prior.name, self.values, root, self.error, float(cost))

    def _slope(self, k: int, misses: np.ndarray, high: np.ndarray) -> np.ndarray:
        if k in self.idle:
            return np.zeros_like(misses)
        nudge, values = NUDGE if self.values[k] + NUDGE * self.spread[k] <= high[k] else -NUDGE, self.values.copy()
        values[k] += nudge * self.spread[k]
        change = self._misses(values) - misses
        if np.abs(change).max(initial=0) < 1e-4:
            self.idle.add(k)
        return np.where(np.abs(change) < 1, change, 0) / nudge  # a leap is a contact that came or went, and no slope

    def _misses(self, values: np.ndarray) -> np.ndarray:
        return replay_with(self.clip, values, self.weights, self.error).misses.ravel()

    def _offsets(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre)[self.free] / self.spread[self.free]

    def _cost(self, values: np.ndarray, misses: np.ndarray) -> float:
        return float(misses @ misses + (PRIOR_TAILS + 1) * np.log1p(self._offsets(values) ** 2 / PRIOR_TAILS).sum()) / 2

    def _unlikeliness(self, values: np.ndarray, error: ModelError) -> float:
        replayed = replay_with(self.clip, values, self.weights, error)
        return float((replayed.misses**2).sum() / 2 + replayed.vagueness)
