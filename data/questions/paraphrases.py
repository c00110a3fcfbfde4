"""Looser wordings for training: many more frames and words than `ask`'s screening knows.

A model that meets only a few dozen templates learns them by heart. With every slot filled in many ways it has to go by
the shape of a sentence: where its objects stand, and which clause a "not" belongs to. Each rule here replaces the
grammar's rule of that name. Parts that come in pairs differ only in their negation.
"""

_CAUSED = (
    "[cause|provoke|precipitate|produce|prompt|induce|create|spark|enable|drive|determine|influence|affect|shape|trigger"
    "|explain|justify|underlie|lead to|lead up to|set up|bring on|result in|account for|pave the way for|matter for"
    "|factor into|feed into|bear on|help with|add to|contribute to|give rise to|have a hand in|play a role in]"
)
_LINKED = (
    "[responsible for|to blame for|accountable for|necessary for|needed for|essential to|important for|relevant to"
    "|connected to|related to|linked to|tied to|involved in|at fault for|behind|a factor in|a source of|the origin of]"
)
_ASCRIBED = "[attributed to|ascribed to|blamed on|put down to|explained by|caused by|produced by|brought on by|owed to]"
_HAPPEN = (
    "[happen|occur|take place|ensue|follow|result|arise|unfold|transpire|come about|come to pass|turn up|go on|show up"
    "|be seen|be observed|be witnessed|be expected|be possible|be the case|be true|be recorded|hold|come true]"
)
_EXPECT = "[expect|anticipate|predict|see|observe|foresee|get|witness|find|count on]"
_ASKER = "[we|you|one|i|a viewer]"
_HERE = (
    "[there|here|present|around|about|included|involved|available|in place|in play|in the way|in the picture"
    "|in the [scene|video|clip|room|setup]|on the [table|floor|board]|part of the scene|added|placed|put there|used]"
)
_DO = "[exist|appear|take part|show up|turn up|participate|enter|arrive|come|join in|feature|play a part|get added]"
_GONE = (
    "[removed|discarded|erased|deleted|dropped|withdrawn|omitted|excluded|eliminated|destroyed|ignored|skipped|missing"
    "|absent|gone|picked up|lifted [off the table|out]|taken [away|off the table|out of the scene]|pulled out|left out]"
)
_REMOVE = "[remove|discard|erase|delete|drop|withdraw|omit|exclude|ignore|skip|lift|pick up|leave out|do away with]"

LOOSE_RULES: dict[str, list[str]] = {
    "which": [
        "what",
        "which [of the following|of these|of the options|one|option|choice|answer|outcome|statement|event|thing]",
        "[of|among|out of|from] [these|the following|the] [options|choices|events|candidates], which [one|]",
        "[name|pick|select|choose|identify|mark|list|state|find|give|show me] [what|whatever|the one that|all that]",
    ],
    "explanatory": [
        f"<which> [did|does|could|helped|served to|did something to|would seem to|managed to] {_CAUSED} <effect>?",
        f"<which> [is|was|seems|appears to be|has been|can be called] {_LINKED} <effect>?",
        "<which> had [a|some|any] [hand|part|role|share|say] in <effect>?",
        "<which> [provoked|precipitated|sparked|produced|prompted|enabled|drove|affected|paved the way for] <effect>?",
        f"<which> [can|should|may|must|could] <effect> be {_ASCRIBED}?",
        "[to|on] which [of these|of the following|event] [can|should|could] <effect> be [attributed|ascribed|blamed]?",
        f"<effect> [is|was|can be] {_ASCRIBED} <which>?",
        f"[consider|think about|look at|regarding|as for] <effect>[.|,] <which> [is|was] {_LINKED} [it|this|that]?",
    ],
    "explanatory_not": [
        f"<which> [did not|didn't|does not|could not|failed to|did nothing to|did not help] {_CAUSED} <effect>?",
        f"<which> [is not|was not|isn't|wasn't|was never|is in no way|cannot be called] {_LINKED} <effect>?",
        "<which> [had no|played no|did not have a|took no] [hand|part|role|share|say] in <effect>?",
        "<which> [is|was] [unconnected to|unnecessary for|independent of|irrelevant to|unrelated to] <effect>?",
        f"<which> [can|should|may|must|could] <effect> [not|never] be {_ASCRIBED}?",
        "[to|on] which [of these|of the following|event] [can|should] <effect> not be [attributed|ascribed|blamed]?",
        f"<effect> [is not|was not|cannot be] {_ASCRIBED} <which>?",
        f"[consider|think about|look at|regarding|as for] <effect>[.|,] <which> [is not|wasn't] {_LINKED} [it|this]?",
    ],
    "predictive": [
        f"<which> [will|is about to|is going to|is bound to|is due to|is set to] {_HAPPEN} [<next>|]?",
        f"<next>, <which> [will|should|is likely to] {_HAPPEN}?",
        f"<which> [will|should|can] {_ASKER} {_EXPECT} <next>?",
        "<which> [lies ahead|is coming up|is imminent|is still to come|is in store|follows|awaits]?",
        "[name|pick|predict|forecast|guess|what is] the [next|upcoming|coming|future|following] [event|collision].",
    ],
    "predictive_not": [
        f"<which> [will not|won't|is not about to|is never going to|will fail to] {_HAPPEN} [<next>|]?",
        f"<next>, <which> [will not|should not|is not likely to] {_HAPPEN}?",
        f"<which> [will|should|can] {_ASKER} not {_EXPECT} <next>?",
        "<which> [does not lie ahead|is not coming up|is not imminent|is not in store|doesn't follow]?",
    ],
    "next": [
        "[next|soon|shortly|later|afterwards|subsequently|from here|in a moment|going forward|in the future]",
        "[when|after|once] the [clip|video|footage|recording|film] [ends|stops|is over|finishes]",
    ],
    "counterfactual": ["<outcome> <removal>?", "<removal>, <outcome>?", "<supposing>. <outcome>?"],
    "counterfactual_not": ["<no_outcome> <removal>?", "<removal>, <no_outcome>?", "<supposing>. <no_outcome>?"],
    "outcome": [
        f"<which> [would|will|could|should|might|is going to|is bound to|would still] {_HAPPEN}",
        f"<which> [would|should|will|can|do] {_ASKER} {_EXPECT}",
        "<which> [happens|occurs|results|follows|takes place|holds|is right|is true|would have occurred]",
    ],
    "no_outcome": [
        f"<which> [would|will|could|should] [not|not|never|no longer|fail to|cease to] {_HAPPEN}",
        f"<which> [won't|wouldn't|cannot|can't|does not|doesn't|is not going to|is not bound to] {_HAPPEN}",
        f"<which> [[would|should|will|can|do] {_ASKER} [not|never]|[wouldn't|won't] {_ASKER}] {_EXPECT}",
        "<which> [never happens|fails to occur|is ruled out|is untrue|is false|is impossible|would not have occurred]",
    ],
    "removal": [
        *["[if|if|if|when|provided|provided that|assuming|supposing|given that|in the event that|say] <absent>"] * 5,
        f"[had R not been|were R not|should R not be|with R not|with R no longer] {_HERE}",
        f"[had R been|were R|should R be|with R] {_GONE}",
        "[without|lacking|minus|absent|excluding|omitting|ignoring|leaving out|in the absence of|not counting] R",
        f"[if|when|once|after] {_ASKER} {_REMOVE} R",
        "[had [nobody|no one]|if [nobody|no one] had|if we had [not|never]] [placed|added|put in|included|brought] R",
        "[with R out of the [picture|way|scene]|in a [scene|world|setup|version] [lacking|without] R|with no R_bare]",
    ],
    "absent": [
        f"R [is|were|was|had been|has been|gets|got] {_GONE}",
        f"R [is not|were not|was not|isn't|weren't|wasn't|is no longer|had not been|hadn't been|was never] {_HERE}",
        f"R [did not|does not|didn't|doesn't|failed to|could not|were not to|would never] {_DO}",
        "there [is|were|was|had been] [no|not any|no longer a] R_bare",
    ],
    "supposing": [
        "[suppose|imagine|assume|pretend|let us say|picture a case where|consider that] <absent>",
        f"{_REMOVE} R",
        "[do not|don't|never] [add|include|place|use] R",
    ],
    "choice_collision": [
        "A [hits|strikes|nudges|clips|taps|rams|bumps|bashes|grazes|whacks|jolts|pushes|shoves|knocks|encounters] B",
        "A [runs|ploughs|careens|barrels|bangs|slides|moves|drives|plows|bashes] [into|against] B",
        "A [is|was|gets|got|will be] [hit|struck|rammed|nudged|clipped|tapped|pushed|jolted|bashed|met] by B",
        "A and B [come together|end up colliding|have a [run-in|collision|crash]|clash|collide|make impact|will meet]",
        "[there is a|we see a|a|the] <collision> [between|involving|of] A and B [happens|occurs|]",
    ],
    "choice_exit": [
        "A [exits|leaves|quits|escapes|departs from|slips out of|drifts off|rolls off|slides out of] <scene>",
        "A [goes|moves|passes] out of [sight|view|the picture]",
    ],
    "collision": ["[collision|crash|impact|contact|encounter|clash|hit|bump|meeting|interaction|accident]"],
    "hitting": [
        "[hitting|striking|nudging|ramming|tapping|clipping|pushing|meeting|knocking|bumping]",
        "[running|ploughing|crashing|banging|sliding] into",
    ],
    "cause_collision": [
        "the <collision> [between|involving|of] A and B",
        "[A|A's] <hitting> B",
        "A [having|that] [hit|struck|nudged|rammed|bumped|met] B",
        "A [being|getting] [hit|struck|rammed|nudged|bumped] by B",
    ],
    "cause_object": [
        "A [showing up|being around|being there|appearing|arriving|coming in|existing|taking part|being in the scene]",
        "the [involvement|presence|existence|arrival|participation|inclusion|appearance|role] of A",
        "A's [involvement|presence|arrival|appearance|being there]",
    ],
    "effect_collision": [
        "the <collision> [between|involving|of] C and D",
        "[C|C's] <hitting> D",
        "C [being|getting] [hit|struck|rammed|nudged|bumped] by D",
        "C and D [colliding|meeting|coming together|hitting each other]",
    ],
    "effect_exit": [
        "the [departure|exit|disappearance|escape] of C",
        "[C|C's] [leaving|exiting|departing from|slipping out of|moving out of] <scene>",
    ],
}
