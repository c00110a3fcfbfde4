"""A scene file says what tracks do not; what is missing or at odds with them is named."""

import json

import numpy as np
import pytest
import yaml

from physicsformer import UserError, read_scene
from physicsformer.data.readers.scene_file import SceneFile
from tests.data.readers.clip import NAMES, PLACES, ROWS

SQUARE = [[0, 0], [100, 0], [100, 50], [0, 50]]


def described(rows=ROWS, radius=3, **keys):
    objects = [{"object": name, "radius": radius} for name in NAMES]
    return read_scene(rows, scene_file={"frame_time": 0.04, "objects": objects} | keys)


@pytest.mark.parametrize(("name", "dump"), [("scenes.json", json.dumps), ("scenes.yaml", yaml.safe_dump)])
def test_a_folders_scene_file_is_read_in_the_tracks_units(tmp_path, name, dump):
    far = np.array([5e5, 4e6])
    objects = [{"object": "Cue", "radius": 3, "mass": 2}, {"object": "red", "outline": [[2, 2], [0, -4], [-2, 2]]}]
    entry = {"frame_time": 0.04, "view": "side", "future": 2, "objects": objects, "bounds": (far + SQUARE).tolist()}
    entry |= {"regions": [{"name": "goal", "aliases": ["net"], "center": far.tolist(), "radius": 5}]}
    (tmp_path / name).write_text(dump([{"scene_index": 3}, {"scene_index": 7, **entry}]))
    ROWS.assign(scene=7, x=ROWS.x + far[0], y=ROWS.y + far[1]).to_csv(tmp_path / "tracks.csv")
    scene = read_scene(tmp_path)
    assert (scene.view, scene.conventions, scene.future, scene.bodies[0].mass) == ("side", "plain", 2, 2)
    assert scene.in_source_units(scene.tracks) - far == pytest.approx(PLACES, abs=1e-4)
    assert scene.in_source_units(scene.bounds) - far == pytest.approx(np.array(SQUARE), abs=1e-6)
    assert np.ptp(scene.bodies[1].outline, axis=0) * scene.scale == pytest.approx([4, 6])
    assert (scene.regions[0].aliases, scene.regions[0].radius * scene.scale) == (("net",), pytest.approx(5))
    assert read_scene(tmp_path, view="overhead", frame_time=0.1).duration == pytest.approx(1.1)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"objects": [{"object": "eight"}]}, "the object 'eight' is not in the table, which has 'cue', 'red'"),
        ({"region": []}, "there is no key 'region'; the nearest is 'regions'"),
        ({"fixed": [{"name": "wall"}]}, r"at fixed\[0\]: wall needs one of these"),
        ({"bounds": [[0, 0], [4, 0], [1, 1], [0, 4]]}, "at bounds: the outline is not convex"),
        ({"objects": [{"object": "cue", "outline": [[1, 1], [2, 1], [2, 2]]}]}, "must lie about its centre"),
        ({"objects": [{"object": "cue", "radius": -1}]}, r"at objects\[0\].radius: .* greater than 0"),
        ({"objects": [{"object": "cue"}, {"object": "CUE"}]}, "the object cue is there twice"),
        ({"scale": "kg"}, "at scale: 'kg' is not a unit of length"),
        ({"scale": {"from": [0, 0], "to": [3, 4]}}, "at scale: the key 'length' is needed"),
        ({"scale": {"corners": [[0, 0], [9, 9], [9, 0], [0, 9]], "size": [1, 1]}}, "give all four in order"),
        ({"links": [{"object": "cue", "kind": "chain"}]}, r"at links\[0\].kind: .*'string', 'rod' or 'spring'"),
        ({"links": [{"object": "bob", "kind": "rod"}]}, "the object 'bob' is not in the table"),
        ({"view": "top", "gravity": "strong"}, r"at view: .* \| .* at gravity: 'strong' is not a number"),
    ],
)
def test_what_is_missing_or_wrong_is_named(entry, message):
    with pytest.raises(UserError, match=message):
        described(**entry)


@pytest.mark.parametrize(
    ("scale", "unit", "metres"),
    [("CM", "cm", 0.01), ("ft", "ft", 0.3048), ({"from": [0, 0], "to": [30, 40], "length": "50 cm"}, "px", 0.01)],
)
def test_a_scale_is_a_unit_or_a_ruler(scale, unit, metres):
    scene = described(scale=scale)
    assert (scene.unit, scene.metres) == (unit, pytest.approx(metres))
    assert described().metres is None


def test_four_corners_undo_perspective():
    def seen(points):
        return 400 + 8 * np.asarray(points) / (1.5 - np.asarray(points)[..., 1:] / 100)

    rows = ROWS.assign(**dict(zip("xy", seen(ROWS[["x", "y"]]).T, strict=True)))
    pocket = {"name": "pocket", "center": seen([100, 50]).tolist(), "radius": 30}
    scene = described(rows, 18, scale={"corners": seen(SQUARE).tolist(), "size": [1, 0.5]}, regions=[pocket])
    assert scene.in_source_units(scene.tracks) == pytest.approx(PLACES / 100, abs=1e-6)
    assert scene.in_pixels(PLACES / 100) == pytest.approx(seen(PLACES))
    assert scene.in_source_units(scene.regions[0].points[0]) == pytest.approx([1, 0.5])
    assert (scene.metres, [place.name for place in scene.fixed]) == (1, ["cushion"])


def test_gravity_masses_links_and_pockets_reach_the_scene():
    scene = described(
        ROWS.replace("cue", "white"),
        view="side",
        gravity="-981 cm/s^2",
        objects=[{"object": "white", "radius": 3, "mass": "250 g"}, {"object": "red", "radius": 3, "mass": 2}],
        links=[{"object": "White", "kind": "string", "to": [20, -30]}, {"object": "red", "kind": "spring"}],
        regions=[{"name": "pocket", "center": [0, 0], "radius": 5, "swallows": "true"}],
    )
    string, spring = scene.links
    assert [scene.bodies[link.body].name for link in scene.links] == ["white", "red"]
    assert (scene.in_source_units(string.anchor), spring.anchor) == (pytest.approx([20, -30]), None)
    assert (scene.gravity, [body.mass for body in scene.bodies]) == (pytest.approx(9.81), [2, 0.25])
    assert (scene.regions[0].swallows, scene.y_down) == (True, True)


@pytest.mark.parametrize(("level", "downward"), [(0, False), (60, True)])
def test_the_floor_says_which_way_is_down(level, downward):
    assert described(view="side", fixed=[{"name": "floor", "line": [[0, level], [99, level]]}]).y_down is downward


def test_a_video_lies_beside_its_scene_file_and_its_objects_are_clicked(tmp_path):
    (tmp_path / "s.yaml").write_text("video: shot.mp4\nobjects:\n- {object: bob, at: [120, 218], frame: 3}\n")
    [film] = SceneFile(tmp_path / "s.yaml").films().values()
    assert (film.video, film.objects[0].at, film.objects[0].frame) == (tmp_path / "shot.mp4", (120, 218), 3)


def test_a_size_that_is_not_given_is_marked_as_a_guess():
    scene = described(objects=[{"object": "cue", "radius": 3}])
    assert [body.size_guessed for body in scene.bodies] == [False, True]
    assert scene.warnings == ("no size is given for 'red', so it is judged from the motion",)


@pytest.mark.parametrize(
    ("tracks", "sizes", "walls", "message"),
    [
        (1000, 1, None, "the sizes and the tracks disagree: the largest object is 6 wide"),
        (1000, 1000, 1, "the walls and the tracks disagree"),
        (100, 1, 1, "the sizes and the tracks disagree.* the walls and the tracks disagree"),
        (1, 1000, None, "the sizes and the tracks disagree: objects .* would move about inside one another"),
        (1, 1, 1000, "the walls and the tracks disagree"),
    ],
)
def test_lengths_in_different_units_are_refused(tracks, sizes, walls, message):
    fixed = [{"name": "wall", "line": (walls * np.array([*SQUARE, SQUARE[0]])).tolist()}] if walls else []
    with pytest.raises(UserError, match=message):
        described(ROWS.assign(x=ROWS.x * tracks, y=ROWS.y * tracks), 3 * sizes, fixed=fixed)


def test_a_scale_may_not_contradict_the_header():
    with pytest.raises(UserError, match="the tracks' header says mm, but the scene file's scale is m"):
        described(ROWS.rename(columns={"x": "x (mm)", "y": "y (mm)"}), scale="m")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.yaml", "ball: &b {radius: 3, mass: 1}\nobjects: [{<<: *b, object: cue}, {<<: *b, object: red, mass: 2}]"),
        (
            "s.yml",
            "```yaml\nobjects:\n- &a {object:\xa0cue, radius: 3, mass: 1}\n- {<<: *a, object: red, mass: 2}\n```",
        ),
        (
            "s.json",
            '// run 3\n{"objects": [{"object": "cue", "radius": 3, "mass": 1},\n'
            '{"object": "red", "radius": 3, "mass": 2, "color": "//,]",},]}',
        ),
    ],
)
def test_a_scene_file_is_read_as_people_type_it(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    scene = read_scene(ROWS, scene_file=tmp_path / name)
    assert [(body.mass, body.extents[0] * scene.scale) for body in scene.bodies] == [(1, 3), (2, 3)]
    assert scene.bodies[1].color == "//,]" * name.endswith("json")
