"""Families of wording that are kept out of training, to measure how the reader does on what it has not met."""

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


FAMILIES = (cleft, hearsay, verdict, blank, echo, deadline)
