"""What a prefix holds of a 3-D scene: a score for each fact, in each world. No question has been seen.

A score's sign says whether the fact holds. Among objects that move, the higher score goes further, and among those that
land, it lands sooner. So every claim is a softmax over a few scores and a zero, which is what attention computes.

Shapes: W worlds, F facts, N objects, P predicates.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from scipy.special import expit
from torch import Tensor

from physicsformer.data.spatial.claims import CHANGES, CONTESTS, EXITS, FURTHER, HITS, Claim

SURE = 4.0  # the largest score of a fact alone
SOFTENING = 0.75  # a score is this much of a logit
STEP, STEPS = 2.5, 10.0  # from one place in a contest to the next, at most; and from the last to the first
CONTEST_GAIN, TIE = 1.5, -0.3  # from a lead in score to a logit. In a tie, neither wins


class Beliefs(NamedTuple):
    facts: Tensor  # [F, 3]: a predicate, and two objects, the smaller first; or one object twice
    scores: Tensor  # [F, W]

    def matching(self, claim: Claim) -> Tensor:
        """[F], the facts that bear on a claim."""
        predicate, first, second = self.facts.T
        wanted = torch.isin(predicate, predicate.new_tensor([CONTESTS.get(each, each) for each in claim.predicates]))
        has_subject, has_other = ((first == k) | (second == k) for k in (claim.subject, claim.objects[-1]))
        if claim.is_contest:
            return wanted if claim.other is None else wanted & (has_subject | has_other)
        return wanted & has_subject & has_other

    def chance(self, claim: Claim, objects: int) -> float:
        return float(expit(self.logit(claim, objects)))

    def logit(self, claim: Claim, objects: int) -> float:
        """That the claim holds. The language model is taught to say this, and in answering it has to do so alone."""
        matching = self.matching(claim)
        scores, most = self.scores[matching, claim.world.index(objects)], SURE / SOFTENING
        if claim.is_contest:
            own = self.facts[matching, 1] == claim.subject
            lead = scores[own].logsumexp(0) - scores[~own].logsumexp(0).logaddexp(scores.new_zeros(()))
            return float((CONTEST_GAIN * lead + TIE).clamp(-most, most))
        # Facts that are surely false must not add up to a doubt.
        return float((scores.amax() / SOFTENING).clamp(-most, most)) if len(scores) else -most


def beliefs_of(logits: Tensor) -> Beliefs:
    """From `logits` [W, P, N, N], which are minus infinity where a fact makes no sense."""
    count, scores = logits.shape[-1], (SOFTENING * logits[:, :FURTHER]).clamp(-SURE, SURE)
    others = 1 - torch.eye(count, device=logits.device)
    for contest, predicate in CONTESTS.items():
        takes_part = logits[:, predicate].diagonal(dim1=1, dim2=2).sigmoid()
        beaten = (logits[:, contest].sigmoid() * others * takes_part[:, None]).sum(dim=2)
        step = (STEPS / (takes_part.sum(dim=1, keepdim=True) - 1).clamp(min=1)).clamp(max=STEP)
        scores[:, predicate] += (step * beaten * takes_part).diag_embed()
    facts = every_fact(count).to(logits.device)
    return Beliefs(facts, scores[:, *facts.T].T)


def exit_beliefs(happens: Tensor, sides: Tensor) -> Beliefs:
    """On the table, from `Events.happens` [2 + N, N, N] and `SceneFeatures.sides`."""
    (clip, future, *_), count = (exits := happens.diagonal(dim1=1, dim2=2)), sides.shape[1]
    real = torch.stack([clip, future, clip.maximum(future)])
    leaves = torch.cat([real, exits[2:], real[-1:].expand((len(CHANGES) - 1) * count, -1)])
    sides = torch.cat([sides[:1].expand(len(real), -1), sides[1:], sides[:1].expand((len(CHANGES) - 1) * count, -1)])
    scores = (SOFTENING * leaves).clamp(-SURE, SURE)[..., None].where(F.one_hot(sides, len(EXITS)) > 0, -SURE)
    objects, side = torch.cartesian_prod(torch.arange(count), torch.arange(len(EXITS))).to(happens.device).T
    return Beliefs(torch.stack([EXITS[0] + side, objects, objects], dim=1), scores.flatten(1).T)


def every_fact(objects: int) -> Tensor:
    facts = torch.cartesian_prod(*map(torch.arange, (FURTHER, objects, objects)))
    predicate, first, second = facts.T
    return facts[torch.where(predicate == HITS, first < second, first == second)]
