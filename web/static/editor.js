// Marking a scene: the choice of tool, the clicks so far, and a row of fields for each mark.

import { button, byId, html } from "./dom.js";
import { Stage, colourOf } from "./stage.js";
import { TOOLS } from "./tools.js";

const LINK_KINDS = ["string", "rod", "spring"];

export class Editor {
  marks = {};
  stage = new Stage((point) => this.#click(point));
  #isFilm = false;
  #trackedNames = [];
  #tool = "object";
  #clicks = [];
  #rows = new Map(); // by the entry that each one edits
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    for (const [name, { label }] of Object.entries(TOOLS)) {
      const choice = { type: "radio", name: "tool", value: name, class: "unseen", onchange: () => this.#choose(name) };
      byId("tools").append(html("label", {}, html("input", choice), label));
    }
    byId("view").onchange = (event) => this.#edited(() => (this.marks.view = event.target.value));
    byId("out-of-view").onclick = () => this.#click(undefined);
    byId("stage").addEventListener("keydown", (event) => event.key === "Escape" && this.#choose(this.#tool));
    byId("marks").onkeydown = (event) => {
      if (event.key === "Enter" && event.target.type === "text") byId("stage").focus();
    };
  }

  open(marks, isFilm) {
    [this.marks, this.#isFilm] = [marks, isFilm];
    byId("view").hidden = !isFilm;
    for (const choice of byId("view").elements) choice.checked = choice.value === marks.view;
    this.#list();
    this.#choose(isFilm ? "object" : "scale");
  }

  showTracks(tracks) {
    this.#trackedNames = tracks.map(({ name }) => name);
    this.stage.showTracks(tracks);
    if (!this.#isFilm) this.#list();
  }

  get #names() {
    return this.#isFilm ? (this.marks.objects ?? []).map(({ object }) => object) : this.#trackedNames;
  }

  #choose(name) {
    [this.#tool, this.#clicks] = [name, []];
    byId("tools").querySelector(`[value=${name}]`).checked = true;
    byId("correcting").hidden = name !== "correct";
    this.stage.holdAtFirstFrame(this.#isFilm && Boolean(TOOLS[name].isStill));
    this.#draw();
  }

  #click(point) {
    const tool = TOOLS[this.#tool];
    if (this.#clicks.push(point) < tool.hints.length) return this.#draw();
    const entry = tool.add(this.marks, this.#clicks.splice(0), {
      frame: this.stage.frame,
      names: this.#names,
      corrected: byId("corrected").selectedIndex,
      rounded: (value) => this.stage.rounded(value),
    });
    this.#restructured();
    const field = this.#rows.get(entry)?.querySelector("input, select");
    field?.focus({ preventScroll: true });
    field?.select?.();
  }

  #edited(change) {
    change();
    this.#draw();
    this.#onChange();
  }

  #restructured() {
    this.#edited(() => this.#list());
    if (TOOLS[this.#tool].needsObject && !this.#names.length) this.#choose("object");
  }

  #draw() {
    byId("hint").textContent = TOOLS[this.#tool].hints[this.#clicks.length];
    this.stage.showMarks(this.marks, this.#clicks);
  }

  #list() {
    const { objects = [], scale, fixed = [], regions = [], links = [] } = this.marks;
    this.#rows.clear();
    if (this.#isFilm) objects.forEach((object, i) => this.#objectRows(object, i));
    if (scale) this.#row("Scale", scale, this.#scaleFields(scale), () => delete this.marks.scale);
    for (const body of fixed) this.#row("Fixed", body, this.#text(body, "name", "Name of the fixed body"), fixed);
    for (const region of regions) this.#row("Region", region, this.#regionFields(region), regions);
    for (const link of links) {
      const fields = [this.#select(link, "kind", LINK_KINDS, "Kind of link"), "holds"];
      this.#row("Link", link, [...fields, this.#select(link, "object", this.#names, "Object that it holds")], links);
    }
    byId("marks").replaceChildren(...this.#rows.values());
    this.#offerNames();
  }

  #offerNames() {
    const chosen = Math.min(Math.max(byId("corrected").selectedIndex, 0), this.#names.length - 1);
    byId("corrected").replaceChildren(...this.#names.map((name) => new Option(name)));
    byId("corrected").selectedIndex = chosen;
    for (const choice of byId("tools").elements) {
      choice.parentElement.hidden = Boolean(TOOLS[choice.value].needsFilm) && !this.#isFilm;
      choice.disabled = Boolean(TOOLS[choice.value].needsObject) && !this.#names.length;
    }
  }

  #objectRows(object, index) {
    const { marks } = this;
    const linksOf = () => (marks.links ?? []).filter((link) => link.object === object.object);
    const [name, links] = [this.#text(object, "object", "Name of the object"), linksOf()];
    name.addEventListener("input", () => {
      for (const link of links) {
        const holds = this.#rows.get(link).querySelectorAll("select")[1];
        holds.options[index].text = link.object = name.value;
      }
      tint();
      this.#edited(() => this.#offerNames());
    });
    const mass = this.#text(object, "mass", "Mass in kilograms, if you know it", "mass?");
    const row = this.#row("Object", object, [name, mass, "kg"], () => {
      marks.links &&= marks.links.filter((link) => !linksOf().includes(link));
      marks.objects.splice(index, 1);
    });
    const tint = () => row.style.setProperty("--colour", colourOf(object.object, index));
    tint();
    for (const correction of object.corrections ?? []) {
      const words = `${correction.at ? "corrected at" : "out of view from"} frame ${correction.frame}`;
      const goTo = () => {
        this.#choose("correct");
        this.stage.goTo(correction.frame);
      };
      this.#row("", correction, button(words, goTo), object.corrections);
    }
  }

  #scaleFields(scale) {
    if (scale.corners) {
      const sides = ["first", "second"].map((nth, k) => this.#text(scale.size, k, `The ${nth} side in metres`, `${nth} side`));
      return [sides[0], "m by", sides[1], "m"];
    }
    return scale.from ? [this.#text(scale, "length", "Length in metres", "length"), "m"] : [`lengths are in ${scale}`];
  }

  #regionFields(region) {
    const onchange = (event) => this.#edited(() => (region.swallows = event.target.checked));
    const swallows = html("input", { type: "checkbox", checked: Boolean(region.swallows), onchange });
    return [this.#text(region, "name", "Name of the region"), html("label", {}, swallows, " swallows")];
  }

  // `from` is the list that holds the entry, or a function that takes the entry out.
  #row(kind, entry, fields, from) {
    const remove = () => {
      if (Array.isArray(from)) from.splice(from.indexOf(entry), 1);
      else from();
      this.#restructured();
      byId("stage").focus();
    };
    const remover = button("×", remove, { class: "remove", "aria-label": `Remove this ${kind.toLowerCase() || "correction"}` });
    this.#rows.set(entry, html("li", {}, html("span", { class: "kind" }, kind), fields, remover));
    return this.#rows.get(entry);
  }

  // What is typed goes to the server as it is. A field with a `placeholder` is for a number, and may be left empty.
  #text(entry, key, label, placeholder) {
    const oninput = ({ target }) => this.#edited(() => (entry[key] = placeholder && !target.value.trim() ? null : target.value));
    const kind = placeholder ? { placeholder, inputmode: "decimal", class: "number" } : { class: "name" };
    return html("input", { type: "text", value: String(entry[key] ?? ""), "aria-label": label, oninput, ...kind });
  }

  #select(entry, key, values, label) {
    const onchange = ({ target }) => {
      entry[key] = target.value;
      this.#restructured();
      this.#rows.get(entry).querySelector(`[aria-label="${label}"]`).focus();
    };
    const options = values.map((value) => new Option(value, undefined, false, value === entry[key]));
    return html("select", { "aria-label": label, onchange }, options);
  }
}
