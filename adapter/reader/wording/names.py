"""Other ways to name a thing than by a letter: by none, by "it", by what it does, or by words that fit nothing."""

import re

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.sources import TABLES
from physicsformer.query.language.words import ATTRIBUTES, MEASURES, PLACE_LETTERS

CAPITAL = re.compile(r"\b[A-HXYZ]\b")

ADJECTIVES = """white black orange pink red blue green yellow purple brown gray silver golden striped spotted wooden
    glass plastic steel stone paper big small tiny huge little tall round square flat dark pale shiny rusty middle near
    far old broken magic invisible fluffy crimson beige maroon navy lime violet"""
NOUNS = """ball cube sphere cylinder cone pyramid puck coin stone marble disc ring brick bottle cup can car truck robot
    cat dog elephant banana apple pencil book shoe hammer dice domino pin bead button egg star triangle block box
    barrel wheel drone boat train striker queen king pawn jack donut rocket unicorn spoon key magnet crate bowl penny
    quarter washer cap checker token frisbee balloon cart sled bat paddle mallet dragon lemon tomato torus prism"""
WALLS = """wall wall wall wall cushion rail bumper ground floor ramp board barrier fence side edge boundary post peg
    platform ceiling table track slope"""
REGIONS = """goal pocket basket hole net target house zone bucket circle bin cup tray gutter crease hoop pit ring"""
SYLLABLES = "ba zor ki mu fen dra lo pix qua ner to vi gle wum sna ob ry tek"
# What a query says in place of objects that its question does not name. Each of those is a "!" here.
UNNAMED = {
    "! and !": "they",
    "direction ! to !": "direction they",
    "! hit !": "any hit any",
    "! stick !": "they stick they",
    " and !|! and | to !": " ",
    "(hit|stick) !": r"\1 any",
    "!": "it",
    rf"\b((?:{'|'.join(MEASURES)})(?: [xy])?) it\b": r"\1",  # a measure of no subject is of `it`
}


def renamed(draft: Draft, question: str, query: str) -> Example:
    def in_order(pair: re.Match[str]) -> str:
        return f"{pair[2]} hit ".join(sorted(pair.group(1, 3), key=question.find))

    query = " ".join(re.sub(r"([A-H])( never|) ~ ([A-H])", in_order, query).split())
    query = re.sub(r"\b[A-F]\b", lambda name: name[0] if name[0] in question else "!", query)
    if draft.chance(0.11) and not query.startswith(ATTRIBUTES) and "exist" not in query:
        question, query = _indirectly(draft, question, query)
    for unnamed, instead in UNNAMED.items():
        query = " ".join(re.sub(unnamed, instead, query).split())
    return _with_unknown_names(draft, question, query)


def _indirectly(draft: Draft, question: str, query: str) -> Example:
    """One object that stands alone, and is named once, becomes "it" or "the one that ..."."""
    alone = r"(?<!\ba )(?<!\ban )(?<!any )(?<!no )(?<!the )(?<!er )(?<!- )\b[A-F]\b(?![+']| -)"
    joined = re.findall(r"(?:and|or|any|all|only|\?) ([A-F])|([A-F])(?= and| or)", query)
    free = [n for n in re.findall(alone, question) if question.count(n) == 1 and n in query and n not in str(joined)]
    if not free:
        return Example(question, query)
    name = draft.pick(free)
    if draft.chance(0.4):
        if name != free[0] or re.search(r"\bit\b", question) or len(question.split()) < 3:
            return Example(question, query)
        return Example(question.replace(name, "it"), query.replace(name, "it"))
    if query.count(name) > 1 or len(set(CAPITAL.findall(question))) > 4:
        return Example(question, query)
    kind = name * draft.chance(0.35)
    other = next(letter for letter in "ABCDEF" if letter not in question)
    noun = kind or draft.say("object | object | one | <thing>")
    words, deed = draft.either(TABLES["deed"], n=noun, k=kind, the="the" * (not kind), c=other)
    return Example(question.replace(name, words), query.replace(name, deed))


def _with_unknown_names(draft: Draft, question: str, query: str) -> Example:
    """They reach the reader as they were typed, and it must copy them."""
    for name in dict.fromkeys(CAPITAL.findall(question)):
        ignored = name not in query.split() and name in "XZ"  # "not counting the walls", on a table that has none
        chance = 0.4 if ignored else {"X": 0.36, "Y": 0.05, "Z": 0.05, "G": 0, "H": 0}.get(name, 0.028)
        if draft.chance(chance * ("(" not in query)):
            phrase = unknown_place(draft, name).strip() if name in PLACE_LETTERS else unknown_object(draft, name)
            plural = "+" if phrase.endswith(name) else "s"
            first = phrase + "s" * (plural == "s" and bool(re.match(rf"[^{name}]*{name}\+", question)))
            article = "" if phrase.startswith(name) else draft.pick(["the ", "the ", "the ", "the ", ""])
            bare = r"(?<!\ba )(?<!\ban )(?<!any )(?<!\bno )(?<!the )"
            question = re.sub(rf"{bare}\b{name}\b", article + name, question)
            question = re.sub(rf"\b{name}\b(\+?)", lambda found: phrase + plural * len(found[1]), question)  # noqa: B023
            query = re.sub(rf"\b{name}\b", first, query)
    return Example(question, query)


def unknown_object(draft: Draft, known: str) -> str:
    """It may hold the letter `known`, as "white ball" and "red hat" do where the scene has only a red ball."""
    adjectives = ADJECTIVES.split()
    noun = draft.pick(NOUNS.split()) if draft.chance(0.75) else "".join(draft.pick(SYLLABLES.split()) for _ in range(2))
    forms = """{a} {n} | {a} {n} | {n} | {n} | {n} | {n} | {a} {k} | {a} {k} | {k} {n} | {k} {n} | {k} {n}
        | {k} {n} | {k} {n} | {b} {a} {n} | {a} one | {n} {d}"""
    return draft.say(
        forms, a=draft.pick(adjectives), b=draft.pick(adjectives[:32]), n=noun, k=known, d=draft.pick("23456789")
    )


def unknown_place(draft: Draft, letter: str) -> str:
    if letter == "X" and draft.chance(0.7):  # masking leaves these as they are typed
        return draft.say("floor | floor | ground | ground | ground | [ramp|slope|table]")
    nouns = REGIONS if letter == "Y" else WALLS
    return draft.say("| | | | [left|right|top|far|corner|side|back]") + f" {draft.pick(nouns.split())}"
