"""Tables with columns for each of several points: objects side by side, or the parts of an animal."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from physicsformer.data.readers.columns import split_unit

Places = dict[str, int]  # in the header, by our names

_FIELD = r"(?P<field>(?i:[xyz]|angle|radius|diameter|likelihood))"
_FORMS = (
    re.compile(rf"(?P<name>.+?)(?:[ _.:/-]+|(?<=[\d)])|(?<=[a-z])(?=[A-Z])){_FIELD}"),
    re.compile(rf"{_FIELD}(?:[ _.,:/-]+|(?=\d)|(?<=[a-z])(?=[A-Z]))\{{?(?P<name>.+?)\}}?"),
)
_FILLER = re.compile(r"(?i)(?:^| )(?:position|pos|coordinate|coord),?(?= |$)")
_DERIVED = re.compile(
    r"(?i)\b(?:vel(?:ocity)?|speed|acc(?:el(?:eration)?)?|force|momentum|energy|err(?:or)?|std|sd|sigma|uncertainty"
    r"|residual|score|quality|flag\d*|smooth(?:ed)?|filtered|raw|pixels?|delta|diff|rotation)\b"
)
_SYMBOLS = re.compile(
    r"(?i)(?:^| )(?:[vapfd]|[vapfd] ?[xyz]|[kp]e) ?\d*$"
)  # v_x is a velocity beside an x, a_x alone is a's


def is_derived(heading: str) -> bool:
    """Whether a column is worked out from positions, as a velocity is, or says how good they are."""
    name = re.sub(r"[_.:{}]+", " ", split_unit(heading)[0]).strip()
    return bool(_DERIVED.search(name) or _SYMBOLS.search(name))


def named_points(header: Sequence[str], beside_plain: bool = False) -> dict[str, Places]:
    """In a header such as `cue_x, cue_y, red_x, red_y` or `x1, y1, x2, y2`. It may have a plain x too."""
    points: dict[str, Places] = {}
    for k, heading in enumerate(header):
        if match := next(filter(None, (form.fullmatch(split_unit(heading)[0]) for form in _FORMS)), None):
            name = _FILLER.sub("", match["name"].replace("_", " ")).strip()
            if name and not _DERIVED.search(name):
                points.setdefault(name, {}).setdefault(match["field"].lower(), k)
    stems = {*points, *[""] * beside_plain}
    real = (name for name in points if not (_SYMBOLS.search(name) and _SYMBOLS.sub("", name) in stems))
    return {name: points[name] for name in real if points[name].keys() & {"x", "y"}}


def spelled_out(header: Sequence[str]) -> Sequence[str]:
    """`Ax, Bx` and `xa, xb` as `A_x, B_x`. Without the second, `ax` is likelier an acceleration."""
    for form in (r"(?i)^(?P<name>[a-z])(?P<axis>[xyz])\b", r"(?i)^(?P<axis>[xyz])(?P<name>[a-z])\b"):
        named = [re.sub(form, r"\g<name>_\g<axis>", name) for name in header]
        if {"a_x", "a_y", "b_x", "b_y"} <= {split_unit(name)[0].lower() for name in named}:
            return named
    return header


def is_one_of_several(header: Sequence[str], place: int, surely: bool) -> bool:
    """Whether an x such as `c_x` or `center.x` is only that of one more named point, as beside `a_x` and `b_x`."""
    points = named_points(header)
    own = next((name for name, point in points.items() if point.get("x") == place), None)
    derived = _SYMBOLS if "v" in map(str.lower, points) else _DERIVED
    others = [name for name in points if name != own and not derived.search(name)]
    return own is not None and len(others) > (0 if surely or len(own) == 1 else 1)


def repeated_points(found: Mapping[str, list[int]]) -> list[Places]:
    """In a header such as `t, x, y, x, y`. A column is each point's own if there are as many of it."""
    count = max(len(found.get(axis, ())) for axis in "xy")
    return [{ours: places[k] for ours, places in found.items() if len(places) == count} for k in range(count)]


def names_above(titles: Sequence[Sequence[str]], header: Sequence[str], points: Sequence[Places]) -> list[str]:
    """What the rows over the header call each of the `repeated_points`; empty where they do not."""
    starts = [min(point[axis] for axis in "xy" if axis in point) for point in points]
    rows = {row[0].lower(): [*row, *[""] * len(header)] for row in titles if row}
    if parts := rows.get("bodyparts"):  # DeepLabCut's
        owners = rows.get("individuals", parts)
        return [parts[k] if owners[k] == "single" else owners[k] for k in starts]
    filled = [[cell for cell in row if cell] for row in titles if any(row)]
    rows_of_names = [row for row in titles if "Name" in row[:2]]  # Motive's
    over = [[row[k] for k in starts if k < len(row)] for row in (*rows_of_names, *titles[-1:])]
    options = [*filled[-1:], *over, [split_unit(header[k])[1] for k in starts]]  # Tracker's; in each; as in `x (red)`
    return next((names for names in options if len(set(filter(None, names))) == len(names) == len(points)), [])


def centre(parts: np.ndarray) -> np.ndarray:
    """[T, D], the mean of `parts` [P, T, D], whose rows are in order of time.

    A hidden part is put where it lay from the others when it was last and next seen, so that the mean does not jump.
    """
    seen, frames = ~np.isnan(parts[..., 0]), np.arange(parts.shape[1])
    first, *others = np.argsort(-seen.sum(axis=1), kind="stable")
    anchor, offsets = parts[first], {first: np.zeros(parts.shape[1:])}
    for k in others:
        if (both := seen[k] & ~np.isnan(anchor[:, 0])).any():
            offsets[k] = np.stack([np.interp(frames, frames[both], axis[both]) for axis in (parts[k] - anchor).T], -1)
            anchor = np.where(np.isnan(anchor), parts[k] - offsets[k], anchor)
    return np.mean([np.where(seen[k, :, None], parts[k], anchor + offset) for k, offset in offsets.items()], axis=0)
