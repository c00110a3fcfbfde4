"""PhysLang's models and metrics."""

import numpy as np
import pytest
import torch

from physicsformer.physlang import paper, states
from physicsformer.physlang.metrics import obedience, over_seeds, paired_test
from physicsformer.physlang.models import BUILT_IN
from physicsformer.physlang.words import Lexicon, ReaderConfig

TOLD_NOTHING = ("mlp", "constant-velocity", "ballistic")


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon.read(ReaderConfig())


@pytest.mark.parametrize("name", paper.COSTS)
def test_a_model_has_the_papers_size(name):
    assert sum(w.numel() for w in BUILT_IN[name](9, 384).parameters()) == pytest.approx(paper.COSTS[name][0], rel=0.03)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_model_hears_its_own_sentence_and_no_other_in_the_batch(name, lexicon):
    torch.manual_seed(0)
    model, context = BUILT_IN[name](10, lexicon.width).eval(), torch.rand(2, 20, 6, 10)
    context[..., 6:9] = torch.eye(3).repeat(2, 1)
    heavy, light = (
        model(context, lexicon.words(["Blue blocks are sticky", f"Red blocks are {trait}"]))
        for trait in ("heavy", "light")
    )
    assert heavy.shape == (2, 10, 6, 10)
    assert torch.equal(heavy[0], light[0])
    assert torch.equal(heavy[1], light[1]) == (name in TOLD_NOTHING)


def test_physicsformer_is_blind_to_the_order_of_slots_and_leaves_empty_ones_empty(lexicon):
    torch.manual_seed(0)
    model, context = BUILT_IN["physicsformer"](10, lexicon.width).eval(), 0.1 * torch.rand(1, 20, 6, 10)
    context[:, :, 4:] = 0
    words, order = lexicon.words(["Red blocks are heavy"]), torch.tensor([5, 2, 0, 4, 3, 1])
    torch.testing.assert_close(model(context[:, :, order], words), model(context, words)[:, :, order])
    assert not model(context, words)[:, :, 4:].any()


def test_the_baselines_follow_their_own_kind_of_flight_even_past_the_clipped_speed():
    time = 0.02 * torch.arange(30.0)[None, :, None, None]

    def flight(acceleration):
        start, pull = torch.tensor([14.0, -1, 2]), torch.tensor([0, 0, acceleration])
        motion = [(start * time + pull * time**2 / 2) / 5, ((start + pull * time) / 10).clamp(-1, 1)]
        return torch.cat([*motion, torch.ones(1, 30, 1, 3)], dim=-1)

    def miss(name, truth):
        return states.errors(BUILT_IN[name](9, 1)(truth[:, :20], None), truth[:, 20:], "published").item()

    assert miss("constant-velocity", flight(0.0)) < 1e-9
    assert miss("ballistic", flight(-9.81)) < 1e-9 < 1e-3 < miss("constant-velocity", flight(-9.81))


def test_the_repaired_error_counts_only_the_motion_of_real_blocks():
    future = torch.zeros(1, 10, 6, 10)
    future[:, :, :3, -1] = 0.5
    assert states.errors(future + 2, future, "repaired").item() == pytest.approx(4)
    wrong_elsewhere = future.clone()
    wrong_elsewhere[..., 6:], wrong_elsewhere[:, :, 3:] = 7, 7
    assert states.errors(wrong_elsewhere, future, "repaired").item() == 0


def test_obedience_on_planted_predictions():
    rng = np.random.default_rng(0)
    future = rng.normal(size=(8, 10, 6, 3))
    future[1] = future[0] + 0.02  # these twins end too close to count
    deaf = np.repeat(rng.normal(size=(4, 10, 6, 3)), 2, axis=0) + 1e-6 * rng.normal(size=future.shape)
    assert obedience(future, future) == ([1, 1, 1], [1, 1, 1])
    assert obedience(future[[1, 0, 3, 2, 5, 4, 7, 6]], future) == ([0, 0, 0], [0, 0, 0])
    assert obedience(deaf, future) == ([0.5] * 3, [0.5] * 3)
    drawn_to_the_first = future + np.repeat(future[::2] - future[1::2], 2, axis=0)
    assert obedience(drawn_to_the_first, future) == ([1, 1, 1], [0.5] * 3)


@pytest.mark.parametrize(("less_error", "d", "p"), paper.AGAINST_MLP.values())
def test_the_papers_effect_sizes_give_its_p_values(less_error, d, p):
    baseline = np.array([5.0, 9.0, 7.0])
    assert paired_test(baseline, baseline - d + [-1, 0, 1]) == pytest.approx((d, p), abs=1e-4)


def test_an_interval_over_three_seeds_is_students():
    found = over_seeds([1, 2, 3], 1)
    assert (found.low, found.value, found.high) == pytest.approx((-0.484, 2, 4.484), abs=1e-3)
    assert over_seeds([2], 1) == 2
    assert str(over_seeds([0.00041, 0.00042, 0.00043])) == "0.000420 [0.000395, 0.000445]"
