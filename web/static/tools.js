// The marking tools. Each takes so many clicks, and writes them into the marks, which are a scene file's content.
// `add` returns the entry that it made, whose first field then takes the focus.

const FLAT = 0.06; // a line of less slope than this is level, or upright

export const TOOLS = {
  object: {
    label: "Object",
    needsFilm: true,
    hints: ["Click the middle of an object, in any frame that shows it clearly."],
    add: (marks, [at], { frame }) => append(marks, "objects", { object: unused(marks, "object"), at, frame }),
  },
  scale: {
    label: "Scale",
    isStill: true,
    hints: ["Click one end of something whose length you know.", "Click its other end."],
    add: (marks, [from, to]) => (marks.scale = { from, to }),
  },
  corners: {
    label: "Table",
    isStill: true,
    hints: ["first", "second", "third", "last"].map(
      (nth) => `Go round a rectangle whose size you know, such as a table seen at a slant: click its ${nth} corner.`,
    ),
    add: (marks, corners) => (marks.scale = { corners, size: ["", ""] }),
  },
  wall: {
    label: "Floor, wall",
    isStill: true,
    hints: ["Click one end of a floor, a ramp or a wall.", "Click its other end."],
    add: (marks, line) => append(marks, "fixed", { name: surfaceName(marks.view, line), line }),
  },
  pocket: {
    label: "Pocket",
    isStill: true,
    hints: ["Click the middle of a pocket or a goal.", "Click its rim."],
    add(marks, [center, rim], { rounded }) {
      const radius = rounded(Math.hypot(rim[0] - center[0], rim[1] - center[1]));
      return append(marks, "regions", { name: unused(marks, "pocket"), center, radius, swallows: true });
    },
  },
  link: {
    label: "String, spring",
    isStill: true,
    needsObject: true,
    hints: ["Click the point from which a string, a rod or a spring holds an object."],
    add: (marks, [to], { names }) => append(marks, "links", { object: names.at(-1), kind: "string", to }),
  },
  correct: {
    label: "Correction",
    needsFilm: true,
    needsObject: true,
    hints: ["Go to a frame where a track is wrong, and click the object."],
    add(marks, [at], { frame, corrected }) {
      const object = marks.objects[corrected];
      const others = (object.corrections ?? []).filter((correction) => correction.frame !== frame);
      const isFirstClick = at && (!object.at || frame === (object.frame ?? 0));
      if (isFirstClick) Object.assign(object, { at, frame });
      else object.corrections = [...others, { frame, at }].sort((a, b) => a.frame - b.frame);
    },
  },
};

function append(marks, key, entry) {
  (marks[key] ??= []).push(entry);
  return entry;
}

function unused({ objects = [], regions = [] }, noun) {
  const names = [...objects.map((entry) => entry.object), ...regions.map((entry) => entry.name)];
  let number = 1;
  while (names.includes(`${noun} ${number}`)) number += 1;
  return `${noun} ${number}`;
}

function surfaceName(view, [[x0, y0], [x1, y1]]) {
  const slope = Math.abs((y1 - y0) / (x1 - x0));
  if (view !== "side" || slope > 1 / FLAT) return "wall";
  return slope < FLAT ? "floor" : "ramp";
}
