"""The stage that teaches the language model to read facts, while it keeps to what it said of the table.

Shapes: C choices, H = 6 heads, T = 64 tokens.
"""

import copy
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.adapter.language.trace import Trace
from physicsformer.adapter.language.tree_mask import TRUNK
from physicsformer.adapter.phases import AlignConfig
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS
from physicsformer.adapter.scene.aids import EVENT_HEADS, AidLosses, Lookup, Probe, aided_layers, table_lookup
from physicsformer.adapter.scene.batch import Batch, collate
from physicsformer.adapter.scene.features import SceneFeatures, stack_features
from physicsformer.adapter.scene.lessons import deal
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.adapter.scene.projector import NULL, SLOTS, used_length
from physicsformer.adapter.scene.spatial.batch import HEADS, READ, Facts, collate_facts
from physicsformer.adapter.scene.spatial.beliefs import Beliefs
from physicsformer.adapter.scene.spatial.lessons import deal_facts
from physicsformer.adapter.scene.spatial.tokens import FactTokens
from physicsformer.adapter.scene.training import Scenes
from physicsformer.training.seeding import seed_torch, stream
from physicsformer.training.trainer import Draw, Trainer

FACT_HEADS = range(len(EVENT_HEADS), len(EVENT_HEADS) + HEADS)
ON_TABLE = 0.06  # the share of lessons on facts that are on a table's exits
TABLE_WEIGHT, SCORES_WEIGHT, MATCH_WEIGHT = 0.5, 2.0, 0.7
PROBE_STEPS = 40  # at most, for the aids' probes alone, whose first gradients would unsettle the model

Drawn = tuple[Batch[Facts], Batch[SceneFeatures]]


def teach_reading(model: SceneLM, config: AlignConfig, scenes: Scenes, trainer: Trainer) -> None:
    seed_torch(stream(trainer.seed, "fact tokens"))
    model.projector.facts = FactTokens(model.language.embeddings.shape[1]).to(model.device)
    model.requires_grad_(False).language.precision = config.precision
    seed_torch(stream(trainer.seed, "reading"))
    model.projector.start_facts()
    objective, draw, schedule = ReadingObjective(model, config), _draw(model, config, scenes), config.spatial.reading
    probing = {"steps": min(PROBE_STEPS, schedule.steps), "rate": 4 * schedule.rate, "warmup": 0, "muon": False}
    trainer.train("probes", objective, draw, schedule.model_copy(update=probing))
    lora = model.language.add_lora(rank=config.spatial.rank)
    model.projector.facts.requires_grad_(True)
    trainer.train("reading", objective, draw, schedule)
    model.merged.append(lora.merge())
    model.requires_grad_(False).eval()


def _draw(model: SceneLM, config: AlignConfig, scenes: Scenes) -> Draw:
    roomy = [scene.encoding for scene in scenes if len(scene.encoding.looks) < 10]

    @torch.no_grad()
    def draw(rng: np.random.Generator, numbers: range) -> Drawn:
        tables = [roomy[rng.integers(len(roomy))] if rng.random() < ON_TABLE else None for _ in numbers]
        on_facts = [deal_facts(model.language, rng, config.spatial.tokens, table) for table in tables]
        lesson = deal(scenes[int(rng.integers(len(scenes)))], model.language, rng, config.choices, config.tokens)
        lengths = used_length(model.prefix(lesson.features).tokens)
        return collate_facts(on_facts, model.language), collate([lesson], model.language, lengths)

    return draw


class ReadingObjective(nn.Module):
    def __init__(self, model: SceneLM, config: AlignConfig) -> None:
        super().__init__()
        width = model.language.embeddings.shape[1]
        self.model, self.before = model, copy.deepcopy(model.language)
        self.aids, self.read = AidLosses(config.aids, width), Probe(width, sum(READ))
        self.winner = Probe(width, SLOTS + 1)  # a contest's verdict is a parity of its winner and its subject

    def forward(self, drawn: Drawn) -> dict[str, Tensor]:
        on_table = self._on_table(drawn[1])
        return self._on_facts(drawn[0]) | {f"table {name}": TABLE_WEIGHT * loss for name, loss in on_table.items()}

    def _on_facts(self, batch: Batch[Facts]) -> dict[str, Tensor]:
        facts, (prefixes, objects) = batch.scenes, self._prefixes(batch, batch.scenes.beliefs)
        trace = self.model.read(prefixes, batch.packing)
        read = self.read(trace.state(aided_layers(trace)[1], batch.packing.cues)).split(READ, dim=1)
        winners = self.winner(trace.state(aided_layers(trace)[2], batch.packing.cues))
        losses = {
            "winner": F.cross_entropy(winners, facts.winners, reduction="sum") / facts.winners.sum().clamp(min=1),
            "verdict": F.binary_cross_entropy_with_logits(self.model.language.verdicts(trace.output), batch.correct),
            "claim": torch.stack(list(map(F.cross_entropy, read, facts.read.T))).sum(),
            **self._score_losses(batch, trace),
        }
        return losses | self.aids(batch, Lookup(objects, _attention_loss(batch, trace), facts.holds), trace)

    def _prefixes(self, batch: Batch[Facts], beliefs: Sequence[Beliefs]) -> tuple[Tensor, Tensor]:
        """[B, T, D], and the place [B, N] of each object's token."""
        facts, projector, prefixes, objects = batch.scenes, self.model.projector, [], batch.scenes.objects.clone()
        for row, (own, looks, table) in enumerate(zip(beliefs, facts.looks, facts.tables, strict=True)):
            first, slots = projector.null[None], batch.slots[row, : len(looks)]
            if table:
                tokens, places, _ = projector(stack_features([table]), slots[None], exits=False)
                first, objects[row, : len(looks)] = tokens[0, : used_length(tokens)[0]], places[0].diagonal()
            prefixes.append(projector.with_facts(first, own, looks, slots))
        return torch.stack(prefixes), objects

    def _score_losses(self, batch: Batch[Facts], trace: Trace) -> dict[str, Tensor]:
        """A token's beliefs must raise a head's score for it by just its score in that head's world. Without them, a
        token that is sought must draw level with the null token.

        Every token teaches this at every question, where the attention itself would teach it of one or two.
        """
        blank, _ = self._prefixes(batch, [each._replace(scores=0 * each.scores) for each in batch.scenes.beliefs])
        packing, used, layer = batch.packing, max(used_length(blank)), aided_layers(trace)[2]
        visible, positions = packing.visible()[:, :used, :used], packing.positions[:, :used]
        without = self.model.language.trace(blank[:, :used], visible, positions, packing.cues[:1] * 0).calls[layer]
        call, wanted = trace.calls[layer], batch.scenes.scores[..., :used]
        full, bare = (
            call._replace(keys=keys).scores(FACT_HEADS, packing.cues) for keys in (call.keys[:, :, :used], without.keys)
        )
        sought = (batch.scenes.shares[..., :used] > 0) & (torch.arange(used, device=full.device) != NULL)
        return {
            "scores": SCORES_WEIGHT * _mean_miss(full - bare - wanted.nan_to_num(), ~wanted.isnan()),
            "match": MATCH_WEIGHT * _mean_miss(bare - bare[..., NULL, None], sought),
        }

    def _on_table(self, batch: Batch[SceneFeatures]) -> dict[str, Tensor]:
        """The target is the verdict of the model as it was, from which the tokens of facts are hidden."""
        prefix, packing = self.model.projector(batch.scenes, batch.slots), batch.packing
        trace = self.model.read(prefix.tokens, packing)
        with torch.no_grad():
            places = torch.arange(packing.words.shape[1], device=packing.words.device)
            facts = (packing.question == TRUNK) & (places > prefix.places.amax(dim=(1, 2))[:, None])
            inputs, visible = packing.fill(self.before.embed, prefix.tokens), packing.visible()
            hidden = facts[:, None] & (places != places[:, None])
            then = self.before.verdicts(
                self.before.trace(inputs, visible & ~hidden, packing.positions, packing.cues).output
            )
        now = self.model.language.verdicts(trace.output)
        kept = 2 * F.binary_cross_entropy_with_logits(now, then.sigmoid()) + 0.2 * F.smooth_l1_loss(now, then)
        aids = self.aids(batch, table_lookup(batch, prefix, trace), trace)
        return {"verdict": kept, "aids": torch.stack(list(aids.values())).sum()}


def _attention_loss(batch: Batch[Facts], trace: Trace) -> Tensor:
    facts, cues, layer = batch.scenes, batch.packing.cues, aided_layers(trace)[2]
    looked = trace.attention(layer, FACT_HEADS, cues)
    is_idle = (torch.arange(looked.shape[-1], device=cues.device) == facts.idle[:, None])[:, None]
    elsewhere = looked.masked_fill(is_idle, -1e4)
    speaks = F.one_hot(facts.speaker, HEADS).bool()
    gate = elsewhere.logsumexp(dim=-1).where(speaks, looked.masked_fill(~is_idle, -1e4).logsumexp(dim=-1))
    found = F.pad(elsewhere.clamp(min=-1e4).log_softmax(dim=-1), (0, PREFIX_TOKENS - looked.shape[-1]))
    missed = (facts.shares.xlogy(facts.shares) - facts.shares * found).sum(dim=-1)
    # In a 3-D scene, the table's heads have nothing to find.
    resting = trace.attention(layer, EVENT_HEADS, cues)[..., NULL].mean(dim=1) * (facts.idle == 1)
    return 2 * missed.sum() / facts.shares.sum() - gate.mean() - resting.mean()


def _mean_miss(misses: Tensor, counted: Tensor) -> Tensor:
    return (F.smooth_l1_loss(misses, torch.zeros_like(misses), reduction="none") * counted).sum() / counted.sum().clamp(
        min=1
    )
