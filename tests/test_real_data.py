"""The shipped model on real CLEVRER questions. The whole of dev is left to `make verify`."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from physicsformer.data.clevrer.folder import DataFolder
from physicsformer.data.clevrer.tracks import Recording
from physicsformer.data.questions.screening import screen_choice, screen_question

from physicsformer import Model, UserError


@pytest.fixture(scope="module")
def model():
    return Model.from_pretrained()


@pytest.fixture(scope="module")
def dev(model, clevrer):
    return model.evaluate(clevrer / "dev")


def verdicts(results):
    return {(q.scene_index, q.question_id, c.choice_id): c.verdict for q in results.questions for c in q.choices}


def test_official_annotations(model, clevrer):
    figure = model.evaluate(clevrer / "official").accuracy["overall"]["per_option"]
    assert figure.n == 24
    assert round(figure.percent * 24 / 100) >= 20


@pytest.mark.verify
def test_dev_meets_its_floors_and_the_documented_figures(dev):
    for kind, floor in {"explanatory": 88, "predictive": 75, "counterfactual": 70}.items():
        figure = dev.accuracy[kind]["per_question"]
        assert figure.percent >= floor
        stated = re.search(rf"\| {kind} \| ([\d.]+) ", (ROOT / "README.md").read_text())
        assert float(stated[1]) == pytest.approx(figure.percent, abs=0.75)  # another processor may flip a close call


@pytest.mark.verify
def test_the_independent_scorer_gives_our_figures(dev, clevrer, cli):
    cli("predict", clevrer / "dev", "--out", "predictions.json")
    command = [sys.executable, clevrer / "score.py", clevrer / "dev" / "questions.json", "predictions.json"]
    theirs = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert theirs == {
        group: {"n": {metric: f.n for metric, f in row.items()}} | {metric: f.percent for metric, f in row.items()}
        for group, row in dev.accuracy.items()
    }


@pytest.mark.verify
def test_ask_without_choices_agrees_with_predict(model, dev, clevrer):
    folder, predicted, agreed, refused = DataFolder(clevrer / "dev", Recording()), verdicts(dev), [], 0
    for quiz in folder.quizzes(folder.questions()):
        bodies = quiz.scene.bodies
        for question in quiz.questions:
            try:
                listed = {
                    frozenset(v.evidence.objects): v.correct for v in model.ask(quiz.scene, question.text).verdicts
                }
                screened = screen_question(question.text, bodies)
                events = [screen_choice(choice.text, screened, bodies).event for choice in question.choices]
            except UserError:
                refused += 1
                continue
            for choice, event in zip(question.choices, events, strict=True):
                if (names := frozenset(bodies[i].name for i in event)) in listed:
                    agreed.append(listed[names] == predicted[quiz.scene_index, question.id, choice.id])
    print(f"ask agrees with predict on {sum(agreed)} of {len(agreed)} events; it refused {refused} questions")
    assert len(agreed) > 0.97 * len(predicted)
    assert np.mean(agreed) >= 0.99


@pytest.mark.verify
@pytest.mark.parametrize("rate", [0.5, 30 / 25])
def test_other_units_and_frame_rates_give_the_same_verdicts(model, dev, clevrer, tmp_path, rate):
    """In centimetres, at `rate` times the frame rate. A new frame has a row if the frames on both sides of it do."""
    rows = pd.read_csv(clevrer / "dev" / "tracks.csv.gz")
    times = 127 - np.arange(int(127 * rate) + 1)[::-1] / rate
    tracks = []
    for (scene, number, *looks), track in rows.groupby(["scene", "object", "color", "material", "shape"]):
        kept = np.isin(np.floor(times + 1e-6), track.frame) & np.isin(np.ceil(times - 1e-6), track.frame)
        places = {axis: 100 * np.interp(times[kept], track.frame, track[axis]) for axis in "xy"}
        labels = dict(zip(["color", "material", "shape"], looks, strict=True), scene=scene, object=number)
        tracks.append(pd.DataFrame({"frame": np.flatnonzero(kept), **labels, **places}))
    pd.concat(tracks).to_csv(tmp_path / "tracks.csv", index=False)
    (tmp_path / "questions.json").write_bytes((clevrer / "dev" / "questions.json").read_bytes())

    before, after = verdicts(dev), verdicts(model.evaluate(tmp_path, frame_time=0.028 / rate, object_size=40))
    same = [before[key] == after[key] for key in before]
    print(f"at {rate} times the frame rate, {sum(same)} of {len(same)} verdicts are the same")
    assert np.mean(same) >= 0.98
