"""What words can say about blocks, and the six gravities."""

import math
from dataclasses import dataclass

COLORS = ("red", "green", "blue")
MASS, FRICTION = 1.0, 0.5  # of a block that no rule names

# How a sentence ends, and the mass and friction that it gives.
TRAITS = {
    "heavy": ("are heavy", 15.0, FRICTION),
    "light": ("are light", 0.05, FRICTION),
    "slippery": ("slide easily", MASS, 0.001),
    "sticky": ("are sticky", MASS, 2.0),
}

GRAVITIES = {
    "normal": (0.0, 0.0, -9.81),
    "reverse": (0.0, 0.0, 9.81),
    "low": (0.0, 0.0, -3.0),
    "high": (0.0, 0.0, -20.0),
    "sideways": (9.81, 0.0, 0.0),
    "varying": (0.0, 0.0, -9.81),
}
PERIOD = 2.5  # of the varying gravity, in seconds


@dataclass(frozen=True)
class Rule:
    color: str
    trait: str

    @property
    def text(self) -> str:
        return f"{self.color.title()} blocks {TRAITS[self.trait][0]}"


def rules(**colors: str) -> tuple[Rule, ...]:
    """As in `rules(heavy="red blue")`."""
    return tuple(Rule(color, trait) for trait, named in colors.items() for color in named.split())


ALL_RULES = tuple(Rule(color, trait) for trait in TRAITS for color in COLORS)
PAPER_RULES = rules(heavy="red blue", light="green red blue", slippery="red green blue", sticky="red green")


def mass_and_friction(color: str, rule: Rule | None) -> tuple[float, float]:
    return TRAITS[rule.trait][1:] if rule and rule.color == color else (MASS, FRICTION)


def gravity_at(name: str, time: float) -> tuple[float, float, float]:
    scale = 1 + math.sin(2 * math.pi * time / PERIOD) / 2 if name == "varying" else 1
    x, y, z = GRAVITIES[name]
    return scale * x, scale * y, scale * z
