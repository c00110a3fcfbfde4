"""Whether a claim holds in a simulated episode. These rules make training targets and baselines, and never answer."""

from physicsformer.data import table
from physicsformer.data.episode import Episode, Pair
from physicsformer.data.questions.question import Claim

# For each removed object, and None for the real world: the frame of each pair's first contact, and at (i, i) i's exit.
History = dict[int | None, dict[Pair, int]]


def history(episode: Episode) -> History:
    return {
        removed: episode.collisions(removed) | {(i, i): frame for i, frame in episode.exits(removed).items()}
        for removed in (None, *range(len(episode.contacts_without)))
    }


def holds(claim: Claim, events: History, clip_frames: int) -> bool:
    if claim.kind == "explanatory":
        return is_cause(claim.event, claim.effect, in_clip(events, clip_frames))
    frame = events[claim.removed].get((min(claim.event), max(claim.event)))
    start = clip_frames if claim.kind == "predictive" else 0
    end = clip_frames if claim.kind == "observed" else clip_frames + table.FUTURE_FRAMES
    return frame is not None and start <= frame < end


def in_clip(events: History, clip_frames: int) -> dict[Pair, int]:
    """The real world's collisions."""
    return {(i, j): frame for (i, j), frame in events[None].items() if frame < clip_frames and i != j}


def is_cause(event: tuple[int, ...], effect: tuple[int, ...], collisions: dict[Pair, int]) -> bool:
    """CLEVRER's "responsible for" is ancestry: an event's parents are the previous events of its objects.

    An exit, given as one object, descends from all of that object's collisions. An object is responsible if it takes
    part in the effect or in one of its ancestors.
    """
    latest = dict.fromkeys(effect, collisions.get((min(effect), max(effect)), float("inf")))
    ancestors = set()
    for pair, frame in sorted(collisions.items(), key=lambda item: -item[1]):
        if any(frame < latest.get(i, -1) for i in pair):
            ancestors.add(pair)
            latest = dict.fromkeys(pair, frame) | latest
    return event[0] in latest if len(event) == 1 else (min(event), max(event)) in ancestors
