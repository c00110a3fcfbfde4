"""What a protocol lets the model know of a scene.

`clip` gives every frame, and the contacts seen in them. `frame` gives each object's state at frame 64 and nothing
else; from tracks that state is estimated from the whole track, and stands in for an annotation.

Shapes: S steps, N objects.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.scene import Scene
from physicsformer.inference.state_estimation import clean, resample
from physicsformer.model import contact_detector
from physicsformer.model.encoder import PhysicsFormer
from physicsformer.model.trunk import conditions

Protocol = Literal["clip", "frame"]

BLIND_BENDS = 8  # with no detector to say where a path bends, it may every so many frames


class DetectedContacts(NamedTuple):
    """For each pair [N, N], the chance that it touched in the clip, and the likeliest frame."""

    chance: Tensor
    frame: Tensor


@dataclass(frozen=True)
class Observed:
    states: Tensor  # [S, N, 35], once a step up to the clip's last frame; under `frame`, S is 1
    conditions: Tensor  # [6]
    contacts: Tensor  # [S - 1, N, N], the pairs seen to touch on the way from each step to the next
    chance: Tensor  # [N, N], that a pair touched; all 0 under `frame`
    time: Tensor  # [N, N], of that contact, where 0 is the last step


@torch.no_grad()
def observe(
    model: PhysicsFormer, scene: Scene, protocol: Protocol, detected: DetectedContacts | None = None
) -> Observed:
    """An error analysis may give the true contacts as `detected`, in place of the detector's."""
    if scene.is_3d:
        raise UserError("this takes a flat scene; a 3-D one can be asked about, rolled out and drawn")
    middle = middle_frame(scene) if protocol == "frame" else 0
    scene, detected = estimate(
        model, scene, detected or (_no_contacts(scene) if protocol == "frame" and scene.view == "exact" else None)
    )
    stride, touched = model.config.stride(scene.frame_time), detected.chance > 0.5
    settings = torch.tensor(conditions(stride * scene.frame_time, scene.forces))
    if protocol == "frame":
        states, nothing = torch.tensor(scene.states([max(middle, -scene.frames)])), torch.zeros_like(detected.chance)
        return Observed(states, settings, touched[None][:0], nothing, nothing)

    frames = torch.arange(scene.frames - 1, -1, -stride).flip(0)
    frames = frames.repeat(2) if len(frames) == 1 else frames  # even the briefest clip has one step
    ends = frames[1:, None, None]
    contacts = touched & (detected.frame.clamp(min=int(frames[0]) + 1) > ends - stride) & (detected.frame <= ends)
    time = (detected.frame - (scene.frames - 1)) * scene.frame_time
    return Observed(torch.tensor(scene.states(frames.tolist())), settings, contacts, detected.chance, time)


@torch.no_grad()
def estimate(
    model: PhysicsFormer, scene: Scene, detected: DetectedContacts | None = None
) -> tuple[Scene, DetectedContacts]:
    """The scene with its tracks cleaned between the contacts seen, and those contacts."""
    scene = resample(scene, table.FRAME_TIME)  # the detector counts in frames, so it gets those it was trained on
    if not model.knows_table:
        return clean(scene, [list(range(0, scene.frames, BLIND_BENDS))] * len(scene.bodies)), _no_contacts(scene)
    detected = detected or _detect(model, scene)
    bends = [frames[chances > 0.5].tolist() for frames, chances in zip(detected.frame, detected.chance, strict=True)]
    return clean(scene, bends), detected


def middle_frame(scene: Scene) -> int:
    """The moment of CLEVRER's frame 64, as a negative index into the scene at CLEVRER's frame time."""
    first, last = (frame * scene.frame_time / table.FRAME_TIME for frame in (scene.first_frame, scene.frame_at(0)))
    if not first - 0.5 <= table.MIDDLE_FRAME <= last + 0.5:
        wanted = round(table.MIDDLE_FRAME * table.FRAME_TIME / scene.frame_time)
        raise UserError(f"`frame` needs frame {wanted}, but the clip has {scene.first_frame}-{scene.frame_at(0)}")
    return min(round(table.MIDDLE_FRAME - last), 0) - 1


def _no_contacts(scene: Scene) -> DetectedContacts:
    count = len(scene.bodies)
    return DetectedContacts(torch.zeros(count, count), torch.zeros(count, count, dtype=torch.long))


def _detect(model: PhysicsFormer, scene: Scene) -> DetectedContacts:
    observed, (chance, frame) = contact_detector.track_features(scene), _no_contacts(scene)
    if pairs := contact_detector.near_pairs(observed):
        i, j = torch.tensor(pairs).T
        tracks = torch.tensor(observed, device=model.device).transpose(0, 1)
        both_ways = model.detector(tracks[torch.cat([i, j])], tracks[torch.cat([j, i])]).unflatten(0, (2, -1))
        chance[i, j], frame[i, j] = chance[j, i], frame[j, i] = contact_detector.first_contact(
            both_ways.mean(dim=0).cpu()
        )
    return DetectedContacts(chance, frame)
