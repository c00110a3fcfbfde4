"""The shipped `scene` model answers from its prefix, and as its card says."""

from dataclasses import replace

import pytest

from physicsformer import Model, read_scene
from tests.conftest import documented

CARD = "checkpoints/scene/README.md"
TYPES = ("explanatory", "predictive", "counterfactual")


@pytest.fixture(scope="module")
def model():
    return Model.from_pretrained("scene")


def test_the_answer_follows_the_prefix_and_not_the_scene(model):
    """The other scene has the same objects, but the cube and the purple cylinder have swapped tracks."""
    scene = read_scene("example")
    names = [body.name for body in scene.bodies]
    order = list(range(len(names)))
    cube, purple = names.index("blue metal cube"), names.index("purple metal cylinder")
    order[cube], order[purple] = purple, cube
    other = replace(scene, motion=scene.motion[:, order])
    choices = ["The sphere collides with the cube", "The sphere collides with the purple cylinder"]
    for shown in scene, other:
        for source, right in (scene, choices[:1]), (other, choices[1:]):
            assert model.ask(shown, "What happened?", choices, prefix=model.prefix(source)).correct == right


def test_show_draws_what_it_attended_to(cli, refusal, tmp_path):
    flags = "show", "example", "--model", "scene", "--question", "What will happen next?", "--out"
    assert "blue metal cube and the purple metal cylinder" in cli(*flags, "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "only as a .png" in refusal(*flags, "a.gif")


@pytest.mark.verify
@pytest.mark.parametrize(
    ("protocol", "metric", "floors"), [("clip", "per_question", (90, 82, 80)), ("frame", "pick_one", (98, 93, 94))]
)
def test_dev_meets_its_floors_and_the_cards_figures(model, clevrer, protocol, metric, floors):
    accuracy = model.evaluate(clevrer / "dev", protocol=protocol).accuracy
    assert all(accuracy[kind][metric].percent >= floor for kind, floor in zip(TYPES, floors, strict=True))
    for kind, row in documented(CARD, f"### `{protocol}`").items():
        assert row == pytest.approx([figure.percent for figure in accuracy[kind].values()], abs=0.75)
