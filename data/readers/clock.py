"""When each frame of a clip was taken."""

import math
from dataclasses import dataclass, replace

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.readers.clip import Clip
from physicsformer.data.readers.context import Context

STAND_IN = 1 / 30  # seconds: a pace at which to compute, where nothing gives one


@dataclass(frozen=True)
class Clock:
    frame_time: float
    known: bool = True


def timed(clip: Clip, context: Context) -> tuple[Clip, Clock]:
    """The clip keeps its `times` only if they are what counts."""
    flag, numbered = context.recording.frame_time, clip.first_frame is not None
    given = flag or context.description.frame_time
    if clip.times is not None and len(clip.times) > 1:
        clip = _rising(clip, context, bool(given))
    if clip.times is not None and len(clip.times) > 1:
        spacing = _spacing(clip.times)
        differs = given and not math.isclose(given, spacing, rel_tol=0.05)
        if given and differs and not numbered and spacing == 1 and not (clip.times % 1).any():  # frames, called times
            return replace(clip, times=clip.times * given), Clock(given)
        if not (numbered and (flag or differs)):
            source = "--frame-time" if flag else "the scene file's frame_time"
            unused = [f"{source} is not used, since the tracks have times and no frame numbers"] * bool(differs)
            even = numbered and np.allclose(np.diff(clip.times), spacing, rtol=1e-6, atol=0)
            return replace(clip, times=None if even else clip.times).noting(*unused), Clock(spacing)
    clip = replace(clip, times=None)
    if frame_time := given or context.declared.frame_time:
        return clip, Clock(frame_time)
    if len(clip.values) == 1 and not numbered:
        raise UserError(f"{context.place}: every row has the same time, so no motion can be read")
    asked = "clevrer" in (context.recording.view, context.description.view)
    return clip, Clock(table.FRAME_TIME if context.like_clevrer else STAND_IN, known=asked)


def _spacing(times: np.ndarray) -> float:
    return float(f"{np.median(np.diff(times)):.9g}")


def _rising(clip: Clip, context: Context, replaceable: bool) -> Clip:
    """Times that were rounded more coarsely than the frames come, so that some repeat, are spread evenly again."""
    assert clip.times is not None
    steps, frames = np.diff(clip.times), np.arange(len(clip.times))
    if (steps > 0).all():
        return clip
    if replaceable or not steps.any():
        return replace(clip, times=None)
    even = np.polyval(np.polyfit(frames, clip.times - clip.times[0], 1), frames)
    if (steps < 0).any() or np.abs(even + clip.times[0] - clip.times).max() > steps[steps > 0].min():
        when = clip.when([int(np.argmin(steps)) + 1])
        remedy = "mend them, or give --frame-time, or frame_time in a scene file"
        raise UserError(f"{context.place}, {when}: the times do not rise with the frames; {remedy}")
    return replace(clip, times=even)
