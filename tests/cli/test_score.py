"""`score`, on anyone's predictions."""

import ast
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT


def choices(*labels):
    return [{"choice_id": k, "choice": f"event {k}", "answer": label} for k, label in enumerate(labels)]


QUESTIONS = [
    {"question_type": "predictive", "choices": choices("correct", "wrong")},
    {"question_type": "explanatory", "choices": choices("wrong", "correct", "correct")},
    {"question_type": "measured", "answer": 9.81, "within": 0.5},
    {"question_type": "measured", "answer": "2"},
    {"question_type": "measured", "answer": ["Cue ball", "red ball"]},
    {"question_type": "unanswerable", "answer": None},
]


def verdicts(*given):
    return [{"choice_id": k, "answer": answer, "score": score} for k, (answer, score) in enumerate(given)]


def predictions():
    entries = [
        {"choices": verdicts(("wrong", -0.5), ("wrong", -3))},  # the pick is right, though its verdict is wrong
        {"choices": verdicts(("wrong", -1), ("Correct", 2), ("correct", 1))},
        {"answer": 10, "score": 0.5},
        {"answer": 2},
        {"answer": None},
        {"answer": "loud", "score": 0.95},
    ]
    return [{"question_id": k, **entry} for k, entry in enumerate(entries)]


@pytest.fixture
def written(tmp_path):
    def write(entries, scene=7):
        questions = [{"question_id": k, "question": "What?", **each} for k, each in enumerate(QUESTIONS)]
        (tmp_path / "questions.json").write_text(json.dumps([{"scene_index": 7, "questions": questions}]))
        (tmp_path / "theirs.json").write_text(json.dumps([{"scene_index": scene, "questions": entries}]))
        return tmp_path, "theirs.json"

    return write


def percents(folder, kind):
    groups = json.loads(Path(folder, "results.json").read_text())[kind]
    return {group: {metric: figure["percent"] for metric, figure in row.items()} for group, row in groups.items()}


def test_a_worked_example(cli, written):
    table = cli("score", *written(predictions()), "--out", "out")
    assert percents("out", "accuracy")["overall"] == {"per_option": 80, "per_question": 50, "pick_one": 100}
    assert percents("out", "open_accuracy")["overall"] == {"right": 50, "refused": 25, "sure_and_wrong": 25}
    assert "80.0 [37.6, 96.4] n=5" in table
    assert "Calibration" not in table  # the scores are no probabilities
    assert " 0.0 [0.0, 0.0]" in cli("compare", "out", "out")


def test_a_kind_of_question_that_is_never_answered_is_left_out_and_a_single_one_is_wrong(cli, written):
    cli("score", *written(predictions()[:2]), "--out", "choices")
    cli("score", *written(predictions()[2:4]), "--out", "open")
    assert percents("choices", "open_accuracy") == percents("open", "accuracy") == {}
    assert percents("open", "open_accuracy")["overall"] == {"right": 50, "refused": 0, "sure_and_wrong": 50}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda given: given[1]["choices"].pop(), "scene 7, question 1: choice 2 has no prediction"),
        (lambda given: given.pop(0), "question 0: choice 0 has no prediction"),
        (lambda given: given.append(given[0]), "question 0 is there twice"),
        (lambda given: given[0]["choices"].append(given[0]["choices"][0] | {}), "choice 0 is there twice"),
        (lambda given: given[0]["choices"][0].pop("score"), "every choice a score, or none"),
        (lambda given: given[0]["choices"][1].update(score=float("nan")), "choices[1].score: Input should be a finite"),
        (lambda given: given[0]["choices"][0].update(answer="yes"), "should be 'correct' or 'wrong'"),
        (lambda given: given[2].update(answer={"value": 1}), "question 2: `answer` must be"),
        (lambda given: [each.update(question_id=each["question_id"] + 10) for each in given], "answers none"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(refusal, written, spoil, cause):
    spoil(given := predictions())
    line = refusal("score", *written(given))
    assert "theirs.json" in line
    assert cause in line


def test_predictions_for_other_scenes_are_refused(refusal, written):
    assert "none of its scenes has questions" in refusal("score", *written(predictions(), scene=8))


def test_it_gives_the_figures_of_eval_on_our_own_predictions(cli, tiny_saved, tracks_folder):
    cli("predict", tracks_folder, "--model", tiny_saved, "--out", "ours.json")
    cli("eval", tracks_folder, "--model", tiny_saved, "--out", "evaluated")
    cli("score", tracks_folder / "questions.json", "ours.json", "--out", "scored")
    assert percents("scored", "accuracy") == percents("evaluated", "accuracy") != {}


def guess(question, rng):
    """Right about half of the time, with ties, refusals and near misses."""
    entry, label = {"question_id": question["question_id"], "score": rng.choice([0.5, 0.9, 1])}, question.get("answer")
    if question.get("choices"):
        drawn = [(rng.choice(["correct", "wrong"]), rng.randrange(3)) for _ in question["choices"]]
        ids = [choice["choice_id"] for choice in question["choices"]]
        return entry | {"choices": [each | {"choice_id": k} for k, each in zip(ids, verdicts(*drawn), strict=True)]}
    near = label + rng.gauss(0, question.get("within", 0.1)) if isinstance(label, float) else label
    return entry | {"answer": rng.choice([near, near, near, None, "YES", 1, []])}


@pytest.mark.verify
@pytest.mark.parametrize("name", ["clevrer/dev", "worlds/lab", "worlds/tables", "worlds/craft", "worlds/videos"])
def test_its_figures_are_the_independent_scorers(cli, name):
    if not (data := ROOT.parent / "shared" / name).is_dir():
        pytest.skip("the benchmarks are not part of the project, and ../shared is absent")
    rng, scenes = random.Random(0), json.loads((data / "questions.json").read_text())
    guesses = [scene | {"questions": [guess(question, rng) for question in scene["questions"]]} for scene in scenes]
    Path("guesses.json").write_text(json.dumps(guesses))
    cli("score", data, "guesses.json", "--out", "out")
    command = [sys.executable, data.parent / "score.py", data / "questions.json", "guesses.json"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if name == "clevrer/dev":
        theirs, ours = json.loads(printed), percents("out", "accuracy")
    else:
        rows = (line.split(" ", 1) for line in printed.splitlines())
        theirs, ours = {group: ast.literal_eval(row) for group, row in rows}, percents("out", "open_accuracy")
    assert ours == {group: {metric: row[metric] for metric in row if metric != "n"} for group, row in theirs.items()}
