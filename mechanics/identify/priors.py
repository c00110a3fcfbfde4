"""The model's priors: how each property is spread over the worlds that one schema deals. Nothing is simulated."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from physicsformer.data import state
from physicsformer.data.episode import Setup
from physicsformer.data.flat_episodes import corners
from physicsformer.data.schemas import flat
from physicsformer.data.schemas.tabletop import tabletop
from physicsformer.mechanics.engine import properties as p
from physicsformer.mechanics.identify.physics import Physics

SETUPS = 400  # of each schema
ROLLING_MASS = 3.5  # a rolling ball's deceleration is its floor's resistance to turning, times its radius, over this
GYRATION = 0.48, 0.06  # the engine has only spheres (0.4) for round objects; a disc has 0.5


def usual_physics() -> Physics:
    """The shipped model's."""
    rng = np.random.default_rng(0)
    kinds = [prior_of(name, [schema(rng) for _ in range(SETUPS)]) for name, schema in flat.SCHEMAS.items()]
    return Physics((*kinds, table_prior([tabletop(rng) for _ in range(SETUPS // 2)])))


def own_units(setup: Setup) -> tuple[float, float]:
    """A world's width in metres, and its top speed in metres a second: that of a launch, or of a fall after it."""
    moves = [not body.fixed for body in setup.bodies]
    width, start = 2 * np.mean([body.extents[0] for body in setup.bodies if not body.fixed]), setup.start[moves]
    drops = start[:, state.FLOOR_POSITION][:, 1] - setup.start[:, state.FLOOR_POSITION][:, 1].min() - 1.5 * width
    squares = (start[:, state.FLOOR_VELOCITY] ** 2).sum(axis=1) - 2 * setup.forces.gravity[1] * drops
    return float(width), float(np.sqrt(squares.max()))


def floor_grip(setup: Setup) -> float:
    """The deceleration of a ball that skids. The floor is the last body."""
    friction = (setup.bodies[-1].friction + setup.bodies[-2].friction) / 2
    return 0.0 if setup.planar else -setup.forces.gravity[2] * friction


def true_properties(setup: Setup, width: float, speed: float) -> np.ndarray:
    """As one vector, where the units of length and of speed are `width` metres and `speed` metres a second."""
    forces, objects, time = setup.forces, [body for body in setup.bodies if not body.fixed], width / speed
    walls, radius = [body for body in setup.bodies if body.fixed][:1], width / 2
    values = np.zeros(len(p.layout(len(objects))))
    law, own = p.split(values)
    resistance = 0.0 if setup.planar else forces.spin_drag[1]
    law[p.GRAVITY] = forces.gravity[1] * time / speed
    law[p.BRAKING] = (forces.floor_drag + resistance * radius / ROLLING_MASS) * time / speed
    law[p.DRAG], law[p.SQUARE_DRAG] = forces.drag * time, forces.drag * width
    law[p.SPIN_DRAG] = (forces.spin_drag[0] + forces.spin_drag[1] * radius / speed) * time
    law[p.GRIP], law[p.DEAD_SPEED] = floor_grip(setup) * time / speed, setup.bounce_threshold / speed
    bounces, law[p.FRICTION] = np.array([body.restitution for body in objects]), objects[0].friction
    law[p.BOUNCE], own[:, p.OWN_BOUNCE], law[p.GYRATION] = bounces.mean(), (bounces - bounces.mean()) / 2, GYRATION[0]
    for wall in walls:
        law[p.FIXED_BOUNCE] = (wall.restitution + law[p.BOUNCE]) / 2
        law[p.FIXED_FRICTION] = (wall.friction + law[p.FRICTION]) / 2

    areas = [b.extents[0] * b.extents[1] * (4 if corners(b) else np.pi) for b in objects]
    densities = np.log([body.mass for body in objects]) - np.log(areas)
    own[:, p.LOG_DENSITY] = densities - densities.mean()
    own[:, p.OWN_BRAKING] = [(forces.floor_drag_on(body) - forces.floor_drag) * time / speed for body in objects]
    start = setup.start[[not body.fixed for body in setup.bodies]].astype(float)
    rims = start[:, state.SPIN][:, 2] * radius / speed
    own[:, p.FIRST_SPIN] = np.where(start[:, state.FLOOR_VELOCITY].any(axis=1), rims, np.nan)  # of those that move
    return values


def prior_of(name: str, setups: Sequence[Setup]) -> p.Prior:
    """In each clip's own unit of time."""
    truths = [true_properties(setup, *own_units(setup)) for setup in setups]
    centre, spread = summarise(truths)
    spread["own bounce"] = 0.0  # too slight in these schemas to repay a fit for each object
    spread["gyration"] = GYRATION[1] * bool(centre["friction"])
    return p.Prior(name=name, view="side" if centre["gravity"] else "overhead", centre=centre, spread=spread)


def table_prior(setups: Sequence[Setup]) -> p.Prior:
    """Of our copy of CLEVRER's table, whose clock is known."""
    width = 2 * setups[0].bodies[0].extents[0]
    truths = [true_properties(setup, width, width) for setup in setups]
    by_shape = defaultdict(list)
    for setup, truth in zip(setups, truths, strict=True):
        for body, own in zip(setup.bodies, p.split(truth)[1], strict=True):
            by_shape[body.shape].append(own[p.OWN_BRAKING])
            own[p.OWN_BRAKING] = 0
    centre, spread = summarise(truths)
    own_braking = {shape: float(np.median(values)) for shape, values in sorted(by_shape.items())}
    return p.Prior(
        name="tabletop", view="clevrer", per_second=True, centre=centre, spread=spread, own_braking=own_braking
    )


def summarise(vectors: Sequence[np.ndarray]) -> tuple[dict[str, float], dict[str, float]]:
    """Each property's median, and half the width of its middle two thirds."""
    laws, owns = zip(*map(p.split, vectors), strict=True)
    low, centre, high = np.hstack(
        [np.nanquantile(np.vstack(part), [1 / 6, 0.5, 5 / 6], axis=0) for part in (laws, owns)]
    )
    return dict(zip(p.NAMES, centre.round(9).tolist(), strict=True)), dict(
        zip(p.NAMES, ((high - low) / 2).round(9).tolist(), strict=True)
    )
