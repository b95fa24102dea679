// The main panel for one entity.

import { at, filters, followMerge, go } from "../address.js";
import { counted, dot, el, failure, fill, heading, link, named, note, number, outsideLink, paged, pagedFrom, remark, tabs, text } from "../elements.js";
import { documentTarget, mark, pairTarget, verdicts } from "../marks.js";
import { picker } from "../search.js";
import { ask } from "../server.js";
import { mergesTab } from "./merges.js";
import { factRow, passageCard } from "./rows.js";
import { withheldClaims } from "./withheld.js";

const ALIASES_AT_FIRST = 8;

export async function entityPanel(state) {
  const { entity, groups, links, dated, withheld } = await ask("entity", { id: state.entity, ...filters(state) });
  followMerge(state.entity, entity.id);
  const contents = {
    timeline: () => timeline(entity, dated, state),
    withheld: () => withheldClaims(state, entity.id, withheld),
    documents: () => documents(entity),
    merges: () => mergesTab(entity),
  };
  const tab = Object.hasOwn(contents, state.tab) ? state.tab : null;
  const total = groups.reduce((sum, group) => sum + group.total, 0);
  return [
    heading(text(entity.name)),
    note(dot(entity), `${entity.type} · `, text(entity.id)),
    aliases(entity.aliases),
    entity.same_as.map((match) => remark("Same as ", outsideLink(match))),
    actions(entity),
    tabs(tab, [
      [null, `Facts (${number(total)})`],
      (dated > 0 || tab === "timeline") && ["timeline", `Timeline (${number(dated)})`],
      (withheld > 0 || tab === "withheld") && ["withheld", `Withheld (${number(withheld)})`],
      ["documents", `Documents (${number(entity.doc_count)})`],
      ["merges", "Why merged"],
    ]),
    tab ? await contents[tab]() : facts(entity, groups, links, state),
  ];
}

function aliases(names) {
  const chip = (name) => el("li", {}, link({ tab: "merges" }, { title: "Why it has this name" }, text(name)));
  const rest = names.slice(ALIASES_AT_FIRST).map(chip);
  function unfold() {
    more.replaceWith(...rest);
    rest[0].firstChild.focus();
  }
  const more = el("li", {}, el("button", { class: "more", onclick: unfold }, `${rest.length} more`));
  const chips = [names.slice(0, ALIASES_AT_FIRST).map(chip), rest.length > 0 && more];
  return names.length > 0 && el("ul", { class: "aliases", "aria-label": "Also called" }, chips);
}

function actions(entity) {
  const slot = el("div", {});
  const action = (label, onEntity) => {
    const button = el("button", { onclick: () => picker(slot, label, { except: entity.id, onEntity, opener: button }) }, `${label}…`);
    return button;
  };
  async function merge(other) {
    try {
      await mark(pairTarget(entity, other), true);
      fill(slot, remark("Marked as the same as ", named(other), ` (${counted(other.doc_count, "document")}). `, link(at({ view: "corrections" }), {}, "Apply it…")));
    } catch (error) {
      fill(slot, failure(error));
    }
  }
  return [el("div", { class: "actions" }, action("Connect to", ({ id }) => go(at({ entity: entity.id, to: id }))), action("Merge with", merge)), slot];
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
  return [
    !groups.length && noFacts(state),
    groups.toSorted((one, other) => one.ranks[0] - other.ranks[0]).map(block),
    links.length > 0 && [el("h2", {}, "Related, but not the same"), el("ul", {}, links.map(related))],
  ];
}

function noFacts(state) {
  if (state.min || state.relation) return remark("No facts pass the filters. ", link({ min: 0, relation: null }, {}, "Clear them"));
  return remark("No facts were found about it. ", link({ tab: "documents" }, {}, "See where it is mentioned"));
}

async function timeline(entity, total, state) {
  function row(fact) {
    const isDate = !fact.object.id && /(date|gYear|gYearMonth)$/.test(fact.object.kind);
    const element = factRow(fact);
    element.prepend(el("time", {}, isDate ? fact.object.name : (fact.valid_from ?? fact.valid_to ?? "undated")));
    return element;
  }
  return el("div", { class: "timeline spaced" }, await pagedFrom("timeline", { id: entity.id, ...filters(state) }, total, row));
}

function documents(entity) {
  const split = (source) => entity.doc_count > 1 && verdicts(documentTarget(entity, source.doc_id), { wrong: "Split off" });
  return pagedFrom("mentions", { id: entity.id }, entity.doc_count, (passage) => passageCard(passage, { footer: split(passage.document) }));
}
