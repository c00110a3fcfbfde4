"""The contact geometry is right, the laws that are built in hold untrained, and the shipped head learned the rest."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from physicsformer import Layout
from physicsformer.adapter import folders, saving
from physicsformer.data import state
from physicsformer.data.engines import physx
from physicsformer.data.schemas.catalog import RANDOM, by_name
from physicsformer.data.simulation import make_episode
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.modelled import as_modelled
from physicsformer.data.spatial.tracked import as_tracked
from physicsformer.inference.spatial.bodies import Bodies
from physicsformer.inference.spatial.identification import doubt_about
from physicsformer.inference.spatial.worlds import imagine_3d
from physicsformer.model.heads.impulses import ImpulseHead
from physicsformer.pretrain.impulse_dataset import ImpulseDataset, ImpulseObjective
from physicsformer.training.schedule import Schedule
from physicsformer.training.trainer import Trainer
from tests.support.spatial import by_shape, simulated, skittle


@pytest.fixture(scope="module")
def head():
    return saving.load_encoder(folders.find_model("scene")).impulses


def bodies(head, build, gravity=9.81, **floor):
    build(layout := Layout(np.random.default_rng(0), **floor))
    return Bodies(head, layout.setup().scene().states(), gravity, 1 / 120)


@torch.no_grad()
def after(seconds, *arguments, **more):
    """The motion of all but the floor."""
    (moving := bodies(*arguments, **more)).advance(round(120 * seconds))
    return moving.read()[0, 1:]


@pytest.mark.parametrize(
    ("other", "gap", "points"),
    [
        (lambda on: on.block((0.1, 0, 1.41), 0.2), 0.01, 4),
        (lambda on: on.block((0, 0, 1.41), 0.2, turn=(0, 0, 0.7)), 0.01, 4),
        (lambda on: on.block((0, 0, 1.21 + 0.2 * 2**0.5), 0.2, turn=(np.pi / 4, 0, 0)), 0.01, 2),
        (lambda on: on.cylinder((0, 0, 1.5), 0.1, 0.3), 0, 4),
        (lambda on: on.ball((0.26, 0.28, 1), 0.09), 0.01, 1),
        (lambda on: on.ball((0, 0, 1.29), 0.1), -0.01, 1),
        (lambda on: on.wedge((-0.2 - 0.1 / 2**0.5, 0, 0.8 - 0.1 / 2**0.5), (0.6, 0.6, 0.6)), 0.1, 0),
        (lambda on: on.block((0.7, 0, 1), 0.2), 0.3, 0),
    ],
)
def test_the_gap_to_a_cube_and_its_points_of_contact(other, gap, points):
    moving = bodies(ImpulseHead(8), lambda on: (on.block((0, 0, 1), 0.2), other(on)))
    _, room = moving.advance(1)
    assert room[0, 1, 2] == pytest.approx(gap, abs=1e-4)
    assert (moving.last[0].bodies == (1, 2)).all(axis=1).sum() == points


def test_any_head_keeps_momentum():
    def collision(on):
        on.block((0, 0, 5), 0.2, velocity=(2, 0, 0), mass=1, turn=(0.3, 0.2, 0.1))
        on.cylinder((0.6, 0.1, 5), 0.15, 0.3, mass=3)

    torch.manual_seed(0)
    velocities = after(0.3, ImpulseHead(8), collision, gravity=0)[:, state.VELOCITY]
    assert velocities[1, 0] > 0.01
    assert [1, 3] @ velocities == pytest.approx([2, 0, 0], abs=1e-4)


@pytest.mark.parametrize("restitution", [0.3, 0.8])
def test_the_shipped_head_bounces_by_the_restitution(head, restitution):
    def dropped(on):
        on.ball((0, 0, 0.3), 0.2, velocity=(0, 0, -3), restitution=restitution)

    [ball] = after(0.1, head, dropped, gravity=0, floor_restitution=restitution)
    assert ball[state.VELOCITY][2] == pytest.approx(3 * restitution, rel=0.1)


@pytest.mark.parametrize("friction", [0.2, 0.6])
def test_it_slides_as_far_as_coulomb_says(head, friction):
    [block] = after(
        1.5, head, lambda on: on.block((0, 0, 0.2), 0.2, velocity=(2, 0, 0), friction=friction), floor_friction=friction
    )
    assert block[0] == pytest.approx(2**2 / (2 * friction * 9.81), rel=0.08)


def test_it_holds_a_stack_up_which_an_untrained_head_does_not(head):
    def stack(on):
        for k in range(5):
            on.block((0.01 * k, 0, 0.2 + 0.4 * k), 0.2)

    torch.manual_seed(0)
    assert after(2, head, stack)[-1, :3] == pytest.approx([0.04, 0, 1.8], abs=0.04)
    assert after(2, ImpulseHead(48), stack)[-1, 2] < 1


def test_a_door_keeps_to_its_hinge(head):
    def door(on):
        on.block((0.5, 0, 0.75), (0.5, 0.05, 0.7), mass=2, hinged=True)
        on.rolling_ball((0.8, -0.5), 0.2, (0, 3), mass=2)

    x, y, z = after(0.6, head, door)[0, :3]
    assert y > 0.2
    assert (np.hypot(x, y), z) == pytest.approx((0.5, 0.75), abs=1e-3)


def test_training_lowers_the_error_of_several_frames(tmp_path):
    torch.manual_seed(0)
    episodes = [make_episode(0, "pretrain", k + 1, schema) for schema in (RANDOM, by_name()["tall"]) for k in range(3)]
    schedule, objective = Schedule(steps=25, batch=6, rate=1e-2, warmup=2, muon=True), ImpulseObjective(ImpulseHead(16))
    dataset = ImpulseDataset(episodes, schedule)
    runs = dataset.draw(np.random.default_rng(0), range(120, 150))
    before = objective(runs)["motion"].item()
    Trainer(tmp_path, 0).train("impulses", objective, dataset.draw, schedule)
    assert runs.states.shape[1] == 9
    assert objective(runs)["motion"].item() < 0.8 * before


def test_the_future_is_near_the_simulators_and_a_bystander_keeps_to_its_track(head):
    setup, clip = simulated(skittle)
    [worlds], at = imagine_3d(head, [clip]), by_shape(clip)
    real, without = worlds.runs[c.WHOLE], worlds.runs[c.World("whole", "removed", at["cylinder"])]
    assert real.motion[-1, at["sphere"], :3] == pytest.approx(physx.simulate(setup)[0][-1, at["sphere"], :3], abs=0.4)
    assert without.motion[-1, at["sphere"], 0] == pytest.approx(-2 + 3 * 113 / 60, abs=0.1)
    assert np.array_equal(without.motion[:, at["cube"]], real.motion[:, at["cube"]])


def test_poses_alone_give_the_velocities_and_the_friction(head):
    def slides(rng):
        layout = Layout(rng, floor_friction=0.1)
        layout.block((0, 0, 0.2), 0.2, velocity=(3, 0, 0), friction=0.2)
        layout.cylinder((0, 1, 0.1), 0.3, 0.1, velocity=(3, 0, 0), friction=0.9)
        return layout.setup()

    setup, clip = simulated(slides)
    [worlds] = imagine_3d(head, [as_tracked(clip)])
    assert worlds.guessed
    assert worlds.clip.motion[..., state.VELOCITY] == pytest.approx(clip.motion[..., state.VELOCITY], abs=0.1)
    assert worlds.runs[c.WHOLE].motion[-1, :2, 0] == pytest.approx(physx.simulate(setup)[0][-1, :2, 0], rel=0.15)


def test_a_small_copy_of_a_scene_is_modelled_at_a_known_size():
    _, clip = simulated(skittle)
    *objects, floor = clip.bodies
    motion = clip.motion * np.r_[[0.01] * 3, [0.1] * 3, [1] * 4, [10] * 3]
    motion[:, -1] = clip.motion[:, -1]
    shrunk = [replace(body, extents=tuple(0.01 * half for half in body.extents)) for body in objects]
    small = as_modelled(replace(clip, bodies=(*shrunk, floor), motion=motion, frame_time=clip.frame_time / 10))
    ball = by_shape(clip)["sphere"]
    size = small.bodies[ball].extents[0] / 0.2
    assert 0.5 < size < 2
    assert small.motion[-1, ball, [0, 3]] == pytest.approx(clip.motion[-1, ball, [0, 3]] * [size, size**0.5], rel=1e-3)


def test_an_object_that_nothing_holds_up_is_doubted(head):
    _, clip = simulated(skittle)
    hovering = clip.motion.copy()
    hovering[:, by_shape(clip)["cube"], 2] += 1
    assert doubt_about(head, clip) is None
    assert "cube does not move as a rigid body" in doubt_about(head, replace(clip, motion=hovering))
