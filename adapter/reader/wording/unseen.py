"""Families of wording that are kept out of training, to measure how the reader does on what it has not met."""

import re
from dataclasses import replace

from physicsformer.adapter.reader.wording.draft import Draft, Example
from physicsformer.adapter.reader.wording.facts import OUTCOMES, event, span
from physicsformer.adapter.reader.wording.worlds import set_world


def cleft(draft: Draft) -> Example:
    """Was it A that hit B?"""
    fact = event(draft, OUTCOMES)
    said = replace(fact.clause(True), subject="that").statement("past")
    return Example(f"was it {fact.subject.words} {said}", f"whether {fact.query}")


def hearsay(draft: Draft) -> Example:
    """My brother insists that A hit B. Is he mistaken or correct?"""
    set_world(draft)
    fact = event(draft, OUTCOMES)
    forms = """[my brother|a classmate|somebody] [insists|swears|maintains] that {x} . does that hold up
        | rumour has it that {x} . any truth in it"""
    return Example(draft.say(forms, x=draft.in_world(f"{fact}")), f"whether {fact.query}")


def verdict(draft: Draft) -> Example:
    """What is the verdict on A hitting B?"""
    fact = event(draft, OUTCOMES)
    forms = """[what is the verdict|i need a ruling|thumbs up or down] on {e:noun}
        | is there any [evidence|sign|trace] of {e:noun}"""
    return Example(draft.say(forms, e=fact), f"whether {fact.query}")


def blank(draft: Draft) -> Example:
    """Fill in the blank: A first hit ..."""
    forms = {
        "who first ? hit A": "the first <thing> that A <strike:ed> was ...",
        "who last ? hit A": "the last <thing> that A <strike:ed> was ...",
        "times A hit B": "the number of times that A <strike:ed> B is ...",
        "count ? enter Y": "the number of <things> that <enter:ed> is ...",
        "who ? push A": "the <thing> that <push:ed> was ...",
    }
    query = draft.pick(list(forms))
    said = draft.say(forms[query], o="Y" if "Y" in query else "A")
    return Example(draft.say("[fill in the blank|complete the sentence|finish this] : {x}", x=said), query)


def echo(draft: Draft) -> Example:
    """And C? Gone. Does A hit B?"""
    draft.tense = draft.pick(["would", "present"])
    gone, fact = draft.fresh(), event(draft, OUTCOMES)
    forms = "[and|as for|] {c} ? [it's|consider it|] <gone> . {e:ask} | [goodbye|bye bye|so long] , {c} ! {e:ask}"
    return Example(draft.say(forms, e=fact, c=gone), f"whether {fact.query} without {gone}")


def deadline(draft: Draft) -> Example:
    """The deadline is 2 seconds after the clip. Does A hit B in time?"""
    draft.tense, fact, (n, unit) = draft.pick(["will", "present"]), event(draft, OUTCOMES), span(draft)
    forms = "[the deadline is|the cutoff comes|the whistle blows] {n} {unit} [from now|after <clip>] . {e:ask} in time"
    return Example(draft.say(forms, e=fact, n=n, unit=unit), f"whether {fact.query} next {n} {unit}")


def wager(draft: Draft) -> Example:
    """I would wager that nobody can put a figure on the period of A."""
    forms = {
        "speed A at {secs}": "the speed of A at {secs}",
        "period A with gravity {planet}": "the period of A on {planet}",
        "restitution A to B": "the <restitution> between A and B",
        "greatest height A": "the <greatest> height of A",
        "energy A at {secs}": "the <kinetic> of A at {secs}",
        "friction A": "the <mu> of A",
    }
    noun, query = draft.either(forms)
    frames = "[put a figure on|ballpark|hazard a guess at] {x} | {x} [eludes me|is the missing entry] . supply it"
    return Example(draft.say(frames, x=noun), query)


FAMILIES = (cleft, hearsay, verdict, blank, echo, deadline, wager)

# Near misses on topics that training never has: no word that stands between stars here is in any of its examples.
TOPICS = """what is the *[magnetism|radiation|acidity|odor|brightness|moisture|conductivity|toxicity|opacity]* of A
    | how much *[electricity|rust|smoke|fuel|oxygen|vapor|glare]* did A [have|produce|lose]
      [at 2 s|in the collision with B|]
    | which object has the [most|least] *[magnetism|radiation|courage|moisture|prestige]* at the end
    | [did|will] A *[corrode|ignite|dissolve|sparkle|yodel|hum|bleed|levitate|teleport]*
      [when it hit B|after the bounce|]
    | how many times did A *[blink|beep|flicker|chirp|shiver]* | did A *[poison|bribe|tickle|electrocute|insult]* B
    | [did A hit B|did A go into Y|was A potted] *[maliciously|reluctantly|audibly|elegantly|fraudulently|bravely]*
    | what would the [period|range|acceleration] of A be
      [in *[lava|gelatin|vinegar]*|inside a *[submarine|centrifuge|volcano]*]
    | would A [hit B|fall|land] if [it|the table] were *[electrified|molten|soaked|enchanted|perfumed|transparent]*
    | what is the *[acoustic|optical|molecular|orbital|relativistic|metabolic]* [speed|energy|mass|period] of A
    | how fast is A *[ageing|rusting|decaying|dissolving|fading]* at 1 s
    | how *[shy|spicy|transparent|loyal|contagious]* is A
    | how far would A [travel|go]
      [during an *[earthquake|eclipse|avalanche]*|with a *[propeller|magnetometer|leash]*]"""
TOPIC_WORDS = frozenset(word for words in re.findall(r"\*\[(.*?)\]\*", TOPICS) for word in words.split("|"))


def other_topic(draft: Draft) -> Example:
    return Example(draft.say(TOPICS).replace("*", ""), "refuse")
