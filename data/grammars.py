"""The notation of both routes' grammars of wordings.

`[a|b|]` picks one of its parts, and `<name>` stands for a rule. `<name:form>` hands the rule a form, such as a tense.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

_PICK = re.compile(r"\[([^\[\]]*)\]")
_RULE = re.compile(r"<(\w+)(?::(\w+))?>")


def expand(template: str, rule: Callable[[str, str], str], pick: Callable[[Sequence[str]], str]) -> str:
    """One wording. `rule` gives a template for a rule's name and form, and `pick` makes each choice."""
    while True:
        while _PICK.search(template):
            template = _PICK.sub(lambda match: pick(match[1].split("|")), template)
        template, rules = _RULE.subn(lambda match: rule(match[1], match[2] or ""), template)
        if not rules:
            return template


def expansions(template: str) -> set[str]:
    """Every wording of a template that has no rule."""
    if (start := template.find("[")) < 0:
        return {" ".join(template.split())}
    end = next(
        k for k in range(start + 1, len(template) + 1) if template.count("[", start, k) == template.count("]", start, k)
    )
    parts = alternatives(template[start + 1 : end - 1])
    return set().union(*(expansions(template[:start] + part + template[end:]) for part in set(parts)))


@cache
def alternatives(template: str) -> tuple[str, ...]:
    """The parts between those bars that stand in no brackets."""
    parts: list[str] = []
    for piece in template.split("|"):
        if parts and parts[-1].count("[") > parts[-1].count("]"):
            parts[-1] += f"|{piece}"
        else:
            parts.append(piece)
    return tuple(" ".join(part.split()) for part in parts)
