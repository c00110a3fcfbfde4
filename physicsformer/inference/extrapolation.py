"""A 3-D scene run on by the trunk alone, from its opening.

Shapes: B scenes, T steps, N objects.
"""

import torch
from torch import Tensor

from physicsformer.data import state
from physicsformer.model.encoder import PhysicsFormer

AT_REST = 0.005  # metres moved in the opening; a spin of a radian a second counts as a centimetre
MAY_TOUCH = -2.0  # a logit. Waking an object in vain costs far less than leaving it asleep
RELAYS = 5  # objects along which a hit can pass within one step


def extrapolate(model: PhysicsFormer, opening: Tensor, conditions: Tensor, steps: int) -> Tensor:
    """[B, T + steps, N, 35]. What is seen at rest sleeps until something that moves touches it, as in an engine.

    Without that rule, small errors in a support's push add up, and a stack that should stand creeps apart.
    """
    states, first, last = opening, opening[:, 0].nan_to_num(), opening[:, -1].nan_to_num()
    awake = (last - first)[..., state.POSITION].norm(dim=-1) + last[..., state.SPIN].norm(dim=-1) / 100 > AT_REST
    for _ in range(steps):
        step = model.step(states[:, -model.config.context :], conditions)
        touching = (step.touch[:, -1] > MAY_TOUCH) & (last[..., state.FIXED, None] == 0)
        for _ in range(RELAYS):
            awake = awake | (touching & awake[:, None]).any(dim=-1)
        states = torch.cat([states, torch.where(awake[..., None], step.states[:, -1], states[:, -1])[:, None]], dim=1)
    return states
