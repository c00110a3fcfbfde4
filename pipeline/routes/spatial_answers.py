"""The language model's verdicts on a 3-D question's candidates, as one answer in words."""

import math
from collections.abc import Sequence

from physicsformer.data.scene import Scene
from physicsformer.data.spatial import claims as c
from physicsformer.data.spatial.facts import FUTURE, window
from physicsformer.data.spatial.screening import Inquiry, stated
from physicsformer.inference.spatial.worlds import SpatialWorlds
from physicsformer.pipeline.spatial_worlds import change_in_words, hits_in, step_times
from physicsformer.query.explain.answer import Answer, Evidence, Verdict

GUESSED = (
    "some masses, frictions or restitutions were not given, so they were fitted to the clip, as far as it shows them"
)
NO_WINNER = 0.1  # rivals whose chances add up to less do not move, or land, at all
CLOSE = 0.6
SUREST = 0.99  # the probabilities of two rivals are each read with some error


def conclusion(inquiry: Inquiry, chances: Sequence[float]) -> tuple[bool | str | list[str] | None, float]:
    """The answer, and the probability that it is right."""
    if inquiry.form == "one" and sum(chances) < NO_WINNER:
        return None, round(1 - sum(chances), 6)
    if inquiry.form == "one":
        best = max(range(len(chances)), key=chances.__getitem__)
        return inquiry.candidates[best].text, round(min(chances[best] / max(sum(chances), 1), SUREST), 6)
    held = [each.text for each, chance in zip(inquiry.candidates, chances, strict=True) if chance > 0.5]
    return bool(held) if inquiry.form == "yes/no" else held, round(math.prod(max(p, 1 - p) for p in chances), 6)


def answer(scene: Scene, inquiry: Inquiry, chances: Sequence[float], worlds: SpatialWorlds | None) -> Answer:
    """A prefix that was made elsewhere comes with no `worlds`."""
    value, probability = conclusion(inquiry, chances)
    verdicts = tuple(
        Verdict(
            choice=each.text,
            correct=each.text == value if inquiry.form == "one" else chance > 0.5,
            probability=chance,
            evidence=_evidence(scene, each.claim, worlds),
        )
        for each, chance in zip(inquiry.candidates, chances, strict=True)
    )
    text = _text(inquiry, verdicts, value, probability)
    return Answer(
        question=inquiry.question,
        kind=inquiry.world.kind,
        form="yes/no" if inquiry.form == "yes/no" else "choices" if inquiry.form == "choices" else "open",
        verdicts=verdicts,
        warnings=(*scene.warnings, *[GUESSED] * bool(worlds and worlds.guessed)),
        value=value,
        probability=probability,
        text=text[0].upper() + text[1:],
        reading=_reading(scene, inquiry),
    )


def _text(inquiry: Inquiry, verdicts: Sequence[Verdict], value: object, probability: float) -> str:
    if inquiry.form == "yes/no" or not value:
        return f"{'yes' if value else 'no' if inquiry.form == 'yes/no' else 'none'} ({probability:.2f})."
    if inquiry.form == "one":
        return f"{'too close to call, but perhaps ' * (probability < CLOSE)}the {value} ({probability:.2f})."
    article = "the " * (inquiry.form == "objects")
    return "; ".join(f"{article}{each.choice} ({each.probability:.2f})" for each in verdicts if each.correct) + "."


def _reading(scene: Scene, inquiry: Inquiry) -> str:
    names, claim, world = [f"the {body.name}" for body in scene.bodies], inquiry.candidates[0].claim, inquiry.world
    if inquiry.form == "yes/no":
        what = f"whether {'it is false that ' * inquiry.negated}{stated(claim, names)}"
    elif inquiry.form == "one" and claim.other is not None:
        what = f"whether {stated(claim, names)}, or the reverse"
    elif inquiry.form in ("one", "objects"):
        names[claim.objects[-1]] = "what"
        what = stated(claim, names)
    else:
        what = f"what {'does not happen' if inquiry.negated else 'happens'}"
    ahead = f"{FUTURE if scene.future is None else scene.future:g} s"
    spans = {
        "clip": "in the clip",
        "future": f"in the {ahead} after the clip",
        "whole": f"until {ahead} after the clip",
    }
    return ", ".join(filter(None, [what, world.change and change_in_words(scene, world), spans[world.span]]))


def _evidence(scene: Scene, claim: c.Claim, worlds: SpatialWorlds | None) -> Evidence:
    """A hit or a landing is placed at its first contact. All else is judged by the state at the span's end."""
    world, names, frame, steps = claim.world, [body.name for body in scene.bodies], None, list[int]()
    if worlds:
        run = worlds.runs[world]
        span = range(len(run.motion))[window(world.span, worlds.clip.frames)]
        pair = {*claim.objects, *[len(names) - 1] * (claim.predicates == (c.LANDS,))}
        if claim.predicates in ((c.HITS,), (c.LANDS,)):
            steps = [step for step, *bodies in hits_in(run) if step in span and {*bodies} == pair]
        frame = scene.frame_at(step_times(scene, worlds)[next(iter(steps), span[-1])] - scene.duration)
    return Evidence(
        objects=tuple(names[k] for k in claim.objects),
        effect=(),
        world="counterfactual" if world.change else "clip" if world == c.CLIP else "future",
        removed=names[world.changed] if world.change == "removed" else None,
        moment="contact" if steps else "state",
        frame=frame,
    )
