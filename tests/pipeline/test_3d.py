"""The shipped model on 3-D scenes, through the API and the commands."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from physicsformer import Edit, Model, UserError, read_scene
from physicsformer.data import table
from physicsformer.data.engines import physx
from physicsformer.data.schemas.catalog import TABLETOP
from physicsformer.data.simulation import episode_stream, run_without
from physicsformer.data.spatial.claims import SIDES
from physicsformer.data.spatial.tracked import as_tracked
from tests.conftest import ROOT, blocks, documented
from tests.support.spatial import by_shape, simulated, skittle

UNSEEN = ROOT / "data" / "examples" / "unseen_schemas.py"
KINDS = ("observed", "predictive", "counterfactual")


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.fixture(scope="module")
def scene():
    return simulated(skittle)[1]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Did the ball hit the pin?", False),
        ("Will the ball hit the pin?", True),
        ("Will the pin stay standing?", False),
        ("Would the pin topple without the ball?", False),
        ("Would the pin topple without the block?", True),
        ("Without the pin, would the ball exit forwards?", True),
        ("Without the pin, would the ball exit to the left?", False),
        ("If the ball were half as fast, would it exit the scene?", False),
        ("What will topple?", ["cylinder"]),
        ("What will the ball hit?", ["cylinder"]),
        ("Which goes further, the block or the ball?", "sphere"),
    ],
)
def test_the_default_model_answers_a_3d_scene(model, scene, question, value):
    answer, names = model.ask(scene, question), {body.name: body.shape for body in scene.bodies}
    assert (
        [names[name] for name in answer.value] if isinstance(value, list) else names.get(answer.value, answer.value)
    ) == value


def test_choices_have_their_evidence(model, scene):
    answer = model.ask(scene, "What will happen next?", ["The ball hits the pin", "The block topples"])
    assert answer.correct == ["The ball hits the pin"]
    assert (answer.verdicts[0].evidence.moment, answer.verdicts[0].evidence.frame) == (
        "contact",
        pytest.approx(35, abs=2),
    )


def test_objects_may_go_by_names_alone(model, scene):
    names = {"sphere": "Big Bertha", "cylinder": "skittle_1", "cube": "crate"}
    named = [replace(body, label=names[body.shape], color="", material="") for body in scene.bodies[:-1]]
    answer = model.ask(replace(scene, bodies=(*named, scene.bodies[-1])), "What will big bertha hit?")
    assert answer.value == ["skittle_1"]


def test_poses_alone_are_enough_even_to_change_a_speed(model, scene):
    answer = model.ask(as_tracked(scene), "If the ball were twice as fast, would it hit the pin?")
    assert (answer.yes, "fitted to the clip" in answer.warnings[0]) == (True, True)


def test_a_contest_may_have_no_winner(model, scene):
    assert model.ask(scene, "Which object landed first?").value is None
    tie = model.ask(read_scene("varied_mass_drop"), "Which object lands first?")
    assert tie.probability < 0.6
    assert tie.text.startswith(("Too close to call", "None"))


def test_the_answer_follows_the_prefix_and_not_the_scene(model, scene):
    """In the other scene, the pin stands aside."""
    motion = scene.motion.copy()
    motion[:, by_shape(scene)["cylinder"], 1] -= 1
    other = replace(scene, motion=motion)
    for shown in (scene, other):
        answers = [
            model.ask(shown, "Will the ball hit the pin?", prefix=model.prefix(source)).yes for source in (scene, other)
        ]
        assert answers == [True, False]


def test_a_rollout_is_in_three_dimensions(model, scene):
    real, without = model.roll_out(scene), model.roll_out(scene, 0.5, without="the pin")
    assert real.positions.shape == (24 + 90, 3, 3)
    assert [event.kind for event in real.events][:1] == ["collision"]
    assert (len(without.times), without.events, set(without.to_dataframe().columns) >= {*"xyz"}) == (24 + 30, (), True)
    with pytest.raises(UserError, match="takes one edit"):
        model.roll_out(scene, edits=Edit("ball", mass_factor=3))


def test_what_is_for_flat_scenes_refuses_a_3d_one(model, scene):
    for call in (model.properties, model.embed, lambda scene: model.plan(scene, "the pin falls")):
        with pytest.raises(UserError, match="flat"):
            call(scene)
    with pytest.raises(UserError, match="was not taught 3-D scenes"):
        Model("base").ask(scene, "What falls?")
    with pytest.raises(UserError, match="on the prefix route"):
        Model(route="query").ask(scene, "What falls?")


def test_a_users_schema_is_simulated_answered_scored_and_drawn(cli, refusal, tmp_path):
    [example] = [block for block in blocks("python") if "SCHEMAS" in block]
    (tmp_path / "mine.py").write_text(example)
    cli("simulate", "--schema-file", "mine.py", "--out", "data", "--clips", 3)
    assert "holds something already" in refusal("simulate", "--out", "data")
    assert "--clips needs --out" in refusal("simulate", "--clips", 3)
    assert sorted(path.name for path in (tmp_path / "data").iterdir()) == [
        "questions.json",
        "scenes.json",
        "tracks.csv.gz",
    ]
    assert "rain" not in (tmp_path / "data" / "scenes.json").read_text()
    assert pd.read_csv(tmp_path / "data" / "tracks.csv.gz").frame.max() < 70

    printed = cli("eval", "data", "--out", "results")
    results = json.loads((tmp_path / "results" / "results.json").read_text())
    assert (results["adapter"], results["open_accuracy"]["overall"]["refused"]["percent"]) == ("scene", 0)
    assert results["open_accuracy"]["overall"]["right"]["percent"] > 75
    cli("predict", "data", "--out", "predictions.json")
    assert re.findall(r"overall.*", cli("score", "data", "predictions.json")) == re.findall(r"overall.*", printed)
    assert "was not taught 3-D scenes" in refusal("eval", "data", "--model", "base")
    studied = cli("ablate", "data", "--only", "parts")
    assert "learned dynamics, by rule" in studied

    assert "read as: what lands" in cli("ask", "rain", "What will land?", "--schema-file", "mine.py")
    cli("show", "data", "--scene-index", 0, "--without", "ramp", "--out", "a.png")
    assert Image.open(tmp_path / "a.png").size[0] > 1000


def test_on_the_table_an_exit_has_a_direction(model):
    scene = read_scene("example")
    with pytest.raises(UserError, match="only the `scene` model knows an exit's direction"):
        Model(route="prefix").ask(scene, "Will the cube exit to the left?")
    for question in ("Why did the cube exit to the left?", "Will the cube hit the sphere on the left?"):
        with pytest.raises(UserError, match="direction"):
            Model("scene").ask(scene, question)
    assert np.mean(table_exits(Model("scene"), 6)) > 0.8


def table_exits(model, episodes):
    """As in the paper's Figure 2. For each exit without an object: whether its side is taken, and another is not."""
    words, marks = ("to the left", "to the right", "forwards", "backwards"), []
    for index in range(episodes):
        setup = TABLETOP.setup(rng := episode_stream(0, "heldout", index, TABLETOP))
        clip, removed = setup.scene(physx.simulate(setup)[0][: table.CLIP_FRAMES]), rng.integers(len(setup.bodies))
        places, names = run_without(setup, removed, physx.simulate)[0][..., :2], [body.name for body in setup.bodies]
        for k, frame in enumerate(table.exit_frames(places).tolist()):
            if frame >= 0:
                side = SIDES.index(((-1, 0), (1, 0), (0, 1), (0, -1))[np.argmin(table.view_margins(places[frame, k]))])
                choices = [f"The {names[k]} exits {words[each]}" for each in (side, (side + rng.integers(1, 4)) % 4)]
                answer = model.ask(clip, f"Without the {names[removed]}, which of the following will happen?", choices)
                marks += [answer.verdicts[0].correct, not answer.verdicts[1].correct]
    return marks


@pytest.mark.verify
def test_exits_with_a_direction_are_as_documented():
    marks = table_exits(Model("scene"), 150)
    print(f"{100 * np.mean(marks):.1f}% of {len(marks)} options")
    [[percent, count]] = documented("docs/3d.md", "## Exits on CLEVRER's table").values()
    assert (100 * np.mean(marks), len(marks)) == pytest.approx((percent, count), abs=1)


@pytest.mark.verify
@pytest.mark.parametrize(
    ("flags", "heading", "floors"),
    [((), "### The curriculum's schemas", (90, 80, 75)), (("--schema-file", UNSEEN), "### Six schemas", (82, 68, 64))],
)
def test_simulated_questions_meet_their_floors_and_the_docs_figures(cli, model, flags, heading, floors):
    cli("simulate", "--out", "data", *flags)
    asked = [question for question in model.evaluate("data").questions if question.label in ("yes", "no")]
    marks = [[question.right for question in asked if question.question_type == kind] for kind in KINDS]
    percents = [100 * np.mean(own) for own in marks]
    assert min(map(len, marks)) >= 500
    assert all(percent >= floor for percent, floor in zip(percents, floors, strict=True))
    assert percents == pytest.approx(documented("docs/3d.md", heading)["the model"][:3], abs=0.75)
