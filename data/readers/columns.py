"""The names that trackers give to columns."""

import re
from collections.abc import Mapping, Sequence

from physicsformer.core.errors import UserError, nearest
from physicsformer.data.readers.recording import Columns

WORDS = ("color", "material", "shape", "size")
_AXIS = (
    "{0} position_{0} pos_{0} {0}_position {0}_pos c{0} {0}c center_{0} centre_{0} centroid_{0} {0}_center {0}_centre"
)
_AXIS += " {0}_centroid {0}_coord {0}_coordinate location_{0} loc_{0} p{0} {0}m"

# Of two names for one column, the earlier wins.
NAMES = {
    "scene": "scene scene_index scene_id",
    "frame": "frame frame_id frame_index frame_idx frame_number frame_num frame_no frame_nr frames slice step coords",
    "time": "time t timestamp seconds secs sec position_t elapsed",
    "object": "object track_id tracker_id track particle object_id obj_id obj identity individual id object_name name "
    "label ball body",
    **{axis: _AXIS.format(axis) for axis in "xyz"},
    "left": "left bb_left bbox_left bbox_x xmin x_min x1",
    "top": "top bb_top bbox_top bbox_y ymin y_min y1",
    "right": "right xmax x_max x2",
    "bottom": "bottom ymax y_max y2",
    "width": "width bb_width bbox_width bbox_w w",
    "height": "height bb_height bbox_height bbox_h h",
    "angle": "angle theta rotation",
    "radius": "radius",
    "diameter": "diameter",
    "mass": "mass",
    "color": "color colour",
    **{word: word for word in WORDS[1:]},
}
UNITS = "px|pixels?|mm|cm|m|um|s|sec|seconds|ms|rad|deg|degrees"
FACTORS = {("time", "ms"): 1e-3, ("angle", "deg"): 0.017453292519943295, ("angle", "degrees"): 0.017453292519943295}
_UNIT = re.compile(rf"\s*[(\[]\s*([^)\]]*?)\s*[)\]]$|[_ /.]({UNITS})$")
_PAIRED = [re.compile(r"(?P<name>.+?)(?:[ _.:/-]+|(?<=\d))(?P<axis>[xy])", re.IGNORECASE)]
_PAIRED += [re.compile(r"(?P<axis>[xy])(?:[ _.:/-]+|(?=\d))\{?(?P<name>.+?)\}?", re.IGNORECASE)]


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


def find_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """For each of our names that the `header` has in some form, the places that have it."""
    spelled = [name.lower() for name in header]
    keys = ["" if name in chosen.values() else _key(name) for name in spelled]
    found = {ours: [k for k, name in enumerate(spelled) if name == theirs] for ours, theirs in chosen.items()}
    for ours, names in NAMES.items():
        if ours not in chosen and (key := next((key for key in map(_key, names.split()) if key in keys), None)):
            exact = [k for k, name in enumerate(spelled) if name == ours and keys[k]]
            found[ours] = exact or [k for k, other in enumerate(keys) if other == key]
    return {ours: places for ours, places in found.items() if places}


def find_pairs(header: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The places of each object's x and y, in a header such as `cue_x, cue_y, red_x, red_y` or `x1, y1, x2, y2`."""
    places: dict[str, dict[str, int]] = {}
    for k, name in enumerate(header):
        if match := next(filter(None, (form.fullmatch(_UNIT.sub("", name[:200])) for form in _PAIRED)), None):
            places.setdefault(match["name"].replace("_", " "), {})[match["axis"].lower()] = k
    return {name: (axes["x"], axes["y"]) for name, axes in places.items() if len(axes) == 2}


def unit_factor(ours: str, name: str) -> float:
    """To seconds or radians, from the unit in a name such as `time (ms)`."""
    match = _UNIT.search(name.lower())
    return FACTORS.get((ours, match[1] or match[2]), 1.0) if match else 1.0


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", name[:200]))
