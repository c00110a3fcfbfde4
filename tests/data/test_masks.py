"""From a detector's masks to objects and tracks. The masks are drawn here, of solids whose poses are known."""

import copy
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from physicsformer import UserError, read_scene
from physicsformer.adapter.folders import find_model
from physicsformer.data import camera, table
from physicsformer.data.masks.detections import read_detections
from physicsformer.data.readers.recording import Recording
from physicsformer.data.scene import Scene, motion_from_tracks
from physicsformer.mechanics.identify.physics import load_physics
from physicsformer.pipeline.question_sets import folder_questions
from physicsformer.pipeline.routes.detected import world_model
from tests.conftest import annotation_json, questions_json

T = np.arange(40)
# x, y and yaw. The sphere passes behind the cylinder, and the cube comes in at the right, turning.
POSES = {
    "blue metal sphere": np.c_[-0.5 + 0 * T, -1 + 0.05 * T, 0 * T],
    "green rubber cube": np.c_[0.6 + 0 * T, 2.7 - 0.04 * T, 0.3 + 0.02 * T],
    "red rubber cylinder": np.zeros((40, 3)),
}


def surface(shape):
    around, heights = np.meshgrid(np.exp(2j * np.pi * np.arange(48) / 48), np.sin(np.linspace(-1, 1, 15) * np.pi / 2))
    corners = around / np.maximum(abs(around.real), abs(around.imag))
    floor = {"sphere": around * np.sqrt(1 - heights**2), "cylinder": around, "cube": corners}[shape]
    return 0.2 * floor.ravel(), 0.2 + 0.2 * heights.ravel()


def drawn(shape, x, y, yaw):
    floor, z = surface(shape)
    floor = x + 1j * y + floor * np.exp(1j * yaw)
    depth = 5 - floor.real * np.sqrt(0.75) - z / 2
    pixels = np.c_[floor.imag, floor.real / 2 - z * np.sqrt(0.75)] * 525 / depth[:, None] + [240, 160]
    image = Image.new("1", (480, 320))
    ImageDraw.Draw(image).polygon(pixels[ConvexHull(pixels).vertices].ravel().tolist(), fill=1)
    return np.array(image)


def encoded(mask):
    """COCO's run lengths."""
    runs = np.diff(np.r_[0, np.flatnonzero(np.diff(mask.T.ravel(), prepend=False)), mask.size]).tolist()
    text = ""
    for k, run in enumerate(runs):
        rest, more = run - (runs[k - 2] if k > 2 else 0), True
        while more:
            rest, bits = divmod(rest, 32)
            more = rest != (-1 if bits & 16 else 0)
            text += chr(48 + bits + 32 * more)
    return {"size": [320, 480], "counts": text}


def detection(name, mask, score=0.999):
    return dict(zip(("color", "material", "shape"), name.split(), strict=True), mask=encoded(mask), score=score)


@pytest.fixture(scope="module")
def proposals():
    frames = []
    for t in T.tolist():
        covered, found = np.zeros((320, 480), bool), []
        for name in sorted(POSES, key=lambda name: -POSES[name][t, 0]):
            shown = drawn(name.split()[2], *POSES[name][t]) & ~covered
            found += [detection(name, shown)] if shown.sum() > 50 else []
            covered |= shown
        frames.append({"frame_index": t, "objects": found})
    return {"video_index": 15000, "frames": frames}


@pytest.fixture
def read(tmp_path):
    def scene_of(content):
        (tmp_path / "sim_15000.json").write_text(json.dumps(content))
        return read_scene(tmp_path / "sim_15000.json")

    return scene_of


def test_run_lengths_give_the_masks_rows():
    mask = drawn("cube", 0, 1, 0.4)
    frame = {"frame_index": 0, "objects": [detection("red metal cube", mask)]}
    found = read_detections("f", json.dumps({"frames": [frame]}).encode())
    assert np.array_equal(found.heights[0], mask.sum(axis=0))
    assert found.centroids[0] == pytest.approx(np.argwhere(mask).mean(axis=0)[::-1] + 0.5)


def test_poses_hold_where_the_centroid_misleads(proposals, read):
    scene, truth = read(proposals), np.stack(list(POSES.values()), axis=1)
    assert [body.name for body in scene.bodies] == list(POSES)
    errors, seen = np.linalg.norm(scene.tracks - truth[..., :2], axis=-1), ~np.isnan(scene.tracks[..., 0])
    projection = camera.project(truth[..., :2], scene.bodies)
    assert np.linalg.norm(projection.shift[seen], axis=-1).max() > 0.15
    assert (seen & ~projection.framed).sum() > 5
    assert (seen[:, [0, 2]].all(), np.nanmedian(errors) < 0.02, np.nanmax(errors) < 0.08) == (True, True, True)
    turned = np.angle(np.exp(4j * (scene.angles - truth[..., 2]))) / 4
    assert np.abs(turned[20:, 1]).max() < 0.06


def test_spurious_and_mislabelled_detections_change_nothing(proposals, read):
    spoiled = copy.deepcopy(proposals)
    for frame in spoiled["frames"][14:26]:
        frame["objects"][-1] |= {"color": "cyan", "shape": "cylinder"}
    for frame in spoiled["frames"][5:30]:
        frame["objects"].append({**frame["objects"][-2], "material": "metal", "score": 0.95})
    for frame in spoiled["frames"][8:11]:
        frame["objects"].append(detection("gray metal cube", drawn("cube", -2, -2, 0), 0.92))
    scene, clean = read(spoiled), read(proposals)
    assert scene.bodies == clean.bodies
    assert np.array_equal(scene.motion, clean.motion, equal_nan=True)


def test_ground_truth_is_not_read(proposals, read):
    told = read(proposals | {"ground_truth": {"objects": [{"color": "cyan"}], "collisions": "not even a list"}})
    assert told.bodies == read(proposals).bodies
    assert np.array_equal(told.motion, read(proposals).motion, equal_nan=True)


def test_tracks_are_cached_and_a_bad_cache_does_no_harm(proposals, read, tmp_path, monkeypatch):
    monkeypatch.setenv("PHYSICSFORMER_CACHE", str(tmp_path / "cache"))
    first = read(proposals)
    [kept] = (tmp_path / "cache").rglob("*.safetensors")
    kept.write_bytes(kept.read_bytes()[:200])
    assert np.array_equal(read(proposals).motion, first.motion, equal_nan=True)
    monkeypatch.setattr("physicsformer.data.masks.cache.read_detections", None)
    assert np.array_equal(read(proposals).angles, first.angles, equal_nan=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mask": {"size": [320, 480], "counts": "52"}}, "frame 3: a mask's run lengths do not add up"),
        ({"mask": {"size": [320, 480], "counts": "5é"}}, r"frames\[3\].objects\[0\].mask.counts"),
        ({"mask": {"size": [640, 480], "counts": "5"}}, r"mask.size\[0\]: Input should be 320"),
        ({"color": "pink"}, r"frames\[3\].objects\[0\].color"),
    ],
)
def test_a_broken_detection_is_refused_by_its_place(proposals, read, change, message):
    broken = copy.deepcopy(proposals)
    broken["frames"][3]["objects"][0] |= change
    with pytest.raises(UserError, match=f"sim_15000.json.*{message}"):
        read(broken)


def test_a_flag_chooses_between_masks_and_annotations(proposals, episodes, quizzes, cli, tmp_path):
    (folder := tmp_path / "data").mkdir()
    with zipfile.ZipFile(folder / "derender_proposals.zip", "w") as archive:
        for index in (10000, 15000):
            archive.writestr(f"derender_proposals/proposal_{index}.json", json.dumps(proposals))
    (folder / "annotation_10000.json").write_text(json.dumps(annotation_json(episodes[0].clip(128))))
    (folder / "validation.json").write_text(json.dumps(questions_json([replace(quizzes[0], scene_index=10000)])))
    [unlabelled] = questions_json([replace(quizzes[0], scene_index=15000)])
    (folder / "test.json").write_text(json.dumps([unlabelled]).replace('"answer"', '"unread"'))

    def found(source, split, labelled=False):
        questions = folder_questions(folder, Recording(scenes_from=source), split, "clip", labelled)
        return questions.data, questions.indices, questions[0].scene.view

    assert found(None, "all") == ("official", [10000], "exact")
    assert found("masks", "all") == ("masks", [10000, 15000], "masks")
    assert found("masks", "all", labelled=True)[1] == [10000]
    assert found("masks", "test")[1] == [15000]
    assert "masks too, which were not read" in cli("check-data", folder)
    assert "masks of 2 scenes" in cli("check-data", folder, "--scenes-from", "masks")


def test_an_object_is_in_view_while_any_of_it_is_drawn():
    places = np.r_[np.c_[np.linspace(2.2, 2.9, 15), np.zeros(15)], np.c_[np.full(15, -1), np.linspace(2.5, 3.3, 15)]]
    for shape in ("sphere", "cylinder"):
        depths = camera.depths_in_view(places[:, None], (table.body("red", "metal", shape),))[:, 0]
        shown, clear = np.array([drawn(shape, x, y, 0).any() for x, y in places]), np.abs(depths) > 0.02
        assert 5 < shown.sum() < 25
        assert np.array_equal(shown[clear], depths[clear] > 0)


def test_a_world_has_no_creep_no_hit_out_of_sight_and_no_late_comer_at_rest(encoder):
    tracks, inwards = np.full((128, 4, 2), np.nan), np.array([0, -2.3 * table.FRAME_TIME])
    tracks[:, 0] = np.c_[1 + 0.03 * np.exp(-np.arange(128) / 8), np.full(128, -1)]  # at rest, with early noise
    tracks[:40, 1] = np.array([0, 2.8]) + np.outer(np.arange(40), inwards)
    tracks[100:, 2] = np.array([0.1, 2.3]) + np.outer(np.arange(28), inwards)  # in where the other passed long before
    tracks[127, 3] = -2, -3.2
    bodies = tuple(table.body(color, "metal", "cylinder") for color in ("blue", "cyan", "gray", "red"))
    motion = motion_from_tracks(tracks, bodies)
    scene = Scene(bodies=bodies, motion=motion, frame_time=table.FRAME_TIME, forces=table.FORCES, view="masks")
    world = world_model(load_physics(find_model(None)), scene, encoder).clip
    assert [event for event in world.events if event.kind == "collision"] == []
    assert (world.moving[:, 0].any(), world.in_view[0, 3], world.moving[-1, 3]) == (False, False, True)


def test_real_masks_give_the_annotations_objects_and_places(clevrer):
    for index in (1000, 10000):
        scene, truth = (read_scene(clevrer / name, scene_index=index) for name in ("masks", "official"))
        assert scene.bodies == truth.bodies
        assert np.nanpercentile(np.linalg.norm(scene.tracks - truth.tracks, axis=-1), 95) < 0.03
