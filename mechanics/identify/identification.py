"""System identification: the properties under which the engine best replays a clip, and how sure they are.

Each kind of world that the model knows is fitted, and the kinds are weighed by their evidence.

Shapes: D draws, N objects.
"""

from copy import copy
from functools import cached_property

import numpy as np
from scipy.special import softmax

from physicsformer.core.errors import UserError
from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.identify.clip import Clip
from physicsformer.mechanics.identify.extensions import proposals
from physicsformer.mechanics.identify.fit import TEMPERATURE, Fit, Posterior
from physicsformer.mechanics.identify.kalman import ModelError
from physicsformer.mechanics.identify.parameters import Parameters, masses_of
from physicsformer.mechanics.identify.physics import Physics
from physicsformer.mechanics.identify.survey.gravity import friction_of

ROUNDS = (3, 3, 2)  # of Gauss-Newton steps; between them the model's own error is measured
OUTCLASSED = 25.0  # in nats; a kind this far behind after a round is dropped
WORTH_FITTING, WORTH_KEEPING = 3.0, 12.0  # what further terms must gain, as they are proposed and when fitted
DRAWS = 256
UNWEIGHED = 0.7  # the spread of the log of a mass that no hit bears on


class Identification:
    """Nothing is fitted until it is needed, and nothing twice."""

    def __init__(self, clip: Clip, physics: Physics) -> None:
        self.clip, self.physics = clip, physics

    @cached_property
    def posteriors(self) -> list[Posterior]:
        """The kinds of world that the clip leaves open, likeliest first."""
        if not (fits := [Fit(self.clip, prior) for prior in self.physics.priors if prior.view == self.clip.view]):
            raise UserError(f"this model knows no world under the view {self.clip.view!r}")
        found = _race(fits)
        if (extended := _extended(found[0][1])) is not found[0][1]:
            found = _race([extended, *(fit for _, fit in found)], ())
        return [posterior for posterior, _ in found]

    def draw(self, sample: int) -> tuple[Parameters, ModelError]:
        """Sample 0 is the likeliest."""
        if not sample:
            return self.posteriors[0].likeliest, self.posteriors[0].error
        rng = np.random.default_rng([0, sample])
        posterior = self.posteriors[int(np.searchsorted(self._odds, rng.random()))]
        return self._with_any_gravity(posterior.draw(rng), rng), posterior.error

    @cached_property
    def draws(self) -> list[Parameters]:
        return [self.draw(sample)[0] for sample in range(DRAWS)]

    def masses(self, parameters: Parameters) -> np.ndarray:
        """In kilograms where any was given, and otherwise as multiples of their geometric mean."""
        masses, told = masses_of(self.clip, parameters), np.array([body.mass for body in self.clip.scene.bodies])
        ratios = 1 / masses if np.isnan(told).all() else (told / masses)[~np.isnan(told)]
        return masses * np.exp(np.log(ratios).mean())

    def likeliest_masses(self) -> np.ndarray:
        return self.masses(self.posteriors[0].likeliest)

    def mass_draws(self, any_hit: bool) -> np.ndarray:
        """[D, N]. With no hit between objects, nothing says that they are of like stuff."""
        draws, told = (
            [own._replace(values=own.values.copy()) for own in self.draws],
            np.array([body.mass for body in self.clip.scene.bodies]),
        )
        for own, offsets in zip(
            draws[1:], np.random.default_rng(0).normal(0, UNWEIGHED, (DRAWS, len(told))), strict=False
        ):
            p.split(own.properties)[1][:, p.LOG_DENSITY] += offsets * np.isnan(told) * (not any_hit)
        return np.array([self.masses(own) for own in draws])

    @cached_property
    def _odds(self) -> np.ndarray:
        return np.cumsum(softmax([-each.cost / TEMPERATURE for each in self.posteriors]))[:-1]

    def _with_any_gravity(self, parameters: Parameters, rng: np.random.Generator) -> Parameters:
        """Where the clip leaves gravity open, draw one, with the friction that then gives the same slide."""
        gravity, values = self.clip.findings.gravity, parameters.values
        if gravity and gravity.open and np.isclose(abs(values[p.GRAVITY]), gravity.size * self.clip.units.time**2):
            factor = rng.choice(gravity.open) / gravity.size
            values[p.GRAVITY] *= factor
            for ride in [ride for ride in self.clip.findings.rides if not ride.rolls][:1]:
                steady = friction_of(ride._replace(acceleration=0.0), 1.0)
                values[p.FIXED_FRICTION] = max(steady - (steady - values[p.FIXED_FRICTION]) / factor, 0)
        return parameters


def _race(fits: list[Fit], rounds: tuple[int, ...] = ROUNDS) -> list[tuple[Posterior, Fit]]:
    for steps in rounds or (0,):
        for fit in fits if steps else ():
            fit.improve(steps)
        found = sorted(((fit.posterior(), fit) for fit in fits), key=lambda pair: pair[0].cost)
        found = [pair for pair in found if pair[0].cost < found[0][0].cost + OUTCLASSED] or found[:1]
        fits = [fit for _, fit in found]
    return found


def _extended(fit: Fit) -> Fit:
    """With those further terms for which there is evidence."""
    for terms, properties in proposals(fit):
        trial = copy(fit)
        trial.extend(terms)
        trial.values[list(properties)] = list(properties.values())
        trial.measure_error()
        if trial.cost < fit.cost - WORTH_FITTING and _race([trial])[0][0].cost < fit.posterior().cost - WORTH_KEEPING:
            return _extended(trial)
    return fit
