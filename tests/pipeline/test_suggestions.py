"""The questions that are offered with a refusal. tests/web clicks those that the page suggests."""

import pickle

import pytest

from physicsformer import Model, Query, UserError, read_scene


@pytest.mark.parametrize("question", ["What is the capital of France?", "Did the cue ball hit the marble?"])
def test_a_refusal_offers_questions_that_the_scene_answers(question):
    model, scene = Model.from_pretrained(), read_scene("example-pool")
    with pytest.raises(UserError) as refused:
        model.ask(scene, question)
    assert len(refused.value.suggestions) == 2
    for offer in refused.value.suggestions:
        assert offer in str(pickle.loads(pickle.dumps(refused.value)))
        assert model.ask(scene, offer).value is not None


def test_a_query_is_refused_with_its_cause_alone():
    with pytest.raises(UserError, match="marble") as refused:
        Model().ask(read_scene("example-pool"), Query.parse("whether [cue ball] hit [marble]"))
    assert "can answer" not in str(refused.value)
