"""The shipped model's prefix route on real CLEVRER questions.

`make verify` checks the documented scores on all of dev. Its other checks take a sample, unless it is given `--whole`.
"""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from physicsformer import Model, UserError
from physicsformer.data.questions.screening import screen_choice, screen_question
from physicsformer.data.readers.tracks import Recording
from physicsformer.eval.metrics import accuracies
from physicsformer.eval.statistics import by_type, calibration, compare
from physicsformer.pipeline.question_sets import folder_questions
from physicsformer.pipeline.study.diagnosis import USES
from tests.conftest import CARD, documented, stored_log


@pytest.fixture(scope="module")
def model():
    return Model.from_pretrained(route="prefix")


@pytest.fixture(scope="module")
def dev(model, clevrer):
    return model.evaluate(clevrer / "dev")


@pytest.fixture(scope="module")
def sample(clevrer, tmp_path_factory, pytestconfig):
    """A DATA folder with every twelfth scene of dev."""
    folder, step = tmp_path_factory.mktemp("sample"), 1 if pytestconfig.getoption("whole") else 12
    scenes = json.loads((clevrer / "dev" / "questions.json").read_text())[::step]
    (folder / "questions.json").write_text(json.dumps(scenes))
    rows = pd.read_csv(clevrer / "dev" / "tracks.csv.gz")
    rows[rows.scene.isin([scene["scene_index"] for scene in scenes])].to_csv(folder / "tracks.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def sampled(model, sample):
    return model.evaluate(sample)


def verdicts(results):
    return {(q.scene_index, q.question_id, c.choice_id): c.verdict for q in results.questions for c in q.choices}


def test_official_annotations(model, clevrer):
    figure = model.evaluate(clevrer / "official").accuracy["overall"]["per_option"]
    assert figure.n == 24
    assert round(figure.percent * 24 / 100) >= 20


@pytest.mark.verify
@pytest.mark.parametrize(
    ("protocol", "metric", "floors"), [("clip", "per_question", (96, 86, 83)), ("frame", "pick_one", (96, 85, 91))]
)
def test_dev_meets_its_floors_and_the_documented_figures(model, dev, clevrer, protocol, metric, floors):
    accuracy = (dev if protocol == "clip" else model.evaluate(clevrer / "dev", protocol="frame")).accuracy
    headline = [accuracy[kind][metric].percent for kind in ("explanatory", "predictive", "counterfactual")]
    assert (np.array(headline) >= floors).all(), headline
    [stated] = [
        row for name, row in documented("README.md", "## Results").items() if name.startswith(f"`base`, `{protocol}`")
    ]
    assert stated == pytest.approx(headline, abs=0.75)  # another processor may flip a close call
    for kind, row in documented(CARD, f"### `{protocol}`").items():
        assert row == pytest.approx([figure.percent for figure in accuracy[kind].values()], abs=0.75)


@pytest.mark.verify
def test_scores_on_dev_are_probabilities(dev):
    for kind, questions in by_type(dev.questions).items():
        found = calibration(questions)
        assert found.error <= 0.05
        assert found.log_loss < found.constant_log_loss
        assert documented(CARD, "### Calibration")[kind] == pytest.approx(
            [found.error, found.log_loss, found.constant_log_loss], abs=0.01
        )


@pytest.mark.verify
def test_dev_needs_the_right_tracks_and_shrugs_off_distractors(cli, sample, tmp_path):
    cli("ablate", sample, "--only", "controls", "--only", "crowds", "--out", "found")
    full, swapped, crowded = (
        stored_log(tmp_path / "found", name) for name in ("conditions/full", "conditions/swapped-tracks", "crowds/15")
    )
    assert compare(full, swapped, "per_option").points >= 25
    assert compare(full, crowded, "per_option").points <= 3


@pytest.mark.verify
def test_every_use_holds_on_unseen_simulated_scenes(cli, tmp_path, pytestconfig):
    whole = pytestconfig.getoption("whole")
    cli("ablate", "--route=prefix", "--only=uses", f"--set=heldout_episodes={150 if whole else 20}", "--out=found")
    logs = {name.replace("-", " "): stored_log(tmp_path / "found", f"uses/{name}") for name in USES}
    figures = {name: accuracies(log)["overall"]["per_option"] for name, log in logs.items()}
    assert min(figure.percent for figure in figures.values()) >= 90
    assert figures["as in clevrer"].percent - figures["held out wording"].percent <= 5
    stated = {name: row[0] for name, row in documented("docs/results.md", "### Other uses").items()}
    assert stated == {
        name: pytest.approx(figure.percent, abs=0.75 if whole else figure.high - figure.low)
        for name, figure in figures.items()
    }


@pytest.mark.verify
def test_the_independent_scorer_gives_our_figures(sample, sampled, clevrer, cli):
    cli("predict", sample, "--route", "prefix", "--out", "predictions.json")
    command = [sys.executable, clevrer / "score.py", sample / "questions.json", "predictions.json"]
    theirs = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert theirs == {
        group: {"n": {metric: f.n for metric, f in row.items()}} | {metric: f.percent for metric, f in row.items()}
        for group, row in sampled.accuracy.items()
    }


@pytest.mark.verify
def test_ask_without_choices_agrees_with_predict(model, sample, sampled):
    question_set, predicted = folder_questions(sample, Recording(), "all", "clip"), verdicts(sampled)
    agreed, refused = [], 0
    for quiz in question_set:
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
def test_other_units_and_frame_rates_give_the_same_verdicts(model, sample, sampled, tmp_path, rate):
    """In centimetres, at `rate` times the frame rate. A new frame has a row if the frames on both sides of it do."""
    rows = pd.read_csv(sample / "tracks.csv")
    times = 127 - np.arange(int(127 * rate) + 1)[::-1] / rate
    tracks = []
    for (scene, number, *looks), track in rows.groupby(["scene", "object", "color", "material", "shape"]):
        kept = np.isin(np.floor(times + 1e-6), track.frame) & np.isin(np.ceil(times - 1e-6), track.frame)
        places = {axis: 100 * np.interp(times[kept], track.frame, track[axis]) for axis in "xy"}
        labels = dict(zip(["color", "material", "shape"], looks, strict=True), scene=scene, object=number)
        tracks.append(pd.DataFrame({"frame": np.flatnonzero(kept), **labels, **places}))
    pd.concat(tracks).to_csv(tmp_path / "tracks.csv", index=False)
    (tmp_path / "questions.json").write_bytes((sample / "questions.json").read_bytes())

    before, after = verdicts(sampled), verdicts(model.evaluate(tmp_path, frame_time=0.028 / rate, object_size=40))
    same = [before[key] == after[key] for key in before]
    print(f"at {rate} times the frame rate, {sum(same)} of {len(same)} verdicts are the same")
    assert np.mean(same) >= 0.98
