// The replies, the picture of the one that is shown, the measured physics, and the downloads.

import { button, byId, html, refill } from "./dom.js";

export const problemList = (lines) =>
  lines.length > 0 && html("ul", { class: "problem" }, lines.map((line) => html("li", {}, line)));

export const warningList = (lines) =>
  lines.length > 0 && html("ul", { class: "warning" }, lines.map((line) => html("li", {}, line)));

export const questionButtons = (questions, ask) => questions.map((question) => button(question, () => ask(question)));

export function showReply(exchange, sceneWarnings, ask) {
  const { question, answers, refusal, is_stale } = exchange ?? {};
  refill(byId("reply"), [question, answers, refusal, is_stale], () => {
    if (!exchange) return [];
    const asked = html("p", { class: "asked" }, question, is_stale && html("small", {}, " (asked before the scene changed)"));
    const said = (text) => html("p", { class: "text" }, text[0].toUpperCase() + text.slice(1));
    if (answers) {
      const parts = answers.flatMap(({ text, reading, query }) => [
        said(text),
        html("p", { class: "note" }, `Read as: ${reading} `, query && html("code", {}, query)),
      ]);
      const warnings = new Set(answers.flatMap((answer) => answer.warnings).filter((line) => !sceneWarnings.includes(line)));
      return [html("div", { class: "answer" }, asked, parts), warningList([...warnings])];
    }
    if (!refusal) return html("div", { class: "answer waiting" }, asked, said("Working on it…"));
    const offers = html("div", { class: "chips" }, questionButtons(refusal.suggestions, ask));
    return html("div", { class: "problem" }, asked, said(refusal.text), offers);
  });
}

export function showHistory(exchanges, shown, show) {
  const rows = exchanges.map(({ question, answers, refusal }) => [
    question,
    (answers ?? [refusal]).map((reply) => reply?.text ?? "…").join(" "),
  ]);
  const row = ([question, reply], k) =>
    html("li", {}, button([html("strong", {}, question), reply], () => show(k), { "aria-current": String(k === shown) }));
  refill(byId("history"), [rows, shown], () =>
    rows.length > 1 && [html("h2", {}, "Your questions"), html("ol", { reversed: true }, rows.map(row).reverse())],
  );
}

// Each panel is cut from the one picture, so that they keep time when a narrow screen stacks them.
export function showPicture(picture) {
  byId("picture").hidden = !picture;
  refill(byId("panels"), picture ?? null, () => {
    animate(false);
    return picture?.titles.map((title, k, titles) => {
      const onload = ({ target }) => {
        target.style.aspectRatio = target.naturalWidth / titles.length / target.naturalHeight;
        byId("picture").removeAttribute("aria-busy");
      };
      const image = html("img", { alt: title, src: `${picture.address}.png`, "data-address": picture.address, onload });
      image.style.objectPosition = `${(100 * k) / Math.max(titles.length - 1, 1)}% 0`;
      return image;
    });
  });
}

function animate(playing) {
  byId("animate").ariaPressed = String(playing);
  byId("picture").ariaBusy = String(playing);
  for (const image of byId("panels").children) image.src = `${image.dataset.address}.${playing ? "gif" : "png"}`;
}

byId("animate").onclick = () => animate(byId("animate").ariaPressed !== "true");

export function showPhysics(fit) {
  byId("physics").hidden = !fit?.plot;
  byId("flat-note").hidden = Boolean(fit && !fit.plot);
  byId("units").textContent = fit?.units ?? "";
  const row = ([name, ...cells]) => html("tr", {}, html("th", { scope: "row" }, name), cells.map((cell) => html("td", {}, cell)));
  const heading = (name) => html("th", { scope: "col" }, name);
  refill(byId("physics"), fit ? [fit.properties, fit.plot] : null, () =>
    fit?.plot && [
      html("h2", {}, "The physics, read from the clip"),
      html("table", {}, html("thead", {}, html("tr", {}, fit.headings.map(heading))), html("tbody", {}, fit.properties.map(row))),
      fit.notes.map((note) => html("p", { class: "note" }, note)),
      html("img", { src: fit.plot, loading: "lazy", alt: "Each track against time, with its fit" }),
    ],
  );
}

export function showDownloads(addresses) {
  const links = Object.entries(addresses).filter(([, href]) => href);
  refill(byId("downloads"), links, () =>
    links.length > 0 && [html("span", {}, "Download"), links.map(([label, href]) => html("a", { href, download: true }, label))],
  );
}
