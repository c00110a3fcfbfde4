"""Another writer's wordings, from ../shared/worlds/lab/wordings.txt, with their queries."""

import re

from tests.support.small_worlds import body, scene_of

# A meaning's query, and then any others that have the same answer in the lab. A measure's subject A is left out.
QUERIES = {
    "speed_at": ["speed at T", "velocity at T"],
    "velocity_x_at": ["velocity x at T"],
    "velocity_y_at": ["velocity y at T"],
    "position_at": ["where x at T"],
    "height_at": ["height at T"],
    "speed_before_hit": ["speed before A hit B"],
    "speed_after_hit": ["speed after A hit B"],
    "speed_before_bounce": ["speed before second A bounce"],
    "speed_after_bounce": ["speed after second A bounce"],
    "top_speed": ["greatest speed"],
    "average_speed": ["average speed"],
    "distance": ["distance"],
    "acceleration": ["acceleration"],
    "momentum_at": ["momentum at T"],
    "total_momentum": ["momentum all at T"],
    "energy_at": ["energy at T"],
    "total_energy": ["energy all at T"],
    "energy_lost": ["relative loss energy and B"],
    "restitution_hit": ["restitution to B"],
    "restitution_bounce": ["restitution"],
    "mass": ["mass"],
    "mass_ratio": ["mass to B"],
    "gravity": ["gravity"],
    "friction": ["friction"],
    "incline_angle": ["steepness"],
    "period": ["period"],
    "amplitude": ["amplitude", "amplitude at start"],
    "swing_angle": ["greatest angle"],
    "string_length": ["length"],
    "spring_constant": ["stiffness"],
    "range": ["range"],
    "flight_time": ["flight"],
    "greatest_height": ["greatest height"],
    "bounce_height": ["greatest height after second A bounce"],
    "bounce_count": ["times A bounce"],
    "angle_after": ["direction to B after A hit B"],
    "momentum_conserved": ["whether conserved momentum and B"],
    "elastic": ["whether conserved energy and B"],
    "stuck": ["whether A stick B"],
    "period_on": ["period with gravity moon"],
    "range_on": ["range with gravity moon"],
    "flight_time_on": ["flight with gravity moon"],
    "acceleration_frictionless": ["acceleration with friction zero"],
    "speed_if_elastic": ["speed after A hit B with A and B elastic"],
    "period_if_longer": ["period with A length 3"],
    "period_if_heavier": ["period with A mass 3"],
    "range_if_faster": ["range with A speed 3"],
    "bounce_if_higher": ["greatest height after A bounce with A height 3"],
    "will_hit": ["whether A hit B next"],
    "will_pot": ["whether A enter R next"],
    "stop_time": ["when A stop next", "when A stop"],
    "slide_further": ["distance next"],
    "landing_place": ["where x at A bounce next", "where x at A bounce"],
    "landing_time": ["when A bounce next", "when A bounce"],
    "potted": ["whether A enter R"],
    "which_potted": ["which ? enter any", "which ? enter R"],
    "potted_without": ["whether A enter R without C"],
    "fell": ["whether A fall"],
    "which_fell": ["which ? fall"],
    "fell_without": ["whether A fall without C"],
    "falls_if_removed": ["whether A fall remove B"],
}
NAMES = {"A": "red ball", "B": "blue ball", "C": "green ball"}
SLOTS = {slot: f"the {name}" for slot, name in NAMES.items()} | {"R": "a pocket", "T": "0.8", "K": "3"}
SLOTS |= {"G": "the Moon", "N": "second"}
# Ways to write the same query, and the one that is compared.
SAME = {
    r" unit .*": "",
    r"0\.8( s| secs?| seconds?)?\b": "T",
    r"\[pockets?\]": "R",
    r"hit \[(floor|ground)\]|land": "bounce",
    r"first (?=A bounce)": "",
    r"B (hit|stick|and) A": r"A \1 B",
    r"(?<!with)(?<!whether)(?<!before)(?<!after)(?<!second)(?<!when)(?<!times)(?<!at)(?<!to) A\b": "",
}


def scene():
    from physicsformer.data.scene import Place

    square = ((5, 5), (6, 5), (6, 6))
    fixed, regions = (Place(name="floor", points=square),), (Place(name="pocket", points=square),)
    return scene_of(tuple(map(body, NAMES.values())), fixed=fixed, regions=regions)


def question(wording):
    return wording.format(**SLOTS)


def is_right(meaning, query):
    """Whether the query is the meaning's own, but for its unit."""
    text = str(query)
    for slot, name in NAMES.items():
        text = text.replace(f"[{name}]", slot)
    for pattern, instead in SAME.items():
        text = re.sub(pattern, instead, text)
    return text in QUERIES[meaning]
