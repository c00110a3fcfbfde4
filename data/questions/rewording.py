"""Wordings that training never uses, to measure how well the model reads past its own grammar.

Each rule here replaces the grammar's rule of that name, so every question and choice has a form, and often a word,
that the model has not met.
"""

HELD_OUT_RULES: dict[str, list[str]] = {
    "explanatory": [
        "to which of these can <effect> be attributed?",
        "name whatever [provoked|precipitated|paved the way for] <effect>.",
        "of these options, which had a hand in <effect>?",
    ],
    "explanatory_not": [
        "to which of these can <effect> not be attributed?",
        "name whatever did nothing to [provoke|precipitate] <effect>.",
        "of these options, which had no hand in <effect>?",
    ],
    "predictive": [
        "which of these lies ahead?",
        "name the upcoming event.",
        "when the footage stops, which of these will ensue?",
    ],
    "predictive_not": ["which of these does not lie ahead?", "when the footage stops, which of these will not ensue?"],
    "counterfactual": [
        "<removal>, name whatever would ensue.",
        "which outcome should we anticipate <removal>?",
        "of these options, which would be observed <removal>?",
    ],
    "counterfactual_not": [
        "<removal>, name whatever would not ensue.",
        "which outcome should we not anticipate <removal>?",
        "of these options, which would never be observed <removal>?",
    ],
    "removal": [
        "if R were [discarded|erased|lifted off the table]",
        "provided that R is not around",
        "had nobody placed R",
        "if R hadn't been put on the table",
        "with R out of the picture",
        "if R did not take part",
    ],
    "choice_collision": [
        "A [nudges|clips|ploughs into|careens into|taps] B",
        "A is [rammed|nudged|clipped] by B",
        "A and B [come together|end up colliding|have a run-in]",
    ],
    "choice_exit": ["A [departs from|slips out of|drifts off] <scene>"],
    "cause_collision": ["the [encounter|clash] involving A and B", "A having [nudged|rammed] B"],
    "cause_object": ["A [showing up|being around]", "the involvement of A"],
    "effect_collision": ["the [encounter|clash] involving C and D", "C [nudging|ramming|ploughing into] D"],
    "effect_exit": ["the departure of C", "C [departing from|slipping out of] <scene>"],
}
