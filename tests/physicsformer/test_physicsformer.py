"""The encoder's invariances, and the physics that the shipped one has learned."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from physicsformer.data import camera, state, table
from physicsformer.data.questions.truth import history, in_clip
from physicsformer.data.simulation import run_setup
from physicsformer.inference.observation import observe
from physicsformer.inference.rollout import roll_out
from physicsformer.inference.state_estimation import clean, resample
from physicsformer.inference.worlds import imagine
from physicsformer.model import batching, pair_features
from physicsformer.model.encoder import EncoderConfig, PhysicsFormer
from physicsformer.model.layers import rope
from physicsformer.model.trunk import conditions
from physicsformer.pipeline.rollouts import trajectories
from tests.data.test_simulation import arrange

CONDITIONS = torch.tensor([conditions(0.112, table.FORCES)])


@pytest.fixture
def untrained():
    torch.manual_seed(0)
    return PhysicsFormer(EncoderConfig()).eval()


@pytest.fixture
def states(episodes):
    return torch.tensor(episodes[0].scene.states())[None, 40:56:4]


def test_the_trunk_is_blind_to_object_order(untrained, states):
    order = torch.arange(states.shape[2]).roll(1)
    plain, shuffled = untrained.trunk(states, CONDITIONS), untrained.trunk(states[:, :, order], CONDITIONS)
    torch.testing.assert_close(shuffled.objects, plain.objects[:, :, order])
    torch.testing.assert_close(shuffled.pairs, plain.pairs[:, :, order][:, :, :, order])


def test_the_trunk_ignores_padding_and_the_origin(untrained, states):
    padded = F.pad(states, (0, 0, 0, 2, 1, 0), value=torch.nan)
    padded[..., state.FLOOR_POSITION] += 3
    got = untrained.trunk(padded, CONDITIONS).objects[:, 1:, :-2]
    torch.testing.assert_close(got, untrained.trunk(states, CONDITIONS).objects, atol=1e-4, rtol=0)


def test_a_frame_sees_earlier_frames_and_no_later_one(untrained, states):
    changed = states.clone()
    changed[:, 1, :, state.VELOCITY] += 1
    moved = (untrained.trunk(changed, CONDITIONS).objects - untrained.trunk(states, CONDITIONS).objects).abs()
    assert (moved.amax(dim=(0, 2, 3)) > 1e-4).tolist() == [False, True, True, True]


def test_pair_physics_biases_attention(untrained, states):
    before = untrained.trunk(states, CONDITIONS).objects
    torch.nn.init.zeros_(untrained.trunk.blocks[0].attention.bias.weight)
    assert not torch.allclose(untrained.trunk(states, CONDITIONS).objects, before, atol=1e-4)


def test_rope_scores_depend_on_the_distance_between_frames():
    q, k = torch.randn(2, 1, 8, generator=torch.Generator().manual_seed(0)).expand(2, 6, 8)
    scores = rope(q) @ rope(k).T
    torch.testing.assert_close(scores[1:, 1:], scores[:-1, :-1])
    assert not torch.isclose(scores[3, 0], scores[3, 1])


def test_cleaning_recovers_velocities_through_occlusion(episodes, filmed):
    errors = []
    for episode, scene in zip(episodes, filmed, strict=True):
        hits = in_clip(history(episode), 128)
        cleaned = clean(scene, [[frame for pair, frame in hits.items() if i in pair] for i in range(len(scene.bodies))])
        error = np.linalg.norm((cleaned.motion - episode.scene.motion[:128])[..., state.VELOCITY], axis=-1)
        errors += list(error[~np.isnan(scene.tracks[..., 0])])
    assert np.percentile(errors, 90) < 0.05


def test_resampling_keeps_the_clips_end_and_its_gaps(episodes):
    exact = episodes[0].clip(128)
    fast = replace(exact, motion=exact.motion.copy(), frame_time=0.02)
    fast.motion[60:80, 0] = np.nan
    tracks = resample(fast, 0.04).tracks
    assert tracks[:, 1:] == pytest.approx(exact.tracks[1::2, 1:], abs=1e-5)
    assert np.flatnonzero(np.isnan(tracks[:, 0, 0])).tolist() == list(range(30, 39))


def test_the_detector_finds_contacts_in_filmed_tracks(encoder, episodes, filmed):
    true, found = set(), set()
    for n, (episode, worlds) in enumerate(zip(episodes, imagine(encoder, filmed), strict=True)):
        true |= {(n, *pair) for pair in in_clip(history(episode), 128)}
        found |= {(n, *pair) for pair in (worlds.clip.chance > 0.5).triu(1).nonzero().tolist()}
    assert len(true & found) / len(true | found) > 0.85


@pytest.mark.parametrize("view", ["exact", "clevrer", "overhead"])
def test_without_the_blocker_the_ball_goes_on_to_the_next(encoder, view):
    episode = run_setup(
        arrange(
            ("sphere", 1, -2.5, 0, 2.8), ("cylinder", 1, -1.2, 0.25, 0), ("sphere", 1, 1, 0, 0), ("cube", 1, -2, 1.6, 0)
        ),
        removals=True,
    )
    scene = camera.film(episode.clip(128), view, np.random.default_rng(0))
    [worlds] = imagine(encoder, [scene])
    assert (worlds.clip.chance > 0.5).triu(1).nonzero().tolist() == [[0, 1]]
    [contact] = trajectories(scene, worlds, removed=1).contacts
    assert contact.frame == pytest.approx(episode.collisions(without=1)[0, 2], abs=4)
    assert trajectories(scene, worlds, removed=0).contacts == ()
    # What the removal never reaches keeps to its observed track.
    in_the_clip = worlds.times <= 0
    assert torch.equal(worlds.positions[1 + 3, in_the_clip, :3], worlds.positions[0, in_the_clip, :3])


def test_the_predicted_future_of_a_free_flight_is_the_engines(encoder):
    episode = run_setup(
        arrange(("sphere", 1, -3, 0, 2.8), ("cube", 1, -3, 1, 2.8), ("cube", 1, 0, -1, 0)), removals=False
    )
    [worlds] = imagine(encoder, [camera.film(episode.clip(64), "exact", np.random.default_rng(0))])
    assert worlds.positions[0, -1, :, :2].numpy() == pytest.approx(episode.scene.tracks[63 + 52], abs=0.04)
    assert worlds.future.chance.triu(1).max() < 0.1
    assert worlds.future.chance.diagonal().tolist() == [i in episode.exits() for i in range(3)]


def test_worlds_do_not_depend_on_the_batch_or_on_object_order(encoder, filmed):
    scene = replace(filmed[1], motion=filmed[1].motion[:90, :3], bodies=filmed[1].bodies[:3])
    backwards = replace(scene, motion=scene.motion[:, ::-1], bodies=scene.bodies[::-1])
    [alone], (_, beside, reverse) = imagine(encoder, [scene]), imagine(encoder, [filmed[0], scene, backwards])
    torch.testing.assert_close(beside.positions, alone.positions, atol=1e-3, rtol=0, equal_nan=True)
    torch.testing.assert_close(beside.without.chance, alone.without.chance, atol=1e-3, rtol=0)
    torch.testing.assert_close(reverse.without.chance.flip(0, 1, 2), alone.without.chance, atol=1e-3, rtol=0)


@pytest.mark.parametrize("view", ["clevrer", "overhead"])
def test_two_objects_that_stand_apart_for_minutes_never_touch(encoder, view):
    still = run_setup(arrange(("sphere", 1, 0, 0, 0), ("cube", 1, 1, 0, 0))).scene
    assert (
        imagine(encoder, [replace(still, motion=still.motion.repeat(30, axis=0), view=view)])[0].clip.chance.max() < 0.5
    )


@pytest.mark.parametrize("frames", [1, 2, 5, 128])
def test_scraps_of_tracks_still_give_finite_worlds(encoder, filmed, frames):
    motion = filmed[0].motion[-frames:].copy()
    motion[:, 0] = np.nan
    motion[1:, 1] = np.nan
    [worlds] = imagine(encoder, [replace(filmed[0], motion=motion)])
    assert all(part.isfinite().all() for part in (*worlds.clip, *worlds.future, *worlds.without))


def test_one_frame_alone_equals_the_first_of_several(untrained, states):
    alone, several = (untrained.trunk(part, CONDITIONS).objects[:, 0] for part in (states[:, :1], states))
    torch.testing.assert_close(alone, several, atol=1e-5, rtol=0)


def test_without_the_physics_bias_attention_ignores_pairs(states):
    trunk = PhysicsFormer(EncoderConfig.model_validate({"trunk": {"physics_bias": False}})).trunk
    before = trunk(states, CONDITIONS).objects
    torch.nn.init.normal_(trunk.embed_pairs[0].weight)
    assert torch.equal(trunk(states, CONDITIONS).objects, before)


@pytest.mark.parametrize("protocol", ["clip", "frame"])
def test_a_scenes_worlds_do_not_depend_on_its_batch(encoder, filmed, protocol):
    scenes = [replace(scene, motion=scene.motion[: 128 - 5 * k]) for k, scene in enumerate(filmed[:8])]
    for scene, batched in zip(scenes[-3:], imagine(encoder, scenes, protocol)[-3:], strict=True):
        [alone] = imagine(encoder, [scene], protocol)
        torch.testing.assert_close(batched.without.chance, alone.without.chance, atol=2e-3, rtol=0)
        torch.testing.assert_close(batched.positions, alone.positions, atol=2e-3, rtol=0, equal_nan=True)


def test_from_one_frame_the_head_finds_most_collisions_and_exits(encoder, episodes):
    found, true = set(), set()
    for n, (episode, worlds) in enumerate(
        zip(episodes, imagine(encoder, [e.clip(128) for e in episodes], "frame"), strict=True)
    ):
        true |= {(n, *pair) for pair, frame in history(episode)[None].items() if frame < 128}
        found |= {(n, *pair) for pair in (worlds.clip.chance > 0.5).triu().nonzero().tolist()}
    assert len(true & found) / len(true | found) > 0.65


def test_the_accelerators_rollout_gives_the_cpus_worlds(encoder, filmed, monkeypatch):
    skipping = imagine(encoder, filmed[:2])
    for module in (batching, pair_features):
        monkeypatch.setattr(module, "skips_work", lambda tensor: False)
    for one, other in zip(skipping, imagine(encoder, filmed[:2]), strict=True):
        torch.testing.assert_close(one.positions, other.positions, atol=2e-3, rtol=0, equal_nan=True)
        torch.testing.assert_close(one.without.chance, other.without.chance, atol=2e-3, rtol=0)


def test_a_rollout_off_the_cpu_never_asks_for_a_value(encoder, filmed):
    """The meta device holds no values, so any transfer to the host would raise."""
    clip = observe(encoder, replace(filmed[0], motion=filmed[0].motion[:9]), "clip")
    rollout, objects = roll_out(copy.deepcopy(encoder).to("meta"), [clip, clip], future_steps=1), clip.states.shape[1]
    assert (rollout.touch.device.type, rollout.touch.shape) == ("meta", (2, 1 + objects, 3, objects, objects))


def test_a_block_compiles_as_one_graph(untrained):
    inputs = torch.randn(2, 3, 4, 64), torch.randn(2, 3, 4, 4, 48), torch.ones(2, 3, 4, dtype=torch.bool)
    block = untrained.trunk.blocks[0]
    torch.testing.assert_close(
        torch.compile(block, backend="eager", fullgraph=True, dynamic=True)(*inputs), block(*inputs)
    )


@pytest.mark.parametrize("frames", [1, 3])
def test_bf16_steps_nearly_as_float32_and_has_finite_gradients(untrained, states, frames):
    whole = untrained.step(states[:, :frames], CONDITIONS).touch
    untrained.trunk.speed_up("bf16")
    halved = untrained.step(states[:, :frames], CONDITIONS).touch
    halved.sigmoid().sum().backward()
    assert 0 < (halved - whole).abs().max() < 0.02
    assert all(weight.grad.isfinite().all() for weight in untrained.trunk.blocks.parameters())
