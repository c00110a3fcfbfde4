"""The words of the query language, by the part that each plays. See docs/queries.md."""

from typing import Literal, get_args

Happening = Literal[
    "hit", "enter", "leave", "start", "stop", "push", "bounce", "land", "fall", "topple", "stick", "reverse", "reach"
]
State = Literal["exist", "moving", "still", "inside", "touching"]
Comparison = Literal["heavier", "lighter", "faster", "slower"]
Extreme = Literal["heaviest", "least heavy", "fastest", "least fast", "closest", "most", "least"]
Verb = Happening | State | Comparison | Extreme
Ordinal = Literal["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "last"]
Relation = Literal["cause", "responsible", "needed", "enable", "prevent"]
Attribute = Literal["color", "material", "shape", "size"]
Account = Literal["why", "effects", "events", "collisions", "changes", "describe"]

# Measures that may be taken along an axis; that otherwise change with time; and that hold for a whole clip or event.
Directed = Literal["where", "distance", "displacement", "speed", "velocity", "acceleration", "momentum", "force"]
Varying = Literal["height", "direction", "angle", "spin", "energy", "potential", "mechanical"]
Constant = Literal[
    "mass", "weight", "radius", "diameter", "restitution", "impulse", "friction", "gravity", "steepness",
    "period", "frequency", "amplitude", "swings", "length", "stiffness", "range", "flight", "duration",
]  # fmt: skip
Measure = Directed | Varying | Constant
Axis = Literal["", "x", "y"]
Summary = Literal["", "greatest", "least", "average", "gain", "loss", "relative gain", "relative loss", "kept"]
Test = Literal["more", "less", "same", "conserved"]

# What a world may have more or less of, and what may be done to its objects.
Property = Literal["mass", "speed", "height", "length", "stiffness", "amplitude", "friction", "restitution", "gravity"]
Treatment = Literal["elastic", "sticking", "pinned", "moved", "turned"]
Way = Literal["leftward", "rightward", "upward", "downward", "toward", "away"]
Means = Literal["push", "remove"] | Comparison
Quantifier = Literal["", "?", "any", "all", "each", "scene", "only", "other", "it", "they"]
Ask = (
    Literal["whether", "which", "who", "count", "times", "when", "measure", "difference", "ratio", "plan", "refuse"]
    | Literal["and"]
    | Attribute
    | Account
)

HAPPENINGS: tuple[Happening, ...] = get_args(Happening)
STATES: tuple[State, ...] = get_args(State)
COMPARISONS: tuple[Comparison, ...] = get_args(Comparison)
EXTREMES: tuple[Extreme, ...] = get_args(Extreme)
ORDINALS: tuple[Ordinal, ...] = get_args(Ordinal)
RELATIONS: tuple[Relation, ...] = get_args(Relation)
ATTRIBUTES: tuple[Attribute, ...] = get_args(Attribute)
ACCOUNTS: tuple[Account, ...] = get_args(Account)
DIRECTED: tuple[Directed, ...] = get_args(Directed)
VARYING: tuple[Measure, ...] = (*DIRECTED, *get_args(Varying))
MEASURES: tuple[Measure, ...] = (*VARYING, *get_args(Constant))
SUMMARIES = ("greatest", "least", "average", "gain", "loss", "relative", "kept")
TESTS: tuple[Test, ...] = get_args(Test)
PROPERTIES: tuple[Property, ...] = get_args(Property)
TREATMENTS: tuple[Treatment, ...] = get_args(Treatment)
WAYS: tuple[Way, ...] = get_args(Way)

SELECTING = ("which", "who", "count", *ATTRIBUTES)  # these take one `?`
ASKS = ("whether", *SELECTING, "times", "when", *ACCOUNTS, "difference", "ratio", "plan", "refuse", "and")
VERBS = (*HAPPENINGS, *STATES, *COMPARISONS, "heaviest", "fastest", "closest", "most", "least")
TRANSITIVE = ("hit", "enter", "leave", "push", "stick", "inside", "touching", "closest", *COMPARISONS)

# What the reader sees and writes in place of the phrases that name a scene's objects, and its places.
OBJECT_LETTERS = tuple("ABCDEF")
PLACE_LETTERS = tuple("XYZ")
LETTERS = OBJECT_LETTERS + PLACE_LETTERS

_PARTICLES = """? ( ) any all each scene only it they or not never again at before after until end to so heavy fast
    without remove with now next than value versus unit"""
# These end a run of copied words. The rest only ever open something, and are plain words within such a run.
RESERVED = frozenset((*ASKS, *VERBS, *ORDINALS, *RELATIONS, *PROPERTIES, *TREATMENTS, *WAYS, *_PARTICLES.split()))
KEYWORDS = tuple(sorted({*RESERVED, *MEASURES, *SUMMARIES, *TESTS, "x", "y", "other", "zero"}))
IN_NUMBERS = (*ORDINALS[1:-1], "and", "times")  # plain words within "a second and a half"
