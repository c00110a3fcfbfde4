"""The paper's language-model baseline: the scene at frame 64 as text, and a zero-shot pick of one choice."""

import math
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from physicsformer.adapter.pooled.prompts import matches, scoring_stream
from physicsformer.data import state
from physicsformer.data.questions.question import Question
from physicsformer.data.scene import Body
from physicsformer.eval.metrics import MarkedChoice, MarkedQuestion
from physicsformer.inference.observation import Observed

LETTERS = string.ascii_uppercase
STILL = 0.05
_LETTER = re.compile(
    r"^\W*(?:(?i:(?:the )?(?:correct )?(?:answer|option|choice)(?: is)?)\W*)?([A-Z])(?:\W*$|[).:*\]]|\s*\n)"
)


@dataclass(frozen=True)
class Item:
    scene_index: int
    question: Question
    order: list[int]  # of the choices in the prompt
    prompt: str

    def marked(self, reply: str) -> MarkedQuestion:
        """A reply that names no choice marks none, and so counts as wrong."""
        picked, question = parse(reply, [self.question.choices[k].text for k in self.order]), self.question
        text = None if picked is None else question.choices[self.order[picked]].text
        choices = (
            MarkedChoice(c.id, c.text, bool(c.correct), c.text == text, float(c.text == text)) for c in question.choices
        )
        return MarkedQuestion(
            self.scene_index, question.id, question.type or "untyped", question.text, tuple(choices), reply
        )


def is_fit(question: Question) -> bool:
    return len(question.choices) <= len(LETTERS) and any(choice.correct for choice in question.choices)


def make_item(scene_index: int, bodies: Sequence[Body], at_frame: Observed, question: Question) -> Item:
    order = scoring_stream(question.words()).permutation(len(question.choices)).tolist()
    lines = [
        "Objects slide on a table and may collide. Halfway through a video, they are:",
        *map(_describe, bodies, at_frame.states[-1].numpy()),
        f"\nQuestion: {question.text}",
        *(f"{LETTERS[place]}) {question.choices[k].text}" for place, k in enumerate(order)),
        "\nReply with the letter of one correct option, and nothing else.",
    ]
    return Item(scene_index, question, order, "\n".join(lines))


def _describe(body: Body, values: np.ndarray) -> str:
    (x, y, z), (vx, vy) = values[state.POSITION], values[state.FLOOR_VELOCITY]
    if math.isnan(x):
        return f"- {body.name}, out of sight"
    speed = math.hypot(vx, vy)
    moving = f"moving along ({vx / speed:.2f}, {vy / speed:.2f}) at speed {speed:.2f}" if speed > STILL else "still"
    return f"- {body.name} at ({x:.2f}, {y:.2f}, {z:.2f}), {moving}"


def parse(reply: str, choices: Sequence[str]) -> int | None:
    """The choice that a reply gives by its letter, or quotes. What a reasoning model thinks first does not count."""
    reply = reply.rpartition("</think>")[2].partition("<think>")[0].strip()
    if (letter := _LETTER.match(reply)) and LETTERS.index(letter[1]) < len(choices):
        return LETTERS.index(letter[1])
    return next((k for k, hit in enumerate(matches(reply, choices)) if hit), None)
