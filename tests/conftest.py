"""Fixtures that several folders share. Only those that need torch import it, so that other tests start at once."""

import gc
import json
import os
import re
import sys
from pathlib import Path

import hypothesis
import numpy as np
import pandas as pd
import pytest

from physicsformer.cli.app import log, main
from physicsformer.core.files import validate
from physicsformer.data import camera
from physicsformer.data.clevrer.export import question_entries, track_rows
from physicsformer.data.questions.generate import QuestionGenerator, heldout_quiz
from physicsformer.data.simulation import make_episode

ROOT = Path(__file__).parents[1]
CARD = "checkpoints/base/README.md"
COMMAND = [sys.executable, "-m", "physicsformer.cli"]

gc.set_threshold(100_000)  # as the command does: collecting takes a quarter of the time of large imports
hypothesis.settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--whole", action="store_true", help="Where `make verify` takes a sample of scenes, take them all."
    )
    parser.addoption("--releases", type=Path, help="Keep what the releases stored in this folder, and use it again.")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["PHYSICSFORMER_CACHE"] = str(tmp_path_factory.mktemp("cache"))


def documented(page, heading):
    """The first number in each cell of the first table under `heading`, by the row's name."""
    table = re.search(r"(^\|.*\n)+", (ROOT / page).read_text().partition(heading)[2], re.M)[0]
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()[2:]]
    return {name: [float(re.search(r"[\d.]+", cell)[0]) for cell in cells] for name, *cells in rows}


@pytest.fixture(scope="session")
def clevrer():
    folder = ROOT.parent / "shared" / "clevrer"
    if not folder.is_dir():
        pytest.skip("real CLEVRER data is not part of the project, and ../shared/clevrer is absent")
    return folder


@pytest.fixture(scope="session")
def episodes():
    return [make_episode(0, "heldout", index) for index in range(24)]


@pytest.fixture(scope="session")
def filmed(episodes):
    return [camera.film(e.clip(128), "clevrer", np.random.default_rng(i)) for i, e in enumerate(episodes)]


@pytest.fixture(scope="session")
def quizzes(episodes):
    return [heldout_quiz(i, episode, np.random.default_rng(i)) for i, episode in enumerate(episodes)]


@pytest.fixture(scope="session")
def encoder():
    """The shipped one, which is trained."""
    from physicsformer.adapter import folders, saving

    return saving.load_encoder(folders.find_model(None))


@pytest.fixture(scope="session")
def tiny_lm(tmp_path_factory, episodes):
    """The folder of a random two-layer GPT-2, with a tokenizer fitted to our questions."""
    import tokenizers
    import torch
    import transformers

    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("tiny-lm")
    questions = [QuestionGenerator(episode).practice(rng, 2, 0.5) for episode in episodes * 10]
    pieces = tokenizers.ByteLevelBPETokenizer()
    texts = [
        f" {text.lower()} yes no ? {text} Options: Answer:" for q in questions for text in (q.text, q.choices[0].text)
    ]
    pieces.train_from_iterator(texts, vocab_size=600, special_tokens=["<end>"], show_progress=False)
    pieces.save(str(folder / "tokenizer.json"))
    transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), eos_token="<end>"
    ).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=600, n_embd=32, n_layer=2, n_head=2, initializer_range=0.2, bos_token_id=0, eos_token_id=0
    )
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


def untrained(encoder, language_model, **adapter):
    import torch

    from physicsformer.adapter.language.loading import LanguageConfig
    from physicsformer.adapter.language.model import LanguageModel
    from physicsformer.adapter.prefix_lm import AdapterConfig
    from physicsformer.adapter.saving import build_model

    torch.manual_seed(0)
    language = LanguageModel(LanguageConfig(name=str(language_model)))
    return build_model(encoder, AdapterConfig(**adapter), language).eval()


def saved(model, folder):
    from physicsformer.adapter.saving import save_model
    from physicsformer.pipeline.train.presets import smoke

    save_model(model, folder, smoke(model.config.kind))
    return folder


@pytest.fixture
def tiny_model(tiny_lm, encoder):
    return untrained(encoder, tiny_lm, kind="grounded")


@pytest.fixture
def tiny_pooled(tiny_lm, encoder):
    return untrained(encoder, tiny_lm, kind="pooled", pooled_width=16)


@pytest.fixture
def pooled_saved(tiny_pooled, tmp_path):
    return saved(tiny_pooled, tmp_path / "pooled-model")


@pytest.fixture
def tiny_saved(tiny_model, tmp_path):
    return saved(tiny_model, tmp_path / "tiny-model")


def tracks_table(scenes):
    """A tracks file's rows for a mapping from index to scene."""
    return pd.concat(track_rows(index, scene) for index, scene in scenes.items())


def questions_json(quizzes):
    content = question_entries(quizzes)
    for question in (question for scene in content for question in scene["questions"]):
        question["program"] = ["events"]
    return content


def annotation_json(scene):
    """An exact scene in the layout of CLEVRER's annotations."""

    def moving(i, row):
        yaw = 2 * np.arctan2(row[9], row[6])
        roll = np.pi / 2 if scene.bodies[i].shape == "cylinder" else 0
        values = {
            "location": row[:3],
            "velocity": row[3:6],
            "orientation": [roll, 0, yaw],
            "angular_velocity": row[10:],
        }
        return {"object_id": i, "inside_camera_view": True, **values}

    return {
        "object_property": [
            {"object_id": i, "color": b.color, "material": b.material, "shape": b.shape}
            for i, b in enumerate(scene.bodies)
        ],
        "motion_trajectory": [
            {"frame_id": t, "objects": [moving(i, row) for i, row in enumerate(frame)]}
            for t, frame in enumerate(scene.motion.tolist())
        ],
        "collision": [{"object_ids": [0, 1], "frame_id": 5}],
    }


@pytest.fixture
def tracks_folder(tmp_path, quizzes):
    folder = tmp_path / "tracks"
    folder.mkdir()
    tracks_table({quiz.scene_index: quiz.scene for quiz in quizzes[:5]}).to_csv(folder / "tracks.csv", index=False)
    (folder / "questions.json").write_text(json.dumps(questions_json(quizzes[:5])))
    return folder


@pytest.fixture
def official_folder(tmp_path, quizzes, episodes):
    deep = tmp_path / "official" / "unzipped" / "annotation_00000-01000"
    deep.mkdir(parents=True)
    for index, episode in enumerate(episodes[:3]):
        (deep / f"annotation_{index:05d}.json").write_text(json.dumps(annotation_json(episode.clip(128))))
    (tmp_path / "official" / "train.json").write_text(json.dumps(questions_json(quizzes[:3])))
    return tmp_path / "official"


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in a scratch folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(log, "handlers", [])  # main adds one on this test's stream
        monkeypatch.setattr(sys, "argv", ["physicsformer", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        if stop.value.code:
            raise stop.value
        return capsys.readouterr().out

    return run


@pytest.fixture
def refusal(cli):
    """Runs a command that must fail with one line, and returns the line."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            cli(*arguments)
        assert stop.value.code.startswith("error: ")
        assert "\n" not in stop.value.code
        return stop.value.code

    return run


def blocks(language):
    """The docs' code blocks."""
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


def stored_log(folder, name):
    """One of `ablate`'s per-question logs."""
    from physicsformer.eval.analysis.findings import ANALYSIS, Log

    return validate(folder, ANALYSIS.read(folder / f"{name}.json")["found"], Log)
