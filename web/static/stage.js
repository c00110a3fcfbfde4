// A frame of the film, or a blank sheet for tracks, with the tracks and the marks drawn on it.
// Points are in the file's own coordinates, which for a film are its pixels.

import { byId, svg } from "./dom.js";

const COLOURS = ["#22d3ee", "#ff8fd0", "#a3e635", "#c084fc", "#fb923c", "#60a5fa", "#facc15"];
const [SCALE, FIXED, REGION] = ["#34d399", "#e2e8f0", "#fbbf24"];
const MOST_CORNERS = 1500; // of a drawn track
const PLAY_MS = 40;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAGES = { PageUp: -1, PageDown: 1 };

// One that is in its name, made light enough to show on a frame; or else one of ours.
export function colourOf(name, index) {
  const said = name.split(" ").find((word) => /^[a-z]+$/i.test(word) && CSS.supports("color", word));
  return said ? `color-mix(in srgb, ${said} 60%, white)` : COLOURS[index % COLOURS.length];
}

export class Stage {
  frame = 0; // counted from the first
  #sheet = null; // {box, y_down, first_frame, frames, images}
  #tracks = [];
  #marks = {};
  #pending = [];
  #cross = [0.5, 0.5]; // as shares of the stage's width and height
  #playing = null;
  #element = byId("stage");

  constructor(onClick) {
    const click = () => onClick(this.#fromShares(this.#cross));
    this.#element.onclick = (event) => {
      const { left, top, width, height } = this.#element.getBoundingClientRect();
      this.#cross = [(event.clientX - left) / width, (event.clientY - top) / height];
      click();
    };
    this.#element.onkeydown = (event) => {
      if (event.key in ARROWS) this.#moveCross(ARROWS[event.key], event.shiftKey ? 16 : 1);
      else if (event.key in PAGES && !byId("slider").disabled) this.goTo(this.frame + PAGES[event.key]);
      else if (event.key === "Enter" || event.key === " ") click();
      else return;
      event.preventDefault();
    };
    byId("slider").oninput = (event) => this.goTo(event.target.valueAsNumber);
    byId("play").onclick = () => this.#play(!this.#playing);
    byId("frame").onload = () => this.#loadFrame();
    new ResizeObserver(() => this.#draw()).observe(this.#element);
  }

  open(sheet) {
    this.#sheet = sheet;
    this.#tracks = [];
    const [x0, y0, x1, y1] = sheet.box;
    this.#element.style.setProperty("--shape", (x1 - x0) / (y1 - y0));
    byId("slider").max = sheet.frames - 1;
    byId("frame").hidden = !sheet.images;
    this.#play(false);
    this.goTo(0);
  }

  showTracks(tracks) {
    this.#tracks = tracks;
    this.#draw();
  }

  showMarks(marks, pending) {
    [this.#marks, this.#pending] = [marks, pending];
    this.#draw();
  }

  // A hand-held camera drifts, and what stands still is given in the first frame's pixels.
  holdAtFirstFrame(held) {
    byId("slider").disabled = byId("play").disabled = held;
    if (held) {
      this.#play(false);
      this.goTo(0);
    }
  }

  goTo(frame) {
    if (!this.#sheet) return;
    byId("slider").value = this.frame = Math.max(0, Math.min(frame, this.#sheet.frames - 1));
    byId("frame-number").textContent = `frame ${this.#sheet.first_frame + this.frame}`;
    if (byId("frame").complete) this.#loadFrame();
    this.#draw();
  }

  // One image is asked for at a time, so that dragging the slider queues nothing up.
  #loadFrame() {
    const source = this.#sheet.images && `${this.#sheet.images}/${this.frame}`;
    if (source && byId("frame").getAttribute("src") !== source) byId("frame").src = source;
  }

  #play(playing) {
    clearInterval(this.#playing);
    const step = () => byId("frame").complete && this.goTo((this.frame + 1) % this.#sheet.frames);
    this.#playing = playing ? setInterval(step, PLAY_MS) : null;
    byId("play").textContent = playing ? "Pause" : "Play";
  }

  #moveCross(direction, pixels) {
    const size = [this.#element.clientWidth, this.#element.clientHeight];
    this.#cross = this.#cross.map((share, k) => Math.max(0, Math.min(share + (direction[k] * pixels) / size[k], 1)));
    this.#draw();
  }

  #fromShares([across, down]) {
    const [x0, y0, x1, y1] = this.#sheet.box;
    const point = [x0 + across * (x1 - x0), y0 + (this.#sheet.y_down ? down : 1 - down) * (y1 - y0)];
    return point.map((value) => this.rounded(value));
  }

  // To a few thousandths of the stage's width, which is finer than a click.
  rounded(value) {
    const [x0, , x1] = this.#sheet.box;
    return Number(value.toFixed(Math.max(0, Math.min(3 - Math.floor(Math.log10(x1 - x0)), 100))));
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#element;
    if (!this.#sheet || !width) return;
    const [x0, y0, x1, y1] = this.#sheet.box;
    const zoom = width / (x1 - x0);
    const pen = new Pen(([x, y]) => [(x - x0) * zoom, (this.#sheet.y_down ? y - y0 : y1 - y) * zoom], zoom, width);
    drawPlaces(pen, this.#marks);
    this.#drawObjects(pen);
    pen.line(this.#pending, SCALE, "dashed");
    this.#pending.forEach((point) => pen.dot(point, SCALE));
    const [x, y] = [this.#cross[0] * width, this.#cross[1] * height];
    const cross = svg("path", { class: "cross", d: `M${x} ${y}m-14 0h10m8 0h10m-14 -14v10m0 8v10` });
    byId("drawing").replaceChildren(...pen.shapes, ...pen.labels, cross);
  }

  #drawObjects(pen) {
    const clicked = this.#sheet.images ? (this.#marks.objects ?? []) : [];
    const tracks = this.#sheet.images && clicked.length !== this.#tracks.length ? [] : this.#tracks;
    const places = new Map();
    tracks.forEach(({ name, positions, radius }, i) => {
      const [called, stride] = [clicked[i]?.object ?? name, Math.ceil(positions.length / MOST_CORNERS)];
      pen.line(positions.filter((_, k) => k % stride === 0), colourOf(called, i), "thin");
      if (!positions[this.frame]) return;
      pen.circle(positions[this.frame], radius, colourOf(called, i));
      places.set(called, [positions[this.frame], radius, i]);
    });
    clicked.forEach((object, i) => {
      for (const click of [object, ...(object.corrections ?? [])]) {
        if (!click.at || (click.frame ?? 0) !== this.frame) continue;
        pen.dot(click.at, colourOf(object.object, i));
        if (!places.has(object.object)) places.set(object.object, [click.at, 0, i]);
      }
    });
    for (const [name, [point, radius, i]] of places) pen.label(point, name, colourOf(name, i), radius);
    for (const { object, to } of this.#marks.links ?? []) {
      if (to) pen.dot(to, FIXED);
      if (to && places.has(object)) pen.line([to, places.get(object)[0]], FIXED, "dashed");
    }
  }
}

function drawPlaces(pen, { scale, fixed = [], regions = [] }) {
  for (const [places, colour] of [[fixed, FIXED], [regions, REGION]]) {
    for (const { name, center, radius, line, outline } of places) {
      const points = line ?? (outline && [...outline, outline[0]]);
      if (points) pen.line(points, colour);
      else pen.circle(center, radius, colour);
      pen.label(center ?? middle(points[0], points[1]), name, colour, center ? radius : 0);
    }
  }
  const points = scale?.corners ?? (scale?.from && [scale.from, scale.to]);
  if (!points) return;
  pen.line(scale.corners ? [...points, points[0]] : points, SCALE, "dashed");
  points.forEach((point) => pen.dot(point, SCALE));
  (scale.size ?? [scale.length]).forEach((length, k) =>
    pen.label(middle(points[k], points[k + 1]), `${length || "?"} m`, SCALE, 0),
  );
}

const middle = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

class Pen {
  shapes = [];
  labels = [];

  constructor(place, zoom, width) {
    Object.assign(this, { place, zoom, width });
  }

  // A missing point leaves a gap.
  line(points, stroke, kind) {
    const d = points.map((point, k) => (point ? `${points[k - 1] ? "L" : "M"}${this.place(point)}` : "")).join("");
    this.shapes.push(svg("path", { d, stroke, class: kind }));
  }

  circle(centre, radius, stroke) {
    const [cx, cy] = this.place(centre);
    this.shapes.push(svg("circle", { cx, cy, r: Math.max(radius * this.zoom, 3), stroke }));
  }

  dot(centre, fill) {
    const [cx, cy] = this.place(centre);
    this.shapes.push(svg("circle", { cx, cy, r: 3.5, fill, class: "dot" }));
  }

  label(point, text, fill, radius) {
    const [x, y] = this.place(point);
    const [reach, margin] = [radius * this.zoom + 7, Math.min(3.8 * text.length + 4, this.width / 2)];
    const at = { x: Math.max(margin, Math.min(x, this.width - margin)), y: y < reach + 14 ? y + reach + 10 : y - reach };
    this.labels.push(svg("text", { ...at, fill }, text));
  }
}
