"""Laws that the engine must keep, and what it infers of a clip."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from physicsformer import Edit, UserError
from physicsformer.data.scene import Place, motion_from_tracks
from physicsformer.eval.baselines.plain_engine import Constants
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.mechanics.worlds.world_model import WorldModel
from tests.support.flat_worlds import BOX, PHYSICS, SHIPPED, events, played, sketch

WALLS = Place(name="wall", points=((-6, -4), (6, -4), (6, 4), (-6, 4), (-6, -4)))
GOAL = Place(name="goal", points=((3, -2), (5, -2), (5, 0), (3, 0)), closed=True)
FLOOR = Place(name="floor", points=((-30, -9), (30, -9), (30, -8), (-30, -8)), closed=True)
TABLE, SIDE = Constants(bounce=0.8, braking=0.5), Constants(bounce=0.1, friction=0.15, gravity=-10)


def table(seconds=1.5, **changes):
    """A hits B, which is four times as heavy, into the goal. C is far from both."""
    objects = {"A": (0.3, -4, 0.25, 9, 0), "B": (0.6, 0, 0, 0, 0), "C": (0.4, -3, -3, 1, 0)}
    return replace(sketch(objects, TABLE, seconds, fixed=(WALLS,), noise=0.004), regions=(GOAL,), **changes)


def test_the_clip_has_its_events_at_their_times():
    clip = WorldModel(PHYSICS, table(2.5)).clip
    times = {event[1:4]: event.time for event in reversed(clip.events)}
    assert times["collision", 0, 1] == pytest.approx(0.35, abs=0.03)
    assert times["start", 1, -1] == pytest.approx(0.35, abs=0.04)
    assert times["stop", 2, -1] == pytest.approx(1 / TABLE.braking, abs=0.3)
    assert {("contact", 0, 0), ("enter", 1, 0)} <= times.keys()


def test_masses_bounce_and_braking_are_read_in_the_users_units():
    scene = table(scale=100.0)
    lookalikes = replace(scene, bodies=tuple(replace(body, shape="cylinder") for body in scene.bodies))
    found = WorldModel(PHYSICS, lookalikes).properties
    assert found["mass of B"].value / found["mass of A"].value == pytest.approx(4, rel=0.1)
    assert found["bounce"].low - 0.02 < TABLE.bounce < found["bounce"].high + 0.02
    assert found["braking"].value == pytest.approx(100 * TABLE.braking, rel=0.15)
    assert "gravity" not in found


def test_a_mass_that_is_given_is_used_and_sets_the_unit():
    scene = table()
    model = WorldModel(PHYSICS, replace(scene, bodies=(replace(scene.bodies[0], mass=2.0), *scene.bodies[1:])))
    assert model.clip.masses[:2] == pytest.approx([2, 8], rel=0.1)


@pytest.mark.parametrize("down", [-1, 1])
def test_gravity_has_the_sign_and_size_of_the_clips(down):
    scene = sketch({"A": (0.5, 0, 0, 3, 0)}, replace(SIDE, gravity=7 * down), 1.0)
    assert WorldModel(PHYSICS, scene).properties["gravity"].value == pytest.approx(7 * down, rel=0.03)


@pytest.mark.parametrize("factor", [0.05, 1, 30])
def test_a_hit_keeps_the_momentum_and_makes_no_energy(factor):
    scene = sketch({"A": (0.5, -3, 0.3, 6, 0), "B": (BOX, 0, 0, 0, 0)}, Constants(bounce=0.9), 0.2)
    rough = next(prior for prior in PHYSICS.priors if prior.name == "rough_table")
    undamped = rough.model_copy(update={"centre": rough.centre | dict.fromkeys(["braking", "drag", "square drag"], 0)})
    model = WorldModel(replace(PHYSICS, priors=(undamped,)).guessing(), scene)
    world = model.imagine({1: Edit("B", mass_factor=factor)}, 1.0)
    before, after = world.velocities[[np.searchsorted(world.times, 0.22), -1]]
    assert after[1, 0] > 0.1
    assert world.masses @ after == pytest.approx(world.masses @ before, abs=1e-9)
    assert world.masses @ (after**2).sum(axis=1) < world.masses @ (before**2).sum(axis=1)


def test_nothing_passes_through_a_thin_wall_at_any_speed():
    model = WorldModel(PHYSICS, table(0.3))
    for world in model.sample({0: Edit("A", speed_factor=100, when="now")}, 1.0, 4):
        assert any(event.kind == "contact" for event in world.events)
        assert (np.abs(world.positions) < [6, 4]).all()


def test_a_box_slides_down_a_ramp_where_a_disc_rolls():
    slope = 0.25
    ramp = Place(name="ramp", points=((-12, 12 * slope), (-12, -9), (30, -30 * slope)), closed=True)
    turns = {}
    for name, shape in ("disc", 0.5), ("box", BOX):
        scene = sketch({name: (shape, -8, 8 * slope + 1.5, 0, 0, -np.arctan(slope))}, SIDE, 2.0, fixed=(ramp,))
        world = WorldModel(PHYSICS, scene).imagine({}, 1.5)
        now = np.searchsorted(world.times, scene.duration)
        way = np.linalg.norm(world.positions[-1, 0] - world.positions[now, 0])
        turns[name] = (world.angles[now, 0] - world.angles[-1, 0]) * 0.5 / way
        assert way > 2
    assert turns == pytest.approx({"disc": 1, "box": 0}, abs=0.1)


@pytest.mark.parametrize(("conventions", "hits_late"), [("plain", []), ("craft", [0])])
def test_only_under_craft_does_a_rolling_disc_go_on_hitting_the_floor(conventions, hits_late):
    scene = sketch({"disc": (0.5, 0, -7, 4, 0), "box": (BOX, -5, -7, -8, 0)}, SIDE, 3.0, fixed=(FLOOR,))
    world = WorldModel(PHYSICS, replace(scene, conventions=conventions)).clip
    assert [event[2] for event in world.events if event.kind == "contact" and event.time > 1.5] == hits_late


def test_a_box_rests_on_a_shelf_and_tips_over_its_edge():
    shelf = Place(name="shelf", points=((-5, -1), (0, -1), (0, 0), (-5, 0)), closed=True)
    model = WorldModel(PHYSICS, sketch({"box": (BOX, -3, 2, 0, 0)}, SIDE, 1.5, fixed=(shelf, FLOOR)))
    stays, tips = (model.imagine({0: Edit("box", position=(x, 0.5), when="now")}, 1.5) for x in (-0.15, 0.15))
    assert stays.positions[-1, 0] == pytest.approx([-0.15, 0.5], abs=0.02)
    assert tips.positions[-1, 0, 1] < -1 and tips.angles[-1, 0] < -0.5


def test_what_rested_on_an_object_falls_when_that_is_taken_away():
    scene = sketch({"low": (BOX, 0, -7, 0, 0), "high": (BOX, 0, -5, 0, 0)}, SIDE, 1.5, fixed=(FLOOR,))
    model = WorldModel(PHYSICS, scene)
    heights = [model.imagine(edits, 1.0).positions[-1, 1, 1] for edits in ({}, {0: Edit("low", True, when="now")})]
    assert heights == pytest.approx([-6.5, -7.5], abs=0.05)


def test_an_object_keeps_to_its_track_until_the_edit_reaches_it():
    model = WorldModel(PHYSICS, table())
    without = model.imagine({0: Edit("A", remove=True)}, 0.0)
    assert np.isnan(without.positions[:, 0]).all()
    assert not without.moving[:, 1].any()
    assert np.array_equal(without.positions[:, 2], model.clip.positions[:, 2])


def test_samples_differ_and_repeat_and_end_exactly_when_asked():
    first, again = (WorldModel(PHYSICS, table()).sample({}, 0.777, count) for count in (3, 5))
    assert all(
        np.array_equal(a.positions, b.positions) and a.events == b.events for a, b in zip(first, again[:3], strict=True)
    )
    assert not np.array_equal(first[1].positions, first[2].positions)
    assert first[0].times[-1] == pytest.approx(1.5 + 0.777)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(
    turn=st.floats(0, 6.28),
    mirror=st.booleans(),
    shift=st.floats(-50, 50),
    length=st.sampled_from([1e-3, 1, 700]),
    time=st.sampled_from([0.01, 1, 60]),
    order=st.permutations(range(3)),
)
def test_no_event_depends_on_the_frame_of_reference_the_units_or_the_names(turn, mirror, shift, length, time, order):
    def moved(points):
        x, y = np.moveaxis(np.array(points, float), -1, 0)
        z = length * ((x + (-1j if mirror else 1j) * y) * np.exp(1j * turn) + shift)
        return np.stack([z.real, z.imag], axis=-1)

    def place(own):
        return replace(own, points=tuple(map(tuple, moved(own.points))))

    scene = table(0.8)
    bodies = tuple(
        replace(scene.bodies[i], label=f"thing {k}", extents=tuple(length * e for e in scene.bodies[i].extents))
        for k, i in enumerate(order)
    )
    other = replace(
        scene,
        bodies=bodies,
        motion=motion_from_tracks(moved(scene.tracks[:, order]), bodies),
        frame_time=time * scene.frame_time,
        fixed=(place(WALLS),),
        regions=(place(GOAL),),
    )
    for edits in ({}, {1: Edit("B", remove=True)}):
        expected = events(WorldModel(PHYSICS, scene).imagine(edits, 0.8), range(3))
        found = events(WorldModel(PHYSICS, other).imagine({order.index(i): edits[i] for i in edits}, 0.8 * time), order)
        assert len(expected) > 1 and found.keys() == expected.keys()
        assert [found[key] / time for key in expected] == pytest.approx(list(expected.values()), abs=0.03)


def test_magnets_and_a_missing_wall_draw_the_warning_and_an_ordinary_clip_does_not():
    drawn, plain = (WorldModel(PHYSICS, played("smooth_table", 0, law).scene) for law in ("magnets", ""))
    assert drawn.warnings and drawn.trust < 0.8
    assert not plain.warnings and plain.trust == 1
    bouncing = sketch({"A": (0.5, 0, 0, 20, 3)}, TABLE, 2.0, fixed=(WALLS,))
    assert "A turns at" in WorldModel(PHYSICS, replace(bouncing, fixed=())).warnings[0]


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_the_briefest_clips_still_have_worlds(frames):
    scene = table()
    model = WorldModel(PHYSICS, replace(scene, motion=scene.motion[:frames], angles=None))
    assert all(np.isfinite(world.positions).all() for world in model.sample({}, 0.5, 3))


def test_a_world_past_the_limit_is_refused():
    with pytest.raises(UserError, match="limit"):
        WorldModel(PHYSICS, table()).imagine({}, 1e7)


def test_damaged_physics_is_refused(tmp_path):
    stored = json.loads((SHIPPED / "flat.json").read_text())
    del stored["priors"][0]["centre"]["bounce"]
    (tmp_path / "flat.json").write_text(json.dumps(stored))
    with pytest.raises(UserError, match=r"flat\.json.*centre and spread"):
        load_physics(tmp_path)
