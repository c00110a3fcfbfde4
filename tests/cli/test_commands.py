"""`predict`, `eval` and the stages, as a user meets them."""

import json
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer

from physicsformer.cli.app import app
from physicsformer.cli.training import _what_to_try
from physicsformer.eval.metrics import MarkedChoice, MarkedQuestion, accuracies


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def all_questions(content):
    return [question for scene in content for question in scene["questions"]]


def strip(content):
    for question in all_questions(content):
        del question["program"], question["question_type"]
        for choice in question["choices"]:
            del choice["answer"]


@pytest.fixture
def predict(cli, tiny_saved, tmp_path):
    def run(folder):
        cli("predict", folder, "--model", tiny_saved, "--out", "out.json")
        return (tmp_path / "out.json").read_text()

    return run


def by_choice(predictions):
    return {
        (scene["scene_index"], question["question_id"], choice["choice_id"]): choice["score"]
        for scene in json.loads(predictions)
        for question in scene["questions"]
        for choice in question["choices"]
    }


def test_predict_reads_no_label_program_type_collision_or_object_id(predict, official_folder):
    def disguise(annotation):
        del annotation["collision"]
        for item in [
            *annotation["object_property"],
            *(o for f in annotation["motion_trajectory"] for o in f["objects"]),
        ]:
            item["object_id"] = 9 - item["object_id"]

    before = predict(official_folder)
    edit_json(official_folder / "train.json", strip)
    for path in official_folder.rglob("annotation_*.json"):
        edit_json(path, disguise)
    assert predict(official_folder) == before


def test_renumbered_tracks_and_reordered_choices_get_the_same_scores(predict, tracks_folder):
    before = by_choice(predict(tracks_folder))
    rows = pd.read_csv(tracks_folder / "tracks.csv")
    rows.assign(object=(rows.object * 5 + 3) % 7).to_csv(tracks_folder / "tracks.csv", index=False)
    edit_json(
        tracks_folder / "questions.json", lambda content: [q["choices"].reverse() for q in all_questions(content)]
    )
    assert len(set(before.values())) > 20
    assert by_choice(predict(tracks_folder)) == pytest.approx(before, abs=1e-5)


def test_predict_answers_unknown_wording_and_skips_descriptive_questions(predict, tracks_folder):
    odd = {"question_id": 0, "question": "Quoi <|endoftext|>?", "choices": [{"choice_id": 4, "choice": "the pink dog"}]}
    descriptive = {"question_id": 1, "question": "How many?", "question_type": "descriptive", "answer": "3"}
    (tracks_folder / "questions.json").write_text(json.dumps([{"scene_index": 1, "questions": [odd, descriptive]}]))
    assert list(by_choice(predict(tracks_folder))) == [(1, 0, 4)]


def test_every_figure_follows_from_the_log(cli, tiny_saved, tracks_folder, tmp_path):
    table = cli("eval", tracks_folder, "--model", tiny_saved, "--out", "scores")
    results = json.loads((tmp_path / "scores" / "results.json").read_text())
    questions = []
    for line in map(json.loads, (tmp_path / "scores" / "questions.jsonl").read_text().splitlines()):
        assert (line.pop("format"), line.pop("version")) == ("physicsformer-question-log", 3)
        questions.append(MarkedQuestion(**line | {"choices": [MarkedChoice(**choice) for choice in line["choices"]]}))
    assert results["accuracy"] == {g: {m: vars(f) for m, f in row.items()} for g, row in accuracies(questions).items()}
    assert (results["data"], results["protocol"], results["config"]["preset"]) == ("tracks", "clip", "smoke")
    assert {"seed", "commit", "versions"} <= results.keys()
    assert f"{results['accuracy']['overall']['per_question']['percent']} [" in table
    assert "NOT HELD OUT" not in table


def test_scoring_a_scene_whose_labels_the_model_saw_is_flagged(cli, tiny_saved, tracks_folder):
    edit_json(tiny_saved / "config.json", lambda record: record.update(labelled_scenes=[1, 2, 999]))
    assert "trained on the labels of 2 of these scenes" in cli("eval", tracks_folder, "--model", tiny_saved)


def test_under_frame_only_frame_64_moves_a_score(cli, tiny_saved, pooled_saved, official_folder, tmp_path):
    def predictions():
        cli("predict", official_folder, "--model", tiny_saved, "--protocol", "frame", "--out", "grounded.json")
        cli("predict", official_folder, "--model", pooled_saved, "--scorer", "likelihood", "--out", "pooled.json")
        return [(tmp_path / name).read_text() for name in ("grounded.json", "pooled.json")]

    def move(wanted):
        def change(annotation):
            annotation["motion_trajectory"] = annotation["motion_trajectory"][:2:-1]
            for frame in (frame for frame in annotation["motion_trajectory"] if wanted(frame["frame_id"])):
                frame["objects"][0].update(location=[1, 1, 0.2], velocity=[2, 0, 0])

        for path in official_folder.rglob("annotation_*.json"):
            edit_json(path, change)

    before = predictions()
    move(lambda frame: frame != 64)
    assert predictions() == before
    move(lambda frame: frame == 64)
    assert all(now != then for now, then in zip(predictions(), before, strict=True))


def test_frame_on_a_clip_that_ends_too_soon(refusal, tracks_folder, tiny_saved):
    pd.read_csv(tracks_folder / "tracks.csv").query("frame < 50").to_csv(tracks_folder / "tracks.csv", index=False)
    line = refusal("eval", tracks_folder, "--model", tiny_saved, "--protocol", "frame")
    assert "scene 0: `frame` needs frame 64, but the clip has 0-49" in line


def test_a_missing_folder(refusal):
    assert "nowhere: no such folder" in refusal("predict", "nowhere", "--out", "out.json")


def test_truncated_json(refusal, tracks_folder):
    path = tracks_folder / "questions.json"
    path.write_text(path.read_text()[:300])
    assert f"{path}, line 1, column" in refusal("eval", tracks_folder)


def test_a_non_finite_position_loses_no_earlier_output(refusal, official_folder, tiny_saved, tmp_path):
    [path] = official_folder.rglob("annotation_00001.json")
    edit_json(path, lambda a: a["motion_trajectory"][7]["objects"][1].update(location=[0, float("nan"), 0.2]))
    (tmp_path / "out.json").write_text("earlier")
    line = refusal("predict", official_folder, "--out", "out.json", "--model", tiny_saved)
    assert f"{path}, at motion_trajectory[7].objects[1].location[1]: Input should be a finite number" in line
    assert (tmp_path / "out.json").read_text() == "earlier"


def test_a_question_whose_scene_is_absent(refusal, official_folder):
    next(official_folder.rglob("annotation_00002.json")).unlink()
    assert "train.json, scene 2: the scene has no annotation file" in refusal("eval", official_folder)


def test_unlabelled_questions_given_to_eval(refusal, tracks_folder):
    edit_json(tracks_folder / "questions.json", strip)
    assert "no label (`answer`); `physicsformer predict` needs none" in refusal("eval", tracks_folder)


def test_clevrs_questions(refusal, tracks_folder):
    (tracks_folder / "questions.json").write_text('{"info": {}, "questions": [{"image_index": 0}]}')
    assert "CLEVR's questions" in refusal("eval", tracks_folder)


def test_a_split_with_no_scene(refusal, tracks_folder):
    assert "use --split all" in refusal("eval", tracks_folder, "--split", "heldout")


def test_predictions_never_replace_an_input(refusal, tracks_folder):
    assert "one of the input files" in refusal("predict", tracks_folder, "--out", tracks_folder / "questions.json")


def test_a_damaged_or_newer_model(refusal, tracks_folder, tiny_saved):
    weights = tiny_saved / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-10])
    assert "model.safetensors: the weights are missing or damaged" in refusal(
        "eval", tracks_folder, "--model", tiny_saved
    )
    edit_json(tiny_saved / "config.json", lambda record: record.update(version=99))
    assert "config.json: format version 99" in refusal("eval", tracks_folder, "--model", tiny_saved)


def test_a_saved_model_cannot_name_a_program_to_run(refusal, tiny_saved):
    edit_json(
        tiny_saved / "config.json", lambda record: record["run"]["engine"].update(name="isaacsim", python="theirs")
    )
    assert f"not installed for {sys.executable}" in refusal("eval", "--model", tiny_saved)


def test_a_stage_without_its_input_names_the_command_that_makes_it(refusal):
    assert "make pretrain PRESET=smoke" in refusal("align", "--preset", "smoke")
    assert "make align PRESET=quick RUN=runs/quick" in refusal("eval", "--preset", "quick")


def test_an_unreachable_hub(tmp_path):
    with socket.socket() as deaf:  # ours, and never listening
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        command = [sys.executable, "-m", "physicsformer.cli", "ask", "example", "What will happen next?"]
        done = subprocess.run(command, env=os.environ | hub, cwd=tmp_path, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "all-MiniLM-L6-v2" in line
    assert "Hub can be reached" in line


@pytest.mark.verify
def test_the_stages_one_after_another_equal_one_run(cli, tiny_lm, tmp_path):
    config = ["--preset", "smoke", "--lm", tiny_lm]
    table = cli("run", "--run", "whole", *config)
    report = cli("pretrain", "--run", "steps", *config)
    cli("align", "--run", "steps")
    assert table == report + "\n" + cli("eval", "--run", "steps", "--split", "heldout")
    whole, steps = (tmp_path / name / "model" / "model.safetensors" for name in ("whole", "steps"))
    assert whole.read_bytes() == steps.read_bytes()


def test_a_run_ends_by_naming_commands_that_exist():
    offered = [shlex.split(line, comments=True) for line in _what_to_try(Path("my run"), True).splitlines()[2:]]
    assert [words[1] for words in offered] == ["ask", "report", "eval"]
    for _, name, *arguments in offered:
        parsed = typer.main.get_command(app).commands[name].make_context(name, arguments).params
        assert "my run" in map(str, parsed.values())


def test_smoke_runs_end_to_end_on_the_real_language_model(cli, tracks_folder, tmp_path):
    assert "Data: simulated" in cli("run", "--preset", "smoke")
    record = json.loads((tmp_path / "runs" / "smoke" / "model" / "config.json").read_text())
    assert record["language"]["name"] == "distilbert/distilgpt2"
    assert len(record["language"]["revision"]) == 40
    cli("predict", tracks_folder, "--model", "runs/smoke", "--out", "out.json")
    assert all(0 < score < 1 for score in by_choice((tmp_path / "out.json").read_text()).values())
