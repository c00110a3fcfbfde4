"""The wording of questions: one context-free grammar, with CLEVRER's own templates and ordinary ways to vary them.

In a rule, `<name>` expands to another rule, `[a|b|]` picks one of its parts, and capitals stand for objects: A and B
take part in the choice's event, C and D in the effect to be explained, R is removed, and F is the one asked about.
The alternatives before `OTHER` are CLEVRER's.
"""

OTHER = "--"

RULES: dict[str, list[str]] = {
    # Whole questions. Those ending in _not ask for the choices that do not hold.
    "explanatory": [
        "which of the following is responsible for <effect>?",
        OTHER,
        "<which> [is|was] [responsible for|to blame for|a cause of|the cause of|a reason for|behind] <effect>?",
        "<which> [caused|causes|led to|leads to|brought about|contributed to|explains|resulted in|triggered] <effect>?",
        "<which> [played a [part|role] in|had [something|anything] to do with|gave rise to|accounts for] <effect>?",
        "<which> [is to be blamed for|can be blamed for|is relevant to|influenced|helped cause|set off] <effect>?",
        "<which> [made <effect_verb>|caused <effect_to>|led <effect_to>]?",
        "[why|why|for what reason] [did|does] <effect_verb>?",
        "[why|how come] <effect_past>?",
        "why did <effect> <happen>?",
        "what [is|was] the [cause of|reason for] <effect>?",
        "what [is|was] <effect> [caused by|due to]?",
        "<effect> [was|is] [caused by|due to] <which>?",
        "[explain <effect>|[explain|<preface>] why <effect_past>].",
        "[who|which object|which objects] [caused|is responsible for|are responsible for|played a part in] <effect>?",
    ],
    "explanatory_not": [
        "which of the following is not responsible for <effect>?",
        OTHER,
        "<which> [is not|was not|isn't|wasn't] [responsible for|to blame for|a cause of|a reason for] <effect>?",
        "<which> [did not|didn't|does not|doesn't] [cause|lead to|contribute to|explain|bring about] <effect>?",
        "<which> [did not|didn't] [make <effect_verb>|cause <effect_to>]?",
        "<which> [played no [part|role] in|had nothing to do with|had no [influence|effect] on|never caused] <effect>?",
        "<which> [is [irrelevant|unrelated] to|[cannot|can't|should not] be blamed for|fails to explain] <effect>?",
        "<effect> [was not|is not|wasn't] [caused by|due to] <which>?",
    ],
    "predictive": [
        "[what|which event] will happen next?",
        OTHER,
        "<which> [will <happen>|is going to <happen>|is about to <happen>|happens|comes] <next>?",
        "<which> [will|is going to|is about to] <happen>?",
        "<next>, <which> [will <happen>|happens]?",
        "[which objects|what] [will|are going to] collide [<next>|]?",
        "what is next?",
        "<which> [is likely to|is expected to|should] <happen> <next>?",
        "<which> will [follow|we see <next>]?",
        "[predict|<preface>] what [happens|will happen] <next>.",
        "[what's|what is] [going to happen|coming] [<next>|]?",
        "what do you [think will happen|expect to happen] [<next>|]?",
    ],
    "predictive_not": [
        "<which> [will not|won't|is not going to|isn't going to|will fail to|is unlikely to] <happen> "
        "[<next>|<next>|]?",
        "<next>, <which> [will not|won't|will never|cannot] <happen>?",
    ],
    "counterfactual": [
        "[what|which event|which of the following] will happen <removal>?",
        "<removal>, [what|which event|which of the following] will happen?",
        OTHER,
        "<which> [<would_happen>|<would_happen>|happens|would have happened|would collide] <removal>?",
        "<removal>, <which> [<would_happen>|<would_happen>|happens|would have happened|would collide]?",
        "<supposing>. <which> [<would_happen>|happens] [then|]?",
        "what if <absent>?",
    ],
    "counterfactual_not": [
        "[what|which event|which of the following] will not happen <removal>?",
        "<removal>, [what|which event|which of the following] will not happen?",
        OTHER,
        "<which> <would_not> <removal>?",
        "<removal>, <which> <would_not>?",
        "<supposing>. <which> <would_not>?",
    ],
    "observed": [
        "<which> [happened|occurred|took place] [<past>|]?",
        "[which objects|what] collided [<past>|]?",
        "<which> [happens|occurs] in the [clip|video]?",
    ],
    "observed_not": ["<which> [did not|didn't] <happen> [<past>|]?"],
    # Questions on one object's collisions.
    "predictive_focus": [
        "<what_object> [will F <hit>|is F going to <hit>|will <hit> F] [<next>|]?",
        "what [will happen|happens] to F <next>?",
        "what will happen to F?",
    ],
    "counterfactual_focus": ["<focus_would> <removal>?", "<removal>, <focus_would>?"],
    "focus_would": ["<what_object> [would|will] [F <hit>|<hit> F]", "what [would happen|will happen|happens] to F"],
    "observed_focus": ["<what_object> [did F <hit>|<struck> F] [<past>|]?", "what happened to F?"],
    # Questions that state their own event, and take "Yes" as their only choice.
    "explanatory_yes": [
        "[is|was] <cause> [responsible for|to blame for|a cause of|the cause of|the reason for] <effect>?",
        "[did|does] <cause> [cause|lead to|contribute to|bring about|explain] <effect>?",
        "[did|does] <cause> [make <effect_verb>|cause <effect_to>]?",
        "[is|was] <effect> [caused by|due to] <cause>?",
        "did <effect_verb> because of <cause>?",
    ],
    "predictive_yes": [
        "will <meet> [<next>|]?",
        "will <meet> [<next>|]?",
        "<next>, will <meet>?",
        "is A [going|about] to <hit> B [<next>|]?",
        "are A and B [going|about] to <collide> [<next>|]?",
        "will there be a <collision> between A and B [<next>|]?",
        "[do you think|is it [true|likely] that|<preface> [if|whether]] A [will|is going to] <hit> B [<next>|]?",
        "<preface> [if|whether] A and B [will|are going to] <collide> [<next>|].",
        "[is A [likely|set|bound|on course] to <hit> B|[can|could|might] <meet>|does A <hit> B <next>]?",
        "is a <collision> between A and B [going to|about to] <happen>?",
    ],
    "counterfactual_yes": [
        "<would_meet> <removal>?",
        "<would_meet> <removal>?",
        "<removal>, <would_meet>?",
        "<supposing>. <would_meet>?",
        "[do you think|<preface> [if|whether]] [A would [still|] <hit> B|A and B would [still|] <collide>] <removal>?",
    ],
    "observed_yes": [
        "did <meet> [<past>|]?",
        "did <meet> [<past>|]?",
        "[has A <struck> B|have A and B <collided>|was A [hit|struck] by B] [<past>|]?",
        "[was there a <collision> between A and B|does A <hit> B|do A and B <collide>] [<past>|]?",
        "<preface> [if|whether] [A <struck> B|A and B <collided>] [<past>|].",
    ],
    "predictive_exit_yes": ["[will A|is A [going|about] to] <leave> [<next>|]?"],
    "counterfactual_exit_yes": [
        "[would|will] A [still|] <leave> <removal>?",
        "<removal>, [would|will] A [still|] <leave>?",
    ],
    "observed_exit_yes": ["[did A <leave> [<past>|]|has A [left|exited] <scene>]?"],
    # Choices.
    "choice_exit": [
        "A exits the scene",
        OTHER,
        "A [[exits|leaves|exited|left|moves out of|goes out of] <scene>|exits|leaves|will <leave>]",
        "[A's [exit|departure]|the exit of A]",
    ],
    "choice_collision": [
        "A [and B collide|collides with B]",
        OTHER,
        "A [<hits>|<struck>|will <hit>|is hit by|was hit by|is struck by|gets hit by] B",
        "A [[is|was|gets|got|will be] [touched|bumped|knocked|contacted|impacted|run into] by|would <hit>] B",
        "A and B [<collide>|<collided>|will <collide>]",
        "there [is|will be] a <collision> between A and B",
        "[a|the] <collision> [between|of] A and B",
    ],
    "cause_collision": [
        "[the collision between A and B|A's colliding with B]",
        OTHER,
        "[the|a] <collision> [between|of] A and B",
        "[A|A's] <hitting> B",
        "A's <collision> with B",
        "A and B colliding",
        "A [being|getting] [hit|struck] by B",
        "[the fact that|] A <struck> B",
    ],
    "cause_presence": ["the presence of A"],
    "cause_entrance": ["A's [entrance|entering the scene]"],
    "cause_object": [
        "[the presence of A|the presence of A|A's entrance|A's entering the scene]",
        OTHER,
        "A",
        "A",
        "[A's presence|A being there|the arrival of A|A's arrival|A entering the scene|the entrance of A]",
        "[the [existence|appearance|entry] of A|A's existence|A being [present|in the scene]|the fact that A is there]",
    ],
    # The effect, as a noun and as a clause, for a collision and for an exit.
    "effect_collision": [
        "[the collision between C and D|C's colliding with D]",
        OTHER,
        "the <collision> [between|of] C and D",
        "[C|C's] <hitting> D",
        "C's <collision> with D",
        "C and D colliding",
        "C [being|getting] [hit|struck] by D",
    ],
    "effect_verb_collision": ["C <hit> D", "C and D <collide>"],
    "effect_to_collision": ["C to <hit> D", "C and D to <collide>"],
    "effect_past_collision": ["C <struck> D", "C and D <collided>"],
    "effect_exit": ["C's [exit|exiting the scene]", OTHER, "[C|C's] [leaving|exiting] [<scene>|]", "the exit of C"],
    "effect_verb_exit": ["C [exit|leave] [<scene>|]"],
    "effect_to_exit": ["C to [exit|leave] [<scene>|]"],
    "effect_past_exit": ["C [exited|left] <scene>"],
    # The removal. A "not" in here negates nothing.
    "removal": [
        "[if R is removed|without R]",
        OTHER,
        "if <absent>",
        "if <absent>",
        "if <absent>",
        "[without R|without R|in the absence of R|with R [removed|gone|taken away|absent]]",
        "[assuming|supposing|given|in case|once] [that|] <absent>",
        "if [we|you|i] [do not|don't|did not|didn't] [have|include|add] R",
        "[in a [scene|world] [without R|with no R_bare]|were R [removed|absent|not there]|should R be removed]",
        "[if|when] [we|you|i] [remove|removed|take away|took away|took out|delete|get rid of] R",
        "if [we|you|i] [take|took] R [away|out]",
        "[after removing R|had R been removed|had R not been there|if there [were|was|is] no R_bare]",
    ],
    "absent": [
        "R [is|were|was|had been] [removed|removed|gone|absent|missing|taken away|taken out|deleted]",
        "R [is not|were not|was not|weren't|wasn't|isn't|had not been|hadn't been] [there|there|present|in the scene]",
        "R [[did not|does not|didn't] exist|never existed|[were no longer|had never been] there|disappeared|vanished]",
        "R [[did not|does not|didn't] [appear|enter the scene]|[had not|hadn't] [appeared|entered the scene|existed]]",
        "R [is|were|was] [not included|not on the table|not here|left out|eliminated|excluded]",
    ],
    "supposing": ["[suppose|imagine|assume|say] [that|] <absent>", "[remove|take away|take out] R"],
    "would_happen": [
        "[will|would|would] [still|||] <happen>",
        "[will|would|would] [still|||] <happen>",
        "[[is|would be] [going|likely] to <happen>|[can|could] <happen>|[is|would be] true|would we see]",
    ],
    "would_not": [
        "[will not|would not|won't|wouldn't] <happen>",
        "[will|would] [not|no longer|never|fail to] <happen>",
        "[does not happen|doesn't happen|would not have happened]",
        "[[is not|isn't] going to <happen>|[cannot|can't|could not] <happen>|[is|would be] unlikely to <happen>]",
        "[[is|would be] [false|impossible]|[is not|would not be] true|would we not see]",
    ],
    "would_meet": [
        "[would|would|will|does] A [still|] <hit> B",
        "[would|would|will|do] A and B [still|] <collide>",
        "would A [still|] [have <struck>|be hit by] B",
        "would A and B [still|] have <collided>",
        "[would|will] there [still|] be a <collision> between A and B",
    ],
    # Small words.
    "which": [
        "what",
        "what",
        "what",
        "which [of the following|of these|event|events|collision|collisions|of these events]",
    ],
    "what_object": ["[what|what|which object|which objects]"],
    "preface": [
        "[tell me|can you tell me|could you say|do you know|i wonder|i want to know|please tell me|let me know]"
    ],
    "happen": ["[happen|happen|occur|take place]"],
    "next": [
        "[next|next|next|now|later|soon|afterwards|eventually|in the future|after this|after the [clip|video] [ends|]]"
    ],
    "past": ["[in the [clip|video|scene]|during the [clip|video]|earlier|already|so far|at any point|at all]"],
    "scene": ["the [scene|scene|table|view|frame]"],
    "leave": ["[exit|leave|[exit|leave|move out of|go out of] <scene>]"],
    "meet": ["A [ever||||] <hit> B", "A <hit> B", "A and B [ever||||] <collide>", "A [be|get] [hit|struck] by B"],
    "hit": [
        "hit",
        "collide with",
        "[strike|touch|meet|bump|impact|contact|reach|knock|ram|clash with|[make|come into] contact with]",
        "[[bump|run|crash|smash|knock|slam|bang|slide|roll] into|bounce off|smack]",
    ],
    "hits": [
        "[hits|hits|strikes|touches|meets|impacts|reaches|smacks|[makes|comes into] contact with]",
        "[[bumps|runs|crashes|smashes|knocks|slams|rolls] into|bounces off]",
    ],
    "struck": ["[hit|collided with|struck|touched|[bumped|crashed|smashed|ran] into|bounced off]"],
    "hitting": ["[hitting|colliding with|striking|touching|[bumping|running|crashing] into]"],
    "collide": [
        "collide",
        "[collide|meet|touch|crash|make contact]",
        "[hit|touch|bump into|run into|collide with|bounce off] [each other|one another]",
    ],
    "collided": ["[collided|met|touched|crashed|hit each other]"],
    "collision": ["[collision|collision|crash|impact|contact]"],
}

# Words that change nothing. Training drops them in anywhere, so that the model learns to read past them.
FILLERS = (
    "actually", "also", "anyway", "certainly", "definitely", "even", "exactly", "finally", "indeed", "instead",
    "just", "maybe", "nevertheless", "nonetheless", "otherwise", "perhaps", "please", "possibly", "probably",
    "really", "regardless", "simply", "so", "somehow", "surely", "then", "ultimately", "well",
)  # fmt: skip
