"""The table-top obeys CLEVRER's laws, and is seen as CLEVRER's camera sees it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from physicsformer.data import camera, state, table
from physicsformer.data.episode import Setup
from physicsformer.data.flight import glide
from physicsformer.data.simulation import run_setup


def arrange(*objects):
    """Each object is (shape, mass, x, y, vx)."""
    bodies = tuple(replace(table.body("red", "metal", o[0]), mass=o[1], friction=0.0, restitution=0.5) for o in objects)
    start = np.zeros((len(objects), state.MOTION_SIZE), np.float32)
    start[:, state.POSITION] = [(x, y, 0.2) for _, _, x, y, _ in objects]
    start[:, state.VELOCITY.start] = [o[4] for o in objects]
    start[:, state.ORIENTATION.start] = 1
    return Setup(
        bodies=bodies, start=start, frames=128, frame_time=0.028, forces=table.FORCES, bounce_threshold=1, planar=True
    )


@pytest.mark.parametrize(("shape", "constant"), [("sphere", 0), ("cube", 0.29), ("cylinder", 0.29)])
def test_free_flight_follows_clevrers_law(shape, constant):
    times = np.arange(128) * 0.028
    law = solve_ivp(
        lambda _, s: [s[1], -0.04 * (s[1] + s[1] ** 2) - constant], (0, 4), [0, 2.8], t_eval=times, rtol=1e-8
    )
    scene = run_setup(arrange((shape, 1, 0, 0, 2.8)), removals=False).scene
    assert scene.tracks[:, 0, 0] == pytest.approx(law.y[0], rel=2e-3, abs=1e-4)
    assert scene.motion[:, 0, state.VELOCITY.start] == pytest.approx(law.y[1], rel=3e-3)
    assert np.array(glide(scene.bodies[0], table.FORCES, 2.8, times)) == pytest.approx(law.y, abs=1e-3)


def test_a_slow_cube_stops_and_stays():
    motion = run_setup(arrange(("cube", 1, 0, 0, 0.3)), removals=False).scene.motion
    assert motion[-1, 0, state.POSITION.start] == pytest.approx(0.3**2 / (2 * 0.3), rel=0.02)
    assert not motion[60:, 0, state.VELOCITY].any()


@pytest.mark.parametrize("distance", [0.9, 0.92, 0.94, 0.96])  # so that the hit falls in each part of a frame
@pytest.mark.parametrize(("speed", "restitution"), [(2.8, 0.5), (0.8, 0)])
def test_a_hit_on_a_still_object_keeps_momentum_and_only_fast_ones_bounce(distance, speed, restitution):
    episode = run_setup(arrange(("sphere", 1, 0, 0, speed), ("cylinder", 1.5, distance, 0, 0)), removals=False)
    frame = episode.collisions()[0, 1]
    before, after = episode.scene.motion[[frame - 1, frame + 1], :, state.VELOCITY.start]
    assert after @ [1, 1.5] == pytest.approx(before @ [1, 1.5], abs=0.05)
    assert (after[1] - after[0]) / before[0] == pytest.approx(restitution, abs=0.03)


def test_removing_an_object_is_a_true_resimulation():
    row = arrange(("sphere", 1, 0, 0, 2.8), ("sphere", 5, 1, 0, 0), ("sphere", 1, 2, 0, 0), ("cube", 1, 0, 3, 0))
    episode = run_setup(row, removals=True)
    assert list(episode.collisions()) == [(0, 1), (1, 2)]
    assert list(episode.collisions(without=1)) == [(0, 2)]
    assert episode.collisions(without=0) == {}
    assert episode.collisions(without=3) == episode.collisions()


def test_velocities_and_spins_match_the_change_of_pose(episodes):
    for episode in episodes:
        motion = episode.scene.motion
        free = np.ones(motion.shape[:2], bool)
        for frame, i, j in episode.contacts:
            free[frame - 1 : frame + 2, [i, j]] = False
        mean = (motion[1:] + motion[:-1]) / 2
        moved = np.diff(motion[..., state.POSITION], axis=0) / 0.028
        w, _, _, z = np.moveaxis(motion[..., state.ORIENTATION], -1, 0)
        turned = np.diff(np.unwrap(2 * np.arctan2(z, w), axis=0), axis=0) / 0.028
        assert moved[free[1:]] == pytest.approx(mean[..., state.VELOCITY][free[1:]], abs=0.01)
        assert turned[free[1:]] == pytest.approx(mean[..., state.SPIN][..., 2][free[1:]], abs=0.06)


def test_scenes_resemble_clevrers(episodes):
    speeds = np.concatenate([np.linalg.norm(e.scene.motion[0, :, state.VELOCITY], axis=-1) for e in episodes])
    assert ((speeds == 0) | ((speeds > 2.71) & (speeds < 3.01))).all()
    assert 0.35 < (speeds == 0).mean() < 0.65
    assert 1.8 < np.mean([sum(frame < 128 for frame in e.collisions().values()) for e in episodes]) < 3
    assert all(len({body.name for body in e.scene.bodies}) == len(e.scene.bodies) for e in episodes)


def test_the_camera_pushes_a_hidden_object_back_and_leaves_the_nearer_one():
    spheres = (table.body("red", "metal", "sphere"),) * 2
    in_line, side_by_side, outside = [[0.4, 0], [0, 0]], [[0, 0.2], [0, -0.21]], [[0, 3], [-7, 0]]
    projection = camera.project(np.array([in_line, side_by_side, outside], float), spheres)
    assert projection.shift[0, 1, 0] < -0.05
    assert projection.visible[0].tolist() == [1, pytest.approx(0.7, abs=0.2)]
    assert not projection.shift[0, 0].any()
    assert not projection.shift[1].any()
    assert projection.framed.all(axis=1).tolist() == [True, True, False]


def test_a_filmed_scene_keeps_only_positions(filmed):
    states = filmed[0].states()
    assert np.isnan(states[..., state.VELOCITY.start : state.MOTION.stop]).all()
    assert np.isnan(states[..., state.MASS]).all()
    assert np.isfinite(states[..., state.POSITION]).any()
