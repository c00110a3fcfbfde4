"""In every schema, what its name says happens. Body 0 is the floor; the rest are in the schema's order."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from physicsformer.data import state
from physicsformer.data.schemas.catalog import LEVELS, curriculum
from physicsformer.data.simulation import make_episode


class Story:
    def __init__(self, episode):
        self.bodies, self.hits, self.movable = episode.scene.bodies, episode.collisions(), episode.scene.movable
        motion = episode.scene.motion
        self.p, self.v, self.w = (motion[..., part] for part in (state.POSITION, state.VELOCITY, state.SPIN))
        self.x, self.y, self.z = np.moveaxis(self.p, -1, 0)
        self.turns = [Rotation.from_quat(q, scalar_first=True) for q in motion[..., state.ORIENTATION].swapaxes(0, 1)]
        self.tilt = np.degrees(np.arccos([turn.as_matrix()[:, 2, 2].clip(-1, 1) for turn in self.turns])).T
        self.speed, self.moved = np.linalg.norm(self.v, axis=-1), np.linalg.norm(self.p[-1] - self.p[0], axis=-1)
        self.landings = np.array([self.hits.get((0, i), np.nan) for i in self.movable])
        self.masses = np.array([body.mass for body in self.bodies])

    def around(self, pair, values):
        return values[self.hits[pair] - 1], values[self.hits[pair] + 2]

    def struck(self):
        return {i for pair in self.hits if 0 not in pair for i in pair}

    def stands(self):
        return self.moved.max() < 0.02

    def rise_over_range(self):
        return (self.z[:, 1].max() - self.z[0, 1]) / self.x[self.hits[0, 1], 1]

    def turned_by(self, pair, i):
        before, after = self.around(pair, self.v[:, i])
        return np.degrees(np.arctan2(np.linalg.norm(np.cross(before, after)), before @ after))

    def spread(self, frame, bodies):
        return np.linalg.norm(self.p[frame, bodies, :2] - self.p[0, bodies, :2].mean(axis=0), axis=-1)


def rising(values):
    return len(values) > 1 and (np.diff(values) > 0).all()


def slowing_by_friction(s):
    expected = [9.81 * (s.bodies[i].friction + s.bodies[0].friction) / 2 for i in s.movable]
    return np.allclose((s.speed[5] - s.speed[15])[1:] * 6, expected, rtol=0.1)


def keeps_its_spin(s):
    flights = [s.w[: int(landing) - 1, i] for i, landing in zip(s.movable, s.landings, strict=True)]
    return all(len(w) > 30 and np.allclose(w, w[0], atol=0.02) and np.linalg.norm(w[0]) > 3 for w in flights)


def swings_on_its_hinge(s):
    hinge = s.p[:, 1] + s.turns[1].apply([-s.bodies[1].extents[0], 0, 0])
    held = np.abs(hinge - hinge[0]).max() < 0.02 and s.tilt[:, 1].max() < 1
    return held and (1, 2) in s.hits and s.turns[1].magnitude().max() > 1


def rolls_down(s):
    return s.x[-1, 2] > 1.2 and np.isclose(s.speed[40, 2], s.w[40, 2, 1] * s.bodies[2].extents[0], rtol=0.05)


def in_the_air_together(s):
    return (s.z[12, 1:] > s.z[0, 1:] + 0.15).all() and (s.landings > 20).all() and np.ptp(s.landings) > 0


def passes_the_gap(s):
    at_the_gap = [s.y[np.abs(s.x[:, i]).argmin(), i] for i in s.movable]
    return {1, 2} <= s.struck() and (s.x[-1, 3:] > 0).all() and np.abs(at_the_gap).max() < 0.4


NAMESAKES = {
    "multi_drop": lambda s: len(s.landings) >= 3 and (s.landings > 15).all(),
    "varied_mass_drop": lambda s: np.ptp(s.landings) == 0 and s.masses[1:].max() > 50 * s.masses[1:].min(),
    "varied_height_drop": lambda s: rising(s.z[0, 1:]) and rising(s.landings),
    "simultaneous_drop": lambda s: np.ptp(s.landings) <= 1 and len({body.shape for body in s.bodies[1:]}) == 3,
    "head_on": lambda s: s.turned_by((1, 2), 1) > 120 and s.turned_by((1, 2), 2) > 120,
    "angled": lambda s: 10 < s.turned_by((1, 2), 1) < 150 and 10 < s.turned_by((1, 2), 2) < 150,
    "multi_body": lambda s: s.struck() == set(s.movable) and len(s.movable) >= 3,
    "chain": lambda s: rising([s.hits[i, i + 1] for i in s.movable[:-1]]) and s.moved[-1] > 0.5,
    "cluster": lambda s: (s.moved[2:] > 0.1).sum() >= 3,
    "asymmetric": lambda s: s.v[-1, 1, 0] > 0.75 * s.v[0, 1, 0] and s.speed[:, 2].max() > 1.3 * s.speed[0, 1],
    "simple": Story.stands,
    "tall": lambda s: s.stands() and len(s.movable) >= 5,
    "pyramid": lambda s: s.stands() and {(4, 6), (5, 6), (1, 4), (3, 5)} <= s.hits.keys(),
    "unstable": lambda s: s.z[-1, -1] < s.z[0, -1] / 2,
    "offset": lambda s: s.stands() and np.abs(np.diff(s.x[0, 1:])).min() > 0.07,
    "cube_slide": lambda s: s.moved[1] > 0.4 and np.ptp(s.x[-10:, 1]) < 1e-3 and s.tilt[:, 1].max() < 5,
    "ramp_roll": rolls_down,
    "ramp_slide": lambda s: s.x[-1, 2] > 0.9 and s.speed[40, 2] > 1 and np.abs(s.w[:40, 2]).max() < 0.3,
    "friction_compare": lambda s: rising([body.friction for body in s.bodies[1:]]) and rising(-s.moved[1:]),
    "horizontal_throw": lambda s: np.ptp(s.landings) == 0 and s.x[s.hits[0, 1], 1] > 0.7,
    "angled_throw": lambda s: 0.12 < s.rise_over_range() < 0.32,
    "lob_throw": lambda s: s.rise_over_range() > 1,
    "multi_projectile": in_the_air_together,
    "domino_line": lambda s: rising((s.tilt[:, 1:] > 30).argmax(axis=0)) and (s.tilt[-1, 1:] > 45).all(),
    "explosion": lambda s: (s.spread(-1, s.movable) > 2 * s.spread(0, s.movable)).all(),
    "impact": lambda s: (s.moved[2:] > 0.5).all() and s.speed[:20, 2:].max() < 0.05,
    "funnel": passes_the_gap,
    "directed": lambda s: all((1, i) in s.hits for i in s.movable) and s.y[-1, 2:].min() < -1 < 1 < s.y[-1, 2:].max(),
    "obstacle_drop": lambda s: s.hits[1, 2] < s.hits[0, 2] and s.x[-1, 2] > 0.8,
    "wedge_deflect": lambda s: s.speed[s.hits[1, 2] - 1, 2] > 3 and s.around((1, 2), s.v[:, 2, 0])[1] > 2,
    "block_stacking": lambda s: np.allclose(s.z[-1, 1:], 0.1 + 0.2 * np.arange(len(s.movable)), atol=0.02),
    "projectile_trajectory": lambda s: s.hits[2, 3] < min(s.hits.get((0, 3), 999), s.hits.get((1, 3), 999)),
    "friction_variety": slowing_by_friction,
    "hinged_door": swings_on_its_hinge,
    "angular_momentum": keeps_its_spin,
    "billiard_break": lambda s: (s.moved[2:] > 0.15).sum() >= 5,
    "bowling_strike": lambda s: (s.tilt[:, 2:].max(axis=0) > 60).sum() >= 5,
}  # fmt: skip


def happened(name, story):
    try:
        return bool(NAMESAKES[name](story))
    except KeyError:  # a hit that the test looks for never came
        return False


def tunnels(story):
    """Whether any centre, along its straight path between frames, is ever inside another body."""
    halfway = (story.p[1:] + story.p[:-1]) / 2
    for j, body in enumerate(story.bodies):
        for i in set(story.movable) - {j}:
            for places in (story.p[1:], halfway) if body.fixed else (story.p[1:],):
                x, y, z = (story.turns[j][1:].inv().apply(places[:, i] - places[:, j]) / body.extents).T
                inside = {
                    "sphere": x * x + y * y + z * z < 1,
                    "cylinder": (x * x + y * y < 1) & (np.abs(z) < 1),
                    "cube": np.abs([x, y, z]).max(axis=0) < 1,
                    "wedge": (np.abs([x, y, z]).max(axis=0) < 1) & (x + z < 0),
                }
                if inside[body.shape].any():
                    return True
    return story.z[:, 1:].min() < 0


def test_the_curriculum_is_the_papers():
    assert [len(schemas) for schemas in LEVELS.values()] == [4, 6, 5, 4, 4, 1, 4, 5, 1, 1, 2]
    assert [schema.name for schema in curriculum()] == list(NAMESAKES)


@pytest.mark.parametrize("seeds", [3, pytest.param(50, marks=pytest.mark.verify)])
@pytest.mark.parametrize("schema", curriculum(), ids=lambda schema: schema.name)
def test_the_namesake_happens_and_nothing_tunnels(schema, seeds):
    stories = [Story(make_episode(seed, "heldout", 1, schema)) for seed in range(seeds)]
    assert np.mean([happened(schema.name, story) for story in stories]) >= 0.9
    assert all(np.isfinite(story.p).all() and not tunnels(story) for story in stories)
    assert not np.array_equal(stories[0].p[-1, -1], stories[1].p[-1, -1])
