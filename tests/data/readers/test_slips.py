"""A tracker's slips are mended or refused, and a warning names the object, the frame and the likely cause."""

import numpy as np
import pandas as pd
import pytest

from physicsformer import UserError, read_scene
from physicsformer.data.clevrer.export import track_rows
from tests.support.example_scenes import POOL, RAMP, tracked

WIDTH = 0.0572


@pytest.fixture(scope="module")
def rows():
    """The pool example with numbers for names. Ball 0 hits ball 1 at frame 17."""
    rows = tracked(POOL)
    rows = rows.assign(frame=(rows.time * 50).round().astype(int), object=pd.factorize(rows.object)[0])
    return rows.drop(columns="time")


def read(rows, **more):
    return read_scene(rows, **{"frame_time": 0.02, "object_size": WIDTH} | more)


def mended(slipped, rows, lost=0):
    """The one warning, once it is clear that what is left is true."""
    scene, clean = read(slipped), read(rows)
    assert [body.name for body in scene.bodies] == [body.name for body in clean.bodies]
    assert np.nanmax(np.abs(scene.in_source_units(scene.tracks) - clean.in_source_units(clean.tracks))) < 1e-5
    assert np.isnan(scene.tracks[..., 0]).sum() == lost
    [warning] = scene.warnings
    return warning


def of(rows, ball, first, last=np.inf):
    return (rows.object == ball) & rows.frame.between(first, last)


def moved(rows, chosen, x, y):
    return rows.assign(x=rows.x.mask(chosen, x), y=rows.y.mask(chosen, y))


@pytest.mark.parametrize("value", [0, -1, 9999])
@pytest.mark.parametrize(("ball", "first", "last"), [(0, 8, 12), (3, 0, 4), (3, 61, 65)])
def test_a_placeholder_counts_as_unseen(rows, value, ball, first, last):
    warning = mended(moved(rows, of(rows, ball, first, last), value, value), rows, lost=5)
    assert (
        f"'{ball}' reads {value},{value} in its rows at frames {first}-{last}; the tracker had likely lost" in warning
    )


def test_a_ball_may_truly_rest_at_the_origin():
    x = np.r_[np.zeros(20), 1.4 * WIDTH * np.arange(1, 21)]
    scene = read(np.stack([x, 0 * x], axis=-1))
    assert (scene.warnings, np.isnan(scene.tracks).any()) == ((), False)


@pytest.mark.parametrize(("first", "last", "widths"), [(30, 30, 1.5), (30, 32, 5), (0, 0, 5), (65, 65, 5)])
def test_stray_rows_are_dropped(rows, first, last, widths):
    warning = mended(moved(rows, of(rows, 0, first, last), rows.x, rows.y - widths * WIDTH), rows, last + 1 - first)
    assert "'0' is far off its path at frame" in warning
    assert str(first) in warning


def test_a_held_position_counts_as_unseen(rows):
    held = rows[of(rows, 0, 5, 5)].iloc[0]
    assert "'0' stands still at frames 6-11" in mended(moved(rows, of(rows, 0, 6, 11), held.x, held.y), rows, lost=6)


@pytest.mark.parametrize(("gone", "back"), [(8, 12), (15, 20), (30, 30)])
def test_a_new_id_is_joined_even_across_a_hit(rows, gone, back):
    slipped = rows.assign(object=rows.object.mask(of(rows, 0, back), 9))[~of(rows, 0, gone, back - 1)]
    assert f"'9', from frame {back}, is taken to be the object '0'" in mended(slipped, rows, lost=back - gone)


def test_a_new_id_needs_no_entry_in_the_scene_file(rows):
    objects = [{"object": k, "radius": WIDTH / 2} for k in range(5)]
    slipped = rows.assign(object=rows.object.mask(of(rows, 0, 30), 9))
    assert len(read(slipped, object_size=None, scene_file={"objects": objects}).bodies) == 5
    assert len(read(slipped, scene_file={"objects": [*objects, {"object": 9}]}).bodies) == 6


def test_an_object_that_comes_in_elsewhere_or_has_a_name_is_a_new_one(rows):
    later = of(rows, 0, 30)
    assert len(read(moved(rows, later, rows.x + 0.4, rows.y).assign(object=rows.object.mask(later, 9))).bodies) == 6
    assert len(read(rows.assign(object=rows.object.astype(str).mask(later, "spare"))).bodies) == 6


def test_a_second_id_on_one_object_and_a_flicker_are_left_out(rows):
    double = rows[of(rows, 0, 20, 40)].assign(object=9, x=lambda own: own.x + 0.1 * WIDTH)
    assert "'9', from frame 20, is taken to be" in mended(pd.concat([rows, double]), rows)
    flicker = pd.DataFrame({"frame": [7], "object": 9, "x": 0.9, "y": 0.6})
    assert "'9' is seen only at frame 7" in mended(pd.concat([rows, flicker]), rows)


@pytest.mark.parametrize("frame", [18, 50])
def test_swapped_names_are_swapped_back(rows, frame):
    slipped = rows.assign(object=rows.object.mask(of(rows, 0, frame), 1).mask(of(rows, 1, frame), 0))
    assert f"'0' and the object '1' jump to each other's places at frame {frame}" in mended(slipped, rows)


def test_a_jump_that_cannot_be_mended_is_warned_of(rows):
    [warning] = read(moved(rows, of(rows, 3, 30), rows.x - 4 * WIDTH, rows.y)).warnings
    assert "'3' jumps 4.0 widths at frame 30" in warning


def test_heights_must_agree(rows):
    assert read(rows.assign(z=WIDTH / 2)).warnings == ()
    with pytest.raises(UserError, match=r"not flat: the object '2' has z = 0\.3 at frame 0"):
        read(rows.assign(z=0.3 * (rows.object == 2)))


def test_sound_tracks_draw_no_warning(rows, filmed):
    coarse = [rows[rows.frame % every == 0].assign(frame=lambda own, k=every: own.frame // k) for every in (1, 3, 8)]
    scenes = [*map(read, coarse), read_scene(tracked(RAMP), object_size=0.11, view="side")]
    scenes += [read_scene(track_rows(0, scene)) for scene in filmed]
    assert [scene.warnings for scene in scenes] == [()] * len(scenes)
