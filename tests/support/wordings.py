"""Another writer's wordings, from ../shared/worlds/wordings.txt, as the reader sees them and with their queries."""

import re

from physicsformer.query.language.parser import parse

# A meaning's query, and then any others that always have the same answer.
QUERIES = {
    "hit": ["whether A hit B"],
    "hit_any": ["whether A hit any"],
    "hit_wall": ["whether A hit W"],
    "partners": ["which ? hit A"],
    "never": ["which ? never hit A"],
    "first_partner": ["who first ? hit A"],
    "last_partner": ["who last ? hit A"],
    "count_all": ["times any hit any"],
    "count_pair": ["times A hit B"],
    "when": ["when A hit B", "when first A hit B"],
    "order": ["whether A hit B before C hit D", "whether C hit D after A hit B"],
    "moving_end": ["which ? moving at end"],
    "still_start": ["whether A still at start"],
    "fastest": ["who ? fastest at start"],
    "heavier": ["whether A heavier B", "whether B lighter A"],
    "entered": ["whether A enter R"],
    "count_entered": ["count ? enter R"],
    "started": ["who ? push A"],
    "will_hit": ["whether A hit B next T"],
    "will_enter": ["whether A enter R next T"],
    "without_hit": ["whether A hit B without C"],
    "without_enter": ["whether A enter R without C"],
    "without_two": ["whether A hit B without C and D", "whether A hit B without D and C"],
    "without_partners": ["which ? hit A without C"],
    "if_heavier": ["whether A hit B with C mass K"],
    "if_faster": ["whether A hit B with C speed K"],
    "remove_now": ["whether A hit B remove C next T"],
    "necessary": ["whether C needed A hit B", "whether A never hit B without C"],
    "prevent": ["which ? needed A hit B"],
    "refuse": ["refuse"],
}
NAMES = {"A": "cue ball", "B": "eight ball", "C": "pink ball", "D": "striped ball", "R": "goal"}
NUMBERS = {"T": "1.5", "K": "3"}


def question(wording):
    return wording.format(**{slot: f"the {name}" for slot, name in NAMES.items()}, **NUMBERS)


def is_right(meaning, query):
    """Whether the query is the meaning's own, but for the order of a collision's objects and the spelling of a unit."""
    text = re.sub(r"\[[^\]]*(wall|rail|cushion|board|boundar|side|edge|border|barrier)[^\]]*\]", "[wall]", str(query))
    text = re.sub(r"(next 1\.5)( -)?( s| secs?| seconds?)?$", r"\1", text)
    return _unordered(text) in {_unordered(_filled(each)) for each in QUERIES[meaning]}


def _filled(query):
    words = {slot: f"[{name}]" for slot, name in NAMES.items()} | NUMBERS | {"W": "[wall]"}
    return str(parse(" ".join(words.get(word, word) for word in query.split())))


def _unordered(text):
    text = re.sub(r"any hit (\[.*?\])", r"\1 hit any", text)
    return re.sub(r"(\[[^\]]*\])( never|) hit (\[[^\]]*\])", lambda m: f"{m[2]} hit ".join(sorted(m.group(1, 3))), text)


def split(file):
    """A list's (meaning, wording) pairs: those that the grammar was written from, and every fifth, which it was not."""
    pairs = [tuple(line.split(" | ")) for line in file.read_text().splitlines()]
    return [pair for k, pair in enumerate(pairs) if k % 5 != 4], pairs[4::5]
