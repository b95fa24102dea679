// The passages that answer a question, and the paths between two entities.

import { el, heading, named, note, remark, text } from "../elements.js";
import { ask } from "../server.js";
import { citation, factRow } from "./rows.js";

export async function answersPanel({ q }) {
  const { hits, facts } = await ask("answers", { q });
  const step = ({ name, entity_id: id, doc_id: doc, fact }) => [
    el("li", { class: "note" }, doc ? "Via " : "From ", named({ id, name }), doc ? [", in ", text(doc)] : ", in the question"),
    fact && factRow(facts[fact.fact_id]),
  ];
  const card = (hit) => el("li", { class: "card hit" }, citation(hit, [{ text: hit.text }]), el("ul", {}, hit.chain.map(step)));
  return [
    heading(text(q)),
    note(hits.length ? "The passages most likely to answer it, best first. The filters do not apply." : "No passage has a word of the question."),
    el("ul", {}, hits.map(card)),
  ];
}

const pathsOf = ({ entity, to }) => ask("paths", { id: entity, to });

export async function pathsPanel(state) {
  const { first, last, paths, facts } = await pathsOf(state);
  const step = (each) => [
    each.fact_id ? el("ul", {}, factRow(facts[each.fact_id])) : el("p", {}, named(each.subject), " and ", named(each.object), " share a sentence"),
    citation(each, [{ text: each.sentence }]),
  ];
  const card = ({ entities, steps }) =>
    el(
      "li",
      { class: "card path" },
      el("p", { class: "title" }, entities.map((entity, index) => [index > 0 && " › ", text(entity.name)])),
      steps.map((each) => el("div", { class: "side" }, step(each))),
    );
  return [
    heading(named(first), " to ", named(last)),
    paths.length ? note("The closest connection first. The filters do not apply.") : remark("No facts or sentences connect them."),
    el("ul", {}, paths.map(card)),
  ];
}

export async function pathsToDraw(state) {
  const { paths, facts } = await pathsOf(state);
  const arrow = (step) => facts[step.fact_id] ?? { subject: step.subject, object: step.object, label: "same sentence", confidence: 0 };
  return { facts: paths.flatMap(({ steps }) => steps.map(arrow)), caption: "How they are connected" };
}
