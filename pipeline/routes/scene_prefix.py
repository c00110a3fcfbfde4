"""`ask` on the `scene` adapter: from the scene's prefix or a given one, with a picture of where the model looked."""

from typing import Any

import torch
from torch import Tensor

from physicsformer.adapter.prefix_lm import PREFIX_TOKENS
from physicsformer.adapter.scene.attention import attention, token_names
from physicsformer.adapter.scene.features import features_of
from physicsformer.adapter.scene.model import SceneLM
from physicsformer.core.errors import UserError
from physicsformer.data.questions.question import Words
from physicsformer.inference.distribution_shift import shift_warnings
from physicsformer.inference.worlds import imagine
from physicsformer.pipeline.routes import prefix_evidence
from physicsformer.pipeline.routes.prefix_evidence import Inquiry
from physicsformer.query.explain.answer import Answer


@torch.no_grad()
def ask(model: SceneLM, inquiry: Inquiry, given: Tensor | None) -> Answer:
    """With a `given` prefix, only the names of the scene's objects are used."""
    scene, worlds, warnings = inquiry.scene, None, list(inquiry.scene.warnings)
    if given is not None:
        tokens, names = checked(given, model), {k: f"token {k}" for k in range(PREFIX_TOKENS)}
    else:
        if not model.config.scene.encoder_width:
            [worlds] = imagine(model.encoder, [scene])
            warnings += shift_warnings(scene, worlds)
        prefix = model.prefix(features_of(worlds) if worlds else model.encode_scenes([scene], "clip")[0])
        tokens, names = prefix.tokens[0], token_names(prefix.places[0], [body.name for body in scene.bodies])
    answer = prefix_evidence.ask(inquiry, lambda words: model.judge_from([tokens], [[words]])[0][0], worlds, warnings)
    return answer.pictured(lambda: _picture(model, tokens, names, answer))


def checked(given: Any, model: SceneLM) -> Tensor:
    shape = (PREFIX_TOKENS, model.language.embeddings.shape[1])
    if tuple(getattr(given, "shape", ())) != shape:
        raise UserError(f"a prefix is an array of shape {list(shape)}, as `Model.prefix` gives")
    tokens = torch.as_tensor(given).detach().to(model.device, torch.float32)
    if not tokens.isfinite().all():
        raise UserError("the prefix holds NaN or infinity")
    return tokens


def _picture(model: SceneLM, tokens: Tensor, names: dict[int, str], answer: Answer) -> bytes:
    """Of a list of candidate events, the likeliest come first."""
    from physicsformer.report.attention import MOST_CHOICES, attention_png

    verdicts = sorted(answer.verdicts, key=lambda v: -v.probability * (answer.form == "open"))[:MOST_CHOICES]
    looked = attention(model, tokens, Words(answer.question, tuple(verdict.choice for verdict in verdicts)))
    panels = {
        "Attention from the words that name objects": looked.from_mentions.numpy(),
        "Attention from the token that answers": looked.from_verdict.numpy(),
    }
    return attention_png(answer.question, [f"{v.choice} ({v.probability:.2f})" for v in verdicts], names, panels)
