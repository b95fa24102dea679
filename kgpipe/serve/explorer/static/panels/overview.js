// The main panel before an entity is chosen. Its counts and lists all follow the filters.

import { filters } from "../address.js";
import { counted, dot, el, heading, link, named, note, number, pagedFrom, remark, tabs, text } from "../elements.js";
import { ask } from "../server.js";
import { factRow } from "./rows.js";
import { withheldClaims } from "./withheld.js";

export async function overviewPanel(state, unfiltered) {
  const isFiltered = state.min || state.relation;
  const graph = await (isFiltered ? ask("overview", filters(state)) : unfiltered);
  const contents = { conflicts: () => conflicts(state, graph), withheld: () => withheldClaims(state, null, graph.withheld) };
  const tab = Object.hasOwn(contents, state.tab) ? state.tab : null;
  const figure = (count, label) => el("li", {}, el("strong", {}, number(count)), note(label));
  return [
    heading(text(graph.name)),
    note(`Built ${graph.created?.slice(0, 10)} with the model `, text(graph.model)),
    el("ul", { class: "figures" }, figure(graph.documents, "documents"), figure(graph.entities, "entities"), figure(graph.facts, "facts")),
    isFiltered && remark(`Of ${counted((await unfiltered).facts, "fact")} in all. `, link({ min: 0, relation: null }, {}, "Clear the filters")),
    tabs(tab, [
      [null, "Overview"],
      ["conflicts", `Conflicts (${number(graph.conflicts)})`],
      (graph.withheld > 0 || tab === "withheld") && ["withheld", `Withheld (${number(graph.withheld)})`],
    ]),
    tab ? await contents[tab]() : state.relation ? await relation(state, graph) : summary(graph),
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

async function relation(state, graph) {
  if (!graph.facts) return remark("No facts pass the filters.");
  return [el("h2", {}, "Most telling first"), await pagedFrom("facts", filters(state), graph.facts, factRow)];
}

async function conflicts(state, graph) {
  if (!graph.conflicts) return remark("There are none to show.");
  return [
    remark("These cannot all be true, or a document denies them. Marking one right defeats its rivals."),
    el("div", { class: "spaced all-conflicts" }, await pagedFrom("conflicts", filters(state), graph.conflicts, factRow)),
  ];
}
