// The page. The server keeps a workspace for each file or example, and this tab remembers which ones are its own.

import * as answers from "./answers.js";
import { button, byId, html, refill } from "./dom.js";
import { Editor } from "./editor.js";
import { Gone, request } from "./server.js";

const POLL_MS = 250;
const MOST_UPLOADS = 4; // that a tab keeps open

const visit = JSON.parse(sessionStorage.getItem("visit")) ?? { examples: {}, uploads: [], current: null };
const editor = new Editor(() => send("PUT", "/marks", editor.marks));
let site; // the examples and the limits
let state = null; // of the current workspace, as the server last told it
let shown = null; // the exchange that is on show; null for the latest
let local = { problems: [], work: null }; // what the server cannot tell
let timer;

const address = (path = "") => `workspaces/${visit.current}${path}`;
const remember = () => sessionStorage.setItem("visit", JSON.stringify(visit));

// Talking to the server

async function send(method, path, body) {
  const id = visit.current;
  try {
    const told = await request(method, address(path), body);
    if (id === visit.current) adopt(told);
  } catch (error) {
    if (id === visit.current) fail(error);
  }
}

function fail(error) {
  if (error instanceof Gone) forget(visit.current);
  local = { problems: [error.message], work: null };
  if (state) state.work = null;
  render();
}

function forget(id) {
  visit.uploads = visit.uploads.filter((upload) => upload.id !== id);
  visit.examples = Object.fromEntries(Object.entries(visit.examples).filter(([, own]) => own !== id));
  if (id === visit.current) visit.current = state = null;
  remember();
}

function adopt(told) {
  const before = state?.id === told.id ? state : null;
  state = told;
  if (!before) {
    shown = null;
    byId("editor").open = Boolean(told.film);
    byId("options").open = false;
    for (const field of byId("option-fields").querySelectorAll("[name]")) field.value = told.options[field.name] ?? "";
    if (told.film) editor.stage.open(told.film);
  }
  if (before?.revision !== told.revision) editor.open(told.marks, Boolean(told.film));
  if (told.tracks && before?.tracks !== told.tracks) loadTracks(told);
  if (told.problems.length && !told.film) byId("options").open = true;
  clearTimeout(timer);
  if (told.work || told.is_suggesting) timer = setTimeout(() => send("GET", "/state"), POLL_MS);
  render();
  if (told.problems.length && !before?.problems.length) byId("problems").scrollIntoView({ block: "nearest" });
}

async function loadTracks({ id, tracks }) {
  const response = await fetch(tracks);
  if (!response.ok) return; // the scene was opened again meanwhile, and its new tracks will be told of
  const { sheet, objects } = await response.json();
  if (state?.id !== id) return;
  if (!state.film) editor.stage.open(sheet);
  editor.showTracks(objects);
}

// What a visitor does

function leave(work) {
  clearTimeout(timer);
  visit.current = state = null;
  local = { problems: [], work };
  byId("question").value = "";
  render();
}

async function enter(id) {
  visit.current = id;
  local.work = null;
  remember();
  await send("GET", "/state");
}

async function openExample(name) {
  leave(null);
  if (visit.examples[name]) await enter(visit.examples[name]);
  if (state) return;
  local.problems = [];
  await enter((visit.examples[name] = (await request("POST", `workspaces?${new URLSearchParams({ example: name })}`)).id));
}

// One that is too large is refused by its size alone, so it is not sent.
const parcel = (file) => [
  new URLSearchParams({ name: file.name, size: file.size }),
  file.size > site.most_bytes ? new Blob() : file,
];

async function openFiles(files) {
  const isYaml = (file) => /\.ya?ml$/i.test(file.name);
  const sceneFile = files.find(isYaml) ?? (files.length > 1 ? files.find((file) => /\.json$/i.test(file.name)) : null);
  const sources = files.filter((file) => file !== sceneFile);
  if (sources.length > 1) throw new Error("Give one video or one tracks file at a time, with its scene file if it has one.");
  if (!sources.length && !visit.uploads.some(({ id }) => id === visit.current)) {
    throw new Error(`${sceneFile.name} is a scene file. Give it together with its video or its tracks.`);
  }
  for (const source of sources) {
    leave({ label: `Sending ${source.name}` });
    const [query, body] = parcel(source);
    const { id } = await request("POST", `workspaces?${query}`, body);
    visit.uploads.push({ id, name: source.name });
    for (const old of visit.uploads.splice(0, visit.uploads.length - MOST_UPLOADS)) {
      request("DELETE", `workspaces/${old.id}`).catch(() => {});
    }
    await enter(id);
  }
  if (sceneFile) await addSceneFile(sceneFile);
  else if (state && !state.film) await open();
}

async function addSceneFile(file) {
  const [query, body] = parcel(file);
  await send("PUT", `/scene-file?${query}`, body);
  await open();
}

function open() {
  local.problems = [];
  return send("POST", "/open");
}

function ask(question) {
  if (!question.trim()) return;
  if (!state) return fail(new Error("No scene is loaded. Drop a file here, or choose an example."));
  const after = shown;
  [shown, local.problems] = [null, []];
  byId("question").value = "";
  send("POST", "/ask", [question, after]).then(() => byId("reply").scrollIntoView({ block: "nearest" }));
}

// Showing the state

function render() {
  const { fit, exchanges = [] } = state ?? {};
  const index = shown ?? exchanges.length - 1;
  const exchange = exchanges[index];
  const picture = exchange && !exchange.refusal ? exchange.picture : fit?.picture;
  const show = (k) => {
    shown = k;
    render();
  };
  renderScenes();
  refill(byId("problems"), [...local.problems, ...(state?.problems ?? [])], answers.problemList);
  refill(byId("warnings"), fit?.warnings ?? [], answers.warningList);
  renderMarking();
  refill(byId("suggestions"), fit?.suggestions ?? [], (questions) => answers.questionButtons(questions, ask));
  byId("suggestions").ariaBusy = String(Boolean(state?.is_suggesting));
  byId("question").placeholder = exchange?.answers ? "Follow up, or ask anew" : "Ask about this scene";
  answers.showReply(exchange, fit?.warnings ?? [], ask);
  answers.showPicture(picture);
  answers.showHistory(exchanges, index, show);
  answers.showPhysics(fit);
  answers.showDownloads({
    Tracks: state?.tracks && address("/tracks.csv"),
    "Scene file": state?.has_scene_file && address("/scene.yaml"),
    Picture: picture && `${picture.address}.png`,
    Animation: picture && `${picture.address}.gif`,
    Answers: exchanges.some((each) => each.answers) && address("/answers.json"),
  });
  renderWork(local.work ?? state?.work);
}

function renderScenes() {
  const chip = (label, id, onclick) => button(label, onclick, { "aria-pressed": String(Boolean(id) && id === visit.current) });
  const reopen = (id) => {
    leave(null);
    enter(id);
  };
  byId("schemas").value = site.schemas.find((name) => visit.current && visit.examples[name] === visit.current) ?? "";
  refill(byId("scenes"), visit, () => [
    site.examples.map((name) => chip(name, visit.examples[name], () => openExample(name).catch(fail))),
    visit.uploads.map(({ id, name }) => chip(name, id, () => reopen(id))),
  ]);
}

function renderMarking() {
  byId("editor").hidden = !(state?.film || state?.tracks);
  byId("options").hidden = !state;
  if (!state) return;
  for (const field of byId("option-fields").querySelectorAll("[data-for=tracks]")) field.hidden = Boolean(state.film);
  byId("no-scene-file").hidden = !state.scene_file;
  byId("no-scene-file").textContent = `Remove ${state.scene_file}`;
  const isUnmarked = state.film && !editor.marks.objects?.length;
  byId("track").textContent = isUnmarked ? "Find what moves" : state.film ? "Track" : "Apply";
  byId("track-note").textContent = state.is_changed && !isUnmarked ? "Or just ask: the marks are applied first." : "";
}

function renderWork(work) {
  byId("work").hidden = !work;
  byId("stop").hidden = work?.share == null;
  if (byId("work-label").textContent !== (work?.label ?? "")) byId("work-label").textContent = work?.label ?? "";
  if (work?.share == null) byId("work-share").removeAttribute("value");
  else byId("work-share").value = work.share;
}

// Starting

function listen() {
  const submitted = (act) => (event) => {
    event.preventDefault();
    act();
  };
  const chosen = (act) => ({ target }) => {
    const files = [...target.files];
    target.value = ""; // so that the same file can be chosen again
    if (files.length) act(files).catch(fail);
  };
  byId("schemas").append(...site.schemas.map((name) => html("option", { value: name }, name.replaceAll("_", " "))));
  byId("schemas").onchange = ({ target }) => target.value && openExample(target.value).catch(fail);
  byId("files").onchange = chosen(openFiles);
  byId("scene-file").onchange = chosen(([file]) => addSceneFile(file));
  byId("no-scene-file").onclick = () => {
    byId("scene-file").focus();
    send("DELETE", "/scene-file").then(open);
  };
  byId("ask").onsubmit = submitted(() => ask(byId("question").value));
  byId("option-fields").onsubmit = submitted(open);
  byId("option-fields").oninput = ({ target }) =>
    target.name && send("PUT", "/options", Object.fromEntries(new FormData(target.form)));
  byId("track").onclick = open;
  byId("stop").onclick = () => {
    byId("track").focus();
    send("POST", "/stop");
  };
  byId("enlarge").onclick = ({ target }) => (target.ariaPressed = String(document.body.classList.toggle("enlarged")));
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.add("ready");
  };
  document.ondragleave = () => byId("drop").classList.remove("ready");
  document.ondrop = (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    byId("drop").classList.remove("ready");
    openFiles([...event.dataTransfer.files]).catch(fail);
  };
}

site = await request("GET", "site");
byId("question").maxLength = site.most_letters;
listen();
if (visit.current) await enter(visit.current);
if (!state) await openExample(site.examples[0]).catch(fail);
