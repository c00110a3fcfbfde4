"""`predict`, `eval` and `show` on a folder of films, from the pixels and the words."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.conftest import ROOT

FILM = ROOT / "data" / "examples" / "film"
SPEED = 1.7 * (1 - 0.014) ** 6  # m/s, as the film was rendered
ASKED = {
    "Did the cue ball hit the red ball?": {"answer": "yes"},
    "How fast is the cue ball at 0.2 s, in cm/s?": {"answer": SPEED, "within": 0.1 * SPEED},
    "How loud was the hit?": {"answer": None},
}


@pytest.fixture
def films(tmp_path):
    """The example film, as scenes 3 and 5."""
    (folder := tmp_path / "films").mkdir()
    scene = yaml.safe_load((FILM / "scenes.yaml").read_text())
    questions = [{"question_id": k, "question": text, **label} for k, (text, label) in enumerate(ASKED.items())]
    for index in (3, 5):
        shutil.copy(FILM / "shot.mp4", folder / f"{index}.mp4")
    (folder / "scenes.json").write_text(json.dumps([scene | {"scene_index": k, "video": f"{k}.mp4"} for k in (3, 5)]))
    (folder / "questions.json").write_text(json.dumps([{"scene_index": k, "questions": questions} for k in (3, 5)]))
    return folder


def test_predictions_are_in_si_units_with_intervals_and_eval_marks_them(cli, films):
    cli("predict", films, "--out", "out.json")
    scenes = json.loads(Path("out.json").read_text())
    assert [scene["scene_index"] for scene in scenes] == [3, 5]
    verdict, speed, refused = scenes[0]["questions"]
    assert (speed["unit"], speed["answer"]) == ("m/s", pytest.approx(SPEED, rel=0.1))
    assert speed["interval"][0] < speed["answer"] < speed["interval"][1]
    assert {"unit", "interval"}.isdisjoint([*verdict, *refused])

    cli("eval", films, "--out", "out")
    results = json.loads(Path("out/results.json").read_text())
    assert (results["data"], results["open_accuracy"]["overall"]["right"]["percent"]) == ("videos", 100)


def test_show_draws_one_film_of_a_folder(cli, refusal, films):
    assert "holds scenes 3, 5; choose one" in refusal("show", films, "--out", "out.png")
    cli("show", films, "--scene-index", 5, "--out", "out.png")
    assert Path("out.png").stat().st_size > 10_000


def test_predictions_never_replace_a_film(refusal, films):
    assert "one of the input files" in refusal("predict", films, "--out", films / "3.mp4")
