// The page: the list of models, the switches, and the stream of changes. The address holds the model's path after "#".

import { Camera } from "./camera.js";
import { Model } from "./gltf.js";
import { sunOf } from "./lighting.js";
import { Renderer } from "./renderer.js";
import { buildScene } from "./scene.js";
import { axesOf } from "./state.js";

const listLimit = 300, problemLimit = 20;
const $ = (selector) => document.querySelector(selector);
const encode = (path) => path.split("/").map(encodeURIComponent).join("/");
const count = (n, one, many) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const canvas = $("canvas"), camera = new Camera(canvas, redraw);
const chosen = new Map(); // the switches that the user has set, which outlast a reload
let renderer, models = [], status = { errors: [], warnings: [] }, failure, shownPath, previewLight, frame, latestLoad = 0;

function wantedPath() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1); // a name with a bare "%"
  }
}

function redraw() {
  frame ??= requestAnimationFrame(() => {
    frame = undefined;
    if (renderer?.scene) renderer.draw(camera, $("#daylight").checked);
  });
}

function showProblems() {
  const block = (className) => (text) => element("pre", { className }, `${className}: ${text}`);
  const blocks = [
    ...(status.errors.length > 0 || !failure ? status.errors : [failure]).map(block("error")),
    ...[...status.warnings, ...renderer?.scene?.model.notes ?? []].map(block("warning")),
  ];
  const more = blocks.splice(problemLimit).length;
  $("#problems").replaceChildren(...blocks, ...more ? [element("pre", {}, `and ${more} more`)] : []);
}

function showModels() {
  const filter = $("#filter").value.toLowerCase(), wanted = wantedPath();
  const found = models.filter(({ path }) => path.toLowerCase().includes(filter));
  const link = ({ path }) => element("a", { href: `#${encode(path)}`, title: path, ariaCurrent: path === wanted ? "page" : null }, path);
  const section = (title, list) => list.length === 0 ? [] : [
    element("h3", {}, title),
    ...list.slice(0, listLimit).map(link),
    ...list.length > listLimit ? [element("p", {}, `and ${list.length - listLimit} more`)] : [],
  ];
  $("#models").replaceChildren(
    ...section("Worlds", found.filter(({ world }) => world)),
    ...section("Models", found.filter(({ world }) => !world)),
    ...found.length === 0 ? [element("p", {}, models.length > 0 ? "Nothing matches." : "This level cooks no model.")] : [],
  );
}

function showScene(model) {
  const axes = axesOf(model.json);
  const state = new Map(axes.map(({ key, values, start }) => [key, values.includes(chosen.get(key)) ? chosen.get(key) : start]));
  const scene = buildScene(model, new Map([...state, ["cook.level", status.level], ["cook.profile", status.profile]]));
  (renderer ??= new Renderer(canvas)).show(scene);
  const button = (key, value) => element("button", {
    type: "button", name: key, value, ariaPressed: String(state.get(key) === value),
    onclick() {
      chosen.set(key, value);
      showScene(model);
      [...$("#axes").querySelectorAll("button")].find((other) => other.name === key && other.value === value).focus();
    },
  }, value || "none");
  $("#axes").replaceChildren(...axes.flatMap(({ key, values }) => [
    element("span", {}, key),
    element("div", { role: "group", ariaLabel: key }, ...values.map((value) => button(key, value))),
  ]));
  $("#counts").textContent = `${count(scene.entities, "entity", "entities")} · ${count(scene.triangles, "triangle", "triangles")}`;
  $("#daylight").checked = previewLight ?? !sunOf(scene);
  redraw();
}

// load keeps the last good scene if it fails, and the camera if the model is the same.
async function load() {
  const path = wantedPath(), ticket = ++latestLoad;
  if (!path) return;
  try {
    const model = await Model.load(new URL(`/${encode(path.replace(/^\/+/, ""))}`, location));
    if (ticket !== latestLoad) return;
    showScene(model);
    if (path !== shownPath) camera.frame(renderer.scene.box);
    [shownPath, failure] = [path, undefined];
    $("#title").textContent = path;
    document.title = `${path} · Galley`;
  } catch (error) {
    if (ticket === latestLoad) failure = error.message;
  }
  showProblems();
}

async function listModels() {
  try {
    models = await (await fetch("models")).json();
  } catch {
    return; // the stream shows that the server has gone, and asks again when it is back
  }
  const first = models.find(({ world }) => world) ?? models[0];
  if (first && !wantedPath()) location.replace(`#${encode(first.path)}`);
  showModels();
}

function frameScene() {
  if (renderer?.scene) camera.frame(renderer.scene.box);
  redraw();
}

const events = new EventSource("events");
events.addEventListener("open", () => {
  listModels();
  load();
});
events.addEventListener("error", () => Object.assign($("#link"), { className: "", textContent: "The server is not running" }));
events.addEventListener("status", ({ data }) => {
  status = JSON.parse(data);
  if (status.level) $("#config").textContent = `${status.profile} · ${status.level}`;
  $("#link").className = status.ok ? "good" : "bad";
  $("#link").textContent = status.ok ? "Live" : count(status.errors.length, "error", "errors");
  showProblems();
});
events.addEventListener("change", ({ data }) => {
  const { changed, removed, affected } = JSON.parse(data);
  if ([...changed, ...removed].some((path) => /\.gl(b|tf)$/i.test(path))) listModels();
  if ([...affected, ...removed].includes(wantedPath())) load();
});

addEventListener("hashchange", () => {
  showModels();
  load();
});
new ResizeObserver(redraw).observe(canvas);
canvas.addEventListener("keydown", ({ key }) => key.toLowerCase() === "f" && frameScene());
canvas.addEventListener("webglcontextlost", (event) => event.preventDefault()); // which lets it be restored
canvas.addEventListener("webglcontextrestored", () => {
  renderer = undefined;
  load();
});
$("#frame").onclick = frameScene;
$("#filter").oninput = showModels;
$("#daylight").onchange = ({ target }) => {
  previewLight = target.checked;
  redraw();
};
