"""What a researcher takes away: embeddings, a folder for the Hub, and a comparison of two results."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from huggingface_hub import ModelCard

from physicsformer import Model, UserError, read_scene
from physicsformer.adapter import folders, saving
from physicsformer.adapter.publishing import save_pretrained
from physicsformer.inference.embeddings import embed
from physicsformer.inference.observation import observe


def test_embeddings_follow_their_objects_and_are_what_the_dynamics_head_reads(encoder):
    scene = read_scene("example")
    found = embed(encoder, scene)
    assert (found.objects.shape, found.pairs.shape) == ((32, 5, 64), (32, 5, 5, 48))
    assert found.times[[0, -1]] == pytest.approx([3 * 0.028, 127 * 0.028], abs=1e-5)
    assert np.isnan(found.pairs[-1, :, :, 0]).tolist() == np.eye(5, dtype=bool).tolist()

    observed = observe(encoder, scene, "clip")
    read = encoder.trunk(observed.states[None, -1:], observed.conditions[None]).objects[0, 0]
    assert found.objects[-1] == pytest.approx(read.numpy(), abs=1e-5)
    turned = embed(encoder, replace(scene, bodies=scene.bodies[::-1], motion=scene.motion[:, ::-1].copy()))
    assert turned.names == found.names[::-1]
    assert turned.objects[:, ::-1] == pytest.approx(found.objects, abs=1e-2, nan_ok=True)


def test_the_shipped_model_is_saved_whole_with_a_card_that_the_hub_reads(tmp_path):
    shipped = folders.find_model(None)
    save_pretrained(shipped, tmp_path / "hub")
    assert {file.name for file in (tmp_path / "hub").iterdir()} == {file.name for file in shipped.iterdir()}
    assert saving.load_encoder(tmp_path / "hub").knows_table
    card = ModelCard.load(tmp_path / "hub" / "README.md")
    assert (card.data.library_name, card.data.base_model) == ("physicsformer", "distilbert/distilgpt2")
    assert "](../" not in card.text
    save_pretrained(tmp_path / "hub", tmp_path / "hub")
    assert ModelCard.load(tmp_path / "hub" / "README.md").content == card.content


def test_saving_replaces_a_model_and_nothing_else(tiny_saved, tmp_path):
    save_pretrained(folders.find_model(None), tmp_path / "hub")
    (tmp_path / "hub" / "notes.txt").write_text("mine")
    save_pretrained(tiny_saved, tmp_path / "hub")
    assert {f.name for f in (tmp_path / "hub").iterdir()} == {"README.md", "notes.txt", "config.json", folders.WEIGHTS}
    assert "| preset | `smoke`" in (tmp_path / "hub" / "README.md").read_text()

    (tmp_path / "README.md").write_text("My project")
    with pytest.raises(UserError, match=r"README\.md: not part of a saved model"):
        save_pretrained(tiny_saved, tmp_path)
    assert (tmp_path / "README.md").read_text() == "My project"


@pytest.fixture
def results(tiny_saved, tracks_folder, tmp_path):
    """Folder `a`, and a function that copies it to `b` with its log changed."""
    Model.from_pretrained(tiny_saved).evaluate(tracks_folder).save(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")

    def rewrite(change):
        lines = list(map(json.loads, (tmp_path / "a" / "questions.jsonl").read_text().splitlines()))
        (tmp_path / "b" / "questions.jsonl").write_text("".join(json.dumps(line) + "\n" for line in change(lines)))

    return rewrite


def test_compare_gives_the_paired_difference_and_refuses_other_questions(cli, refusal, results, tmp_path):
    def overall(printed):
        [line] = [line for line in printed.splitlines() if re.match(r"overall +per option", line)]
        return [float(number) for number in re.findall(r"-?\d+\.\d\b", line)[:9]]

    assert overall(cli("compare", "a", "b/results.json"))[6:] == [0, 0, 0]
    results(lambda qs: [q | {"choices": [c | {"verdict": c["label"]} for c in q["choices"]]} for q in qs[1:]])
    printed = cli("compare", "a", "b")
    a, _, _, b, _, _, gain, low, high = overall(printed)
    assert (b, gain) == (100, pytest.approx(100 - a, abs=0.1))
    assert 0 < low < gain < high
    assert "1 are left out" in printed

    results(lambda qs: [q | {"question": "Why?"} for q in qs])
    assert "differ in question" in refusal("compare", "a", "b")
    results(lambda qs: [q | {"scene_index": 99} for q in qs])
    assert "no question in common" in refusal("compare", "a", "b")
    (tmp_path / "b" / "questions.jsonl").write_text("\n{")
    assert "questions.jsonl, line 2" in refusal("compare", "a", "b")
    assert "no results.json there" in refusal("compare", "a", "nowhere")
