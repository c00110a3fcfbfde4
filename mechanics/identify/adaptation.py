"""Priors from a user's own clips, by empirical Bayes: fit each clip, pool what the fits agree on, and fit them again.

An adapted prior counts time in seconds, since clips of one world share a clock.

Shapes: C clips, N objects, P properties.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from physicsformer.core.config import Config
from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.identify.belief import belief
from physicsformer.mechanics.worlds.world_model import WorldModel

USUAL_SHARE = 0.2  # of the clips, that a kind of world must explain best to be kept
NARROWEST = 0.25  # by how much one round may shrink a spread
LEAST_SPREAD = 0.03  # as a share of a property's size


class Fitted(Config):
    """One clip under its likeliest kind of world, in seconds. Each list is a vector [P]."""

    kind: str
    values: list[float]
    spread: list[float]
    prior_centre: list[float]
    prior_spread: list[float]


def fitted(model: WorldModel) -> Fitted:
    clip, best = model.observed, model.identification.posteriors[0]
    prior = next(prior for prior in model.physics.priors if prior.name == best.kind)
    properties = best.likeliest.properties
    to_seconds = np.array([clip.units.time**-each.rates for each in p.layout(len(clip.scene.bodies))])
    values, spread, centre, width = (
        np.array([properties, best.spread[: len(properties)], *belief(clip, prior)]) * to_seconds
    ).tolist()
    if not prior.per_second:  # its gravity was found by the survey, which the prior did not pull
        centre[p.GRAVITY], width[p.GRAVITY] = values[p.GRAVITY], 0.2 * abs(values[p.GRAVITY])
    return Fitted(kind=best.kind, values=values, spread=spread, prior_centre=centre, prior_spread=width)


def pooled(priors: Sequence[p.Prior], fits: Sequence[Fitted]) -> tuple[p.Prior, ...]:
    """`priors`, with those of the clips' views replaced by the kinds that the clips bear out."""
    by_name, counts = {prior.name: prior for prior in priors}, Counter(fit.kind for fit in fits)
    found = []
    for view in dict.fromkeys(prior.view for prior in priors):
        own = {name: count for name, count in counts.items() if by_name[name].view == view}
        usual = [name for name, count in own.items() if count >= USUAL_SHARE * sum(own.values())]
        found += [_pool(by_name[name], [fit for fit in fits if fit.kind == name]) for name in usual]
        found += [prior for prior in priors if prior.view == view and not usual]
    return tuple(found)


def _pool(prior: p.Prior, fits: Sequence[Fitted]) -> p.Prior:
    laws, owns = zip(*(_columns(fit) for fit in fits), strict=True)
    columns = [*np.stack(laws, axis=-1), *np.concatenate(owns, axis=-1)]
    centre, spread = {}, {}
    for each, column in zip(p.OF_WORLD + p.OF_OBJECT, columns, strict=True):
        middle, spread[each.name] = _pool_property(*column)
        centre[each.name] = float(np.clip(middle, each.low, each.high)) if each in p.OF_WORLD else 0.0
    return prior.model_copy(update={"centre": centre, "spread": spread, "per_second": True, "weight": len(fits)})


def _columns(fit: Fitted) -> tuple[np.ndarray, np.ndarray]:
    """Each property's four numbers: [of the world, 4] and [of an object, 4, N]."""
    laws, owns = zip(
        *(p.split(np.array(v)) for v in (fit.values, fit.spread, fit.prior_centre, fit.prior_spread)), strict=True
    )
    return np.stack(laws, axis=1), np.stack(owns).transpose(2, 0, 1)


def _pool_property(
    values: np.ndarray, spread: np.ndarray, centre: np.ndarray, width: np.ndarray
) -> tuple[float, float]:
    """A clip counts by how much it has narrowed its prior, and that prior's pull on it is first taken out."""
    told = np.where(width > 0, 1 - (spread / np.maximum(width, 1e-12)) ** 2, 0).clip(0, 1)
    if told.sum() < 1:
        return float(np.median(centre)), float(np.median(width[width > 0])) if width.any() else 0.0
    own = centre + (values - centre) / told.clip(min=0.3)
    middle = float(np.quantile(own, 0.5, weights=told, method="inverted_cdf"))
    scatter = np.quantile(np.hypot(values - middle, spread), 2 / 3, weights=told, method="inverted_cdf")
    return middle, float(max(scatter, NARROWEST * np.median(width[width > 0]), LEAST_SPREAD * abs(middle)))
