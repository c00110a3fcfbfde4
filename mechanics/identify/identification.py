"""System identification: the properties under which the engine best replays a clip, and how sure they are.

Each kind of world that the model knows is fitted by Gauss-Newton steps from its prior. The curvature at the best fit
gives the spread, and the kinds are weighed by their evidence.

Shapes: N objects, P properties, F of them fitted.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.engine.dynamics import STEP, Dynamics
from physicsformer.mechanics.engine.forces import VX, VY
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.kalman import ModelError, Replay, replay

PRIOR_TAILS, DRAW_TAILS = 3.0, 6.0  # degrees of freedom of Student's t
TEMPERATURE = 2.5  # a clip's rows are not as independent as the likelihood takes them to be
ALIKE = 0.03  # the least spread of the log of densities
NUDGE = 0.04  # of a property's spread, for derivatives
ERRORS = {
    "flight": (0.0002, 0.0007, 0.0014, 0.0028, 0.0055, 0.011, 0.022, 0.044),
    "hit": (0.008, 0.018, 0.04, 0.09, 0.2, 0.4),
}
FIRST_ERROR = ModelError(flight=0.0028, hit=0.2)
ROUNDS = (3, 3, 2)  # of Gauss-Newton steps; between them the model's own error is measured
OUTCLASSED = 25.0  # in nats; a kind this far behind after a round is dropped
GRIP_STARTS = (-0.8, -0.65, -0.45, 0, 1, 3)  # in spreads from the centre
GRAVITY_STARTS = (1, 1.6, 2.5, 4, 6.5, 10)  # times the plainest fall, which may have been one down a ramp
WEAKEST_GRAVITY = 1e-3
LEAST_GAIN = 0.3  # in nats, for a step to be followed by another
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
        tails = np.sqrt(DRAW_TAILS / rng.chisquare(DRAW_TAILS))
        tries = self.values + tails * rng.standard_normal((TRIES, self.root.shape[1])) @ self.root.T
        low, high = p.limits(len(p.split(self.values)[1]))
        beyond = np.abs(tries - tries.clip(low, high)) / (self.spread + 1e-12)
        return within_limits(tries[beyond.sum(axis=1).argmin()])


def within_limits(values: np.ndarray) -> np.ndarray:
    return values.clip(*p.limits(len(p.split(values)[1])))


def dynamics_of(clip: Clip, values: np.ndarray, noise: float = 0.0) -> Dynamics:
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
    return Dynamics(clip.shapes, law, bodies, noise)


def masses_of(clip: Clip, values: np.ndarray) -> np.ndarray:
    return clip.inertia[:, 0] * np.exp(p.split(values)[1][:, p.LOG_DENSITY])


def replay_with(clip: Clip, values: np.ndarray, error: ModelError) -> Replay:
    spins = p.split(values)[1][:, p.FIRST_SPIN].copy()
    return replay(clip.tracks, dynamics_of(clip, values), spins, error)


def identify(clip: Clip, priors: list[p.Prior]) -> list[Posterior]:
    """The kinds of world that the clip leaves open, likeliest first."""
    fits = [_Fit(clip, prior) for prior in priors]
    for steps in ROUNDS:
        for fit in fits:
            fit.improve(steps)
        found = sorted(((fit.posterior(), fit) for fit in fits), key=lambda pair: pair[0].cost)
        fits = [fit for posterior, fit in found if posterior.cost < found[0][0].cost + OUTCLASSED]
    return [posterior for posterior, fit in found if fit in fits]


def belief(clip: Clip, prior: p.Prior) -> tuple[np.ndarray, np.ndarray]:
    """The prior's centre and spread [P], with what the scene tells outright, and no spread where it cannot matter."""
    centre, spread = prior.vectors([body.shape for body in clip.scene.bodies], clip.units.time)
    own, own_spread = p.split(centre)[1], p.split(spread)[1]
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


def _slowing(clip: Clip) -> float:
    """How fast objects usually lose speed between hits."""
    tracks = clip.tracks
    speeds, gliding = np.linalg.norm(tracks.states[..., VX : VY + 1], axis=-1), tracks.variance[1:] > 0
    rates = -np.diff(speeds, axis=0) / np.diff(tracks.times)[:, None]
    return float(np.median(rates[gliding])) if gliding.any() else 0.0


class _Fit:
    """One kind of world, fitted in units of each property's spread."""

    def __init__(self, clip: Clip, prior: p.Prior) -> None:
        self.clip, self.prior, self.error = clip, prior, FIRST_ERROR
        (self.centre, self.spread), self.settled = belief(clip, prior), False
        self.free, self.values = np.flatnonzero(self.spread), within_limits(self.centre)
        self.information, (self.low, self.high) = np.zeros((len(self.free),) * 2), p.limits(len(clip.scene.bodies))
        # These three may lie too far off for a local search.
        if self.spread[p.BRAKING] and (slowing := _slowing(clip)) > self.centre[p.BRAKING] + 2 * self.spread[p.BRAKING]:
            self._scan(p.BRAKING, np.array([self.centre[p.BRAKING], slowing, 2 * slowing]))
        if self.spread[p.GRIP]:
            grips = self.centre[p.GRIP] + self.spread[p.GRIP] * np.array(GRIP_STARTS)
            self._scan(p.GRIP, grips.clip(min=self.centre[p.GRIP] / 8))
        if prior.view == "side" and not prior.per_second:  # only an adapted prior knows which way is down
            self.spread[p.GRAVITY], usual = np.inf, prior.centre["gravity"]
            strengths = np.r_[_falling(clip) * np.array(GRAVITY_STARTS), usual, -usual]
            self._scan(p.GRAVITY, strengths[(abs(strengths) > WEAKEST_GRAVITY) & (abs(strengths) < 1 / STEP / 4)])
            self.centre[p.GRAVITY], self.spread[p.GRAVITY] = self.values[p.GRAVITY], 0.2 * abs(self.values[p.GRAVITY])

    def improve(self, steps: int) -> None:
        """One round, unless the last one changed nothing."""
        if not self.settled:
            error, converged = self.error, self.descend(steps)
            self.measure_error()
            self.measure_densities()
            self.settled = converged and self.error == error

    def descend(self, steps: int) -> bool:
        """Levenberg-Marquardt; True if it converged. A property at one of its limits stays until it is pulled back."""
        (misses, cost), damping, idle = self._try(self.values, self.error), 0.02, set[int]()
        for _ in range(steps if len(self.free) else 0):
            slopes = np.stack([self._slope(k, misses, idle) for k in self.free.tolist()], axis=1)
            offsets, before = self._offsets(self.values), cost
            stiffness = (PRIOR_TAILS + 1) / (PRIOR_TAILS + offsets**2)
            self.information, pull = slopes.T @ slopes, -slopes.T @ misses - stiffness * offsets
            loose = np.where(pull < 0, (self.values > self.low)[self.free], (self.values < self.high)[self.free])
            curvature, moved = (self.information + np.diag(stiffness))[loose][:, loose], self.free[loose]
            for _ in range(5):
                trial, damped = self.values.copy(), curvature + damping * np.diag(curvature.diagonal())
                trial[moved] += np.linalg.solve(damped, pull[loose]) * self.spread[moved]
                if (tried := self._try(trial := within_limits(trial), self.error))[1] < cost:
                    self.values, (misses, cost), damping = trial, tried, damping / 4
                    break
                damping = 6 * damping + 0.02
            if before - cost < LEAST_GAIN:
                return True
        return not len(self.free)

    def measure_error(self) -> None:
        """Climb or descend each ladder of errors for as long as that explains the clip better."""
        cost = cache(lambda error: self._try(self.values, error)[1])
        for name, levels in ERRORS.items():
            rungs = [self.error._replace(**{name: level}) for level in levels]
            k = rungs.index(self.error)
            while (best := min(range(max(k - 1, 0), min(k + 2, len(rungs))), key=lambda n: (cost(rungs[n]), n))) != k:
                k = best
            self.error = rungs[k]

    def measure_densities(self) -> None:
        """Where the objects that collided are alike, so may the others be, and the reverse."""
        densities = p.split(np.arange(len(self.values)))[1][:, p.LOG_DENSITY]
        spread, offsets = self.posterior().spread[densities], (self.values - self.centre)[densities]
        known = 1 - (spread / np.maximum(self.spread[densities], 1e-9)).clip(max=1) ** 2
        if (fitted := self.spread[densities] > 0).any():
            usual = self.prior.spread["log density"]
            typical = np.sqrt((usual**2 + (offsets[fitted] ** 2).sum()) / (1 + known[fitted].sum()))
            self.spread[densities[fitted]] = max(typical, ALIKE)

    def posterior(self) -> Posterior:
        root, prior = np.zeros((len(self.values), len(self.free))), np.eye(len(self.free))
        covariance = np.linalg.inv(self.information / TEMPERATURE + prior)
        root[self.free] = self.spread[self.free, None] * np.linalg.cholesky(covariance)
        occam = np.linalg.slogdet(self.information + prior)[1] / 2
        cost = self._try(self.values, self.error)[1] + occam - np.log(self.prior.weight)
        return Posterior(self.prior.name, self.values, root, self.error, float(cost))

    def _scan(self, k: int, choices: np.ndarray) -> None:
        starts = np.tile(self.values, (len(choices), 1))
        starts[:, k] = choices
        self.values = min(starts, key=lambda values: self._try(values, self.error)[1])

    def _slope(self, k: int, misses: np.ndarray, idle: set[int]) -> np.ndarray:
        """`idle` gathers the properties on which the replay does not depend."""
        if k in idle:
            return np.zeros_like(misses)
        nudge, values = NUDGE if self.values[k] + NUDGE * self.spread[k] <= self.high[k] else -NUDGE, self.values.copy()
        values[k] += nudge * self.spread[k]
        change = replay_with(self.clip, values, self.error).misses.ravel() - misses
        if np.abs(change).max(initial=0) < 1e-4:
            idle.add(k)
        return np.where(np.abs(change) < 1, change, 0) / nudge  # a leap is a contact that came or went, and no slope

    def _offsets(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre)[self.free] / self.spread[self.free]

    def _try(self, values: np.ndarray, error: ModelError) -> tuple[np.ndarray, float]:
        """The replay's misses, and the negative log of the likelihood times the prior."""
        replayed = replay_with(self.clip, values, error)
        unusual = (PRIOR_TAILS + 1) * np.log1p(self._offsets(values) ** 2 / PRIOR_TAILS).sum()
        return replayed.misses.ravel(), float(((replayed.misses**2).sum() + unusual) / 2 + replayed.vagueness)
