"""Side losses that teach the language model the steps to a verdict. They exist only in training.

    layer from the end   a few heads learn to look                         and a linear probe then reads
    5th                                                                    the colour, material and shape that were said
    4th                  from each mention, at its object's token          the object's slot
    3rd                  from the cue, at the mention in each role         the roles' slots, the kind, and "not"
    2nd                  from the cue, at the event's or effect's token    whether the claim holds, before any "not"

With only the final label, "not" makes the target a parity, and a short run learns nothing. The last probe is taught
what the prefix says and not what came true, which spares it the noise of the encoder's mistakes.

Shapes: L tokens, C choices, M mentions.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.adapter.language.trace import Trace
from physicsformer.adapter.phases import Aids
from physicsformer.adapter.scene.batch import EFFECT, EVENT, NOBODY, REMOVED, ROLES, SAID, Batch
from physicsformer.adapter.scene.features import CLIP, FUTURE
from physicsformer.adapter.scene.projector import NULL, SLOTS, SURE, Prefix
from physicsformer.data.questions.question import KINDS

PROBE_GAIN = 0.4  # on standardised units; more makes a probe jump at the LoRA's rate
BIAS_GAIN = 20.0  # the bias alone must learn how common each class is
MENTION_HEADS, ROLE_HEADS, EVENT_HEADS = range(2), range(ROLES), range(3)
EXPLANATORY, PREDICTIVE, COUNTERFACTUAL = map(KINDS.index, ("explanatory", "predictive", "counterfactual"))


class Lookup(NamedTuple):
    """What differs between the table's tokens and those of facts."""

    objects: Tensor  # [B, N], the place of each object's token
    loss: Tensor  # of the heads that look at events
    holds: Tensor  # [C], the probability that the prefix gives to each claim


class AidLosses(nn.Module):
    def __init__(self, weights: Aids, width: int) -> None:
        super().__init__()
        self.weights = weights
        self.said = Probe(width, sum(SAID))
        self.mention = Probe(width, SLOTS)
        self.question = Probe(width, ROLES * (SLOTS + 1) + len(KINDS) + 1)
        self.holds = Probe(width, 1)

    def forward(self, batch: Batch, lookup: Lookup, trace: Trace) -> dict[str, Tensor]:
        layers = aided_layers(trace)
        losses: dict[str, Tensor] = {}
        if weight := self.weights.attention:
            losses |= {name: weight * loss for name, loss in _attention_losses(batch, lookup, trace, layers).items()}
        if weight := self.weights.roles:
            losses |= {name: weight * loss for name, loss in self._role_losses(batch, trace, layers).items()}
        if weight := self.weights.holds:
            logits = self.holds(trace.state(layers[2], batch.packing.cues))[:, 0]
            losses["holds"] = weight * F.binary_cross_entropy_with_logits(logits, lookup.holds)
        return losses

    def _role_losses(self, batch: Batch, trace: Trace, layers: list[int]) -> dict[str, Tensor]:
        rows, columns = (batch.named != NOBODY).nonzero(as_tuple=True)
        ends = rows * batch.named.shape[1] + columns
        said = self.said(trace.state(max(layers[0] - 1, 0), ends)).split(SAID, dim=1)
        mentions = self.mention(trace.state(layers[0], ends))
        read = self.question(trace.state(layers[1], batch.packing.cues))
        roles, kind, negated = read.split([ROLES * (SLOTS + 1), len(KINDS), 1], dim=1)
        slots = batch.slots[_rows(batch)[:, None], batch.roles].where(batch.roles != NOBODY, SLOTS)
        return {
            "said": torch.stack(list(map(F.cross_entropy, said, batch.said[rows, columns].T))).sum(),
            "mention": F.cross_entropy(mentions, batch.slots[rows, batch.named[rows, columns]]),
            "roles": 2 * F.cross_entropy(roles.reshape(-1, SLOTS + 1), slots.flatten()),
            "kind": F.cross_entropy(kind, batch.kind),
            "negation": F.binary_cross_entropy_with_logits(negated[:, 0], batch.negated),
        }


def aided_layers(trace: Trace) -> list[int]:
    return [max(len(trace.calls) - back, 0) for back in (4, 3, 2)]


def known_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Over the labels that are not NaN."""
    known = ~labels.isnan()
    losses = F.binary_cross_entropy_with_logits(logits, labels.nan_to_num(), reduction="none")
    return (losses * known).sum() / known.sum().clamp(min=1)


def _attention_losses(batch: Batch, lookup: Lookup, trace: Trace, layers: list[int]) -> dict[str, Tensor]:
    rows, columns = (batch.named != NOBODY).nonzero(as_tuple=True)
    objects, cues = batch.named[rows, columns], batch.packing.cues
    at_object = trace.attention(layers[0], MENTION_HEADS, rows * batch.named.shape[1] + columns)

    wanted = batch.named[_rows(batch), None] == batch.roles[..., None]  # [C, ROLES, L]
    at_null = torch.arange(wanted.shape[-1], device=cues.device) == NULL
    wanted = wanted.where((batch.roles != NOBODY)[..., None], at_null)
    at_mention = trace.attention(layers[1], ROLE_HEADS, cues).masked_fill(~wanted, -1e4).logsumexp(dim=-1)
    return {
        "look at object": -at_object[torch.arange(len(rows)), :, lookup.objects[rows, objects]].mean(),
        "look at mention": -at_mention.clamp(min=-50).mean(),
        "look at event": lookup.loss,
    }


def table_lookup(batch: Batch, prefix: Prefix, trace: Trace) -> Lookup:
    (tokens, shares), (happens, behind) = _lookups(batch, prefix), _beliefs(batch, prefix)
    at_event = trace.attention(aided_layers(trace)[2], EVENT_HEADS, batch.packing.cues)
    found = at_event.gather(2, tokens[..., None])[..., 0]
    return Lookup(
        objects=prefix.places.diagonal(dim1=1, dim2=2),
        loss=-(shares * found + (1 - shares) * at_event[..., NULL]).mean(),
        holds=happens.where(batch.kind != EXPLANATORY, happens.minimum(behind)).sigmoid(),
    )


def _lookups(batch: Batch, prefix: Prefix) -> tuple[Tensor, Tensor]:
    """[C, 3]: the token that each of three heads should look at, and its share; the rest goes to the null token.

    The first head finds the choice's event. The second does so as far as it happens in the world asked about. The third
    finds the effect, as far as the choice's objects are behind it.
    """
    rows, (a, b), (c, d) = _rows(batch), _pair(batch, EVENT), _pair(batch, EFFECT)
    graded = (3 * (torch.stack(_beliefs(batch, prefix), dim=1) * 2 / SURE).tanh()).sigmoid()
    event, effect = prefix.places[rows, a, b], prefix.places[rows, c, d].where(batch.kind == EXPLANATORY, NULL)
    return torch.stack([event, event, effect], dim=1), F.pad(graded, (1, 0), value=1)


def _beliefs(batch: Batch, prefix: Prefix) -> tuple[Tensor, Tensor]:
    """[C] logits that the prefix holds: that the event happens in the world asked about, and is behind the effect."""
    rows, events, (a, b), (c, d) = _rows(batch), prefix.events, _pair(batch, EVENT), _pair(batch, EFFECT)
    world = torch.where(batch.kind == PREDICTIVE, FUTURE, CLIP)
    world = world.where(batch.kind != COUNTERFACTUAL, FUTURE + 1 + batch.roles[:, REMOVED])
    happens = events.happens[rows, world, a, b].masked_fill((batch.kind == EXPLANATORY) & (a == b), SURE)
    return happens.detach(), events.behind[rows, a, c, d].minimum(events.behind[rows, b, c, d]).detach()


def _pair(batch: Batch, role: slice) -> tuple[Tensor, Tensor]:
    """An event of one object is its pair with itself."""
    one, other = batch.roles[:, role].T
    return one, other.where(other != NOBODY, one)


def _rows(batch: Batch) -> Tensor:
    """[C], each choice's sequence."""
    return batch.packing.cues // batch.named.shape[1]


class Probe(nn.Linear):
    """A few of a language model's units dwarf the rest, so each is standardised over the batch."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.02)
        nn.init.zeros_(self.bias)

    def forward(self, states: Tensor) -> Tensor:
        variance, mean = torch.var_mean(states, dim=0, correction=0)
        return F.linear(PROBE_GAIN * (states - mean) * (variance + 1e-3).rsqrt(), self.weight, BIAS_GAIN * self.bias)
