// The left panel before an entity is chosen.

import { filters } from "./address.js";
import { counted, dot, el, factRow, link, named, note, number, paged, remark, tabs, text } from "./elements.js";
import { ask } from "./server.js";

const PAGE = 50;

export async function overviewPanel(state, graph) {
  const tab = state.tab === "conflicts" ? state.tab : null;
  const figure = (count, label) => el("li", {}, el("strong", {}, number(count)), note(label));
  return [
    el("h1", {}, text(graph.name)),
    note(`Built ${graph.created?.slice(0, 10)} with the model `, text(graph.model)),
    el("ul", { class: "figures" }, figure(graph.documents, "documents"), figure(graph.entities, "entities"), figure(graph.facts, "facts")),
    tabs(tab, [[null, "Overview"], ["conflicts", `Conflicts (${number(graph.conflicts)})`]]),
    tab ? await conflicts(state) : state.relation ? await relation(state) : summary(graph),
  ];
}

function summary(graph) {
  const row = (mark, name, count) => el("li", { class: "row" }, mark, el("span", { class: "main" }, name), el("span", { class: "note" }, count));
  const section = (title, rows) => rows.length > 0 && [el("h2", {}, title), el("ul", {}, rows)];
  return [
    !graph.entities && remark("This graph has no entities."),
    section("Most mentioned", graph.most_mentioned.map((entity) => row(dot(entity), named(entity), counted(entity.doc_count, "document")))),
    section("Relations", graph.relations.map(({ key, label, count }) => row(null, link({ relation: key }, {}, label), counted(count, "fact")))),
    section("Rejected input", graph.rejects.map(({ label, count }) => row(null, label, number(count)))),
  ];
}

async function relation(state) {
  return [el("h2", {}, "Most confident first"), await factList("facts", state, "No facts pass the filters.")];
}

async function conflicts(state) {
  return [
    remark("These relations have one true value, but the documents give several. All are kept."),
    el("div", { class: "spaced all-conflicts" }, await factList("conflicts", state, "There are none to show.")),
  ];
}

async function factList(question, state, none) {
  const fetchFrom = (offset) => ask(question, { ...filters(state), offset });
  const items = await fetchFrom(0);
  if (!items.length) return note(none);
  return paged({ items, total: items.length < PAGE ? items.length : Infinity, draw: (fact) => factRow(fact), fetchFrom });
}
