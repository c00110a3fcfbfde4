"""One kind of world, fitted to a clip by Gauss-Newton steps from its prior. The curvature gives the spread.

Shapes: P parameters, F of them fitted.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.identify.belief import as_hits_suggest, belief, inert, slowing
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.kalman import ModelError
from physicsformer.mechanics.identify.parameters import Parameters, Term, link_terms, replay_with

PRIOR_TAILS, DRAW_TAILS = 3.0, 6.0  # degrees of freedom of Student's t
TEMPERATURE = 2.5  # a clip's rows are not as independent as the likelihood takes them to be
ALIKE = 0.03  # the least spread of the log of densities
NUDGE = 0.04  # of a parameter's spread, for derivatives
ERRORS = {
    "flight": (0.0002, 0.0007, 0.0014, 0.0028, 0.0055, 0.011, 0.022, 0.044),
    "hit": (0.008, 0.018, 0.04, 0.09, 0.2, 0.4),
}
FIRST_ERROR, SUGGESTED_ERROR = ModelError(flight=0.0028, hit=0.2), ModelError(flight=0.0028, hit=0.09)
GRIP_STARTS = (-0.8, -0.65, -0.45, 0, 1, 3)  # in spreads from the centre
FRICTION_STARTS = (1, 0.2, 0.5)  # times the usual, under which a block may stick where it is seen to slide
LEAST_GAIN = 0.3  # in nats, for a step to be followed by another
TRIES = 48


@dataclass(frozen=True, eq=False)
class Posterior:
    kind: str
    likeliest: Parameters
    root: np.ndarray  # [P, F]; times standard normal numbers, it gives a sample's offset from the likeliest
    limits: tuple[np.ndarray, np.ndarray]
    error: ModelError
    cost: float  # the negative log of the kind's weight and evidence

    @property
    def spread(self) -> np.ndarray:
        return np.linalg.norm(self.root, axis=1)

    def draw(self, rng: np.random.Generator) -> Parameters:
        """By rejection. To clip one property would undo its balance with others, such as drag's with braking."""
        tails = np.sqrt(DRAW_TAILS / rng.chisquare(DRAW_TAILS))
        tries = self.likeliest.values + tails * rng.standard_normal((TRIES, self.root.shape[1])) @ self.root.T
        beyond = np.abs(tries - tries.clip(*self.limits)) / (self.spread + 1e-12)
        return Parameters(tries[beyond.sum(axis=1).argmin()].clip(*self.limits), self.likeliest.terms)


class Fit:
    """It works in units of each parameter's spread."""

    def __init__(self, clip: Clip, prior: p.Prior) -> None:
        self.clip, self.prior, self.error, self.terms = clip, prior, FIRST_ERROR, tuple[Term, ...]()
        (self.centre, self.spread), (self.low, self.high) = belief(clip, prior), p.limits(len(clip.scene.bodies))
        self.values, self.inert = self.centre.clip(self.low, self.high), set(np.flatnonzero(inert(clip)).tolist())
        self.extend(dict.fromkeys(link_terms(clip), 0.0))
        self._start()

    def extend(self, terms: dict[Term, float]) -> None:
        """Add these terms, each from the given value."""
        self.terms, none = (*self.terms, *terms), np.zeros(len(terms))
        self.centre, self.spread = np.r_[self.centre, none], np.r_[self.spread, [term.spread for term in terms]]
        self.low, self.high = np.r_[self.low, none - np.inf], np.r_[self.high, none + np.inf]
        self.values, self.free = np.r_[self.values, list(terms.values())], np.flatnonzero(self.spread)
        self.information, self.settled = np.zeros((len(self.free),) * 2), False

    def improve(self, steps: int) -> None:
        """One round, unless the last one changed nothing."""
        if not self.settled:
            error, converged = self.error, self._descend(steps)
            self.measure_error()
            self._measure_densities()
            self.settled = converged and self.error == error

    def measure_error(self) -> None:
        """Climb or descend each ladder of errors for as long as that explains the clip better."""
        cost = cache(lambda error: self._try(self.values, error)[1])
        for name, levels in ERRORS.items():
            rungs = [self.error._replace(**{name: level}) for level in levels]
            k = rungs.index(self.error)
            while (best := min(range(max(k - 1, 0), min(k + 2, len(rungs))), key=lambda n: (cost(rungs[n]), n))) != k:
                k = best
            self.error = rungs[k]

    @property
    def cost(self) -> float:
        return self._try(self.values, self.error)[1]

    def posterior(self) -> Posterior:
        occam = np.linalg.slogdet(self.information + np.eye(len(self.free)))[1] / 2
        cost, likeliest = self.cost + occam - np.log(self.prior.weight), Parameters(self.values, self.terms)
        return Posterior(self.prior.name, likeliest, self._root(), (self.low, self.high), self.error, float(cost))

    def _start(self) -> None:
        """These may lie too far off for a local search."""
        centre, spread, gravity = self.centre, self.spread, self.clip.findings.gravity
        if (
            not gravity
            and spread[p.BRAKING]
            and (seen := slowing(self.clip)) > centre[p.BRAKING] + 2 * spread[p.BRAKING]
        ):
            self._scan(p.BRAKING, np.array([centre[p.BRAKING], seen, 2 * seen]))
        if spread[p.GRIP]:
            self._scan(p.GRIP, (centre[p.GRIP] + spread[p.GRIP] * np.array(GRIP_STARTS)).clip(min=centre[p.GRIP] / 8))
        if gravity and gravity.starts and not self.prior.per_second:
            self._scan(p.GRAVITY, gravity.down * np.array(gravity.starts) * self.clip.units.time**2)
            centre[p.GRAVITY], spread[p.GRAVITY] = self.values[p.GRAVITY], gravity.spread * abs(self.values[p.GRAVITY])
        if gravity and spread[p.FIXED_FRICTION] and not self.clip.findings.rides and p.FIXED_FRICTION not in self.inert:
            self._scan(p.FIXED_FRICTION, centre[p.FIXED_FRICTION] * np.array(FRICTION_STARTS))
        if self.clip.findings.meetings:
            values, count = self.values.copy(), len(self.values) - len(self.terms)
            values[:count] = as_hits_suggest(self.clip, values[:count], spread[:count])
            if self._try(values := values.clip(self.low, self.high), SUGGESTED_ERROR)[1] < self.cost:
                self.values, self.error = values, SUGGESTED_ERROR

    def _descend(self, steps: int) -> bool:
        """Levenberg-Marquardt; True if it converged. A property at one of its limits stays until it is pulled back."""
        (residuals, cost), damping, idle = self._try(self.values, self.error), 0.02, set(self.inert)
        for _ in range(steps if len(self.free) else 0):
            jacobian = np.stack([self._derivative(k, residuals, idle) for k in self.free.tolist()], axis=1)
            offsets, before = self._offsets(self.values), cost
            stiffness = (PRIOR_TAILS + 1) / (PRIOR_TAILS + offsets**2)
            self.information, pull = jacobian.T @ jacobian, -jacobian.T @ residuals - stiffness * offsets
            loose = np.where(pull < 0, (self.values > self.low)[self.free], (self.values < self.high)[self.free])
            curvature, moved = (self.information + np.diag(stiffness))[loose][:, loose], self.free[loose]
            for _ in range(5):
                trial, damped = self.values.copy(), curvature + damping * np.diag(curvature.diagonal())
                trial[moved] += np.linalg.solve(damped, pull[loose]) * self.spread[moved]
                if (tried := self._try(trial := trial.clip(self.low, self.high), self.error))[1] < cost:
                    self.values, (residuals, cost), damping = trial, tried, damping / 4
                    break
                damping = 6 * damping + 0.02
            if before - cost < LEAST_GAIN:
                return True
        return not len(self.free)

    def _measure_densities(self) -> None:
        """Where the objects that collided are alike, so may the others be, and the reverse."""
        densities = p.split(np.arange(len(self.values) - len(self.terms)))[1][:, p.LOG_DENSITY]
        spread, offsets = np.linalg.norm(self._root()[densities], axis=1), (self.values - self.centre)[densities]
        known = 1 - (spread / np.maximum(self.spread[densities], 1e-9)).clip(max=1) ** 2
        if (fitted := self.spread[densities] > 0).any():
            usual, before = self.prior.spread["log density"], self.spread[self.free]
            typical = np.sqrt((usual**2 + (offsets[fitted] ** 2).sum()) / (1 + known[fitted].sum()))
            self.spread[densities[fitted]] = max(typical, ALIKE)
            self.information = self.information * np.outer(*[self.spread[self.free] / before] * 2)

    def _root(self) -> np.ndarray:
        root = np.zeros((len(self.values), len(self.free)))
        covariance = np.linalg.inv(self.information / TEMPERATURE + np.eye(len(self.free)))
        root[self.free] = self.spread[self.free, None] * np.linalg.cholesky((covariance + covariance.T) / 2)
        return root

    def _scan(self, k: int, choices: np.ndarray) -> None:
        starts = np.tile(self.values, (len(choices), 1))
        starts[:, k] = choices
        self.values = min(starts, key=lambda values: self._try(values, self.error)[1])

    def _derivative(self, k: int, residuals: np.ndarray, idle: set[int]) -> np.ndarray:
        """`idle` gathers the parameters on which the replay does not depend."""
        if k in idle:
            return np.zeros_like(residuals)
        nudge, values = NUDGE if self.values[k] + NUDGE * self.spread[k] <= self.high[k] else -NUDGE, self.values.copy()
        values[k] += nudge * self.spread[k]
        change = replay_with(self.clip, Parameters(values, self.terms), self.error, False).residuals.ravel() - residuals
        sizes = np.abs(change)
        if sizes.max(initial=0) < 1e-4:
            idle.add(k)
        return np.where(sizes < 1, change, 0) / nudge  # a leap is a contact that came or went, and has no derivative

    def _offsets(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre)[self.free] / self.spread[self.free]

    def _try(self, values: np.ndarray, error: ModelError) -> tuple[np.ndarray, float]:
        """The replay's residuals, and the negative log of the likelihood times the prior."""
        replayed = replay_with(self.clip, Parameters(values, self.terms), error, False)
        residuals, unusual = replayed.residuals.ravel(), np.log1p(self._offsets(values) ** 2 / PRIOR_TAILS).sum()
        return residuals, float((residuals @ residuals + (PRIOR_TAILS + 1) * unusual) / 2 + replayed.log_spreads)
