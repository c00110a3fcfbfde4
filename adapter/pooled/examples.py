"""What `pooled` trains on: each scene's one vector, and its questions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from physicsformer.adapter.pooled.model import PooledLM
from physicsformer.core.errors import UserError
from physicsformer.core.progress import in_batches
from physicsformer.data.questions.question import Question, Quiz
from physicsformer.inference.observation import Protocol, observe
from physicsformer.inference.worlds import SCENES_PER_BATCH
from physicsformer.training.distributed import shared


@dataclass(frozen=True)
class Example:
    """Questions that share one scene's prefix, and so its cost."""

    pooled: Tensor
    zeroed: Tensor  # the same, of the scene's states set to zero
    questions: tuple[Question, ...]

    def apart(self) -> list["Example"]:
        return [replace(self, questions=(question,)) for question in self.questions]


@torch.no_grad()
def prepare_examples(model: PooledLM, quizzes: Sequence[Quiz], protocol: Protocol) -> list[Example]:
    """The encoder is frozen, so each scene is encoded once. A question with no correct choice has no text to learn."""

    def encode(indices: Sequence[int]) -> list[Example]:
        part = [quizzes[k] for k in indices]
        observed = [observe(model.encoder, quiz.scene, protocol) for quiz in part]
        zeroed = [replace(scene, states=torch.zeros_like(scene.states)) for scene in observed]
        return [
            Example(real.clone(), zero.clone(), tuple(q for q in quiz.questions if any(c.correct for c in q.choices)))
            for quiz, real, zero in zip(part, model.encode(observed), model.encode(zeroed), strict=True)
        ]

    scenes = shared(lambda share: list(in_batches(encode, share, SCENES_PER_BATCH, "encode")), range(len(quizzes)))
    if not (examples := [scene for scene in scenes if scene.questions]):
        raise UserError("no question to train on has a correct choice")
    return examples
