// The right panel: one fact, and the text behind it.

import { confidence, counted, el, factRow, failure, link, named, note, outsideLink, paged, remark, text } from "./elements.js";
import { ask } from "./server.js";

export const closeButton = () => link({ fact: null }, { class: "close", "aria-label": "Close the evidence" }, "×");

export async function evidencePanel(id) {
  const fetchFrom = (offset, whole) => ask("evidence", { id, offset, whole });
  const [{ fact, meaning, rivals }, items] = await Promise.all([ask("fact", { id }), fetchFrom(0)]);
  const seen = fact.first_seen === fact.last_seen ? [fact.first_seen] : [fact.first_seen, fact.last_seen];
  const draw = (passage, index) => passageCard(passage, async () => (await fetchFrom(index, 1))[0]);
  return [
    el("h2", {}, "Evidence"),
    el(
      "h1",
      {},
      el("mark", { class: "subject" }, named(fact.subject)), " ",
      el("span", { class: "relation", title: `${fact.predicate}: ${meaning}` }, `${fact.label} →`), " ",
      el("mark", { class: "object" }, named(fact.object)),
    ),
    el("p", { class: "note summary" }, confidence(fact.confidence), ` confidence, from ${counted(fact.doc_count, "document")}`),
    fact.first_seen && note(`Seen ${seen.map((date) => date.slice(0, 10)).join(" to ")}`),
    rivals.length > 0 &&
      el("div", { class: "rivals" }, el("p", {}, "It conflicts with"), el("ul", {}, rivals.map((rival) => factRow(rival, rival.object)))),
    paged({ items, total: fact.doc_count, draw, fetchFrom }),
    fact.doc_count > 1 && remark("Independent documents raise a fact's confidence. Copies do not."),
  ];
}

export function passageCard(passage, fetchWhole) {
  const { document: source, pieces } = passage;
  const quote = el("blockquote", {}, pieces.map(piece));
  async function widen({ target }) {
    try {
      quote.replaceChildren(...(await fetchWhole()).pieces.map(piece));
      target.remove();
    } catch (error) {
      target.replaceWith(failure(error));
    }
  }
  const file = source.source.split(/[\\/]/).pop();
  const origin = source.title ? file : source.doc_id !== source.source && source.doc_id;
  const details = [source.date?.slice(0, 10), origin].filter(Boolean).join(" · ");
  return el(
    "li",
    { class: "card" },
    el(
      "div",
      { class: "row" },
      el("span", { class: "main title", title: source.source }, outsideLink(source.url, source.title ?? file)),
      passage.confidence !== null && confidence(passage.confidence),
    ),
    el("p", { class: "note", title: source.doc_id }, text(details)),
    quote,
    fetchWhole && pieces.some(({ role }) => role === "gap") && el("button", { class: "more", onclick: widen }, "Whole document"),
  );
}

function piece({ text: content, role, evidence }) {
  const classes = [role, evidence && "evidence"].filter(Boolean).join(" ");
  return el(role === "subject" || role === "object" ? "mark" : "span", { class: classes || null }, content.replace(/\s*\n\s*\n\s*/g, "\n"));
}
