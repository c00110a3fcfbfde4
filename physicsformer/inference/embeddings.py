"""The trunk's tokens for a clip, as arrays for a researcher's own probes.

Shapes: S steps, N objects, D the trunk's width, P the width of a pair token.
"""

from dataclasses import dataclass

import numpy as np
import torch

from physicsformer.data.scene import Scene
from physicsformer.inference.observation import observe
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.dynamics import real_pairs
from physicsformer.model.trunk import STEP


@dataclass(frozen=True, eq=False)
class Embeddings:
    """NaN marks an object that is not there, and an object's pair with itself."""

    names: tuple[str, ...]  # [N]
    times: np.ndarray  # [S], in seconds from the clip's start; the last is its end
    objects: np.ndarray  # [S, N, D]
    pairs: np.ndarray  # [S, N, N, P]

    def __repr__(self) -> str:
        return f"Embeddings(objects={self.objects.shape}, pairs={self.pairs.shape})"


@torch.no_grad()
def embed(encoder: PhysicsFormer, scene: Scene) -> Embeddings:
    """At each step the trunk sees as many past steps as it does in a rollout."""
    observed, context = observe(encoder, scene, "clip"), encoder.config.context
    states, conditions = (part[None].to(encoder.device) for part in (observed.states, observed.conditions))
    objects, pairs = [], []
    for end in range(1, len(observed.states) + 1):
        tokens = encoder.trunk(states[:, max(end - context, 0) : end], conditions)
        present = tokens.present[0, -1]
        objects.append(tokens.objects[0, -1].where(present[:, None], torch.nan))
        pairs.append(tokens.pairs[0, -1].where(real_pairs(present)[..., None], torch.nan))
    return Embeddings(
        names=tuple(body.name for body in scene.bodies),
        times=(scene.duration - float(observed.conditions[STEP]) * np.arange(len(objects))[::-1]).clip(min=0),
        objects=torch.stack(objects).cpu().numpy(),
        pairs=torch.stack(pairs).cpu().numpy(),
    )
