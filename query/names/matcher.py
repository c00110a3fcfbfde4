"""Which of a scene's objects, fixed bodies and regions a phrase names."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from physicsformer.data import descriptions as d
from physicsformer.data import table
from physicsformer.data.descriptions import Sense
from physicsformer.data.scene import Point, Scene
from physicsformer.mechanics.worlds.world import SCENE
from physicsformer.query.language.refusal import Refusal
from physicsformer.query.names import vocabulary as v


class Thing(NamedTuple):
    kind: Literal["object", "fixed", "region"]
    number: int  # among the scene's bodies, fixed bodies or regions


VIEW = Thing("region", SCENE)
_SPELLINGS = (*sorted(d.EVERYDAY - d.ANY_OBJECT), "object", "eight", "seven")  # that a slip may be mended to


class Match(NamedTuple):
    things: tuple[Thing, ...]
    plural: bool


class Names:
    """A scene's words. With `guessing`, a phrase that should fit one object and does not takes the nearest."""

    def __init__(self, scene: Scene, guessing: bool = False) -> None:
        self.scene, self.guessing = scene, guessing
        self.objects = tuple(Thing("object", i) for i in range(len(scene.bodies)))
        self.regions = tuple(Thing("region", i) for i in range(len(scene.regions)))
        self.fixed = tuple(Thing("fixed", i) for i in range(len(scene.fixed)))
        self.titles = {thing: [v.terms(title) for title in self._titles(thing)] for thing in self._things()}
        self._terms = {thing: {term for title in titles for term in title} for thing, titles in self.titles.items()}
        for thing, body in zip(self.objects, scene.bodies, strict=True):
            self._terms[thing].update(v.terms(f"{body.size} {body.color} {body.material} {body.shape}"))
        self.lexicon = frozenset(term for terms in self._terms.values() for term in terms)
        self._all_titles = {tuple(title) for titles in self.titles.values() for title in titles}
        self.nouns = {noun for title in self._all_titles for noun in [term for term in title if term.isalpha()][-1:]}
        spelled = [(v.split(name.casefold()), name) for name in map(self.name, self._things())]
        self.marked = sorted(  # the names that hold a mark, longest first
            (each for each in spelled if not "".join(each[0]).isalnum()), key=lambda each: -len(each[0])
        )
        self._matches: dict[str, Match | None] = {}

    @property
    def bounds(self) -> tuple[Point, ...]:
        """The outline of the view. CLEVRER's stands in for it where tracks come in CLEVRER's form."""
        return self.scene.bounds or (table.VIEW if self.scene.conventions == "clevrer" else ())

    @property
    def borrows_bounds(self) -> bool:
        return bool(self.bounds) and not self.scene.bounds and self.scene.view in ("overhead", "side")

    def name(self, thing: Thing) -> str:
        if thing.kind == "object":
            return self.scene.bodies[thing.number].name
        return "scene" if thing == VIEW else self._titles(thing)[0]

    def is_title(self, terms: Sequence[str]) -> bool:
        """Whether these are the whole of a name or an alias."""
        return tuple(terms) in self._all_titles

    def object(self, phrase: str) -> int:
        """The index of the one object that `phrase` fits."""
        return self.find(phrase, ("object",), one=True)[0].number

    def find(self, phrase: str, kinds: Sequence[str], one: bool = False, any_number: bool = False) -> tuple[Thing, ...]:
        """What `phrase` fits, of the first of `kinds` that has any. A singular must fit one object, but any places."""
        if (match := self.match(phrase)) is None:
            raise self._unknown(phrase, kinds)
        found = next((own for kind in kinds if (own := tuple(t for t in match.things if t.kind == kind))), ())
        several = any_number or (match.plural and not one)
        if not found and self.guessing and not several and "object" in kinds:
            return (self._nearest(phrase),)
        if not found and (match.things or not several or self._is_place(phrase)):
            raise self._unknown(phrase, kinds)
        if len(found) > 1 and found[0].kind == "object" and not several and not self.guessing:
            raise Refusal(f"{phrase!r} fits {len(found)} objects; {self._inventory(self.objects)}")
        return found

    def match(self, phrase: str) -> Match | None:
        """None where the phrase has a word that describes nothing."""
        if phrase not in self._matches:
            self._matches[phrase] = self._match(phrase)
        return self._matches[phrase]

    def sense(self, word: str, mend: bool = False) -> Sense | None:
        """With `mend`, a word may have a slip of typing."""
        return d.sense_of(word, self.lexicon) or (_mended(word, self.lexicon) if mend else None)

    def fitting(self, senses: Sequence[Sense]) -> tuple[Thing, ...]:
        things = self._things()
        for sense in senses:
            if sense.terms or sense.word not in d.ANY_OBJECT | d.ANY_REGION:
                things = tuple(thing for thing in things if sense.terms & self._terms[thing])
            else:
                kinds = ("object",) if sense.word in d.ANY_OBJECT else ("region",)
                things = tuple(thing for thing in things if thing.kind in kinds)
        return things

    def _match(self, phrase: str) -> Match | None:
        exact = tuple(thing for thing in self._things() if self.name(thing) == phrase)
        whole = v.terms(phrase)
        terms = [term for term in whole if term not in v.PADDING or (term in self.lexicon and term == whole[-1])]
        titled = tuple(thing for thing, titles in self.titles.items() if whole in titles or terms in titles)
        if (titled and titled[0].kind == "object") or (exact and not whole):
            return Match(exact or titled, False)
        if len(terms) > 1 and v.split(phrase)[-1].casefold() == "one":  # "the red one", where "puck one" is a title
            terms[-1] = "object"
        if len(terms) > 1 and terms[0].isdigit() and terms[-1].endswith("s"):  # "the two cubes"
            terms = terms[1:]
        senses = [sense for term in terms if (sense := self.sense(term, mend=True))]
        if len(terms) == 1 and terms[0] in v.SCENE_WORDS - self.lexicon:
            return Match((VIEW,), False)
        if not terms or len(senses) < len(terms):
            return None
        things = self.fitting(senses)
        if not things and senses[-1].word in d.ANY_REGION:  # "the goal area"
            things = self.fitting(senses[:-1]) if len(senses) > 1 else ()
        return Match(things, any(sense.plural for sense in senses))

    def _nearest(self, phrase: str) -> Thing:
        """A detector may have mistaken a colour or a material."""
        senses = [sense for term in v.terms(phrase) if (sense := self.sense(term))]
        return max(self.objects, key=lambda thing: sum(bool(sense.terms & self._terms[thing]) for sense in senses))

    def _is_place(self, phrase: str) -> bool:
        senses = (self.sense(term, mend=True) for term in v.terms(phrase))
        return any(sense and sense.word in d.PLACE_WORDS | d.ANY_REGION for sense in senses)

    def _unknown(self, phrase: str, kinds: Sequence[str]) -> Refusal:
        places = (*self.fixed, *self.regions)
        if kinds[0] != "object" or (len(kinds) > 1 and self._is_place(phrase)):
            known = self._inventory(places) if places else "a scene file gives them, and this scene has none"
            return Refusal(f"{phrase!r} names no fixed body or region; {known}")
        what = (
            "a fixed body or a region, and only an object will do here"
            if (match := self.match(phrase)) and match.things
            else "no object"
        )
        return Refusal(f"{phrase!r} names {what}; {self._inventory(self.objects)}")

    def _inventory(self, things: Iterable[Thing]) -> str:
        return "the scene has: " + ", ".join(dict.fromkeys(map(self._described, things)))

    def _described(self, thing: Thing) -> str:
        body = self.scene.bodies[thing.number] if thing.kind == "object" else None
        looks = body and body.label and " ".join(f"{body.size} {body.color} {body.material} {body.shape}".split())
        return f"{self.name(thing)} ({looks})" if looks else self.name(thing)

    def _titles(self, thing: Thing) -> tuple[str, ...]:
        if thing.kind == "object":
            return (self.scene.bodies[thing.number].name,)
        place = (self.scene.fixed if thing.kind == "fixed" else self.scene.regions)[thing.number]
        return (place.name, *place.aliases)

    def _things(self) -> tuple[Thing, ...]:
        return (*self.objects, *self.fixed, *self.regions)


@lru_cache(maxsize=2**14)
def _mended(word: str, lexicon: frozenset[str]) -> Sense | None:
    spellings = [known for known in (*sorted(lexicon), *_SPELLINGS) if known[0] == word[0]]
    for form in (word, *d.singulars(word)):
        for known in spellings:
            if v.is_slip(form, known) and (sense := d.sense_of(v.term(known), lexicon)):
                return sense._replace(plural=form != word)
    return None
