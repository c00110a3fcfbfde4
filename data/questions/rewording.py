"""Wordings that training never uses, to measure how well the model reads past its own grammar.

Each rule here replaces the grammar's rule of that name, so every question and choice has a frame or a word that the
model has not met.
"""

HELD_OUT_RULES: dict[str, list[str]] = {
    "explanatory": [
        "which of the listed items was instrumental in <effect>?",
        "what should be held liable for <effect>?",
        "<effect> can be traced back to which of these?",
        "tell me which of them set the stage for <effect>.",
    ],
    "explanatory_not": [
        "which of the listed items was not instrumental in <effect>?",
        "what shouldn't be held liable for <effect>?",
        "<effect> cannot be traced back to which of these?",
        "tell me which of them has no bearing on <effect>.",
    ],
    "predictive": [
        "if the video kept playing, what would we watch next?",
        "which of them is on the verge of happening?",
        "looking ahead, which incident will materialize?",
    ],
    "predictive_not": ["looking ahead, which incident will not materialize?"],
    "counterfactual": [
        "<removal>, which incident would materialize?",
        "tell me which of them plays out <removal>.",
        "which of the listed items would we end up with <removal>?",
    ],
    "counterfactual_not": [
        "<removal>, which incident would never materialize?",
        "tell me which of them doesn't play out <removal>.",
        "which of the listed items would we not end up with <removal>?",
    ],
    "removal": [
        "if R were whisked away",
        "if someone confiscated R",
        "as long as R is not on the surface",
        "if R had not been introduced",
        "in a rerun where R is cut",
        "if R didn't make an appearance",
    ],
    "choice_collision": [
        "A [thumps|wallops|hurtles into|brushes against] B",
        "A is [thumped|sideswiped|jostled] by B",
        "A and B [run into each other head-on|suffer a smash|knock together]",
    ],
    "choice_exit": ["A [wanders off|vanishes from] <scene>"],
    "cause_collision": ["the [smash|knock] shared by A and B", "A [thumping|hurtling into] B"],
    "cause_object": ["A [being on hand|making an entrance]", "the mere attendance of A"],
    "effect_collision": ["the [smash|knock] shared by C and D", "C [thumping|hurtling into|being jostled by] D"],
    "effect_exit": ["C [wandering off|vanishing from] <scene>"],
}
