"""What makes the paper's adapter trainable on a CPU: the fork loss, cheap attention, and the control with no prefix."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from physicsformer.adapter import saving
from physicsformer.adapter.language import tree_attention
from physicsformer.adapter.pooled.examples import prepare_examples
from physicsformer.adapter.pooled.forks import ForkObjective, draw_scenes, find_forks
from physicsformer.core.config import override
from physicsformer.data.questions.question import Choice, Question
from physicsformer.pipeline.train.presets import smoke


def asking(negated):
    causes = {"the presence of the cube": True, "the presence of the sphere": False, "the cube's entrance": True}
    choices = tuple(Choice(id=k, text=text, correct=true != negated) for k, (text, true) in enumerate(causes.items()))
    return Question(id=0, text="Which not?" if negated else "Which?", choices=choices, negated=negated)


@pytest.fixture
def scenes(tiny_pooled, quizzes):
    return prepare_examples(tiny_pooled, quizzes[:3], "frame")


def drawn(model, scenes, plain=0, seed=0):
    return draw_scenes(model, scenes, 0, "phase2", plain, np.random.default_rng(seed), range(len(scenes)))


def test_a_fork_is_a_token_that_leaves_another_choice_behind():
    choices = [[1, 2, 3, 0], [1, 2, 4, 0], [1, 5, 3, 0]]
    assert find_forks(choices[0], choices) == [False, True, True, False]
    assert find_forks(choices[2], choices) == [False, True, False, False]


def test_a_question_and_its_negation_share_each_shuffle_and_the_first_scenes_lack_negations(tiny_pooled, scenes):
    pair, orders = [replace(scenes[0], questions=(asking(False), asking(True)))], set()
    for seed in range(8):
        text = tiny_pooled.language.tokenizer.decode(drawn(tiny_pooled, pair, seed=seed).answers.words[0])
        plain, negated = (part.partition("Answer:")[0] for part in text.split("Options:")[1:])
        assert plain == negated
        orders.add(plain)
    assert len(orders) > 2
    assert drawn(tiny_pooled, pair).asked.tolist() == [0, 0, 1]
    assert drawn(tiny_pooled, pair, plain=1).asked.tolist() == [0, 0]


@torch.no_grad()
def test_unweighted_it_is_the_likelihood_of_correct_texts_and_in_phase_3_the_chance_of_others(tiny_pooled, scenes):
    batch = drawn(tiny_pooled, [replace(scenes[0], questions=(asking(False),))])
    texts = tiny_pooled(tiny_pooled.prefix(batch.pooled), batch.answers) * batch.answers.lengths

    def losses(phase):
        unweighted = override(smoke().align, settings=["fork_loss.copy_weight=1"])
        return ForkObjective(tiny_pooled, unweighted, phase)(batch)

    torch.testing.assert_close(sum(losses("phase1").values()), -texts.mean())
    torch.testing.assert_close(losses("phase3")["other types"], 1 - texts.exp().sum())


@torch.no_grad()
def test_a_sampled_softmax_leaves_out_only_the_tokens_that_it_is_not_given(tiny_pooled, scenes):
    batch = drawn(tiny_pooled, scenes[:1])

    def among(tokens):
        return tiny_pooled.token_likelihoods(tiny_pooled.prefix(batch.pooled), batch.answers, tokens)

    torch.testing.assert_close(among(torch.arange(len(tiny_pooled.language.embeddings))), among(None))
    assert (among(batch.answers.targets.unique()) > among(None)).all()


def test_a_long_tree_has_the_likelihoods_and_gradients_of_dense_attention(tiny_pooled, scenes, monkeypatch):
    batch = drawn(tiny_pooled, scenes)
    assert batch.answers.prompt.shape[1] > tree_attention.LONG

    def outcome():
        prefix = tiny_pooled.prefix(batch.pooled)
        likelihoods = tiny_pooled(prefix, batch.answers)
        return likelihoods, torch.autograd.grad(likelihoods.sum(), prefix)

    in_blocks = outcome()
    monkeypatch.setattr(tree_attention, "LONG", 10**6)
    torch.testing.assert_close(in_blocks, outcome(), atol=1e-4, rtol=1e-4)


def test_without_a_prefix_the_recipe_trains_and_no_scene_changes_a_score(cli, refusal, scenes, tiny_pooled, tiny_saved):
    same = {"language": tiny_pooled.language.config, "adapter": tiny_pooled.config, "heldout_episodes": 2}
    recipe = ["clevrer_mix=true", "fork_loss.enabled=true", "phase2.muon=true", "episodes=2"]
    settings = ["language.lora_everywhere=true", *(f"align.{setting}" for setting in recipe)]
    config = override(smoke("pooled").model_copy(update=same), settings=settings)
    saving.save_model(tiny_pooled, Path("model"), config)
    assert "trained with no prefix" in cli("ablate", "--model", "model", "--without", "prefix", "--out", "found")
    blind = saving.load_model(Path("found/without-prefix/model"))
    assert any(lora[name].any() for lora in blind.merged for name in lora if "c_fc.lora_B" in name)
    one, other = (blind.logits([scene.pooled], [[asking(False).words()]]) for scene in scenes[:2])
    assert torch.equal(one, other)
    assert "is for `pooled`" in refusal("ablate", "--model", tiny_saved, "--without", "prefix")
