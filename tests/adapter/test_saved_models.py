"""A saved model that is damaged is refused in a line, and a whole one behaves in a user's own program."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState, PartialState

from physicsformer import Model, UserError
from physicsformer.adapter import folders, saving
from physicsformer.data.questions.question import Words
from physicsformer.inference.worlds import imagine
from physicsformer.pipeline.train.presets import smoke
from physicsformer.training import distributed
from physicsformer.training.weights import digest, read_tensors, write_tensors
from tests.adapter.test_adapter import FIRST, SECOND, scores


def edit_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def as_released(config):
    config["version"] = 1
    del config["sha256"]


@pytest.mark.parametrize("load", [saving.load_model, saving.load_encoder])
def test_one_flipped_bit_is_noticed_and_a_model_without_a_digest_still_loads(tiny_saved, load):
    weights = bytearray((tiny_saved / "model.safetensors").read_bytes())
    weights[len(weights) // 8 * 4] ^= 1
    (tiny_saved / "model.safetensors").write_bytes(weights)
    with pytest.raises(UserError, match=r"model\.safetensors: the weights were damaged or changed"):
        load(tiny_saved)
    edit_config(tiny_saved, as_released)
    assert isinstance(load(tiny_saved), torch.nn.Module)


def test_the_shipped_model_and_a_saved_encoder_have_a_digest(encoder, tmp_path):
    saving.save_encoder(encoder, tmp_path)
    for folder in (folders.find_model(None), tmp_path):
        assert json.loads((folder / "config.json").read_text())["sha256"] == digest(folder / "model.safetensors")


def test_nan_weights_are_refused_by_name(tiny_saved):
    tensors = {name: tensor.clone() for name, tensor in read_tensors(tiny_saved / "model.safetensors").items()}
    tensors["projector.queries"][3, 3] = torch.nan
    write_tensors(tiny_saved / "model.safetensors", tensors)
    edit_config(tiny_saved, as_released)
    with pytest.raises(UserError, match=r"projector\.queries holds NaN"):
        saving.load_model(tiny_saved)


@pytest.mark.parametrize("named", [0, 2, 10**12])
def test_a_config_names_as_many_loras_as_the_weights_hold(tiny_model, tmp_path, named):
    tiny_model.merged.append(tiny_model.language.add_lora().merge())
    saving.save_model(tiny_model, tmp_path, smoke())
    edit_config(tmp_path, lambda config: config.update(loras=named))
    with pytest.raises(UserError, match=f"names {named} LoRAs for their 1"):
        saving.load_model(tmp_path)


@pytest.mark.parametrize("size", [{"width": 65536}, {"width": 2**80}, {"layers": 10**9}])
@pytest.mark.parametrize("load", [saving.load_model, saving.load_encoder])
def test_a_huge_size_is_refused_before_it_is_allocated(tiny_saved, load, size):
    edit_config(tiny_saved, lambda config: config["encoder"]["trunk"].update(size))
    with pytest.raises(UserError, match="a far larger model"):
        load(tiny_saved)


def test_a_run_without_a_config_is_refused(refusal, tmp_path):
    (tmp_path / "run.json").write_text('{"format": "physicsformer-run", "version": 1, "config": null}')
    assert "run.json, at config" in refusal("ask", "example", "What happens next?", "--model", tmp_path)
    assert "run.json" in refusal("eval", "--run", tmp_path)


def test_the_hub_is_asked_for_every_file_of_the_shipped_model(monkeypatch, tmp_path):
    asked = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda name, allow_patterns: asked.extend(allow_patterns) or "x"
    )
    folders.find_model("someone/physicsformer")
    assert {file.name for file in folders.find_model(None).iterdir()} <= set(asked)


def test_threads_that_share_a_model_get_what_each_would_alone(tiny_model, encoder, filmed):
    [worlds] = imagine(encoder, filmed[:1])
    asked = [FIRST, SECOND, Words(FIRST.question, FIRST.choices * 5)] * 8
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda words: scores(tiny_model, worlds, words), asked))
    assert together == [scores(tiny_model, worlds, words) for words in asked[:3]] * 8


def test_answering_leaves_accelerates_state_to_the_users_program(tiny_saved, tracks_folder, monkeypatch):
    for state in (AcceleratorState, PartialState):  # as in a program that has trained nothing
        monkeypatch.setattr(state, "_shared_state", {})
    distributed.accelerator.cache_clear()
    assert Model.from_pretrained(tiny_saved).evaluate(tracks_folder).scenes == 5
    assert Accelerator(mixed_precision="bf16").mixed_precision == "bf16"


def test_a_device_that_is_not_there_is_refused(tiny_saved):
    with pytest.raises(UserError, match="device cuda:99: there is none such here; choose from cpu"):
        saving.load_model(tiny_saved, device="cuda:99")
