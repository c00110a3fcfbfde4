"""Where in the prefix the language model looked while it judged each choice.

It is read off the heads that training taught to find objects and events; see `aids.py`.

Shapes: C choices, T = 64 tokens, D the language model's width.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from physicsformer.adapter.language.tree_mask import TRUNK
from physicsformer.adapter.prefix_lm import PREFIX_TOKENS
from physicsformer.adapter.scene.aids import EVENT_HEADS, MENTION_HEADS, aided_layers
from physicsformer.adapter.scene.batch import mention_ends
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.adapter.scene.projector import NULL
from physicsformer.data.questions.question import Words


class Attention(NamedTuple):
    """[C, T] each: the largest share that any of those heads gave to each token."""

    from_mentions: Tensor
    from_verdict: Tensor


@torch.no_grad()
def attention(model: SceneLM, prefix: Tensor, words: Words) -> Attention:
    """On `prefix` [T, D]."""
    rows = []
    for choice in words.choices:
        packing = model.pack(prefix[None], [[Words(words.question, (choice,))]])
        trace, used = model.read(prefix[None], packing), int((packing.question == TRUNK).sum())
        at_objects, _, at_events = aided_layers(trace)
        second = used + len(model.language.tokenize([words.question])[0])
        ends = [
            start + end
            for start, text in ((used, words.question), (second, choice))
            for end, _ in mention_ends(text, model.language)
        ]
        looks = (
            trace.attention(at_objects, MENTION_HEADS, packing.cues.new_tensor(ends or [NULL])),
            trace.attention(at_events, EVENT_HEADS, packing.cues),
        )
        rows.append(
            F.pad(torch.stack([each.amax(dim=(0, 1)).exp()[:used] for each in looks]), (0, PREFIX_TOKENS - used))
        )
    return Attention(*torch.stack(rows, dim=1).cpu())


def token_names(index: Tensor, objects: Sequence[str]) -> dict[int, str]:
    """What each token that is in use stands for, from `Prefix.places` [N, N]."""
    names = {NULL: "nothing"}
    for i, j in (index.triu() != NULL).nonzero().tolist():
        names[int(index[i, j])] = objects[i] if i == j else f"{objects[i]} + {objects[j]}"
    return dict(sorted(names.items()))
