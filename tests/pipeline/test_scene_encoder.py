"""A researcher's own encoder, as the docs show it."""

import numpy as np
import pytest

from physicsformer import Model, SceneEncoder, UserError, read_scene
from tests.conftest import blocks


def test_the_documented_encoder_aligns_answers_and_loads_again(tiny_lm, tracks_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [example] = [block for block in blocks("python") if "(SceneEncoder)" in block]
    assert len(example.splitlines()) < 50
    briefly = f'preset="smoke", settings={{"language.name": {str(tiny_lm)!r}, "reader.training.steps": 0}}'
    exec(example.replace('preset="scene-quick"', briefly), made := {})
    model, scene = made["model"], read_scene("example")
    assert model.evaluate(tracks_folder).accuracy["overall"]["per_option"].n > 10

    class Other(SceneEncoder):
        width, given = 4, np.zeros((5, 5, 4))

        def encode(self, scene):
            return self.given

    other = Other()
    assert not other.load("runs/distances").prefix(scene).equal(model.prefix(scene))
    for other.given, cause in ((np.zeros((5, 4)), r"\[5, 5, 4\]"), (np.full((5, 5, 4), np.nan), "NaN")):
        with pytest.raises(UserError, match=cause):
            other.load("runs/distances").prefix(scene)
    with pytest.raises(UserError, match="SceneEncoder"):
        Model.from_pretrained("runs/distances").prefix(scene)
