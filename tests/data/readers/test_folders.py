"""Folders, configs and JSON as users have them: the right result, or one line."""

import errno
import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from physicsformer import UserError, read_scene
from physicsformer.core.config import override
from physicsformer.data.readers.recording import Recording
from physicsformer.pipeline.question_sets import folder_questions
from physicsformer.pipeline.train.presets import PRESETS
from tests.conftest import annotation_json, questions_json, tracks_table


@pytest.fixture
def folder(tmp_path, episodes, quizzes):
    (tmp_path / "data" / "a").mkdir(parents=True)
    (tmp_path / "data/a/annotation_10000.json").write_text(json.dumps(annotation_json(episodes[0].clip(128))))
    (tmp_path / "data/validation.json").write_text(json.dumps(questions_json([replace(quizzes[0], scene_index=10000)])))
    return tmp_path / "data"


def test_two_annotations_with_one_number_must_agree(folder, episodes):
    content = json.loads((folder / "a/annotation_10000.json").read_text())
    (folder / "annotation_10000.json").write_text(json.dumps(content, indent=1))
    assert read_scene(folder).frames == 128
    (folder / "annotation_10000.json").write_text(json.dumps(annotation_json(episodes[1].clip(128))))
    with pytest.raises(UserError, match="is scene 10000 too, and differs"):
        read_scene(folder)


def test_an_annotation_has_only_its_own_index(folder):
    assert read_scene(folder / "a/annotation_10000.json", scene_index=10000).frames == 128
    with pytest.raises(UserError, match="has no scene 3, only 10000"):
        read_scene(folder / "a/annotation_10000.json", scene_index=3)


def test_test_questions_without_scenes_do_not_stop_the_others(folder, quizzes):
    (folder / "test.json").write_text(json.dumps(questions_json([replace(quizzes[1], scene_index=15000)])))
    assert folder_questions(folder, Recording(), None, "clip", labelled=True).indices == [10000]
    with pytest.raises(UserError, match="scene 15000: the scene has no annotation file; `download --masks`"):
        folder_questions(folder, Recording(), "test", "clip")


def test_clevr_is_told_from_clevrer(tmp_path):
    (tmp_path / "CLEVR_val_questions.json").write_text("{}")
    with pytest.raises(UserError, match="CLEVR's files, on images"):
        read_scene(tmp_path)


def test_a_loop_of_links_is_walked_once(folder):
    (folder / "a" / "up").symlink_to(folder)
    (folder / "again").symlink_to(folder / "a")
    assert folder_questions(folder, Recording(), None, "clip").indices == [10000]


@pytest.mark.parametrize("command", ["check-data {}", "show {} --out a.png", "eval --model {}", "simulate --run {}"])
def test_a_name_that_is_too_long_gets_one_short_line(refusal, command):
    assert len(refusal(*command.format("x" * 5000).split())) < 400


def test_a_folder_that_may_not_be_entered_is_named(folder, monkeypatch):
    def forbidden(path, **_):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    with monkeypatch.context() as patched, pytest.raises(UserError, match=r"data: Permission denied$"):
        patched.setattr(Path, "stat", forbidden)
        read_scene(folder)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.json", "[" * 100_000, "nested too deeply"),
        ("c.yaml", "[" * 1000, "nested too deeply"),
        ("c.json", '{"a":' * 400 + "1" + "}" * 400, "nested too deeply"),
        ("c.json", '{"seed": ' + "9" * 5000 + "}", "thousands of digits"),
        ("c.yaml", "seed: " + "9" * 5000, "seed=999"),
        ("c.yaml", "align:\n  episodes: 1\nseed: 1\nalign:\n  data: x", "line 4: .*'align' is there twice"),
        ("c.json", '{"seed": 1, "seed": 2}', "'seed' is there twice"),
        ("c.yaml", "align.episodes: 1\nalign:\n  episodes: 2", "'align.episodes' is there twice"),
        (
            "c.yaml",
            "a0: &a0 {x: 1}\n" + "".join(f"a{k + 1}: &a{k + 1} {{x: *a{k}, y: *a{k}}}\n" for k in range(40)),
            "aliases",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_config_gets_one_short_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=message) as refused:
        override(PRESETS["smoke"](), tmp_path / name)
    assert len(str(refused.value)) < 400


@pytest.mark.parametrize("name", ["c.json", "c.yaml"])
def test_a_runs_own_config_is_read_back(tmp_path, name):
    config = PRESETS["base"]()
    (tmp_path / name).write_text(json.dumps(config.model_dump(), indent="\t" if name == "c.json" else 1))
    assert override(config.model_copy(update={"seed": 5}), tmp_path / name) == config


def test_an_empty_value_is_empty_text_and_an_empty_section_is_nothing(tmp_path):
    (tmp_path / "c.yaml").write_text("tracker:\nalign:\n")
    config = PRESETS["smoke"]()
    assert override(config.model_copy(update={"tracker": "wandb"}), tmp_path / "c.yaml") == config


def test_a_run_with_no_config_is_refused(refusal, tmp_path):
    (tmp_path / "run.json").write_text('{"format": "physicsformer-run", "version": 1, "config": null}')
    assert "run.json, at config" in refusal("simulate", "--run", tmp_path)


def test_align_and_frame_take_units_and_warn_of_wrong_ones(cli, quizzes, tiny_saved, tiny_lm, tmp_path, monkeypatch):
    warned = []
    monkeypatch.setattr("physicsformer.pipeline.train.stages.log.warning", lambda *parts: warned.append(parts))
    (data := tmp_path / "pixels").mkdir()
    rows = tracks_table({0: quizzes[0].scene})
    rows.assign(x=rows.x * 100, y=rows.y * 100).to_csv(data / "tracks.csv", index=False)
    (data / "questions.json").write_text(json.dumps(questions_json(quizzes[:1])))
    flags = "--preset", "smoke", "--object-size", 40, "--frame-time", 0.015
    training = "--adapter", "pooled", "--encoder", tiny_saved, "--lm", tiny_lm, "--set", "reader.training.steps=0"
    cli("align", data, *flags, *training)
    assert "widths a second" in str(warned)
    assert json.loads((tmp_path / "runs/smoke/run.json").read_text())["config"]["align"]["tracks"]["object_size"] == 40
    cli("eval", data, *flags, "--protocol", "frame", "--out", "scored")
    assert "widths a second" in str(json.loads((tmp_path / "scored/results.json").read_text())["warnings"])


def test_sparse_scenes_are_not_laid_out_at_once(tmp_path):
    rows = (f"{k},{frame},{i},red,metal,cube,{i},1\n" for k in range(1000) for frame in (0, 4095) for i in range(5))
    (tmp_path / "t.csv").write_text("scene,frame,object,color,material,shape,x,y\n" + "".join(rows))
    tracemalloc.start()
    frames, peak = read_scene(tmp_path / "t.csv", scene_index=7).frames, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (frames, peak < 1000 * 4096 * 5 * 8 / 4) == (4096, True)  # all their positions would take four times this
