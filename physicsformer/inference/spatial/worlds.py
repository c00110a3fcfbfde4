"""From 3-D scenes to their worlds: all that PhysicsFormer tells the adapter of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from physicsformer.data.scene import Scene
from physicsformer.data.spatial.claims import REAL, World
from physicsformer.data.spatial.modelled import as_modelled
from physicsformer.data.spatial.trials import possible_worlds
from physicsformer.inference.spatial.identification import identified, is_described
from physicsformer.inference.spatial.rollout import Run, changed_runs, real_runs
from physicsformer.model.heads.impulses import ImpulseHead

SCENES_PER_BATCH = 64


@dataclass(frozen=True, eq=False)
class SpatialWorlds:
    clip: Scene  # as it was modelled
    runs: dict[World, Run]  # the real world's spans share one
    guessed: bool  # whether any property had to be identified


def imagine_3d(
    head: ImpulseHead, scenes: Sequence[Scene], wanted: Sequence[Sequence[World]] | None = None
) -> list[SpatialWorlds]:
    """By default each scene gets every changed world that makes sense in it."""
    clips, groups, found = list(map(as_modelled, scenes)), defaultdict(list), dict[int, dict[World, Run]]()
    guessed = [not is_described(clip) for clip in clips]
    for k, clip in enumerate(clips):
        groups[len(clip.bodies)].append(k)
    for members in groups.values():
        if unknown := [k for k in members if guessed[k]]:
            for k, clip in zip(unknown, identified(head, [clips[k] for k in unknown]), strict=True):
                clips[k] = clip
        real = dict(zip(members, real_runs(head, [clips[k] for k in members]), strict=True))
        found |= {k: dict.fromkeys(REAL, real[k]) for k in members}
        changes = [(k, w) for k in members for w in (wanted[k] if wanted else possible_worlds(clips[k])) if w.change]
        runs = changed_runs(head, [(clips[k], real[k], world) for k, world in changes]) if changes else []
        for (k, world), run in zip(changes, runs, strict=True):
            found[k][world] = run
    return [SpatialWorlds(clip, found[k], guessed[k]) for k, clip in enumerate(clips)]
