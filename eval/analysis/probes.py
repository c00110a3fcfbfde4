"""Linear probes of the trunk's layers, averaged over objects as the paper's are.

A scene gives one sample, so no scene is on both sides of a split.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from physicsformer.data import state
from physicsformer.data.scene import Scene
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.heads.dynamics import real_pairs
from physicsformer.model.pair_features import gaps
from physicsformer.model.trunk import conditions, is_present

TARGETS = ("count", "collision", "centroid")
HORIZON = 0.9  # seconds
TOUCHING = 0.06  # a gap this small counts as a collision
FOLDS = 5


@dataclass(frozen=True)
class Sample:
    states: Tensor  # [N, 35]
    conditions: Tensor
    targets: dict[str, Any]


def make_sample(scene: Scene, frame: int, step: float) -> Sample:
    """`scene` must have velocities. A collision is two movable objects that are apart and then touch within HORIZON."""
    states = torch.tensor(scene.states(slice(frame, frame + round(HORIZON / scene.frame_time))))
    movable = is_present(states[0]) & (states[0, :, state.FIXED] == 0)
    near = (gaps(states) < TOUCHING) & real_pairs(movable)
    targets = {
        "count": int(movable.sum()),
        "collision": bool((near & ~near[0]).any()),
        "centroid": states[0, movable][:, state.FLOOR_POSITION].mean(dim=0).nan_to_num().tolist(),
    }
    return Sample(states[0], torch.tensor(conditions(step, scene.forces)), targets)


@torch.no_grad()
def layer_features(encoder: PhysicsFormer, samples: Sequence[Sample]) -> dict[str, np.ndarray]:
    """[scenes, width] for the input, the embedding, each block, and the trunk's output."""
    trunk, layers = encoder.trunk, list[Tensor]()
    hooks = [
        block.register_forward_pre_hook(lambda _, inputs: layers.append(inputs[0]))
        for block in (*trunk.blocks, trunk.norm)
    ]
    rows = []
    try:
        for sample in samples:
            layers.clear()
            states = sample.states[None, None].to(encoder.device)
            tokens = trunk(states, sample.conditions[None].to(encoder.device))
            rows.append(
                [
                    x[tokens.present].mean(dim=0).nan_to_num().cpu()
                    for x in (states.nan_to_num(), *layers, tokens.objects)
                ]
            )
    finally:
        for hook in hooks:
            hook.remove()
    names = ["input", "embedding", *(f"block {k + 1}" for k in range(len(trunk.blocks))), "pooled"]
    return {
        name: torch.stack(column).double().numpy() for name, column in zip(names, zip(*rows, strict=True), strict=True)
    }


def probe(
    features: np.ndarray, targets: np.ndarray, elsewhere: tuple[np.ndarray, np.ndarray] | None = None
) -> float | None:
    """R squared, or balanced accuracy for a yes/no target: cross-validated, or on the features and targets `elsewhere`.

    None if the targets hardly vary.
    """
    from sklearn import linear_model, metrics, model_selection, pipeline, preprocessing

    binary = targets.dtype == bool
    for values in (targets, *(elsewhere or ())[1:]):
        if len(values) - np.unique(values, axis=0, return_counts=True)[1].max() < FOLDS:
            return None
    strengths = np.logspace(-2, 4, 7)
    linear = (
        linear_model.RidgeClassifierCV(strengths, class_weight="balanced")
        if binary
        else linear_model.RidgeCV(strengths)
    )
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), linear)
    if elsewhere:
        guessed, targets = model.fit(features, targets).predict(elsewhere[0]), elsewhere[1]
    else:
        folds = (model_selection.StratifiedKFold if binary else model_selection.KFold)(
            FOLDS, shuffle=True, random_state=0
        )
        guessed = model_selection.cross_val_predict(model, features, targets, cv=folds)
    return float((metrics.balanced_accuracy_score if binary else metrics.r2_score)(targets, guessed))


@dataclass(frozen=True)
class Probed:
    encoder: str  # trained or untrained
    fitted_on: str  # a domain
    tested_on: str
    layer: str
    scores: dict[str, float | None]  # by target
    scenes: int  # tested on


def probe_all(encoders: dict[str, PhysicsFormer], domains: dict[str, Sequence[Sample]]) -> list[Probed]:
    targets = {
        name: {t: np.array([s.targets[t] for s in samples]) for t in TARGETS} for name, samples in domains.items()
    }
    found = []
    for kind, encoder in encoders.items():
        features = {name: layer_features(encoder, samples) for name, samples in domains.items()}
        for fitted, tested in ((a, b) for a in domains for b in domains):
            for layer in features[fitted] if fitted == tested else ["pooled"]:
                scores = {
                    t: probe(
                        features[fitted][layer],
                        targets[fitted][t],
                        None if fitted == tested else (features[tested][layer], targets[tested][t]),
                    )
                    for t in TARGETS
                }
                found.append(Probed(kind, fitted, tested, layer, scores, len(domains[tested])))
    return found
