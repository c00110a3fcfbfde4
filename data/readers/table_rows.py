"""A table of tracks, however it is laid out, as one row for each object in each frame, under our names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from physicsformer.core.errors import UserError
from physicsformer.data.readers import layouts
from physicsformer.data.readers.columns import chosen_names, key_of
from physicsformer.data.readers.context import Declared
from physicsformer.data.readers.delimited import no_column
from physicsformer.data.readers.layouts import BOX_SIDES, CLOCK, REMARKS, Layout
from physicsformer.data.readers.points import Places, centre, is_derived
from physicsformer.data.readers.problems import Checks
from physicsformer.data.readers.quantities import Quantities
from physicsformer.data.readers.recording import Columns
from physicsformer.data.readers.sheet import Sheet, plain_name
from physicsformer.data.readers.sources import Table, open_table

LIKELY = 0.6  # DeepLabCut's own cut-off for a point's likelihood
LINKED_IDS = ("trackid", "trackerid", "track", "particle", "trajectory")  # empty for a spot that is in no track


def read_rows(table: Table, columns: Columns | None, names: Sequence[str] = ()) -> tuple[Sheet, Declared]:
    """The `header` is still the table's. `names` are for objects that it does not name."""
    chosen = chosen_names(columns)
    sheet = open_table(table, partial(layouts.lacks, chosen=chosen), names)
    layout = layouts.find_layout(sheet, chosen, names)
    if "object" not in chosen and _only_remarks(sheet, layout):
        layout = layouts.find_layout(sheet, chosen | {"object": "none"}, names)
    quantities = Quantities(sheet, [pair for point in layout.points for pair in point.items()])
    layout = replace(
        layout, objects={name: [_framed(quantities, part) for part in parts] for name, parts in layout.objects.items()}
    )
    values = _values(quantities, layout)
    blocks = []
    for name, parts in layout.objects.items():
        tables = [_point(quantities, layout, part, values) for part in parts]
        blocks.append(_merged(tables).assign(object=plain_name(name)) if name else _merged(tables))
    rows = pd.concat(blocks) if len(blocks) > 1 else blocks[0]
    rows = _usable(replace(sheet, cells=rows), layout, quantities.warnings)
    angles = [point["angle"] for point in layout.points if "angle" in point]
    if "angle" in rows and not quantities.unit_of(angles[0], "rad") and _may_be_degrees(rows):
        remedy = "call their column 'angle (deg)' or 'angle (rad)'"
        quantities.warnings.append(f"the angles are not used, since they may be degrees; {remedy}")
        rows = rows.drop(columns="angle")
    axes = [axis for axis in "xy" if axis in rows]
    declared = Declared(
        unit=quantities.unit,
        of_picture=layout.of_picture,
        frame_time=quantities.frame_time,
        axes="xy" if len(axes) == 2 else "x" if "x" in axes else "y",
        warnings=tuple(dict.fromkeys((*sheet.warnings, *layout.warnings, *quantities.warnings))),
    )
    along = {axis: 0 * rows[axes[0]].abs() for axis in "xy" if axis not in axes}
    return replace(sheet, cells=rows.assign(**along)), declared


def _only_remarks(sheet: Sheet, layout: Layout) -> bool:
    """Whether what seems to name the objects only marks stretches of one track, as "before" and "after" do."""
    point = layout.points[0]
    clock, place = point.get("frame", point.get("time")), point.get("object")
    if clock is None or place is None or key_of(sheet.header[place]) not in REMARKS or not sheet.cells[clock].is_unique:
        return False
    labels = sheet.names(place).codes
    changes = np.diff(labels) != 0
    if key_of(sheet.header[place]) == "id" and not changes.all():
        return False
    axes = [sheet.numbers(point[axis], np.inf) for axis in ("x", "y", "left", "top") if axis in point]
    steps = np.nan_to_num(np.linalg.norm(np.diff(axes), axis=0))
    if not changes.any():
        return bool(labels[0] < 0)
    # Two objects that take turns jump at every change, and are back where they were after the next.
    strides = np.nan_to_num(np.linalg.norm(np.subtract([a[2:] for a in axes], [a[:-2] for a in axes]), axis=0))
    usual = steps[~changes].max() if changes.mean() < 0.5 else np.median(strides) if len(strides) else 0
    return bool(
        np.median(steps[changes]) <= (3 if changes.mean() < 0.5 else 0.75) * usual
        and (steps[changes] <= 5 * usual).all()
    )


def _framed(quantities: Quantities, places: Places) -> Places:
    """A time in the unit "frames" is a frame."""
    if "time" not in places or not quantities.counts_frames(places["time"]):
        return places
    return {"frame": places["time"]} | {ours: place for ours, place in places.items() if ours != "time"}


def _values(quantities: Quantities, layout: Layout) -> dict[tuple[str, int], Any]:
    """Every column that is used, read once, with all the faults that they have."""
    checks, values = Checks(), {}
    for ours, place in dict.fromkeys(pair for point in layout.points for pair in point.items()):
        with checks.one():
            try:
                values[ours, place] = quantities.read(ours, place)
            except UserError as error:
                if ours != "time" or "frame" not in layout.points[0]:
                    raise
                quantities.warnings.append(f"the times are not used: {error}")
    checks.require_passed()
    return values


def _point(
    quantities: Quantities, layout: Layout, places: Places, values: Mapping[tuple[str, int], Any]
) -> pd.DataFrame:
    sheet = quantities.sheet
    own = {ours: column for ours, place in places.items() if (column := values.get((ours, place))) is not None}
    if "x" in own and "y" in own:
        for axis, other in ("xy", "yx"):
            sheet.refuse(np.isnan(own[axis]) & ~np.isnan(own[other]), places[axis], f"though {other} is given")
    if "frame" not in own and "time" not in own:
        own["frame"] = _counted(quantities, layout, places)
    if "left" in own:  # an object is the disc in the middle of its box
        own.setdefault("width", own.get("right", 0) - own["left"])
        own.setdefault("height", own.get("bottom", 0) - own["top"])
        own |= {"x": own["left"] + own["width"] / 2, "y": own["top"] + own["height"] / 2}
    if "width" in own:
        own.setdefault("diameter", (own["width"] + own["height"]) / 2)
    if "diameter" in own:
        own.setdefault("radius", own.pop("diameter") / 2)
    if (likelihood := own.pop("likelihood", None)) is not None:
        own |= {axis: np.where(likelihood < LIKELY, np.nan, own[axis]) for axis in "xyz" if axis in own}
    return pd.DataFrame({ours: own[ours] for ours in own if ours not in BOX_SIDES}, index=sheet.cells.index)


def _counted(quantities: Quantities, layout: Layout, places: Places) -> np.ndarray:
    """With no frames or times, each line is a frame, unless some other column might be the clock."""
    sheet, used = quantities.sheet, {k for point in layout.points for k in point.values()}
    others = [name for k, name in enumerate(sheet.header) if k not in used and name and not is_derived(name)]
    if "object" in places or (others and not quantities.frame_time):
        raise no_column(sheet.header_place, ["frame or time"])
    lines = np.asarray(sheet.cells.index - sheet.cells.index[0])
    return lines / max(np.gcd.reduce(lines), 1)


def _merged(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """An animal is at the centre of its parts."""
    if len(parts) == 1:
        return parts[0]
    rows, axes = parts[0].reset_index(drop=True), [axis for axis in "xyz" if all(axis in part for part in parts)]
    points, centres = np.stack([part[axes].to_numpy() for part in parts]), np.full((len(rows), len(axes)), np.nan)
    moments = rows["frame" if "frame" in rows else "time"].to_numpy()
    animals = [pd.factorize(rows[key])[0] if key in rows else np.zeros(len(rows)) for key in ("scene", "object")]
    for own in rows.groupby(animals).indices.values():
        ordered = own[np.argsort(moments[own], kind="stable")]
        centres[ordered] = centre(points[:, ordered])
    return parts[0].assign(**dict(zip(axes, centres.T, strict=True)))


def _may_be_degrees(rows: pd.DataFrame) -> bool:
    """Whether an object starts further round than a turn of radians, or keeps turning too fast to be followed."""
    if not 2 * np.pi + 0.1 < rows["angle"].abs().max() <= 360:
        return False
    ordered = rows.dropna(subset="angle").sort_values("frame" if "frame" in rows else "time", kind="stable")
    objects = ordered.groupby(list(rows.columns.intersection(["scene", "object"])))["angle"]
    return bool(objects.first().abs().max() > 2 * np.pi + 0.1 or objects.diff().abs().quantile(0.9) > np.pi / 2)


def _usable(sheet: Sheet, layout: Layout, warnings: list[str]) -> pd.DataFrame:
    """Without the rows that the tracker itself disowns. Every other must say what it is of, and when."""
    rows, place = sheet.cells, layout.points[0].get("object")
    rows = rows.assign(object=rows.get("object", "1")).astype({"object": "category"})
    seen = rows["x" if "x" in rows else "y"].notna().to_numpy()
    clock = [ours for ours in CLOCK if ours in rows]
    unlinked = (rows["object"].isna() | (rows["object"] == "-1")).to_numpy() & (place is not None)
    disowned = {"have a confidence of 0": np.asarray(rows.pop("confidence") == 0) if "confidence" in rows else False}
    if place is not None and ("left" in layout.points[0] or key_of(sheet.header[place]) in LINKED_IDS):
        if unlinked.all() and rows.duplicated(clock).any():
            sheet.refuse(unlinked, "object", "so these are detections; link them into tracks")
        disowned["are in no track"] = unlinked
        rows = rows.assign(object=pd.Categorical(["1"] * len(rows))) if unlinked.all() else rows
    elif place is None and len(layout.objects) == 1 and rows[seen].drop_duplicates().duplicated(clock).mean() > 0.4:
        raise no_column(sheet.header_place, ["object"])
    kept = seen | rows[[*clock, "object"]].notna().all(axis=1).to_numpy()
    for cause, marked in disowned.items():
        if np.any(marked) and not np.all(marked):
            first = f"{sheet.unit} {rows.index[np.argmax(marked)]}"
            warnings.append(f"rows that {cause} are left out: {np.sum(marked)}, the first at {first}")
            kept &= ~np.asarray(marked)
    if (rows := rows[kept]).empty:
        raise UserError(f"{sheet.source}: no row has a position")
    if "frame" in rows and "time" in rows and rows["time"].isna().any():
        warnings.append(f"the times are not used, since {sheet.unit} {rows['time'].isna().idxmax()} has none")
        rows = rows.drop(columns="time")
    for ours in rows.columns.intersection([*CLOCK, "object"]):
        replace(sheet, cells=rows).refuse(rows[ours].isna().to_numpy(), ours, "but every row needs one")
    return rows.astype(dict.fromkeys(rows.columns.intersection(["scene", "frame"]), np.int64))
