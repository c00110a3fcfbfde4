"""Each choice is judged alone, from its own scene; and each phase trains what it should."""

import pytest
import torch

from physicsformer.adapter import saving
from physicsformer.adapter.grounded.model import GroundedLM
from physicsformer.adapter.grounded.training import align_grounded
from physicsformer.adapter.language.model import LanguageConfig, LanguageModel
from physicsformer.adapter.sequences import CHOICES_PER_SEQUENCE
from physicsformer.adapter.training_scenes import prepare_scenes
from physicsformer.data.questions.question import Words
from physicsformer.inference.worlds import imagine
from physicsformer.pipeline.train.presets import smoke
from physicsformer.training.trainer import Trainer
from tests.adapter.phases import watch_stages

FIRST = Words("What will happen next?", ("The cube hits the sphere", "The red object and the gray cylinder collide"))
SECOND = Words("Without the cube, which event will not happen?", ("The ball hits the cylinder",))


@pytest.fixture(scope="module")
def worlds(encoder, filmed):
    return sorted(imagine(encoder, filmed[:8]), key=lambda w: len(w.appearance))


def scores(model, worlds, *questions):
    [judged] = model.judge([worlds], [questions])
    return [choice.probability for question in judged for choice in question]


@torch.no_grad()
def test_the_tree_mask_equals_one_plain_sequence_for_each_choice(tiny_model, worlds):
    language = tiny_model.language
    output = tiny_model(tiny_model.collate([worlds[0]], [[FIRST, SECOND]]))
    plain = []
    for evidence, (words, choice) in zip(
        output.prefix.evidence, [(w, c) for w in (FIRST, SECOND) for c in w.choices], strict=True
    ):
        question, answer = language.tokenize([words.question, choice])
        parts = [
            output.prefix.scene[0],
            language.embeddings[question],
            evidence,
            language.embeddings[[*answer, language.cue]],
        ]
        assert len(parts[0]) + len(evidence) == 64
        logits = language.network(inputs_embeds=torch.cat(parts)[None]).logits[0, -1]
        plain.append(logits[language.yes] - logits[language.no])
    torch.testing.assert_close(output.logits, torch.stack(plain), atol=1e-4, rtol=0)


def test_editing_one_choice_moves_no_other(tiny_model, worlds):
    before = scores(tiny_model, worlds[0], FIRST, SECOND)
    after = scores(tiny_model, worlds[0], Words(FIRST.question, ("Nothing at all", FIRST.choices[1])), SECOND)
    assert after[1:] == pytest.approx(before[1:], abs=1e-5)
    assert after[0] != pytest.approx(before[0], abs=1e-3)


def test_scores_do_not_depend_on_the_batch_its_padding_or_its_length(tiny_model, worlds):
    assert len(worlds[0].appearance) < len(worlds[-1].appearance)
    alone = scores(tiny_model, worlds[0], FIRST)
    long = Words(SECOND.question * 3, FIRST.choices * CHOICES_PER_SEQUENCE)
    [many], [beside] = tiny_model.judge([worlds[-1], worlds[0]], [[long], [FIRST]])
    assert [choice.probability for choice in beside] == pytest.approx(alone, abs=1e-5)
    assert [choice.probability for choice in many] == pytest.approx(
        [c.probability for c in many[:2]] * CHOICES_PER_SEQUENCE, abs=1e-5
    )


def test_long_choices_get_short_sequences(tiny_model, worlds):
    lengths = []
    tiny_model.language.register_forward_pre_hook(lambda module, inputs: lengths.append(inputs[0].shape[1]))
    assert len(scores(tiny_model, worlds[0], Words(FIRST.question, ("the cube hits the sphere " * 16,) * 48))) == 48
    assert max(lengths) < 1000


def test_one_question_on_two_scenes_gets_two_scores(tiny_model, worlds):
    assert scores(tiny_model, worlds[0], SECOND) != pytest.approx(scores(tiny_model, worlds[1], SECOND), abs=1e-4)


def test_merging_a_lora_keeps_its_logits(tiny_model, worlds):
    base = scores(tiny_model, worlds[0], FIRST)
    lora = tiny_model.language.add_lora()
    for weight in lora.weights().values():
        weight.detach().copy_((0.1 * torch.randn_like(weight)).half())  # as it is stored
    adapted = scores(tiny_model, worlds[0], FIRST)
    lora.merge()
    assert not lora.weights()
    assert scores(tiny_model, worlds[0], FIRST) == pytest.approx(adapted, abs=1e-5)
    assert adapted != pytest.approx(base, abs=1e-3)


def test_each_phase_trains_its_own_parts_and_the_result_reloads(tiny_model, episodes, worlds, tmp_path, monkeypatch):
    changed = watch_stages(tiny_model, monkeypatch, depth=0)
    align_grounded(tiny_model, smoke().align, prepare_scenes(tiny_model, episodes[:6], 0), [], Trainer(tmp_path, 0))
    assert changed == {
        "warmup": {"grounding"},
        "phase1": {"projector"},
        "phase2": {"projector", "lora"},
        "phase3": {"projector", "lora"},
    }
    logs = {name: (tmp_path / name / "losses.jsonl").read_text() for name in changed}
    assert [name for name in logs if "zeroed" in logs[name] and "swapped" in logs[name]] == ["phase3"]

    saving.save_model(tiny_model, tmp_path / "model", smoke())
    assert scores(saving.load_model(tmp_path / "model"), worlds[0], FIRST) == scores(tiny_model, worlds[0], FIRST)


def test_the_frozen_language_model_has_no_dropout_in_training(tiny_model, worlds):
    batch = tiny_model.train().collate([worlds[0]], [[FIRST]])
    assert torch.equal(tiny_model(batch).logits, tiny_model(batch).logits)


def test_a_mask_that_is_silently_ignored_is_noticed(tiny_model, worlds, monkeypatch):
    expected, base = scores(tiny_model, worlds[0], FIRST, SECOND), tiny_model.language.network.base_model
    forward = base.forward
    monkeypatch.setattr(base, "forward", lambda attention_mask=None, **rest: forward(**rest))
    del tiny_model.language.packs
    assert scores(tiny_model, worlds[0], FIRST, SECOND) == pytest.approx(expected, abs=1e-5)


def test_a_tokenizer_never_joins_a_question_to_its_choice(tiny_model, worlds):
    for language in (tiny_model.language, LanguageModel(LanguageConfig())):
        model = GroundedLM(tiny_model.encoder, tiny_model.config, language).eval()
        asked = Words("what will hap", ("pen next", "s"))
        packing, [question] = model.collate([worlds[0]], [[asked]]).packing, language.tokenize([asked.question])
        assert packing.words[(packing.question == 0) & (packing.choice < 0)].tolist() == question
        assert scores(model, worlds[0], asked)[1:] == pytest.approx(
            scores(model, worlds[0], Words(asked.question, ("s",))), abs=1e-4
        )


def test_bf16_trains_and_merges_without_losing_the_lora(tiny_model, episodes, worlds, tmp_path):
    recipe = smoke().align.model_copy(update={"precision": "bf16"})
    align_grounded(tiny_model, recipe, prepare_scenes(tiny_model, episodes[:4], 0), [], Trainer(tmp_path, 0))
    assert {weight.dtype for weight in tiny_model.parameters()} == {torch.float32}
    assert all(weight.isfinite().all() and weight.any() for weight in tiny_model.merged[0].values())
    halved = scores(tiny_model, worlds[0], FIRST)
    saving.save_model(tiny_model, tmp_path / "model", smoke())
    whole = scores(saving.load_model(tmp_path / "model"), worlds[0], FIRST)
    assert halved != whole
    assert halved == pytest.approx(whole, abs=0.03)
