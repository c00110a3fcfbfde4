"""The second promise: what users stored with a release opens whole, and answers as it did."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from physicsformer import Model
from physicsformer.core.migrations import renamed
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.pipeline.study import reporting
from physicsformer.training.weights import read_tensors
from tests.cli.test_processes import logs
from tests.released.conftest import ANALYSES, PHYSLANG, RELEASES, SECOND, STOPS

pytestmark = pytest.mark.verify
each_release = pytest.mark.parametrize("release", RELEASES)
STOPPED = [(release, adapter, stop) for release in STOPS for adapter, stops in STOPS[release].items() for stop in stops]


@pytest.fixture
def stored(stored_by, release, monkeypatch):
    """With the episodes that the release simulated, too."""
    monkeypatch.setenv("PHYSICSFORMER_CACHE", str(stored_by(release) / "cache"))
    return stored_by(release)


def logged(folder):
    return list(map(json.loads, Path(folder, "questions.jsonl").read_text().splitlines()))


def scores(folder):
    return [choice["score"] for line in logged(folder) for choice in line["choices"]]


@each_release
@pytest.mark.parametrize("protocol", ["clip", "frame"])
def test_its_shipped_model_gives_the_same_scores_and_its_results_open(cli, stored, protocol):
    flags = "--route", "prefix", "--protocol", protocol
    cli("eval", stored / "tracks", "--model", stored / "model", *flags, "--out", "today")
    assert len(scores(stored / protocol)) > 40
    assert scores("today") == pytest.approx(scores(stored / protocol), abs=1e-4)
    rows = [line for line in cli("compare", stored / protocol, "today").splitlines() if line.startswith("overall")]
    assert [" 0.0 [0.0, 0.0]" in row for row in rows] == [True] * 3


@pytest.mark.parametrize("release", [SECOND])
def test_its_query_route_gives_the_same_verdicts_where_it_was_sure(cli, stored):
    cli("eval", stored / "tracks", "--model", stored / "model", "--out", "today")
    then, now = np.array(scores(stored / "model-on-tracks")), np.array(scores("today"))
    sure = np.abs(then - 0.5) > 0.4
    assert sure.sum() > 40
    assert np.mean((then > 0.5)[sure] == (now > 0.5)[sure]) >= 0.97  # sampled worlds differ


@pytest.mark.parametrize("release", [SECOND])
@pytest.mark.parametrize("model", ["model", "adapted"])
def test_its_models_keep_their_priors_and_their_answers(cli, stored, model):
    priors = json.loads((stored / model / "flat.json").read_text())["priors"]
    for then, now in zip(priors, load_physics(stored / model).priors, strict=True):
        assert {name: now.centre[name] for name in then["centre"]} == then["centre"]
    cli("eval", stored / "pool", "--model", stored / model, "--out", "today")
    then = [line["answer"] for line in logged(stored / f"{model}-on-pool")]
    expected = [pytest.approx(each, abs=0.03) if isinstance(each, float) else each for each in then]
    assert [line["answer"] for line in logged("today")] == expected
    assert "overall" in cli("compare", stored / f"{model}-on-pool", "today")


@pytest.mark.parametrize("release", [SECOND])
def test_its_unfinished_predictions_and_adaptation_are_finished(cli, stored):
    shutil.copytree(stored / "cut", "cut")
    _, *answered = map(json.loads, Path("cut/.out.json.partial").read_text().splitlines())
    cli("predict", stored / "tracks", "--model", stored / "model", "--out", "cut/out.json")
    scenes = json.loads(Path("cut/out.json").read_text())
    assert ([scene["scene_index"] for scene in scenes], scenes[:2]) == ([0, 1, 2, 3], answered)

    shutil.copytree(stored / "half-adapted", "adapted")
    cli("adapt", stored / "pool", "--out", "adapted")
    assert Model.from_pretrained("adapted").route == "query"


@pytest.mark.parametrize(("release", "adapter", "stop"), STOPPED)
def test_a_run_that_it_left_half_done_ends_as_it_would_have(cli, stored, adapter, stop):
    """But for the reader, whose wordings have grown, and the forces, which are no longer learned."""
    run = shutil.copytree(stored / f"{adapter}-{stop}", Path("run"))
    [checkpoint] = run.glob(f"*/{stop}/checkpoint.safetensors")
    assert read_tensors(checkpoint)["step"] == 2
    assert "Data: simulated" in cli("run", "--run", run)
    ours, theirs = logs(run), {renamed(stage): lines for stage, lines in logs(stored / adapter).items()}
    assert ("reader-1" in ours) == (stop == "reader")
    assert ours.keys() - {"forces", "reader-1"} == theirs.keys() - {"forces"}
    for stage in theirs.keys() - {"forces", "reader"}:
        for now, then in zip(ours[stage], theirs[stage], strict=True):
            assert sorted(now["losses"].values()) == pytest.approx(sorted(then["losses"].values()), rel=5e-3)
    finished, expected = (read_tensors(each / "model" / "model.safetensors") for each in (run, stored / adapter))
    expected = {renamed(name): weight for name, weight in expected.items()}
    torch.testing.assert_close(finished, expected, atol=1e-3, rtol=0, check_dtype=False)
    assert Model.from_pretrained(run).route == Model.from_pretrained(stored / adapter).route


@each_release
def test_its_findings_make_the_same_report_and_none_is_computed_again(cli, stored, monkeypatch):
    table = shutil.copytree(stored / "study", Path("study")) / "tables" / "per_option.csv"
    theirs = pd.read_csv(table, index_col="condition").to_numpy()
    table.unlink()
    before = {file: file.read_bytes() for file in Path("study").rglob("*.json")}
    monkeypatch.setattr(reporting, "MOST_WRONG", 1)
    cli("report", stored / "tracks", "--model", stored / "grounded", "--route", "prefix", *ANALYSES, "--out", "study")
    assert {file: file.read_bytes() for file in before} == before
    ours = pd.read_csv(table, index_col="condition").drop("another scene's prefix")  # a control that is new
    np.testing.assert_array_equal(ours.to_numpy(), theirs)


@each_release
def test_physlang_opens_its_run_and_trains_to_the_same_errors(cli, stored, monkeypatch, tmp_path):
    def errors(run):
        files = sorted(Path(run).glob("physlang/*/*/*/scores.json"))
        return [error for file in files for error in json.loads(file.read_text())["marks"]["heldout"]["errors"]]

    shutil.copytree(stored / "words", "then")
    assert "Table 2" in cli("physlang", "--run", "then")
    monkeypatch.setenv("PHYSICSFORMER_CACHE", str(tmp_path / "cache"))
    cli(*PHYSLANG, "--run", "now")
    assert len(errors("then")) > 20
    assert errors("now") == pytest.approx(errors("then"), rel=1e-3)
