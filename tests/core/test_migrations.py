import pytest

from physicsformer.core.config import flatten, override
from physicsformer.core.migrations import rename_stages, renamed
from physicsformer.pipeline.train.presets import PRESETS, RunConfig, smoke


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("encoder.seeing.layers.0.weight", "encoder.detector.layers.0.weight"),
        ("events.read.bias", "frame_head.read.bias"),
        ("encoder.events.read.bias", "encoder.frame_head.read.bias"),
        ("grounding.weigher.embed.weight", "grounding.events.embed.weight"),
        ("projector.events.time.bias", "projector.events.time.bias"),
        ("encoder.overseeing.weight", "encoder.overseeing.weight"),
    ],
)
def test_only_whole_parts_of_old_keys_are_renamed_and_only_once(old, new):
    assert renamed(old) == renamed(new) == new


@pytest.mark.parametrize("preset", PRESETS)
def test_no_key_of_today_is_taken_for_an_old_one(preset):
    config = PRESETS[preset]()
    assert RunConfig.model_validate(config.model_dump()) == config
    assert all(renamed(key) == key for key in flatten(config.model_dump()))


def test_old_keys_work_in_a_stored_config_and_in_settings():
    stored = smoke().model_dump() | {"flat": {"episodes": 400}}
    stored["pretrain"]["seeing"] = stored["pretrain"].pop("detector") | {"steps": 7}
    assert RunConfig.model_validate(stored) == override(
        smoke(), settings=["pretrain.seeing.steps=7", "flat.episodes=6"]
    )
    assert RunConfig.model_validate(stored).pretrain.detector.steps == 7


def test_an_unfinished_runs_stages_get_todays_names(tmp_path):
    for stage in ("level13", "seeing", "events"):
        (tmp_path / stage).mkdir()
    rename_stages(tmp_path)
    assert sorted(stage.name for stage in tmp_path.iterdir()) == ["detector", "frame_head", "level13"]
