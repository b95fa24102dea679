// The claims that the graph does not assert, and why.

import { filters } from "../address.js";
import { confidence, counted, el, named, note, pagedFrom, remark } from "../elements.js";
import { factTarget, verdicts } from "../marks.js";
import { citation, factRow } from "./rows.js";

// Those of the entity in the address, or else of the whole graph.
export async function withheldClaims(state, id, total) {
  return [
    remark("The model proposed these, but the graph does not assert them. Mark one right to make it a fact."),
    await pagedFrom("withheld", { id, ...filters(state) }, total, card),
  ];
}

// Without the arrow of a fact, so that nobody takes it for one.
function card(claim) {
  const words = [named(claim.subject), el("span", { class: "relation" }, `, ${claim.label}, `), named(claim.object)];
  return el(
    "li",
    { class: "card withheld" },
    el("div", { class: "row" }, el("span", { class: "main" }, words), confidence(claim.confidence)),
    el("p", { class: "why" }, el("span", { class: "badge conflict" }, claim.reason.replaceAll("_", " ")), ` ${claim.detail}`),
    claim.rival && el("ul", { "aria-label": "The fact that won" }, factRow(claim.rival)),
    el("div", { class: "spaced" }, citation(claim.quote.document, [{ text: claim.quote.text }])),
    claim.doc_count > 1 && note(`And ${counted(claim.doc_count - 1, "other document")}`),
    verdicts(factTarget(claim)),
  );
}
