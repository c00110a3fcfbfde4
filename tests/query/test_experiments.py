"""School experiments, with the contacts, links and slips of real ones. Queries stand in for words."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

from physicsformer import Query
from physicsformer.mechanics.worlds.world_model import WorldModel
from physicsformer.query.explain import response
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.names.matcher import Names
from tests.support import experiments as e
from tests.support.flat_worlds import PHYSICS

BALL, BLOCK = (
    {"object": "ball", "radius": 0.02},
    {"object": "block", "outline": [[-0.04, -0.02], [0.04, -0.02], [0.04, 0.02], [-0.04, 0.02]]},
)
DOWNHILL, PRESSING = e.G * np.sin(np.radians(20)), e.G * np.cos(np.radians(20))
WALL = {"name": "wall", "line": [[1.5, -1], [1.5, 1]]}
SCENES = {
    "soft": lambda: e.carts(e.bumper),
    "sticking": lambda: e.carts(e.velcro),
    "magnetic": lambda: e.carts(e.magnet),
    "one axis": lambda: e.carts(e.hard, columns=("x",)),
    "too small": lambda: e.carts(e.hard, objects=e.discs(0.04, "red cart", "blue cart")),
    "too large": lambda: e.carts(e.hard, objects=e.discs(0.06, "red cart", "blue cart")),
    "bouncing": e.bouncing,
    "rounded times": lambda: e.bouncing(times=lambda exact: exact.round(2)),
    "low floor": lambda: e.bouncing(floor=-0.008),
    "rolling": lambda: e.on_slope(DOWNHILL / 1.4, BALL, slip=0.002, noise=1e-3),
    "sliding": lambda: e.on_slope(DOWNHILL - 0.15 * PRESSING, BLOCK),
    "unscaled slide": lambda: e.on_slope(DOWNHILL - 0.15 * PRESSING, BLOCK, scale=None),
    "pendulum": e.pendulum,
    "spring": e.spring,
    "thrown": e.thrown,
    "standing": lambda: e.tower(thrown=False),
    "unscaled tower": lambda: e.tower(thrown=False, scale=None),
    "toppled": e.tower,
    "row": e.row,
    "tilted": lambda: e.scene(
        {"puck": lambda t: (0.1 * t**2, 0.1 * t)}, 2, objects=e.discs(0.03, "puck"), fixed=[WALL]
    ),
    "slow": lambda: e.scene({"puck": lambda t: (0.3 * t, 0)}, 1, objects=e.discs(0.03, "puck"), fixed=[WALL]),
}
MASS_RATIO, PERIOD = "mass [blue cart] to [red cart]", 2 * np.pi * np.sqrt(0.6 / e.G) * (1 + 0.25**2 / 16)


@cache
def worlds(name):
    return WorldModel(PHYSICS, SCENES[name]())


def ask(name, query):
    return response.answer(response.Read(query, Query.parse(query)), (), worlds(name), Names(worlds(name).scene))


@pytest.mark.parametrize(
    ("name", "query", "value"),
    [
        ("soft", MASS_RATIO, approx(2.5, rel=0.03)),
        ("soft", "mass [blue cart]", approx(1, rel=0.03)),
        ("soft", "whether conserved energy all", True),
        ("soft", "impulse [blue cart]", approx(0.4, rel=0.03)),
        ("soft", "speed [blue cart] after any hit any with sticking", approx(0.2, rel=0.05)),
        ("sticking", MASS_RATIO, approx(2.5, rel=0.03)),
        ("sticking", "whether [red cart] stick [blue cart]", True),
        ("sticking", "relative loss energy all", approx(1 / 1.4, rel=0.03)),
        ("sticking", "speed [blue cart] after any hit any with elastic", approx(0.4, rel=0.05)),
        ("magnetic", "whether any hit any", True),
        ("magnetic", MASS_RATIO, approx(2.5, rel=0.05)),
        ("one axis", "when any hit any", approx(0.5 / 0.7, abs=0.02)),
        ("too small", "when any hit any", approx(0.5 / 0.7, abs=0.02)),
        ("too large", MASS_RATIO, approx(2.5, rel=0.05)),
        ("bouncing", "times it bounce", 3),
        ("bouncing", "speed before it land", approx(np.sqrt(2 * e.G * 0.8), rel=0.01)),
        ("bouncing", "when it land with gravity Moon", approx(np.sqrt(2 * 0.8 / 1.62), rel=0.02)),
        ("bouncing", "greatest height after it bounce with height twice", approx(1.6 * 0.49, rel=0.04)),
        ("rounded times", "restitution", approx(0.7, abs=0.01)),
        ("low floor", "restitution", approx(0.7, abs=0.01)),
        ("low floor", "height at start", approx(0.8, abs=0.004)),
        ("rolling", "times it hit [ramp]", 0),
        ("rolling", "steepness", approx(20, abs=0.3)),
        ("sliding", "friction", approx(0.15, abs=0.01)),
        ("sliding", "acceleration with friction zero", approx(DOWNHILL, rel=0.03)),
        ("pendulum", "gravity", approx(e.G, rel=0.02)),
        ("pendulum", "period", approx(PERIOD, rel=0.005)),
        ("pendulum", "ratio period with length 4", approx(2, rel=0.02)),
        ("pendulum", "where x next 1 s", approx(0.6 * np.sin(0.25 * np.cos(2 * np.pi * 5 / PERIOD)), abs=0.01)),
        ("spring", "stiffness", approx(20, rel=0.02)),
        ("spring", "ratio period with stiffness 4", approx(0.5, rel=0.02)),
        ("spring", "whether same period with gravity Mars", True),
        ("thrown", "gravity", approx(e.G, rel=0.02)),
        ("thrown", "when it land next", approx(1.57, abs=0.02)),
        ("standing", "when [box 2] hit [floor] remove [box 1]", approx(1.5 + np.sqrt(2 * 0.06 / e.G), abs=0.02)),
        ("unscaled tower", "whether [box 2] hit [floor] remove [box 1]", True),
        ("toppled", "whether [box 4] fall", True),
        ("toppled", "whether [box 4] fall without [ball]", False),
        ("row", "whether [cue ball] cause [blue ball] start", True),
        ("row", "mass [blue ball] to [cue ball]", approx(1, abs=0.08)),
        ("row", "which ? enter any", ["blue ball"]),
        ("row", "whether [blue ball] leave [pocket] with [cue ball] faster", False),
        ("tilted", "when it hit [wall] next", approx(np.sqrt(14.7), abs=0.1)),
        ("slow", "when it hit [wall] next", approx(4.9, abs=0.2)),
    ],
)
def test_an_answer_is_the_truth(name, query, value):
    assert ask(name, query).value == value


def test_a_push_at_a_distance_is_told_as_such():
    assert "without touching" in ask("magnetic", "whether any hit any").text


def test_what_a_clip_cannot_show_stays_open():
    gravity = worlds("unscaled slide").properties["gravity"]
    assert gravity.low < -1.2 * e.G and gravity.high > -0.85 * e.G
    with pytest.raises(Refusal, match="cannot show gravity"):
        ask("unscaled tower", "gravity")


def test_a_measure_of_nothing_is_refused():
    with pytest.raises(Refusal, match="whose acceleration"):
        ask("slow", "least displacement only ( seventh ? still before least acceleration y )")


def test_a_number_in_a_unit_needs_a_scale_and_an_energy_a_mass():
    with pytest.raises(Refusal, match="scale"):
        ask("unscaled slide", "distance unit cm")
    with pytest.raises(Refusal, match="mass"):
        ask("bouncing", "energy at 0.2 s")
