"""Phrases that fit nothing in the scene. They reach the reader as they were typed, and it must copy them."""

from physicsformer.adapter.reader.wording.draft import Draft

ADJECTIVES = """white black orange pink red blue green yellow purple brown gray silver golden striped spotted wooden
    glass plastic steel stone paper big small tiny huge little tall round square flat dark pale shiny rusty left right
    top middle upper lower near far old broken magic invisible fluffy crimson beige maroon navy lime violet biggest
    smallest nearest other"""
NOUNS = """ball cube sphere cylinder cone pyramid puck coin stone marble disc ring brick bottle cup can car truck robot
    cat dog elephant banana apple pencil book shoe hammer dice domino pin bead button egg star triangle block box
    barrel wheel drone boat train striker queen king pawn jack donut rocket unicorn spoon key magnet crate bowl penny
    quarter washer cap checker token frisbee balloon cart sled bat paddle mallet dragon lemon tomato torus prism"""
WALLS = """wall wall wall wall cushion rail bumper ground floor ramp board barrier fence side edge boundary post peg
    platform ceiling"""
REGIONS = """goal pocket basket hole net target house zone bucket circle bin cup tray gutter crease hoop pit ring"""
SYLLABLES = "ba zor ki mu fen dra lo pix qua ner to vi gle wum sna ob ry tek"


def unknown_object(draft: Draft, known: str) -> str:
    """It may hold the letter `known`, as "white ball" and "red hat" do where the scene has only a red ball."""
    adjectives = ADJECTIVES.split()
    noun = draft.pick(NOUNS.split()) if draft.chance(0.85) else "".join(draft.pick(SYLLABLES.split()) for _ in range(2))
    forms = """{a} {n} | {a} {n} | {n} | {n} | {a} {k} | {a} {k} | {k} {n} | {k} {n} | {k} {n} | {k} {n} | {k} {n}
        | {b} {a} {n} | {a} one | {n} {d}"""
    return draft.say(
        forms, a=draft.pick(adjectives), b=draft.pick(adjectives[:32]), n=noun, k=known, d=draft.pick("23456789")
    )


def unknown_place(draft: Draft, letter: str) -> str:
    nouns = REGIONS if letter == "Y" else WALLS
    return draft.say("| | | | [left|right|top|far|corner|side|back]") + f" {draft.pick(nouns.split())}"
