"""Other families of language model, tiny and random: each scores as it would alone, or is refused before training."""

import shutil

import huggingface_hub
import pytest
import torch
import transformers as t

from physicsformer import UserError
from physicsformer.adapter import saving
from physicsformer.adapter.grounded.model import GroundedLM
from physicsformer.adapter.language.checks import load_checked
from physicsformer.adapter.language.loading import LanguageConfig
from physicsformer.adapter.language.model import LanguageModel
from physicsformer.adapter.prefix_lm import AdapterConfig
from physicsformer.data.questions.question import Words
from physicsformer.inference.worlds import imagine
from physicsformer.pipeline.train.presets import smoke
from tests.adapter.test_adapter import FIRST, SECOND, scores

SMALL = {"vocab_size": 600, "hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.2}
LAYERS = SMALL | {"num_attention_heads": 2, "num_key_value_heads": 2, "intermediate_size": 32}
EXPERTS = LAYERS | {"num_experts": 4, "num_experts_per_tok": 2}
ENDS = {"bos_token_id": 0, "eos_token_id": 0}
FAMILIES = {  # and whether each obeys a tree mask
    "llama": (t.LlamaConfig(**LAYERS), True),
    "gemma2": (t.Gemma2Config(**LAYERS, head_dim=16, final_logit_softcapping=2.0, sliding_window=70), True),
    "granite": (t.GraniteConfig(**LAYERS, logits_scaling=8.0), True),
    "gpt_neo": (t.GPTNeoConfig(**SMALL, **ENDS, num_heads=2, attention_types=[[["global", "local"], 1]]), True),
    "qwen3_moe": (t.Qwen3MoeConfig(**EXPERTS, moe_intermediate_size=16), True),
    "olmoe": (t.OlmoeConfig(**EXPERTS, **ENDS), True),
    "bloom": (t.BloomConfig(**SMALL, n_head=2), False),
    "rwkv": (t.RwkvConfig(**SMALL, rescale_every=0), False),
    "mamba": (t.MambaConfig(**SMALL, state_size=4), False),
}


@pytest.fixture
def saved(tiny_lm, tmp_path):
    def save(shape):
        torch.manual_seed(0)
        t.AutoModelForCausalLM.from_config(shape).save_pretrained(tmp_path)
        for name in ("tokenizer.json", "tokenizer_config.json"):
            (tmp_path / name).write_bytes((tiny_lm / name).read_bytes())
        return LanguageConfig(name=str(tmp_path))

    return save


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_scores_each_choice_alone_and_keeps_its_lora(family, saved, encoder, filmed, tmp_path):
    shape, packs = FAMILIES[family]
    model, [worlds] = (
        GroundedLM(encoder, AdapterConfig(), load_checked(saved(shape))).eval(),
        imagine(encoder, filmed[:1]),
    )
    assert model.language.packs == packs
    alone = scores(model, worlds, SECOND)
    assert scores(model, worlds, FIRST, SECOND)[-1:] == pytest.approx(alone, abs=1e-4)
    if packs:  # the last choice then lies more than 256 tokens from the scene's
        long = Words(FIRST.question, FIRST.choices * 8)
        assert scores(model, worlds, long, SECOND)[-1:] == pytest.approx(alone, abs=1e-4)

    lora = model.language.add_lora()
    for name, weight in lora.weights().items():
        if "dt_proj" not in name:  # Mamba reads this layer's weights directly, so its LoRA never learns
            torch.nn.init.normal_(weight, std=0.1)
    adapted = scores(model, worlds, SECOND)
    assert adapted != pytest.approx(alone, abs=1e-4)
    model.merged.append(lora.merge())
    saving.save_model(model, tmp_path / "model", smoke())
    assert scores(saving.load_model(tmp_path / "model"), worlds, SECOND) == pytest.approx(adapted, abs=1e-4)


@pytest.mark.parametrize("family", ["granite", "gemma2"])
def test_a_verdict_is_the_difference_of_the_models_own_logits(family, saved):
    language = LanguageModel(saved(FAMILIES[family][0]))
    output = language.network(torch.tensor([[5, 6, 7]]), output_hidden_states=True)
    own = output.logits[..., language.yes] - output.logits[..., language.no]
    torch.testing.assert_close(language.verdicts(output.hidden_states[-1]), own)


def test_a_model_that_needs_token_ids_is_refused_before_pretraining(saved, refusal, tmp_path):
    shape = t.Gemma4TextConfig(**LAYERS, head_dim=16, vocab_size_per_layer_input=600, hidden_size_per_layer_input=8)
    line = refusal("run", "--preset", "smoke", "--lm", saved(shape).name)
    assert "cannot take a prefix of vectors" in line
    assert not (tmp_path / "runs" / "smoke" / "pretraining").exists()


@pytest.mark.parametrize("family", ["granite", "gpt_neo"])
def test_a_scale_or_a_window_under_an_unknown_name_is_noticed(family, saved, monkeypatch):
    monkeypatch.setattr(LanguageModel, "_setting", lambda self, *names: None)
    with pytest.raises(UserError, match="the result is not what it should be"):
        load_checked(saved(FAMILIES[family][0]))


def test_the_trial_changes_no_weight(tiny_lm):
    config = LanguageConfig(name=str(tiny_lm))
    tried = load_checked(config)
    torch.testing.assert_close(tried.state_dict(), LanguageModel(config).state_dict(), atol=0, rtol=0)
    assert not any(weight.requires_grad for weight in tried.parameters())


def test_offline_a_model_that_was_fetched_by_commit_is_found_under_main(tiny_lm, tmp_path, monkeypatch):
    commit = "1" * 40
    shutil.copytree(tiny_lm, tmp_path / "models--someone--tiny" / "snapshots" / commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert LanguageModel(LanguageConfig(name="someone/tiny")).config.revision == commit
    for absent in (LanguageConfig(name="someone/tiny", revision="v2"), LanguageConfig(name="someone/other")):
        with pytest.raises(UserError, match="cannot load the language model"):
            LanguageModel(absent)
