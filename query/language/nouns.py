"""The plain words for a query's verbs and measures."""

from physicsformer.query.language.syntax import Gauge

# What follows "does not"; or, with "be", what follows "is". The other party goes in the braces.
VERBS = {
    **{word: f"{word} {{}}" for word in ("hit", "enter", "leave", "reach")},
    **{word: word for word in ("bounce", "land", "fall", "topple")},
    "stick": "stick to {}",
    "reverse": "turn back",
    "start": "start to move",
    "stop": "come to rest",
    "push": "set {} moving",
    "exist": "be there",
    "moving": "be moving",
    "still": "be at rest",
    "inside": "be in {}",
    "touching": "be touching {}",
    "heaviest": "be the heaviest",
    "least heavy": "be the lightest",
    "fastest": "be the fastest",
    "least fast": "be the slowest",
    "closest": "be the nearest to {}",
    "most": "have the greatest {}",
    "least": "have the least {}",
    **{word: f"be {word} than {{}}" for word in ("heavier", "lighter", "faster", "slower")},
}
RELATIONS = {
    "cause": "is a cause of this:",
    "responsible": "is responsible for this:",
    "needed": "is needed for this:",
    "enable": "enables this:",
    "prevent": "prevents this:",
}
MEASURES = {  # where the keyword will not do
    "where": "place",
    "distance": "distance travelled",
    "force": "net force",
    "spin": "angular speed",
    "energy": "kinetic energy",
    "potential": "potential energy",
    "mechanical": "mechanical energy",
    "restitution": "coefficient of restitution",
    "friction": "coefficient of friction",
    "gravity": "acceleration of gravity",
    "steepness": "slope",
    "swings": "number of whole swings",
    "length": "length of the link",
    "stiffness": "spring constant",
    "flight": "time of flight",
}
BETWEEN = {"distance": "gap", "direction": "angle between the directions", "mass": "mass"}
SUMMARIES = {
    "gain": "change in",
    "loss": "loss of",
    "relative gain": "relative change in",
    "relative loss": "share lost of the",
    "kept": "share kept of the",
}
PREPOSITIONS = {"distance": "by", "force": "on", "impulse": "on", "steepness": "under", "duration": "of the motion of"}


def noun(gauge: Gauge, between: bool = False, total: bool = False) -> str:
    """As in "average speed along x"."""
    name = (between and BETWEEN.get(gauge.measure)) or MEASURES.get(gauge.measure, gauge.measure)
    if gauge.axis:
        name = f"{gauge.axis} coordinate" if gauge.measure == "where" else f"{name} along {gauge.axis}"
    return f"{SUMMARIES.get(gauge.summary, gauge.summary)} {'total ' * total}{name}".strip()
