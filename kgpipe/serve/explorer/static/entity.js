// The left panel for one entity.

import { address, filters } from "./address.js";
import { confidence, counted, dot, el, factRow, link, named, note, number, outsideLink, paged, remark, tabs, text } from "./elements.js";
import { passageCard } from "./evidence.js";
import { ask } from "./server.js";

const ALIASES_AT_FIRST = 8;

export async function entityPanel(state) {
  const { entity, groups, links } = await ask("entity", { id: state.entity, ...filters(state) });
  if (entity.id !== state.entity) {
    const open = state.open.map((id) => (id === state.entity ? entity.id : id));
    location.replace(address({ entity: entity.id, open })); // the bookmark's id was merged into this one
  }
  const tab = ["documents", "merges"].includes(state.tab) ? state.tab : null;
  const total = groups.reduce((sum, group) => sum + group.total, 0);
  return [
    el("h1", {}, text(entity.name)),
    note(dot(entity), `${entity.type} · `, text(entity.id)),
    aliases(entity.aliases),
    entity.same_as.map((match) => remark("Same as ", outsideLink(match))),
    tabs(tab, [[null, `Facts (${number(total)})`], ["documents", `Documents (${number(entity.doc_count)})`], ["merges", "Why merged"]]),
    tab === "documents" ? await documents(entity) : tab ? await merges(entity) : facts(entity, groups, links, state),
  ];
}

function aliases(names) {
  const chip = (name) => el("li", {}, text(name));
  const rest = names.slice(ALIASES_AT_FIRST);
  const unfold = () => more.replaceWith(...rest.map(chip));
  const more = el("li", {}, el("button", { class: "more", onclick: unfold }, `${rest.length} more`));
  const chips = [names.slice(0, ALIASES_AT_FIRST).map(chip), rest.length > 0 && more];
  return names.length > 0 && el("ul", { class: "aliases", "aria-label": "Also called" }, chips);
}

function facts(entity, groups, links, state) {
  const block = ({ predicate, label, incoming, total, facts: items }) =>
    el(
      "div",
      { class: "group" },
      el("h3", {}, el("span", {}, label, incoming && el("span", { class: "relation" }, " →\u00a0", text(entity.name))), total > 1 && el("span", { class: "note" }, number(total))),
      paged({
        items,
        total,
        draw: (fact) => factRow(fact, incoming ? fact.subject : fact.object),
        fetchFrom: (offset) => ask("group", { id: entity.id, min: state.min, relation: predicate, incoming: Number(incoming), offset }),
      }),
    );
  const related = ({ other, reason }) => el("li", { class: "row" }, dot(other), el("span", { class: "main" }, named(other), note(reason)));
  const incoming = groups.filter((group) => group.incoming);
  return [
    !groups.length && noFacts(state),
    groups.filter((group) => !group.incoming).map(block),
    incoming.length > 0 && [el("h2", {}, "Facts that point to it"), incoming.map(block)],
    links.length > 0 && [el("h2", {}, "Related, but not the same"), el("ul", {}, links.map(related))],
  ];
}

function noFacts(state) {
  if (state.min || state.relation) return remark("No facts pass the filters. ", link({ min: 0, relation: null }, {}, "Clear them"));
  return remark("No facts were found about it. ", link({ tab: "documents" }, {}, "See where it is mentioned"));
}

async function documents(entity) {
  const fetchFrom = (offset) => ask("mentions", { id: entity.id, offset });
  return paged({ items: await fetchFrom(0), total: entity.doc_count, draw: (passage) => passageCard(passage), fetchFrom });
}

async function merges(entity) {
  const answer = await ask("merges", { id: entity.id });
  if (!answer.total) return remark("Nothing was merged: all its mentions are in one document.");
  const titles = new Map(answer.titles);
  const title = (id) => el("i", {}, text(titles.get(id) ?? id));
  const card = (merge) =>
    el(
      "li",
      { class: "card merge" },
      el("div", { class: "row" }, el("span", { class: "main title" }, text(merge.name), " = ", text(merge.other_name)), confidence(merge.score)),
      el("p", {}, merge.reason),
      note(merge.count > 1 ? `${number(merge.count)} times, as in ` : "In ", title(merge.doc_id), " and ", title(merge.other_doc_id)),
    );
  const rest = answer.total - answer.merges.length;
  return [
    remark("The steps that joined its mentions across documents, the least certain first. A build's --corrections file overrules them."),
    el("ul", {}, answer.merges.map(card)),
    rest > 0 && remark(`The table “merges” has ${counted(rest, "more certain step")}.`),
  ];
}
