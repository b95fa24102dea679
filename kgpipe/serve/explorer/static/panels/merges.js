// How an entity came by its names and mentions, each step with the means to undo it.

import { confidence, counted, el, note, paged, remark, text } from "../elements.js";
import { aliasTarget, mergeTarget, verdicts } from "../marks.js";
import { ask } from "../server.js";
import { citation, documentLink } from "./rows.js";

const LABELS = { right: "Same", wrong: "Split" };

export async function mergesTab(entity) {
  const steps = (offset) => ask("merges", { id: entity.id, offset });
  const [aliases, { merges, total }] = await Promise.all([ask("aliases", { id: entity.id }), steps(0)]);
  const draw = (merge) => el("li", { class: "card merge" }, mergeDetails(merge), verdicts(mergeTarget(merge), LABELS));
  return [
    !total && !aliases.length && remark("Nothing was merged: it has one name, in one document."),
    aliases.length > 0 && [el("h2", {}, "Its other names"), el("ul", {}, aliases.map((alias) => aliasCard(entity, alias)))],
    total > 0 && [
      el("h2", {}, "Merges, the least certain first"),
      paged({ items: merges, total, draw, fetchFrom: async (offset) => (await steps(offset)).merges }),
    ],
  ];
}

export function mergeDetails({ one, other, score, reason, passages }) {
  return [
    el("div", { class: "row" }, el("span", { class: "main title" }, text(one.name), " = ", text(other.name)), confidence(score)),
    el("p", {}, reason),
    passages.map(({ document: source, pieces }) => el("div", { class: "side" }, citation(source, pieces))),
  ];
}

function aliasCard(entity, { name, doc_count: count, document: source, beside, is_linked: isLinked }) {
  const where = source && [documentLink(source), " (", text(source.doc_id), ")"];
  let why = "No document has this name for it: it comes from the catalogue, or from a longer phrase.";
  if (source && isLinked) why = ["A merge across documents brought it, as in ", where, "."];
  else if (source && beside) why = ["The model read it as the same as “", text(beside), "” within ", where, "."];
  else if (source) why = ["It is written so in ", where, "."];
  return el(
    "li",
    { class: "card alias" },
    el("div", { class: "row" }, el("span", { class: "main title" }, text(name)), source && note(counted(count, "document"))),
    note(why),
    source && verdicts(aliasTarget(entity, name), LABELS),
  );
}
