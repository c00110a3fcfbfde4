"""Episodes repeat however they are made, the cache is never stale, and users add schemas from their own files."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from physicsformer import UserError
from physicsformer.data import rows, store
from physicsformer.data.engines.choice import EngineConfig
from physicsformer.data.schemas.catalog import by_name
from physicsformer.data.simulation import make_episode
from physicsformer.data.store import EpisodeStore, fill
from tests.conftest import blocks

MISBEHAVING = """
import os, time
from physicsformer import Layout

calls = []

def moody(rng):
    calls.append(1)
    if len(calls) == 3:
        {fault}
    layout = Layout(rng)
    layout.ball((0, 0, 1), 0.2)
    return layout.setup()

SCHEMAS = {{moody: 1}}
"""


@pytest.fixture
def own_schema(tmp_path):
    [example] = [block for block in blocks("python") if "SCHEMAS" in block]
    (tmp_path / "my_schemas.py").write_text(example)
    return str(tmp_path / "my_schemas.py")


def assert_same(first, second):
    for a, b in ((first.scene, second.scene), (first.what_if, second.what_if)):
        assert (a is None) == (b is None)
        if a:
            assert (a.bodies, a.forces, a.frame_time) == (b.bodies, b.forces, b.frame_time)
            assert a.motion.tobytes() == b.motion.tobytes()
    contacts = [[world.tolist() for world in (e.contacts, *e.contacts_without)] for e in (first, second)]
    assert contacts[0] == contacts[1]


@pytest.mark.parametrize("workers", [1, 2])
def test_an_episode_is_the_same_alone_in_a_batch_and_with_any_workers(tmp_path, monkeypatch, workers):
    monkeypatch.setattr(store, "SHARD_SIZE", 2)
    names = ["tabletop", "hinged_door", "bowling_strike", "ramp_roll"]
    stores = [EpisodeStore(cache=tmp_path, seed=0, split="align", count=3, schema=name) for name in names]
    fill(stores, workers)
    for each in reversed(stores):
        for index, episode in reversed(list(enumerate(each.load()))):
            assert_same(episode, make_episode(0, "align", index, by_name()[each.schema]))


def test_splits_and_seeds_share_no_episode():
    starts = {
        make_episode(seed, split, 1).scene.motion[0].tobytes() for seed in (0, 1) for split in ("pretrain", "align")
    }
    assert len(starts) == 4


def test_what_never_changes_is_stored_once():
    episode = make_episode(0, "pretrain", 1, by_name()["ramp_roll"])  # a floor, a ramp and a ball
    assert rows.to_row(episode)["motion"].size == 128 * 13


def test_a_tenth_of_the_episodes_have_a_twin_that_differs_in_one_thing():
    changes = set()
    assert [make_episode(0, "pretrain", i, by_name()["head_on"]).what_if is not None for i in range(20)].count(
        True
    ) == 2
    for index in range(0, 200, 10):
        episode = make_episode(0, "pretrain", index, by_name()["head_on"])
        real, twin = episode.scene.states(), episode.what_if.states()
        objects, fields = np.nonzero(real[0] != twin[0])
        assert len(set(objects)) == 1
        assert not np.allclose(real[-1, :, :3], twin[-1, :, :3], atol=1e-3)
        changes.add(tuple(fields))
    assert changes == {(0, 1), (3, 4), (30,), tuple(range(13))}  # position, velocity, mass, removal


def test_an_edited_schema_is_not_served_from_the_cache(tmp_path, own_schema):
    episodes = EpisodeStore(cache=tmp_path, seed=0, split="pretrain", count=1, schema="rain", schema_file=own_schema)
    assert episodes.load()[0].scene.bodies[2].extents[0] == 0.08
    assert replace(episodes, seed=1).shards() != episodes.shards()
    path = tmp_path / "my_schemas.py"
    path.write_text(path.read_text().replace("0.08", "0.06"))
    assert episodes.load()[0].scene.bodies[2].extents[0] == 0.06

    [shard] = episodes.shards()
    shard.write_bytes(shard.read_bytes()[:500])
    with pytest.raises(UserError, match=f"{shard.name}: the shard is damaged"):
        episodes.load()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("os._exit(0)", "a simulation worker died"),
        ("time.sleep(600)", "or hung for 0.5 s"),
        ("1 / 0", "moody.py, line 10: ZeroDivisionError"),
    ],
)
def test_a_worker_that_dies_or_hangs_fails_the_command_and_finished_shards_stay(tmp_path, monkeypatch, fault, message):
    monkeypatch.setattr(store, "SHARD_SIZE", 2)
    (tmp_path / "moody.py").write_text(MISBEHAVING.format(fault=fault))
    own = {"schema": "moody", "schema_file": str(tmp_path / "moody.py"), "engine": EngineConfig(timeout=0.5)}
    episodes = EpisodeStore(cache=tmp_path, seed=0, split="pretrain", count=4, **own)
    with pytest.raises(UserError, match=message):
        fill([episodes], workers=1)
    assert [shard.exists() for shard in episodes.shards()] == [True, False]


def test_a_users_schema_is_listed_drawn_and_trained_on(cli, own_schema, tmp_path):
    listed = cli("schemas", "--schema-file", own_schema).splitlines()
    assert len(listed) == 1 + 2 + 37 + 1 + 1  # the header, the table's, the paper's, the user's and the random one
    assert any("wedge_deflect" in line for line in listed)
    assert any(line.split()[:3] == ["7", "scattering", "rain"] for line in listed)
    cli("show", "rain", "--schema-file", own_schema, "--out", "rain.gif")
    assert Image.open(tmp_path / "rain.gif").n_frames > 20
    assert "n=38" in cli("pretrain", "--preset", "smoke", "--schema-file", own_schema)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def f(:", "SyntaxError"),
        ("x = 1", "must set SCHEMAS"),
        ("def f(rng): pass\nSCHEMAS = {f: 12}", "levels from 1 to 11"),
        ("def tall(rng): pass\nSCHEMAS = {tall: 3}", "already a schema called tall"),
        ("def f(rng): pass\nSCHEMAS = {f: 1}", "f must end with `return layout.setup()`"),
    ],
)
def test_a_faulty_schema_file_gets_one_line(refusal, tmp_path, text, message):
    (tmp_path / "s.py").write_text(text)
    assert message in refusal("show", "f", "--schema-file", tmp_path / "s.py", "--out", "f.png")
