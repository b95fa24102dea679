// The side panel: one fact and the text behind it, or one document.

import { confidence, counted, el, named, note, paged, remark, text } from "../elements.js";
import { factTarget, verdicts } from "../marks.js";
import { ask } from "../server.js";
import { factRow, origin, passageCard, period, quotation, titleOf } from "./rows.js";

export async function evidencePanel(id, { withVerdicts = true } = {}) {
  const fetchFrom = (offset) => ask("evidence", { id, offset });
  const [{ fact, meaning, rivals }, items] = await Promise.all([ask("fact", { id }), fetchFrom(0)]);
  const seen = fact.first_seen === fact.last_seen ? [fact.first_seen] : [fact.first_seen, fact.last_seen];
  const draw = (passage) => passageCard(passage, { fetchWhole: async () => (await ask("evidence", { id, whole: passage.document.doc_id }))[0] });
  const isAlike = (rival) => rival.subject.id === fact.subject.id && rival.predicate === fact.predicate;
  return [
    el(
      "p",
      { class: "claim" },
      el("mark", { class: "subject" }, named(fact.subject)), " ",
      el("span", { class: "relation", title: `${fact.predicate}: ${meaning}` }, `${fact.label} →`), " ",
      el("mark", { class: "object" }, named(fact.object)),
    ),
    fact.doc_count > 0
      ? el("p", { class: "note summary" }, confidence(fact.confidence), ` confidence, from ${counted(fact.doc_count, "document")}`)
      : note("A correction added it. No document states it."),
    note(fact.first_seen && `Seen ${seen.map((date) => date.slice(0, 10)).join(" to ")}`, period(fact)),
    withVerdicts ? verdicts(factTarget(fact)) : meaning && note(`${fact.label}: ${meaning}`),
    fact.conflict &&
      el(
        "div",
        { class: "rivals" },
        el("p", {}, rivals.length ? "It conflicts with" : "A document denies it"),
        el("ul", {}, rivals.map((rival) => factRow(rival, isAlike(rival) && rival.object))),
      ),
    paged({ items, total: fact.doc_count, draw, fetchFrom }),
    withVerdicts && fact.doc_count > 1 && remark("Independent documents raise a fact's confidence. Copies do not."),
  ];
}

export async function documentPanel(id, entity) {
  const stated = (offset) => ask("stated", { id, offset });
  const [{ document: source, pieces }, { facts, total }] = await Promise.all([ask("document", { id, entity }), stated(0)]);
  return [
    el("p", { class: "claim" }, text(titleOf(source))),
    origin(source),
    el("div", { class: "document" }, quotation(pieces)),
    total > 0 && [el("h2", {}, "Facts that it states"), paged({ items: facts, total, draw: factRow, fetchFrom: async (offset) => (await stated(offset)).facts })],
  ];
}
