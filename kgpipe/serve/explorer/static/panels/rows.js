// How every panel shows a fact, and a passage of a document.

import { beside } from "../address.js";
import { confidence, counted, dot, el, failure, fill, link, named, outsideLink, text } from "../elements.js";
import { factTarget } from "../marks.js";

export const inWords = (fact) => [
  named(fact.subject), " ", el("span", { class: "relation" }, `${fact.label} →`), " ", named(fact.object),
];

export function period({ ended, valid_from: from, valid_to: to, is_event: isEvent }) {
  const since = isEvent ? (from?.length === 10 ? "on" : "in") : "from";
  const dates = from && to ? `${from} to ${to}` : from ? `${since} ${from}` : to && `until ${to}`;
  const words = [ended && "ended", dates].filter(Boolean).join(" · ");
  return words && el("span", { class: ended ? "badge ended" : "badge" }, words);
}

// Shows one end of the fact, if given, else all of it.
export function factRow(fact, end) {
  const sources = link(
    beside({ fact: fact.id }),
    { class: "note sources", title: "Show the evidence, and mark it wrong or right" },
    fact.doc_count ? counted(fact.doc_count, "source") : "added",
  );
  function open(event) {
    if (event.target.closest("a")) return;
    sources.focus();
    sources.click();
  }
  const words = el("span", { class: "words" }, end ? named(end) : inWords(fact));
  return el(
    "li",
    { class: "row fact", "data-fact": fact.id, "data-mark": factTarget(fact).key, onclick: open },
    end && dot(end),
    el("span", { class: "main" }, words, period(fact), fact.conflict && el("span", { class: "badge conflict" }, "conflict")),
    sources,
    confidence(fact.confidence),
  );
}

export const titleOf = (source) => source.title ?? source.source.split(/[\\/]/).pop();
export const documentLink = (source) => link(beside({ doc: source.doc_id }), { title: "Open the document" }, text(titleOf(source)));

export function origin(source) {
  const parts = [text(source.doc_id), source.date?.slice(0, 10), /^https?:\/\//i.test(source.url ?? "") && outsideLink(source.url, "original")];
  return el("p", { class: "note origin" }, parts.filter(Boolean).map((part, index) => [index > 0 && " · ", part]));
}

export const quotation = (pieces) => el("blockquote", {}, pieces.map(piece));

export function citation(source, pieces, figure) {
  return [el("div", { class: "row" }, el("span", { class: "main title" }, documentLink(source)), figure), origin(source), quotation(pieces)];
}

export function passageCard({ document: source, pieces, confidence: value }, { fetchWhole, footer } = {}) {
  async function widen({ target }) {
    try {
      const quote = card.querySelector("blockquote");
      fill(quote, (await fetchWhole()).pieces.map(piece));
      quote.tabIndex = -1;
      quote.focus({ preventScroll: true });
      target.remove();
    } catch (error) {
      target.replaceWith(failure(error));
    }
  }
  const whole = fetchWhole && pieces.some(({ role }) => role === "gap") && el("button", { class: "more", onclick: widen }, "Whole document");
  const card = el("li", { class: "card" }, citation(source, pieces, value !== null && confidence(value)), whole, footer);
  return card;
}

function piece({ text: content, role, evidence }) {
  const classes = [role, evidence && "evidence"].filter(Boolean).join(" ");
  return el(role === "subject" || role === "object" ? "mark" : "span", { class: classes || null }, content.replace(/\s*\n\s*\n\s*/g, "\n"));
}
