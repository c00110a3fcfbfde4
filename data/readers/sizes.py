"""Each object's radius: as given, or a first guess."""

from dataclasses import replace

import numpy as np

from physicsformer.core.errors import UserError
from physicsformer.data import table
from physicsformer.data.readers.clip import Clip
from physicsformer.data.readers.context import Context

PIXELS_PAST = 40.0  # a hundred objects' widths: CLEVRER's table does not reach so far
USUAL_WIDTH = 1 / 20  # of the tracks' span
LARGEST_GUESS = 1 / 6  # of that span: what comes no nearer than this to anything is not taken to have touched it


def with_flagged_size(clip: Clip, context: Context) -> Clip:
    """`--object-size` is the width of the objects that have none; if all have one, their mean width."""
    if not (width := context.recording.object_size):
        return clip
    own = [each.radius for each in clip.objects if each.radius]
    stretch = width / 2 / float(np.mean(own)) if len(own) == len(clip.objects) else 1.0
    sized = (replace(each, radius=each.radius * stretch if each.radius else width / 2) for each in clip.objects)
    return replace(clip, objects=tuple(sized))


def usual_width(clip: Clip, context: Context) -> float:
    if widths := [2 * each.radius for each in clip.objects if each.radius]:
        return context.recording.object_size or float(np.mean(widths))
    return table.OBJECT_SIZE if context.like_clevrer else USUAL_WIDTH * clip.span or 1.0


def radii(clip: Clip, context: Context) -> tuple[Clip, np.ndarray, np.ndarray]:
    """With which of them are guesses. Several objects and no scene file are likelier an oversight, and are refused."""
    given = np.array([each.radius or np.nan for each in clip.objects])
    if not (unknown := np.isnan(given)).any():
        return clip, given, unknown
    if context.like_clevrer and unknown.all() and (context.view == "clevrer" or not context.description.scale):
        return _of_clevrer(clip, context), np.full(len(given), table.OBJECT_SIZE / 2), ~unknown
    names = [each.name for each in clip.objects if not each.radius]
    if len(given) > 1 and not context.described:
        why = f" (CLEVRER's is not assumed, since it lacks {context.strange_word})" if context.strange_word else ""
        remedy = "give --object-size (its width), a radius column, or a radius or outline in a scene file"
        raise UserError(f"{context.place}: the size of the object {names[0]!r} is not known{why}; {remedy}")
    if len(given) > 1 or context.description.fixed or context.description.regions:
        clip = clip.noting(f"no size is given for {', '.join(map(repr, names))}, so it is judged from the motion")
    return (
        clip,
        np.array([_guess(clip, context, i, given) if unknown[i] else own for i, own in enumerate(given)]),
        unknown,
    )


def _of_clevrer(clip: Clip, context: Context) -> Clip:
    if (far := np.abs(clip.positions) > PIXELS_PAST).any():
        frame, i, axis = np.argwhere(far)[0]
        found = f"frame {frame + (clip.first_frame or 0)}: {'xy'[axis]} is {clip.positions[frame, i, axis]:g}"
        remedy = "give an object's width in those units with --object-size"
        raise UserError(f"{context.place}, {found}, which looks like pixels; {remedy}")
    unasked = context.described and context.view != "clevrer"
    return clip.noting(*["no size is given, so objects are taken to be CLEVRER's 0.4 wide"] * unasked)


def _guess(clip: Clip, context: Context, i: int, given: np.ndarray) -> float:
    """As large as its nearest approach to anything allows."""
    nearest = np.fmin.reduce(np.linalg.norm(clip.positions - clip.positions[:, i, None], axis=-1))
    room = np.delete(np.where(np.isnan(given), nearest / 2, nearest - given), i).tolist()
    own = clip.sample[:, i]
    room += [np.fmin.reduce(entry.gaps(own)) for entry in context.description.fixed]
    span = clip.span or 1.0
    touching = [gap for gap in room if span / 1000 < gap < LARGEST_GUESS * span]
    return float(min(touching, default=usual_width(clip, context) / 2))
