"""Beliefs say what the fact network's logits do, tokens hold them whole, and the stages for 3-D run and are saved."""

import json

import numpy as np
import pytest
import torch

from physicsformer import Model
from physicsformer.adapter.scene.batch import NOBODY
from physicsformer.adapter.scene.projector import used_length
from physicsformer.adapter.scene.spatial.batch import collate_facts
from physicsformer.adapter.scene.spatial.beliefs import beliefs_of, exit_beliefs
from physicsformer.adapter.scene.spatial.lessons import deal_facts
from physicsformer.adapter.scene.spatial.tokens import worth_telling
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.claims import Claim, World
from tests.support.spatial import simulated, skittle

HEAVIER = World("whole", "heavier", 1)


def surely_nothing(count):
    return torch.full((len(c.all_worlds(count)), len(c.PREDICATES), count, count), -9.0)


def test_a_claim_is_as_likely_as_its_fact_in_its_own_world():
    logits = surely_nothing(3)
    logits[HEAVIER.index(3), c.HITS, 0, 2] = logits[HEAVIER.index(3), c.EXITS[2], 1, 1] = 2
    beliefs = beliefs_of(logits)
    for predicates, subject, other in (((c.HITS,), 2, 0), ((c.HITS,), 0, None), (tuple(c.EXITS), 1, None)):
        assert beliefs.logit(Claim(predicates=predicates, subject=subject, other=other, world=HEAVIER), 3) == 2
        assert beliefs.chance(Claim(predicates=predicates, subject=subject, other=other), 3) < 0.01
    assert beliefs.chance(Claim(predicates=(c.HITS,), subject=1, world=HEAVIER), 3) < 0.01


def test_a_contest_is_ranked_and_a_tie_has_no_winner():
    logits, distances = surely_nothing(4), torch.tensor([1.0, 3, 2, 2])
    logits[:, c.MOVES], logits[:, c.FURTHER] = 9, 20 * (distances[:, None] - distances)
    beliefs = beliefs_of(logits)

    def wins(subject, other):
        return beliefs.chance(Claim(predicates=(c.FURTHER,), subject=subject, other=other), 4)

    assert min(wins(1, 0), wins(1, 2), wins(2, 0), wins(1, None)) > 0.9 > 0.1 > max(wins(0, 2), wins(2, None))
    assert 0.35 < wins(2, 3) == wins(3, 2) < 0.5


def test_only_the_objects_and_what_happens_somewhere_get_tokens():
    logits = surely_nothing(3)
    logits[HEAVIER.index(3), c.FALLS, 0, 0] = logits[c.CLIP.index(3), c.STOPS, 2, 2] = 9
    objects = [[c.MOVES, k, k] for k in range(3)]
    assert worth_telling(beliefs_of(logits), 62).facts.tolist() == [*objects, [c.STOPS, 2, 2], [c.FALLS, 0, 0]]
    assert worth_telling(beliefs_of(logits), 4).facts.tolist() == [*objects, [c.STOPS, 2, 2]]


def test_on_the_table_an_exit_has_its_own_side_in_each_world():
    happens, sides = torch.full((4, 2, 2), -9.0), torch.tensor([[0, 0], [0, 3], [0, 0]])
    happens[1, 1, 1] = happens[2, 1, 1] = 9
    beliefs = exit_beliefs(happens, sides)
    for world, side in ((c.FUTURE, 0), (World("whole", "removed", 0), 3), (c.CLIP, None)):
        held = [k for k in range(4) if beliefs.chance(Claim(predicates=(c.EXITS[k],), subject=1, world=world), 2) > 0.5]
        assert held == ([] if side is None else [side])


def test_a_lessons_roles_are_mentioned_and_its_attention_gives_its_answer(tiny_scene):
    rng = np.random.default_rng(0)
    batch = collate_facts([deal_facts(tiny_scene.language, rng, 400) for _ in range(8)], tiny_scene.language)
    seen, facts = batch.packing.visible().flatten(0, 1)[batch.packing.cues], batch.scenes
    for cue, sees, roles in zip(batch.packing.cues, seen, batch.roles.tolist(), strict=True):
        assert set(roles) - {NOBODY} <= set(batch.named[cue // batch.named.shape[1]][sees].tolist())
    plain = ~torch.isin(facts.read[:, 0], torch.tensor(list(c.CONTESTS))) & ((facts.holds - 0.5).abs() > 0.4)
    at_null = facts.shares[torch.arange(len(plain)), facts.speaker, 0]
    assert plain.sum() > 20
    assert torch.equal(at_null[plain] < 0.5, facts.holds[plain] > 0.5)


@pytest.mark.verify
def test_every_stage_for_3d_runs_and_the_saved_model_is_studied(cli, refusal, tiny_lm, tmp_path):
    steps = {"pretrain.impulses": 3, "align.spatial.facts": 3, "align.spatial.reading": 3}
    keys = {f"{stage}.steps": count for stage, count in steps.items()}
    keys |= {"encoder.impulse_width": 8, "adapter.scene.fact_width": 8, "pretrain.random_episodes": 2}
    keys |= {"align.spatial.episodes": 1, "align.spatial.table_episodes": 6, "align.spatial.tokens": 160}
    (tmp_path / "keys.json").write_text(json.dumps(keys))
    flags = "--preset", "smoke", "--adapter", "scene", "--encoder", "base", "--lm", tiny_lm, "--run", "run"
    assert "needs an encoder.impulse_width" in refusal(
        "align", *flags[:-1], "other", "--set", "adapter.scene.fact_width=8"
    )
    cli("align", *flags, "--config", "keys.json")
    assert {"facts", "probes", "reading"} <= {path.name for path in (tmp_path / "run" / "alignment").iterdir()}
    network = Model.from_pretrained(tmp_path / "run")._parts.network
    assert (len(network.merged), network.encoder.impulses.rounds.shape[1]) == (3, 8)
    cli("simulate", "--out", "data", "--clips", 4)
    assert "trained on an untrained encoder" in cli("ablate", "data", "--run", "run", "--without", "pretraining")


def test_a_prefix_has_a_token_for_each_fact_and_no_more():
    prefix = Model("scene").prefix(simulated(skittle)[1])
    assert prefix.shape == (64, 768)
    assert 2 + 3 < used_length(prefix[None])[0] < 40
