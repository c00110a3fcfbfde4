"""Which of a table's columns hold what, for each object."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from physicsformer.core.errors import UserError
from physicsformer.data.readers.columns import ABSENT, find_columns, key_of, split_unit
from physicsformer.data.readers.delimited import no_column
from physicsformer.data.readers.points import (
    Places,
    is_derived,
    is_one_of_several,
    named_points,
    names_above,
    repeated_points,
    spelled_out,
)
from physicsformer.data.readers.sheet import Sheet
from physicsformer.data.readers.sources import Table as Table

CLOCK = ("scene", "frame", "time")
BOXES = (("left", "top", "width", "height"), ("left", "top", "right", "bottom"))
BOX_SIDES = {*BOXES[0], *BOXES[1]}
PICTURE_COLUMNS = {"particle", "trackid", "frameidx", "likelihood", "flag1", "slice", "slicen"}  # of image trackers
NOT_POSITIONS = ("Rotation", "Rigid Body Marker")  # over Motive's columns
REMARKS = ("label", "name", "id")  # may as well hold a note on each row of one object
_ALONE = {"x": r"(?i)(?<![a-z])(position|pos|displacement|distance)(?![a-z])", "y": r"(?i)\b(height|altitude)\b"}

Found = Mapping[str, list[int]]


@dataclass(frozen=True)
class Layout:
    """An object has one set of places, or one for each of its parts. It has no name where a column gives that."""

    objects: Mapping[str, Sequence[Places]]
    of_picture: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def points(self) -> list[Places]:
        return [part for parts in self.objects.values() for part in parts]


def lacks(header: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    """The columns that `header` would need to be that of plain tracks."""
    header = _unprefixed(header)
    found = find_columns(header, chosen).keys()
    points = [found, *named_points(header).values()]
    missing = [theirs for ours, theirs in chosen.items() if ours not in found and theirs not in (ABSENT, "z")]
    if not found & {"frame", "time"} and not chosen.keys() & {"frame", "time"}:
        missing.append("frame or time")
    if not any(found >= set(box) for box in BOXES):
        lacking = [[axis for axis in "xy" if axis not in point and axis not in chosen] for point in points]
        missing += sorted(lacking, key=len)[0]
    return missing


def find_layout(sheet: Sheet, chosen: Mapping[str, str], names: Sequence[str]) -> Layout:
    """`names` are the scene file's, for objects that the table does not name."""
    header = _with_an_axis(spelled_out(_unprefixed(_under_titles(sheet))), chosen)
    found, keys = find_columns(header, chosen), {key_of(split_unit(name)[0]) for name in header}
    if absent := [theirs for ours, theirs in chosen.items() if ours not in found and theirs not in (ABSENT, "z")]:
        raise UserError(f"{sheet.header_place}: --columns names {absent[0]!r}, but no column is called that")
    if "particle" in keys and "mass" not in chosen:  # trackpy's mass is a brightness
        found.pop("mass", None)
    sides = next((box for box in BOXES if found.keys() >= set(box)), ())
    if sides and "score" in keys:
        found = find_columns(header, {"confidence": "score"}) | found
    if "x" in found and "x" not in chosen and not _is_the_position(sheet, header, found, bool(sides)):
        found = {ours: places for ours, places in found.items() if ours not in ("x", "y", "z")}
    plain, named = repeated_points(found), _named(header, found, chosen)
    if sides and not plain and (found.keys() & {"object", "confidence"} or len(named) < 2):
        layout = Layout({"": [_single(sheet, found, sides)]}, of_picture=True)
    elif (
        "object" in found and (plain or named) and (len(plain) < 2 or key_of(header[found["object"][0]]) not in REMARKS)
    ):
        own = _single(sheet, found, _box_sides(sheet, found, chosen) if plain else ())
        layout = Layout({"": [own] if plain else [own | part for part in named.values()]})
    elif plain or named:
        layout = _side_by_side(replace(sheet, header=header), found, chosen, named, names)
    else:
        raise no_column(sheet.header_place, lacks(header, chosen) or ["y"])
    for point in layout.points:
        _require_plane(sheet, point, layout, chosen)
    return replace(layout, of_picture=layout.of_picture or bool(keys & PICTURE_COLUMNS))


def _is_the_position(sheet: Sheet, header: Sequence[str], found: Found, boxed: bool) -> bool:
    """Beside MOTChallenge's boxes, x is -1 throughout. Among SLEAP's nodes, `center.x` is one like the rest."""
    place, sleap = found["x"][0], "frame_idx" in header and "." in header[found["x"][0]]
    if boxed and sheet.cells[place].nunique() == 1:
        return False
    return ("object" in found and not sleap) or not is_one_of_several(header, place, surely=sleap)


def _under_titles(sheet: Sheet) -> list[str]:
    """Motion capture spreads a header over rows: the clock may be named above, and an X may be that of a rotation."""
    header = list(sheet.header)
    for row in sheet.titles:
        for k, (name, above) in enumerate(zip(sheet.header, row, strict=False)):
            if not name and row is sheet.titles[-1] and key_of(above) in CLOCK:
                header[k] = above
            elif name in ("X", "Y", "Z", "W") and above in NOT_POSITIONS:
                header[k] = f"rotation {name}"
    return header


def _unprefixed(header: Sequence[str]) -> Sequence[str]:
    """Logger Pro starts every name with that of its data set, and Capstone ends each with its run."""
    if len({name.rpartition(" Run #")[2] for name in header if name}) == 1:
        header = [name.partition(" Run #")[0] for name in header]
    prefixes = {name.partition(":")[0] if ":" in name else None for name in header if name}
    return (
        [name.partition(":")[2].strip() for name in header] if len(prefixes) == 1 and None not in prefixes else header
    )


def _with_an_axis(header: Sequence[str], chosen: Mapping[str, str]) -> Sequence[str]:
    """Motion along a line goes by other names, where there is no x or y."""
    for axis, words in _ALONE.items():
        if not (find_columns(header, chosen).keys() & {"x", "y", "left"} or named_points(header)):
            header = [re.sub(words, axis, name) for name in header]
    return header


def _named(header: Sequence[str], found: Found, chosen: Mapping[str, str]) -> dict[str, Places]:
    """`--columns y=z` and `z=none` hold for each point."""
    own = {k for axis in "xyz" for k in found.get(axis, ())}
    points = named_points(["" if k in own else name for k, name in enumerate(header)], beside_plain=bool(own))
    swaps = {ours: theirs for ours, theirs in chosen.items() if theirs in (ABSENT, "z")}
    return {
        name: {ours: k for ours, k in point.items() if ours not in (*swaps, *swaps.values())}
        | {ours: point[theirs] for ours, theirs in swaps.items() if theirs in point}
        for name, point in points.items()
    }


def _single(sheet: Sheet, found: Found, sides: Sequence[str]) -> Places:
    """The places of a table with one point to a row. A column may come twice, as pandas writes an index."""
    for ours in ("scene", "frame", "object", "x", "y"):
        first, *others = found.get(ours, [0])
        if any((sheet.cells[k].astype(str) != sheet.cells[first].astype(str)).any() for k in others):
            raise UserError(f"{sheet.header_place}: there are two columns called {ours}, and they differ")
    return {ours: places[0] for ours, places in found.items() if ours not in BOX_SIDES or ours in sides}


def _box_sides(sheet: Sheet, found: Found, chosen: Mapping[str, str]) -> Sequence[str]:
    """A width and a height give a size, once it is clear that x and y are the box's centre."""
    if not all(ours in found for ours in ("x", "y", "width", "height")) or found.keys() & {"radius", "diameter"}:
        return ()
    if not all(sheet.is_numeric(found[side][0]) for side in ("width", "height")):
        return ()
    x, y = (split_unit(sheet.header[found[axis][0]])[0] for axis in "xy")
    if "x" not in chosen and "left" not in found and not re.search(r"(?i)cent|^cx$|^xc$", x):
        remedy = f"pass --columns left={x},top={y} for the top left corner, or --columns x={x},y={y} for the centre"
        raise UserError(f"{sheet.header_place}: are {x} and {y} a corner of each box, or its centre? {remedy}")
    return ("width", "height")


def _side_by_side(
    sheet: Sheet, found: Found, chosen: Mapping[str, str], named: Mapping[str, Places], listed: Sequence[str]
) -> Layout:
    plain, warnings = repeated_points(found), list[str]()
    if len(plain) == 1 and named and all(name.isdigit() and name != "1" for name in named):  # Logger Pro's X, X 2
        names, points = ["1", *named], [plain[0], *named.values()]
    elif not plain or (len(plain) == 1 and len(named) > 1):
        names, points = list(named), list(named.values())
        if all(map(str.isdigit, names)) and sheet.header[0] == "Frame#":  # a .trc file names its markers above X1, X2
            names = names_above(sheet.titles, sheet.header, points) or names
    else:
        points = plain if len(plain) > 1 else [_single(sheet, found, _box_sides(sheet, found, chosen))]
        names = names_above(sheet.titles, sheet.header, points)
        if len(points) == 1 and not _is_a_name(sheet, names, listed):
            names = []
        names = names or [str(k + 1) for k in range(len(points))]
        warnings += [f"the columns of {name!r} are not read, since there is a plain x too" for name in named]
    if all(name.isdigit() for name in names) and len(listed) == len(names) and not set(names) & set(listed):
        names = list(listed)
    objects: dict[str, list[Places]] = {}
    for k, (name, point) in enumerate(zip(names, points, strict=True)):
        clock = {ours: found[ours][k if len(found[ours]) == len(points) else 0] for ours in CLOCK if ours in found}
        own = {ours: place for ours, place in point.items() if ours != "object"}
        objects.setdefault(name, []).append(own | clock)
    return Layout(objects, warnings=tuple(warnings))


def _is_a_name(sheet: Sheet, names: Sequence[str], listed: Sequence[str]) -> bool:
    """Whether the title over one object's columns is its name, as in Tracker's files and DeepLabCut's."""
    known = any(name.lower() in map(str.lower, listed) for name in names)
    return known or (bool(names) and sheet.header[0].lower() in ("t", "coords") and any(sheet.titles[-1:][0]))


def _require_plane(sheet: Sheet, point: Places, layout: Layout, chosen: Mapping[str, str]) -> None:
    """Tracks have one coordinate only if no other column could be the second."""
    if "left" in point or not (missing := [axis for axis in "xy" if axis not in point and chosen.get(axis) != ABSENT]):
        return
    used = {k for each in layout.points for ours, k in each.items() if ours != "z"}
    for k, name in enumerate(sheet.header):
        counter = not name or name.lower().startswith(("unnamed", "index")) or key_of(name) in CLOCK
        varies = k not in used and sheet.is_numeric(k) and sheet.cells[k].nunique() > 1
        if (varies and not counter and not is_derived(name)) or k == point.get("z"):
            axis, other = missing[0], "z" if k == point.get("z") else name[:40]
            remedy = f"if {other!r} is it, pass --columns {axis}={other}; if the motion is along a line, {axis}=none"
            raise UserError(f"{sheet.header_place}: no column called {axis}; {remedy}")
