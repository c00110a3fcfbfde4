"""The names that trackers give to columns, and the units that they write beside them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from physicsformer.core.errors import UserError, nearest
from physicsformer.data.readers.recording import Columns

WORDS = ("color", "material", "shape", "size")
ABSENT = "none"  # in `--columns`, for a column that is not to be read
_AXIS = (
    "{0} position_{0} pos_{0} {0}_position {0}_pos c{0} {0}c center_{0} centre_{0} centroid_{0} {0}_center {0}_centre"
)
_AXIS += " {0}_centroid {0}_coord {0}_coordinate location_{0} loc_{0} p{0} {0}m {0}_wcentroid"
_TIME_UNITS = "seconds secs sec milliseconds millis msec ms microseconds micros minutes"

# Of two names for one column, the earlier wins.
NAMES = {
    "scene": "scene scene_index scene_id",
    "frame": "frame frame_id frame_index frame_idx frame_number frame_num frame_no frame_nr frames slice slice_n "
    "step coords fnum",
    "time": f"time t timestamp {_TIME_UNITS} position_t elapsed elapsed_time time_elapsed datetime unix_time epoch "
    "epoch_time time_of_day clock video_time trial_time recording_time relative_time sim_time pts_time temps zeit "
    "tiempo tempo tijd",
    "object": "object track_id tracker_id track track_n tid particle trajectory object_id obj_id obj identity "
    "individual id object_name name label ball body",
    **{axis: _AXIS.format(axis) for axis in "xyz"},
    "left": "left bb_left bbox_left bbox_x xmin x_min x1 bx box_left xtl",
    "top": "top bb_top bbox_top bbox_y ymin y_min y1 by box_top ytl",
    "right": "right xmax x_max x2 xbr",
    "bottom": "bottom ymax y_max y2 ybr",
    "width": "width bb_width bbox_width bbox_w box_width box_w w",
    "height": "height bb_height bbox_height bbox_h box_height box_h h",
    "angle": "angle theta rotation",
    "radius": "radius",
    "diameter": "diameter",
    "mass": "mass",
    "likelihood": "likelihood",
    "confidence": "conf confidence",
    "color": "color colour",
    **{word: word for word in WORDS[1:]},
}
QUATERNION, EULER = ("qw", "qx", "qy", "qz"), ("roll", "pitch", "yaw")
HALVES, SIDES = (tuple(f"{size}_{axis}" for axis in "xyz") for size in ("half", "size"))
MOTION_COLUMNS = ("x", "y", "z", "vx", "vy", "vz", *QUATERNION, "wx", "wy", "wz")  # in the order of the state
OF_3D = {  # read only beside a z
    **{f"q{n}": f"q{n} quat_{n} quaternion_{n} orientation_{n} rotation_{n} rot_{n}" for n in "wxyz"},
    **{f"v{n}": f"v{n} vel_{n} velocity_{n} linear_velocity_{n}" for n in "xyz"},
    **{f"w{n}": f"w{n} spin_{n} omega_{n} angular_velocity_{n} ang_vel_{n}" for n in "xyz"},
    **{f"half_{n}": f"half_{n} h{n} half_extent_{n} half_size_{n}" for n in "xyz"},
    **{f"size_{n}": f"size_{n} side_{n} length_{n} dim_{n}" for n in "xyz"},
    **{name: name for name in (*EULER, "friction", "hinged")},
    "restitution": "restitution bounce",
    "fixed": "fixed static is_fixed is_static",
}
NAMES |= OF_3D
BASE_UNITS = {"time": "s", "angle": "rad", "mass": "kg", **dict.fromkeys(EULER, "rad")}  # a length's is "m"

# The words that are taken for a unit with no brackets around them. Inside brackets, any unit is.
BARE_UNITS = {
    "m": r"px|pix|pixels?|[mcnkuμ]?m|in|inch(es)?|ft|feet|microns?|(milli|centi|micro)?met(er|re)s?",
    "s": r"[mnuμ]?s(ecs?)?|(milli|micro|nano)-?(s|secs?|seconds?)|seconds?|min(ute)?s?|h|hrs?|hours?|days?|frames?",
    "rad": r"°|º|m?rads?|radians?|degs?|degrees?|turns?|revs?|revolutions?",
    "kg": r"[km]?g|(kilo)?grams?|lbs?|oz",
}
_BRACKETED = re.compile(r"\s*[(\[]\s*(?:in )?([^()\[\]]*?)\s*[)\]]")
_SUFFIXED = re.compile(r"(.+?)(?:(?:[ _]in)?[ _/.,:{<-]+|(?<=[a-z])(?=[A-Z])|(?=°))([^\W\d_]+|°)[.}>]?")


def key_of(name: str) -> str:
    """Without punctuation, or the `Run 1:` that data loggers put in front."""
    return re.sub(r"[\W_]", "", name.lower().rpartition(":")[2])


_KEYS = {ours: [key_of(name) for name in names.split()] for ours, names in NAMES.items()}
_OURS = {key: ours for ours, keys in _KEYS.items() for key in keys}


def chosen_names(columns: Columns | None) -> dict[str, str]:
    """What `--columns` says, from our names to the table's. A pair may be given either way round."""
    if isinstance(columns, str):
        pairs = [part.partition("=") for part in columns.split(",") if part.strip()]
        if bare := [ours for ours, equals, _ in pairs if not equals]:
            raise UserError(f"--columns {bare[0]}: expected pairs such as x=left,y=top")
        columns = {ours: theirs for ours, _, theirs in pairs}
    chosen: dict[str, str] = {}
    for pair in (columns or {}).items():
        ours, theirs = (str(name).strip().lower() for name in pair)
        if ours not in NAMES and theirs not in NAMES:
            raise UserError(f"--columns {ours}={theirs}: tracks have no column {ours!r}; {nearest(ours, NAMES)}")
        chosen |= {ours: theirs} if ours in NAMES else {theirs: ours}
    return chosen


def is_bare_unit(word: str, base: str = "") -> bool:
    """Of the kind of `base`, or of any."""
    return any(re.fullmatch(BARE_UNITS[kind], word.lower()) for kind in ([base] if base else BARE_UNITS))


@lru_cache(maxsize=4096)
def split_unit(heading: str, base: str = "") -> tuple[str, str]:
    """A column's name and its unit, from `time (ms)`, `x_cm` or `angleDeg`. By default, the name gives the `base`."""
    text = unicodedata.normalize("NFKC", heading[:200].replace("º", "°")).strip()
    for bracket in reversed(list(_BRACKETED.finditer(text))):
        if bracket.end() == len(text) or is_bare_unit(bracket[1]):
            return text[: bracket.start()] + text[bracket.end() :], bracket[1].lower().rstrip(".")
    if key_of(text) in _TIME_UNITS.split():
        return text, key_of(text)
    if match := _SUFFIXED.fullmatch(text):
        last = re.split(r"[\W_]", match[1])[-1]
        subscript = text.endswith("}") and match[2].isupper()  # Tracker's x_{M} is the x of M
        kind = base or BASE_UNITS.get(_OURS.get(key_of(match[1]), last.lower()), "m")
        if is_bare_unit(match[2], kind) and not subscript:
            return match[1], match[2].lower()
    return text, ""


def find_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """For each of our names that the `header` has in some form, the places that have it."""
    spelled, names = [name.lower() for name in header], [split_unit(name)[0].lower() for name in header]
    found = {
        ours: [k for k, name in enumerate(spelled if theirs in spelled else names) if name == theirs]
        for ours, theirs in chosen.items()
    }
    taken = {k for places in found.values() for k in places}
    keys = ["" if k in taken else _own_key(name) for k, name in enumerate(names)]
    for ours, known in _KEYS.items():
        wanted = ours not in chosen and (ours not in OF_3D or found.get("z"))
        if wanted and (key := next((key for key in known if key in keys), None)):
            places = [k for k, other in enumerate(keys) if other == key]
            found[ours] = [k for k in places if spelled[k] == ours] or _in_one_unit(header, places)
    return {ours: places for ours, places in found.items() if places}


def _own_key(name: str) -> str:
    """`Run 1: Time` is a time, but `red: x` is only the x of red."""
    return "" if ":" in name and _OURS.get(key_of(name)) not in ("time", "frame") else key_of(name)


def _in_one_unit(header: Sequence[str], places: list[int]) -> list[int]:
    """`x_px` beside `x_mm` is one thing twice, and the one that has a scale is read."""
    units = [split_unit(header[k])[1] for k in places]
    if not all(map(is_bare_unit, units)):
        return places
    best = next((unit for unit in units if not unit.startswith("p")), units[0])
    return [k for k, unit in zip(places, units, strict=True) if unit == best]
