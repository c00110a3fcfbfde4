"""PhysLang's physics, splits and states."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from physicsformer.data.engines.physx import simulate
from physicsformer.physlang import states
from physicsformer.physlang.presets import PRESETS
from physicsformer.physlang.rules import ALL_RULES, COLORS, GRAVITIES, PAPER_RULES, Rule
from physicsformer.physlang.splits import SPLITS, make_episode
from physicsformer.physlang.words import tell
from physicsformer.physlang.world import CONTEXT, FRAME_TIME, RESTITUTION, ROOM, ROOM_CENTRE, World, start_of

G = 9.81
MASSES = {"heavy": 15, "light": 0.05}


def world(colors, positions, velocities, gravity="normal", walled=False):
    start = start_of(np.array(positions), np.array(velocities), Rotation.identity())
    return World(colors=colors, edges=np.full(len(colors), 0.2), start=start, gravity=gravity, walled=walled)


@pytest.fixture(scope="module")
def made():
    counts = {"published": 6, "repaired": 40}
    return {
        (variant, split): [make_episode(0, variant, split, k, simulate) for k in range(counts[variant])]
        for variant in SPLITS
        for split in SPLITS[variant]
    }


@pytest.mark.parametrize("rule", ALL_RULES, ids=lambda rule: rule.text)
def test_a_rule_changes_how_its_own_colour_slides_and_only_after_it_starts(rule):
    sliding = world(COLORS, [(0, y, 0.1) for y in (-1, 0, 1)], [(3, 0, 0)] * 3)
    speed = sliding.play(rule, 10, 21, simulate)[0][..., 3]
    before, after = (speed[0] - speed[10]) / (10 * FRAME_TIME * G), (speed[10] - speed[20]) / (10 * FRAME_TIME * G)
    assert before == pytest.approx(0.5, abs=0.02)
    for color, friction, grip in zip(COLORS, after, (speed[10] - speed[11]) / (FRAME_TIME * G), strict=True):
        if color == rule.color and rule.trait == "sticky":
            assert grip > 1.9  # and then it tumbles, as any cube does at a friction over 1
            assert friction > 0.6
        else:
            assert friction == pytest.approx(0.001 if rule == Rule(color, "slippery") else 0.5, abs=0.02)


@pytest.mark.parametrize("rule", ALL_RULES, ids=lambda rule: rule.text)
def test_a_hit_shares_momentum_by_the_masses_that_the_rule_gives(rule):
    for color in COLORS:
        other = next(each for each in COLORS if each not in (color, rule.color))
        flying = world((color, other), [(0, 0, 4), (0.5, 0, 4)], [(2, 0, 0), (0, 0, 0)])
        mass = MASSES.get(rule.trait, 1) if color == rule.color else 1
        struck = flying.play(rule, 2, 15, simulate)[0][-1, 1, 3]
        assert struck == pytest.approx(2 * (1 + RESTITUTION) * mass / (mass + 1), rel=0.05)


@pytest.mark.parametrize(
    ("gravity", "pull"),
    [
        ("normal", (0, 0, -G)),
        ("reverse", (0, 0, G)),
        ("low", (0, 0, -3)),
        ("high", (0, 0, -20)),
        ("sideways", (G, 0, 0)),
    ],
)
def test_a_steady_gravity_pulls_as_it_says(gravity, pull):
    motion, _ = world(("red",), [(0, 0, 5)], [(0, 0, 0)], gravity).play(Rule("red", "heavy"), 10, 26, simulate)
    assert motion[-1, 0, 3:6] / 0.5 == pytest.approx(pull, abs=1e-3)


def test_the_varying_gravity_swings_between_a_half_and_one_and_a_half():
    motion, _ = world(("red",), [(0, 0, 80)], [(0, 0, 0)], "varying").play(None, 0, 126, simulate)
    pull = -np.diff(motion[:, 0, 5]) / FRAME_TIME / G
    assert (pull.min(), pull.mean(), pull.max()) == pytest.approx((0.5, 1, 1.5), abs=0.01)


@pytest.mark.parametrize("gravity", GRAVITIES)
def test_walls_keep_the_blocks_in(gravity):
    thrown = world(COLORS, [(0, y, 2) for y in (-1, 0, 1)], [(9, 0, 0), (-9, 9, 9), (0, -9, 0)], gravity, walled=True)
    assert np.abs(thrown.play(None, 0, 60, simulate)[0][..., :3] - ROOM_CENTRE).max() < ROOM
    assert np.abs(replace(thrown, walled=False).play(None, 0, 60, simulate)[0][..., :3] - ROOM_CENTRE).max() > ROOM


def test_the_splits_have_the_papers_sizes_and_rules():
    counts = {v: {name: store.count for name, store in PRESETS["paper"]().stores(v).items()} for v in SPLITS}
    assert counts["published"].pop("heldout") == 200
    assert list(counts["published"].values()) == [1000, 300, 200, 200, 300]
    assert sum(counts["repaired"].values()) == 2000
    assert len({rule for split in SPLITS["published"].values() for rule in split.rules}) == len(PAPER_RULES) == 10


def test_no_scene_is_in_two_splits_and_each_keeps_to_its_rules(made):
    starts = [{episode.motion[0].tobytes() for episode in episodes} for episodes in made.values()]
    assert len(set.union(*starts)) == sum(map(len, starts)) == 6 * 6 + 3 * 20
    for (variant, split), episodes in made.items():
        assert all(e.rule in SPLITS[variant][split].rules and e.rule.color in e.colors for e in episodes)


def test_held_out_pairs_are_absent_from_training_while_each_of_their_words_is_present(made):
    seen, unseen = ({episode.rule.text for episode in made["repaired", split]} for split in ("train", "compositional"))
    assert (len(seen), len(unseen)) == (8, 4)
    assert not seen & unseen
    assert set(" ".join(unseen).split()) == set(" ".join(seen).split())


def test_twins_look_alike_until_the_rule_starts_and_then_part(made):
    episodes, apart, hit = made["repaired", "heldout"], [], []
    for first, second in zip(episodes[::2], episodes[1::2], strict=True):
        assert first.rule != second.rule
        one, other = (states.normalised(twin, "repaired") for twin in (first, second))
        assert torch.equal(one[:CONTEXT], other[:CONTEXT])
        assert torch.equal(one[..., states.LOOKS], other[..., states.LOOKS])  # mass and friction never show
        assert [COLORS[k] for k in one[0, : len(first.colors), 6:9].argmax(dim=-1)] == list(first.colors)
        apart.append(np.linalg.norm(first.motion[-1, :, :3] - second.motion[-1, :, :3], axis=-1).max() > 0.05)
        jolts = np.linalg.norm(np.diff(first.motion[..., 3:], axis=0), axis=-1).max(axis=1)
        assert jolts[: CONTEXT - 1].max() < 0.3
        hit.append(jolts.max() > 0.5)
    assert min(np.mean(apart), np.mean(hit)) >= 0.8


def test_a_published_state_has_the_papers_54_normalised_numbers(made):
    episode = next(e for e in made["published", "train"] if len(e.colors) < 6)
    episode = replace(episode, rule=Rule(episode.colors[1], "heavy"))
    fast = replace(episode, motion=episode.motion + np.array([0, 0, 0, 50, 0, 0]))
    flat, slot = states.normalised(fast, "published").flatten(1), episode.colors.index(episode.rule.color)
    assert flat.shape == (250, 54)
    assert 5 <= episode.onset <= 50
    for frame, mass in ((episode.onset, 1 / 15), (episode.onset + 1, 1)):
        position, velocity = np.split(episode.motion[frame, slot], 2)
        expected = [*position / 5, 1, *velocity[1:] / 10, mass, 0.25, episode.edges[slot] / 0.35]
        assert flat[frame, 9 * slot : 9 * slot + 9].tolist() == pytest.approx(expected, abs=1e-6)
    assert not flat[:, -9:].any()


def test_a_shuffled_or_wrong_sentence_is_never_the_true_one():
    rule, rng = Rule("red", "slippery"), np.random.default_rng(0)
    shuffled, wrong = ({tell(rule, how, PAPER_RULES, rng) for _ in range(300)} for how in ("shuffled", "wrong"))
    assert rule.text == tell(rule, "true", PAPER_RULES, rng) == "Red blocks slide easily"
    assert rule.text not in shuffled | wrong
    assert {tuple(sorted(text.split())) for text in shuffled} == {("Red", "blocks", "easily", "slide")}
    assert wrong == {other.text for other in PAPER_RULES} - {rule.text}
