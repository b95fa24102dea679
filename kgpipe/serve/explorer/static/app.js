// Shows what the address asks for, and redraws only the parts whose share of it has changed.

import { amend, at, beside, current, filters, go, visiting } from "./address.js";
import { $, counted, el, failure, fill, isTyping, link } from "./elements.js";
import { markMap, updateMap } from "./map.js";
import { forgetApplied, marks, showMarks } from "./marks.js";
import { answersPanel, pathsPanel } from "./panels/answers.js";
import { auditPanel } from "./panels/audit.js";
import { correctionsPanel } from "./panels/corrections.js";
import { entityPanel } from "./panels/entity.js";
import { documentPanel, evidencePanel } from "./panels/evidence.js";
import { overviewPanel } from "./panels/overview.js";
import { reviewPanel } from "./panels/review.js";
import { mainPanel, sidePanel } from "./parts.js";
import { startSearch } from "./search.js";
import { ask, watchGraph } from "./server.js";
import { storeFor } from "./storage.js";

const VIEWS = new Map([["review", reviewPanel], ["audit", auditPanel], ["corrections", correctionsPanel]]);
let overview = ask("overview");

const updateMain = mainPanel((state) => {
  if (VIEWS.has(state.view)) return VIEWS.get(state.view)(state);
  if (state.q) return answersPanel(state);
  if (state.entity) return state.to ? pathsPanel(state) : entityPanel(state);
  return overviewPanel(state, overview);
});
const updateSide = sidePanel((state) => (state.doc ? documentPanel(state.doc, state.entity) : evidencePanel(state.fact)));

function update() {
  const state = { ...current(), isRevisit: history.state === "visited" };
  history.replaceState("visited", "");
  showFilters(state);
  updateSide(state);
  updateMain(state, state.view, state.q, state.entity, state.to, state.tab, filters(state), state.view === "corrections" && marks());
  updateMap(state);
  markChosen();
}

function markChosen() {
  const state = current();
  document.querySelectorAll("[data-fact]").forEach((row) => row.classList.toggle("chosen", row.dataset.fact === state.fact));
  [...VIEWS.keys()].forEach((view) => $(view).setAttribute("aria-current", view === state.view));
  $("corrections").textContent = marks().length ? `Corrections (${marks().length})` : "Corrections";
  markMap(state);
  showMarks();
}

function showFilters({ min, relation }) {
  $("min").value = min;
  $("min-shown").value = min.toFixed(2);
  $("min-shown").classList.toggle("active", min > 0);
  $("relation").value = relation ?? "";
  $("relation").classList.toggle("active", Boolean(relation));
}

async function showGraph(news) {
  const { relations, types } = await overview;
  const byLabel = relations.toSorted((one, other) => one.label.localeCompare(other.label));
  fill($("relation"), [{ key: "", label: "all" }, ...byLabel].map(({ key, label }) => el("option", { value: key }, label)));
  fill($("legend"), types.map(({ label, kind }) => el("li", {}, el("span", { class: `dot ${kind}` }), label)));
  showFilters(current());
  const applied = await forgetApplied();
  notify([news, applied && `The graph now has ${counted(applied, "correction")} of yours.`].filter(Boolean).join(" "));
}

function notify(message) {
  const dismiss = el("button", { class: "more", onclick: () => notify("") }, "Dismiss");
  fill($("notice"), message && [el("span", {}, message), dismiss]);
}

function start({ location }) {
  storeFor(location);
  watchGraph(() => {
    overview = ask("overview");
    update();
    showGraph("The graph was rebuilt, and this page shows the new one.").catch((error) => notify(error.message));
  });
  fill($("views"), [["review", "Review"], ["audit", "Audit"], ["corrections", "Corrections"]].map(([view, label]) => link(at({ view }), { id: view }, label)));
  startSearch($("search"), $("matches"), { onEntity: ({ id }) => go(visiting(id)), onQuestion: (q) => go(at({ q })) });
  $("min").addEventListener("input", () => showFilters({ ...current(), min: $("min").valueAsNumber }));
  $("min").addEventListener("change", () => amend({ min: $("min").valueAsNumber }));
  $("relation").addEventListener("change", () => go({ relation: $("relation").value }));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !$("evidence").hidden) go(beside());
    if (event.key === "/" && !isTyping(event)) {
      event.preventDefault();
      $("search").focus();
    }
  });
  window.addEventListener("hashchange", update);
  window.addEventListener("marks", update);
  window.addEventListener("drawn", markChosen);
  update();
  if ($("search").value) $("search").dispatchEvent(new Event("input")); // typed while the page loaded
  return showGraph();
}

overview.then(start).catch((error) => fill($("subject"), failure(error)));
