"""The flags that make another world."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from physicsformer.core.errors import UserError

if TYPE_CHECKING:
    from physicsformer.mechanics.worlds.edits import Edit, Laws

Texts = list[str] | None

FIELDS = {  # for each flag, its field of an `Edit`, and an example
    "move": ("position", "0.4,0.2"),
    "push": ("velocity", "1,-0.5"),
    "turn": ("turn", "15"),
    "speed": ("speed_factor", "2"),
    "mass": ("mass_factor", "2"),
    "height": ("height_factor", "2"),
    "length": ("length_factor", "2"),
    "stiffness": ("stiffness_factor", "2"),
}


@dataclass
class EditFlags:
    """Those that name an object are repeatable, and together they all make one more world."""

    without: Annotated[Texts, Option(metavar="OBJECT", help="Add the world without it, such as 'red cube'.")] = None
    fix: Annotated[Texts, Option(metavar="OBJECT", help="...or with it fixed in place.")] = None
    move: Annotated[Texts, Option(metavar="OBJECT=X,Y", help="...or with it in another place.")] = None
    push: Annotated[Texts, Option(metavar="OBJECT=VX,VY", help="...or with another velocity, a second.")] = None
    turn: Annotated[Texts, Option(metavar="OBJECT=DEGREES", help="...or turned from +x towards +y.")] = None
    speed: Annotated[Texts, Option(metavar="OBJECT=FACTOR", help="...or faster or slower.")] = None
    mass: Annotated[Texts, Option(metavar="OBJECT=FACTOR", help="...or heavier or lighter.")] = None
    height: Annotated[Texts, Option(metavar="OBJECT=FACTOR", help="...or higher or lower.")] = None
    length: Annotated[Texts, Option(metavar="OBJECT=FACTOR", help="...or on a longer string or rod.")] = None
    stiffness: Annotated[Texts, Option(metavar="OBJECT=FACTOR", help="...or on a stiffer spring.")] = None
    gravity: Annotated[str | None, Option(metavar="G", help="...or with this gravity, in m/s^2 or as 'moon'.")] = None
    friction: Annotated[float, Option(metavar="FACTOR", help="...or with all friction and drag scaled.")] = 1.0
    bounce: Annotated[float | None, Option(metavar="0..1", help="...or with this bounce for every hit.")] = None
    stick: Annotated[bool, Option("--stick", help="...or with objects that stick when they hit.")] = False
    now: Annotated[bool, Option("--now", help="Make those edits at the clip's end, and not at its start.")] = False

    def edits(self) -> "list[Edit | Laws]":
        from physicsformer.mechanics.worlds.edits import Edit, Laws, When

        changes: dict[str, dict[str, Any]] = {name.strip(): {"remove": True} for name in self.without or ()}
        for name in self.fix or ():
            changes.setdefault(name.strip(), {})["fixed"] = True
        for flag, (field, example) in FIELDS.items():
            for text in getattr(self, flag) or ():
                name, value = _assignment(flag, text, example)
                changes.setdefault(name, {})[field] = math.radians(value) if flag == "turn" else value
        when: When = "now" if self.now else "start"
        gravity = None if self.gravity is None else _gravity(self.gravity)
        laws = Laws(gravity=gravity, friction_factor=self.friction, bounce=self.bounce, sticks=self.stick, when=when)
        if self.now and not changes and not laws:
            raise UserError("--now needs an edit, such as --without or --push")
        return [*(Edit(name, when=when, **fields) for name, fields in changes.items()), *([laws] if laws else [])]


def _assignment(flag: str, text: str, example: str) -> tuple[str, Any]:
    """A name, and a number or a pair of them."""
    name, _, value = text.rpartition("=")
    try:
        numbers = tuple(map(float, value.strip(" ()[]").split(",")))
    except ValueError:
        numbers = ()
    if not name.strip() or len(numbers) != len(example.split(",")):
        raise UserError(f"--{flag} {text!r}: write it as in 'cue ball={example}'")
    return name.strip(), numbers if len(numbers) > 1 else numbers[0]


def _gravity(text: str) -> float:
    from physicsformer.data.units import amount
    from physicsformer.mechanics.worlds.edits import PLANETS

    try:
        return PLANETS.get(text.strip().lower()) or abs(amount(text, "m/s^2"))
    except ValueError as error:
        raise UserError(f"--gravity {text!r}: give it in m/s^2, or name one of {', '.join(PLANETS)}") from error
