"""A simulated episode's truth, in the form that one stage of the model hands to the next."""

from dataclasses import replace

import torch

from physicsformer.data import table
from physicsformer.data.episode import Episode
from physicsformer.data.questions import truth
from physicsformer.inference.observation import DetectedContacts
from physicsformer.inference.worlds import Worlds
from physicsformer.model.pair_events import PairEvents
from physicsformer.pretrain.frame_dataset import true_events

SURE = 0.999
CLEAR_MISS = 0.5


def true_contacts(episode: Episode) -> DetectedContacts:
    count = len(episode.scene.bodies)
    chance, frame = torch.zeros(count, count), torch.zeros(count, count, dtype=torch.long)
    for (i, j), at in truth.in_clip(truth.history(episode), table.CLIP_FRAMES).items():
        chance[i, j], frame[i, j] = chance[j, i], frame[j, i] = SURE, at
    return DetectedContacts(chance, frame)


def true_worlds(worlds: Worlds, episode: Episode) -> Worlds:
    """Wherever the rollouts had an event wrong, it becomes a sure one or a clear miss."""

    def corrected(pair_events: PairEvents, happens: torch.Tensor, time: float) -> PairEvents:
        wrong = (pair_events.chance > 0.5) != happens.bool()
        late = happens.bool() & (pair_events.time > time)
        return pair_events._replace(
            chance=pair_events.chance.where(~wrong, SURE * happens),
            time=pair_events.time.where(~late, time),
            gap=pair_events.gap.where(~wrong, CLEAR_MISS * (1 - happens)),
        )

    events, middle = true_events(episode), table.FUTURE_FRAMES * table.FRAME_TIME / 2
    return replace(
        worlds,
        future=corrected(worlds.future, events.future, middle),
        without=corrected(worlds.without, events.without, middle),
    )
