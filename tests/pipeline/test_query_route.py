"""The query route of the shipped model: words in, answers out, one at a time and by the folder."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from physicsformer import Edit, Model, Query, UserError, read_scene
from physicsformer.adapter.folders import find_model
from physicsformer.eval.results import JudgedScene
from physicsformer.pipeline.routes.parts import Parts
from tests.conftest import ROOT

BALL, BROWN, GREEN = "yellow rubber sphere", "brown rubber cylinder", "green rubber cylinder"
POOL = ROOT / "data" / "examples" / "pool"


@pytest.fixture(scope="module")
def model():
    return Model.from_pretrained()


@pytest.fixture(scope="module")
def prefix_model():
    return Model.from_pretrained(route="prefix")


@pytest.fixture(scope="module")
def example():
    return read_scene("example")


@pytest.fixture(scope="module")
def pool():
    return read_scene("example-pool")


@pytest.fixture
def loaded(model, monkeypatch):
    """Commands use the model that is loaded already."""
    monkeypatch.setattr(Parts, "reader", model._parts.reader)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("What did the ball never hit?", [GREEN, "purple metal cylinder"]),
        ("If I remove the brown cylinder now, will the ball hit the green cylinder?", False),
        ("Did anything hit the blue cube?", True),
        ("When did the ball hit the cube?", pytest.approx(55 * 0.028, abs=0.05)),
        ("Why did the green cylinder move?", [f"the {BALL} hits the {BROWN}", f"the {BROWN} hits the {GREEN}"]),
        ("How many collisions were there?", 3),
        ("Woud the ball hit the green cilinder without the brown one?", True),
    ],
)
def test_ordinary_questions(model, example, question, value):
    assert model.ask(example, question).value == value


def test_effects_are_not_causes(model, example):
    answer = model.ask(example, "What happened because of the brown cylinder hitting the green cylinder?")
    assert (GREEN, "start") in [(event.object, event.kind) for event in answer.events]
    assert BALL not in answer.text
    assert answer.correct == []


def test_a_time_between_two_frames_is_given_one_frame(model, example):
    answer = model.ask(example, Query.parse("when [brown cylinder] hit [green cylinder]"))
    assert answer.text.count(f"(frame {answer.events[0].frame})") == 2


def test_a_terse_what_if(model, example):
    answer = model.ask(example, "what if no ball")
    assert (answer.kind, answer.form, len(answer.verdicts)) == ("counterfactual", "open", 6)
    assert answer.correct == ["The blue metal cube and the purple metal cylinder collide"]


@pytest.mark.parametrize(
    "question",
    [
        "Will the cube hit the purple cylinder?",
        "Did the ball hit the cube?",
        "What would happen without the brown cylinder?",
        "What did the ball hit?",
        "Why did the brown cylinder hit the green one?",
        "Is the ball responsible for the green cylinder's exit?",
    ],
)
def test_a_released_question_gets_the_same_verdicts_on_both_routes(model, prefix_model, example, question):
    def shape(answer):
        verdicts = [(v.choice, v.correct, set(v.evidence.objects), v.evidence.moment) for v in answer.verdicts]
        places = [(set(v.evidence.effect), v.evidence.world, v.evidence.removed) for v in answer.verdicts]
        return answer.kind, answer.form, verdicts, places

    assert shape(model.ask(example, question)) == shape(prefix_model.ask(example, question))


def test_a_query_in_place_of_words(model, prefix_model, pool):
    query = Query.parse("whether [eight ball] enter [top pocket] without [red ball]")
    assert model.ask(pool, query).yes
    with pytest.raises(UserError, match="only the query route"):
        prefix_model.ask(pool, query)


def test_many_questions_at_once_and_from_threads(model, pool, example):
    asked = [(pool, "What set the blue ball moving?"), (example, "How hot is the cube?"), (pool, "Did the dog hit it?")]
    asked += [(example, "What happens next?", ["The cube hits the purple cylinder"])]
    answers = model.ask_many(asked)
    assert ["Refusal" if isinstance(answer, UserError) else answer.value for answer in answers] == [
        "red ball",
        "Refusal",
        "Refusal",
        asked[3][2],
    ]
    with ThreadPoolExecutor(4) as threads:
        assert (
            list(threads.map(lambda each: model.ask(*each), [asked[0], asked[3]] * 2)) == [answers[0], answers[3]] * 2
        )


def test_a_plan_in_words_is_an_edit_that_works(model, pool):
    edit = model.ask(pool, "How should I hit the cue ball so that the eight ball goes into the top pocket?").value
    events = model.roll_out(pool, edits=edit).events_dataframe()
    assert (edit.object, edit.when) == ("cue ball", "now")
    assert len(events.query("kind == 'enter' and object == 'eight ball' and other == 'top pocket'"))


def test_a_rollout_ends_when_it_is_told_to_and_takes_edits(model, pool):
    world = model.roll_out(
        pool, seconds=0.37, without=["yellow ball", "blue"], edits=Edit("red", remove=True, when="now")
    )
    assert world.times[-1] == pytest.approx(pool.duration + 0.37)
    assert world.to_dataframe().groupby("object").time.max().round(1).to_dict() == {
        "cue ball": 1.7,
        "eight ball": 1.7,
        "red ball": 1.3,
    }
    assert [set(contact.objects) for contact in world.contacts] == [{"cue ball", "red ball"}]
    for bad, cause in (({"seconds": -1}, "0 to 60"), ({"without": "ball"}, "fits 5 objects")):
        with pytest.raises(UserError, match=cause):
            model.roll_out(pool, **bad)


def test_a_borrowed_edge_is_warned_of(model):
    frames = np.arange(60)
    tracks = pd.DataFrame({"frame": frames, "x": 0.03 * frames, "y": 0.0})
    rows = tracks.assign(object="a", color="red", material="rubber", shape="sphere")
    answer = model.ask(read_scene(rows, view="overhead"), "Will the red ball leave the scene?")
    assert answer.yes
    assert "CLEVRER's camera" in answer.warnings[-1]


def test_the_prompt_answers_each_line_and_goes_on_after_a_refusal(cli, loaded, monkeypatch, capsys):
    monkeypatch.setattr(
        sys, "stdin", io.StringIO("Did the cue ball hit the red ball?\n\nWho won?\nHow many collisions?\n")
    )
    with pytest.raises(SystemExit, match="1 of the questions got no answer"):
        cli("ask", "example-pool")
    assert [line.split(" (")[0] for line in capsys.readouterr().out.splitlines()[::3]] == ["Yes", "2"]


OPEN = {
    "Did the cue ball hit the red ball?": "yes",
    "How many collisions were there?": 2,
    "Which objects did the red ball hit?": ["Cue Ball", "blue ball"],
    "When did the red ball hit the blue ball?": 0.84,
    "What is the capital of France?": None,
    "Did the eight ball hit the yellow ball?": "yes",  # a wrong label
    "Did the green ball hit the red ball?": "no",  # refused
}


@pytest.fixture
def data(tmp_path):
    """Three copies of the pool example, with open questions."""
    (folder := tmp_path / "data").mkdir()
    tracks = pd.read_csv(next(POOL.glob("tracks.*")))
    pd.concat(tracks.assign(scene=k) for k in range(3)).to_csv(folder / "tracks.csv", index=False)
    for file in POOL.glob("scenes.*"):
        (folder / file.name).write_bytes(file.read_bytes())
    questions = [
        {"question_id": k, "question": text, "question_type": "odd\x1b[2J", "answer": answer}
        for k, (text, answer) in enumerate(OPEN.items())
    ]
    (folder / "questions.json").write_text(json.dumps([{"scene_index": k, "questions": questions} for k in range(3)]))
    return folder


def test_eval_counts_refusals_apart_and_logs_each_query(cli, loaded, data):
    printed = cli("eval", data, "--out", "out")
    results = json.loads(Path("out/results.json").read_text())
    log = [json.loads(line) for line in Path("out/questions.jsonl").read_text().splitlines()]
    figures = {metric: figure["percent"] for metric, figure in results["open_accuracy"]["overall"].items()}
    assert figures == {"right": 71.4, "refused": 14.3, "sure_and_wrong": 14.3}
    assert (results["route"], results["accuracy"], results["calibration"]["sure_and_wrong"]["n"]) == ("query", {}, 15)
    assert log[1]["query"] == "times any hit any"
    assert "'green ball' names no object" in log[6]["refused"]
    assert "\x1b" not in printed


def test_predict_goes_on_after_a_kill(cli, loaded, data, monkeypatch):
    cli("predict", data, "--out", "whole.json")
    written, submission = [], JudgedScene.submission

    def dies_at_the_third(scene):
        written.append(scene.scene_index)
        if len(written) == 3:
            raise MemoryError
        return submission(scene)

    monkeypatch.setattr(JudgedScene, "submission", dies_at_the_third)
    with pytest.raises(MemoryError):
        cli("predict", data, "--out", "cut.json")
    with Path(".cut.json.partial").open("a") as journal:
        journal.write('{"scene_index": 2, "quest')
    assert not Path("cut.json").exists()
    cli("predict", data, "--out", "cut.json")
    assert written == [0, 1, 2, 2]
    assert Path("cut.json").read_text() == Path("whole.json").read_text()
    assert not list(Path().glob(".*partial"))
    entries = json.loads(Path("cut.json").read_text())[0]["questions"]
    assert [entry["answer"] for entry in entries[:3]] == ["yes", "2", ["blue ball", "cue ball"]]
    assert entries[4].keys() == {"question_id", "answer", "score", "refused", "choices"}


def test_predictions_harm_neither_the_model_nor_the_data(refusal, data):
    weights = find_model(None) / "model.safetensors"
    Path("link.json").symlink_to(weights)
    for out in (weights, weights.with_name("reader.json"), "link.json"):
        assert "saved model" in refusal("predict", data, "--out", out)
    assert "the next run would read" in refusal("predict", data, "--out", data / "more" / "Test.json")
    assert "input files" in refusal("predict", data, "--out", next(data.glob("scenes.*")))


def test_a_route_that_the_model_or_the_protocol_lacks(refusal, data, tiny_saved):
    assert "has no reader" in refusal("eval", data, "--route", "query", "--model", tiny_saved)
    assert "needs the whole clip" in refusal("eval", data, "--route", "query", "--protocol", "frame")
    assert "only the query route answers open ones" in refusal("eval", data, "--route", "prefix")


def test_under_clevrer_an_open_question_gets_a_guess(cli, loaded, tmp_path):
    (tmp_path / "tracks.csv").write_bytes((ROOT / "data" / "example.csv").read_bytes())
    texts = ["What color is the second object that enters the scene?", "What is the shape of the green metal cylinder?"]
    questions = [{"question_id": k, "question": text} for k, text in enumerate(texts)]
    (tmp_path / "test.json").write_text(json.dumps([{"scene_index": 0, "questions": questions}]))
    cli("predict", tmp_path, "--out", "out.json")
    first, second = json.loads(Path("out.json").read_text())[0]["questions"]
    assert first["answer"] in ("blue", "brown", "green", "purple", "yellow")
    assert first["score"] < 0.5
    assert second["answer"] == "cylinder"


@pytest.mark.verify
def test_our_figures_are_the_independent_scorers(cli, loaded, tmp_path):
    if not (worlds := ROOT.parent / "shared" / "worlds").is_dir():
        pytest.skip("the benchmarks are not part of the project, and ../shared/worlds is absent")
    (data := tmp_path / "data").mkdir()
    for name in ("tracks.csv.gz", "scenes.json"):
        (data / name).symlink_to(worlds / "tables" / name)
    (data / "questions.json").write_text(json.dumps(json.loads((worlds / "tables" / "questions.json").read_text())[:8]))
    cli("predict", data, "--out", "predictions.json")
    cli("eval", data, "--out", "out")
    command = [sys.executable, worlds / "score.py", data / "questions.json", "predictions.json"]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    ours = json.loads(Path("out/results.json").read_text())["open_accuracy"]
    for group, figures in ours.items():
        expected = {"n": figures["right"]["n"], **{metric: figure["percent"] for metric, figure in figures.items()}}
        assert f"{group} {expected}" in theirs
