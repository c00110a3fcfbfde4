"""The prefix is a set that depends on the scene alone, and only the language model reads the words."""

from dataclasses import replace

import pytest
import torch

from physicsformer.adapter.scene.features import WORLD_FEATURES, SceneFeatures, looks_of, stack_features
from physicsformer.adapter.scene.lessons import LOOKS
from physicsformer.adapter.scene.projector import NULL, used_length
from physicsformer.data.limits import MAX_OBJECTS
from physicsformer.data.questions.question import Words

FIRST = Words("What will happen next?", ("The cube hits the sphere", "The red object and the gray cylinder collide"))
SECOND = Words("Without the cube, which event will not happen?", ("The ball hits the cylinder",))


def random_scene(count):
    pairs = torch.randn(2 + count, count, count, WORLD_FEATURES)
    return SceneFeatures(
        looks_of(LOOKS[:count]),
        pairs,
        torch.ones(count, dtype=torch.bool),
        torch.zeros(1 + count, count, dtype=torch.long),
    )


def scores(model, tokens, *questions):
    [judged] = model.judge_from([tokens], [questions])
    return [choice.probability for question in judged for choice in question]


@torch.no_grad()
def test_the_language_model_gets_the_same_prefix_whatever_is_asked(tiny_scene, filmed):
    given = []
    tiny_scene.language.network.base_model.register_forward_pre_hook(
        lambda module, args, named: given.append(named["inputs_embeds"][0]), with_kwargs=True
    )
    for words in (FIRST, SECOND):
        tiny_scene.answer(filmed[:1], [[words]], "clip")
    tokens = tiny_scene.prefix(tiny_scene.encode_scenes(filmed[:1], "clip")[0]).tokens
    [used] = used_length(tokens)
    assert tokens.shape[1] == 64
    assert len(given) == 2
    assert all(torch.equal(inputs[:used], tokens[0, :used]) for inputs in given)


@torch.no_grad()
def test_a_verdict_is_the_language_models_own_yes_against_its_no(tiny_scene):
    language, tokens = tiny_scene.language, tiny_scene.prefix(random_scene(3)).tokens[0]
    plain, used = [], 1 + 3 + 3
    for question, choice in (language.tokenize([w.question, c]) for w in (FIRST, SECOND) for c in w.choices):
        inputs = torch.cat([tokens[:used], language.embeddings[[*question, *choice, language.cue]]])
        visible = torch.ones(len(inputs), len(inputs)).tril()
        visible[:used, 1:used] = torch.eye(used)[:, 1:]
        positions = torch.tensor([0, *[1] * (used - 1), *range(2, 2 + len(inputs) - used)])
        logits = language.network(
            inputs_embeds=inputs[None], attention_mask=visible.log()[None, None], position_ids=positions[None]
        ).logits[0, -1]
        plain.append(float((logits[language.yes] - logits[language.no]).sigmoid()))
    assert scores(tiny_scene, tokens, FIRST, SECOND) == pytest.approx(plain, abs=1e-4)


@torch.no_grad()
def test_the_order_of_a_prefixs_tokens_does_not_matter_but_their_content_does(tiny_scene):
    tokens, other = (tiny_scene.prefix(random_scene(4)).tokens[0] for _ in range(2))
    shuffled = tokens[[NULL, *(1 + torch.randperm(10)), *range(11, 64)]]
    assert scores(tiny_scene, shuffled, FIRST) == pytest.approx(scores(tiny_scene, tokens, FIRST), abs=1e-5)
    assert scores(tiny_scene, other, FIRST) != pytest.approx(scores(tiny_scene, tokens, FIRST), abs=1e-4)


def test_the_order_of_a_scenes_objects_does_not_matter(tiny_scene, filmed):
    scene = filmed[0]
    turned = replace(scene, bodies=scene.bodies[::-1], motion=scene.motion[:, ::-1].copy())
    _, ([first], [second]) = tiny_scene.answer([scene, turned], [[FIRST], [FIRST]], "clip")
    assert [c.probability for c in first] == pytest.approx([c.probability for c in second], abs=1e-3)


@torch.no_grad()
def test_padding_beside_a_larger_scene_changes_no_token(tiny_scene):
    small = random_scene(3)
    beside = tiny_scene.projector(stack_features([small, random_scene(7)])).tokens[0]
    torch.testing.assert_close(beside, tiny_scene.prefix(small).tokens[0], atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_crowd_keeps_every_object_and_its_likeliest_pairs(tiny_scene):
    prefix = tiny_scene.prefix(random_scene(MAX_OBJECTS))
    index, apart = prefix.places[0], ~torch.eye(MAX_OBJECTS, dtype=torch.bool)
    assert sorted(index.diagonal().tolist()) == list(range(1, MAX_OBJECTS + 1))
    assert sorted(index.triu().unique().tolist()) == list(range(64))
    happens = prefix.events.happens[0].clone()
    for removed in range(MAX_OBJECTS):
        happens[2 + removed, removed] = happens[2 + removed, :, removed] = -torch.inf
    likeliest = happens.amax(dim=0)
    assert likeliest[apart & (index != NULL)].min() >= likeliest[index == NULL].max()
