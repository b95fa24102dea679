// Draws what the address asks for, and redraws only the parts whose share of it has changed.

import { current, filters, go } from "./address.js";
import { Drawing } from "./drawing.js";
import { counted, el, failure, number } from "./elements.js";
import { entityPanel } from "./entity.js";
import { closeButton, evidencePanel } from "./evidence.js";
import { overviewPanel } from "./overview.js";
import { startSearch } from "./search.js";
import { ask } from "./server.js";

const $ = (id) => document.getElementById(id);
const overview = ask("overview");
let stars = []; // the expanded entities, each with the facts drawn for it

const drawing = new Drawing($("drawing"), {
  onNode: expand,
  // An arrow may stand for several facts: each click opens the next.
  onEdge: (ids) => go({ fact: ids[(ids.indexOf(current().fact) + 1) % ids.length] }),
});

// A part of the page that loads when its key changes, and drops an answer that comes too late.
function part(element, load, show, fail) {
  let wanted;
  return async (state, ...keyParts) => {
    const key = JSON.stringify(keyParts);
    if (key === wanted) return;
    wanted = key;
    element.setAttribute("aria-busy", true);
    const finish = await load(state).then((result) => () => show(result, state), (error) => () => fail(error));
    if (key !== wanted) return;
    finish();
    element.setAttribute("aria-busy", false);
    markChosen();
  };
}

function fill(element, ...children) {
  element.replaceChildren(...el("div", {}, children).childNodes);
  element.scrollTop = 0;
}

const updateSubject = part(
  $("subject"),
  async (state) => (state.entity ? entityPanel(state) : overviewPanel(state, await overview)),
  (panel) => {
    fill($("subject"), panel);
    document.title = `${$("subject").querySelector("h1").textContent} · kgpipe`;
  },
  (error) => fill($("subject"), failure(error)),
);

const updateEvidence = part(
  $("evidence"),
  async (state) => state.fact && evidencePanel(state.fact),
  (panel) => fill($("evidence"), closeButton(), panel),
  (error) => fill($("evidence"), closeButton(), failure(error)),
);

const updateDrawing = part(
  $("drawing"),
  async (state) => (state.open.length ? { stars: await neighbourhoods(state) } : ask("map", filters(state))),
  (answer) => {
    stars = answer.stars ?? [];
    if (answer.stars) drawing.showStars(stars);
    else drawing.showFacts(answer.facts);
    $("caption").textContent = answer.facts?.length ? answer.caption : "There is nothing to draw.";
  },
  (error) => {
    drawing.showStars((stars = []));
    $("caption").textContent = error.message;
  },
);

async function neighbourhoods(state) {
  const star = (id) => ask("neighbours", { id, clicks: state.open.filter((other) => other === id).length, ...filters(state) });
  return (await Promise.all([...new Set(state.open)].map(star))).filter(({ centre }) => centre);
}

function expand(id) {
  const star = stars.find(({ centre }) => centre.id === id);
  const { open } = current();
  go({ entity: id, open: star && star.facts.length === star.total ? open : [...open, id], tab: null });
}

function caption({ centre, facts, total }) {
  const drawn = facts.length < total ? `${number(facts.length)} of ` : "";
  return `${centre.name}: ${drawn}${counted(total, "fact")} with other entities${drawn && ". Click it for more."}`;
}

function markChosen() {
  const { entity, fact } = current();
  document.querySelectorAll("[data-fact]").forEach((row) => row.classList.toggle("chosen", row.dataset.fact === fact));
  drawing.mark(entity, fact);
  const star = stars.find(({ centre }) => centre.id === entity);
  if (star) $("caption").textContent = caption(star);
}

function showFilters({ min, relation }) {
  $("min").value = min;
  $("min-shown").value = min.toFixed(2);
  $("min-shown").classList.toggle("active", min > 0);
  $("relation").value = relation ?? "";
  $("relation").classList.toggle("active", Boolean(relation));
}

function update() {
  const state = current();
  showFilters(state);
  $("evidence").hidden = !state.fact;
  $("collapse").hidden = state.open.length < 2;
  updateSubject(state, state.entity, state.tab, filters(state));
  updateDrawing(state, state.open, filters(state));
  updateEvidence(state, state.fact);
  markChosen();
}

startSearch($("search"), $("matches"));
$("min").addEventListener("input", () => showFilters({ ...current(), min: $("min").valueAsNumber }));
$("min").addEventListener("change", () => go({ min: $("min").valueAsNumber }));
$("relation").addEventListener("change", () => go({ relation: $("relation").value }));
$("fit").addEventListener("click", () => drawing.fit());
$("collapse").addEventListener("click", () => go({ open: [] }));
document.addEventListener("keydown", (event) => event.key === "Escape" && current().fact && go({ fact: null }));
window.addEventListener("hashchange", update);
update();

const { relations, types } = await overview;
const byLabel = [...relations].sort((one, other) => one.label.localeCompare(other.label));
$("relation").append(...byLabel.map(({ key, label }) => el("option", { value: key }, label)));
$("legend").append(...types.map(({ label, kind }) => el("li", {}, el("span", { class: `dot ${kind}` }), label)));
showFilters(current());
