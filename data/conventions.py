"""What words such as "cause" and "moving" mean. A benchmark's quirks, and the constants chosen for it, are all here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

ConventionsName = Literal["plain", "clevrer", "craft"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Conventions:
    """The defaults are the plain meanings. Lengths are in the tracks' units, and times in seconds."""

    name: ConventionsName

    # The scene
    future: float | None = None  # for how long a world runs on, where the scene file does not say
    borrows_view: bool = False  # CLEVRER's view stands in for `bounds`, where the scene file gives none
    counts_in_frames: bool = False  # pictures label a moment by its frame

    # Events
    slowest: float | None = None  # the least speed that is motion; None leaves it to the clip
    only_in_view: bool = False  # what is out of view is not there, and does not move
    pair_meets_once: bool = False
    every_touch_hits: bool = False  # however gentle it is; and a rolling disc's is a hit again when it ends
    # By view, the widths by which objects are thicker in sampled worlds. Where objects were aimed at one another, a
    # near miss is more often a hit.
    skins: Mapping[str, float] = field(default_factory=dict)

    # Causes
    cause_is_chain: bool = False  # of collisions, in place of "it would not have happened without"
    # The least speeds, sideways and down, of what is thrown. That is "enabled" or "prevented"; the rest is "caused".
    thrown: tuple[float, float] | None = None
    near_miss: float = 0.0  # the camera hides some events, so one that came this near is supposed when it is explained

    # Scoring
    guess_accuracy: float | None = None  # about how often a guess in place of a refusal is right; None never guesses

    @property
    def guesses(self) -> bool:
        return self.guess_accuracy is not None

    def __eq__(self, other: object) -> bool:
        return other == self.name if isinstance(other, str) else other is self

    def __hash__(self) -> int:
        return hash(self.name)


PLAIN = Conventions(name="plain")
# The benchmarks' rules, but for `skins`, `near_miss`, `guess_accuracy` and `thrown`, which were chosen on their errors.
CLEVRER = Conventions(
    name="clevrer",
    future=50 * 0.028,  # frames, and the time of one
    borrows_view=True,
    counts_in_frames=True,
    slowest=0.02,
    only_in_view=True,
    pair_meets_once=True,
    skins={"clevrer": 0.1, "masks": 0.04},
    cause_is_chain=True,
    near_miss=0.3,
    guess_accuracy=0.4,
)
CRAFT = Conventions(name="craft", slowest=0.1, every_touch_hits=True, thrown=(0.5, 1.0))
CONVENTIONS: dict[ConventionsName, Conventions] = {each.name: each for each in (PLAIN, CLEVRER, CRAFT)}
