// The doubts that matter most, one by one. Each verdict becomes a mark.

import { filters } from "../address.js";
import { counted, el, heading, note, plainly, remark, text } from "../elements.js";
import { factTarget, mark, marks, mergeTarget, unmark } from "../marks.js";
import { ask } from "../server.js";
import { evidencePanel } from "./evidence.js";
import { mergeDetails } from "./merges.js";
import { queue } from "./queue.js";

export async function reviewPanel(state) {
  const items = (await ask("doubts", filters(state))).map(item);
  const verdictOn = ({ key }) => ({ true: "right", false: "wrong" })[marks().find((each) => each.key === key)?.right];
  const answers = [
    { key: "y", label: "Right", give: (each) => mark(each, true) },
    { key: "n", label: "Wrong", give: (each) => mark(each, false) },
  ];
  return [
    heading("Review"),
    note("Conflicts, and uncertain facts and merges, those of the most mentioned entities first. Apply your corrections to see the next ones."),
    items.length ? queue({ name: "review", items, answers, verdictOn, takeBack: unmark }) : remark("Nothing is in doubt."),
  ];
}

function item({ fact, merge, doc_count: count }) {
  const row = (words, doubt) => [el("span", { class: "words" }, text(words)), note(`${doubt} · an entity of ${counted(count, "document")}`)];
  if (fact) {
    const details = () => evidencePanel(fact.id, { withVerdicts: false });
    return { ...factTarget(fact), row: row(plainly(fact), fact.conflict ? "conflict" : "uncertain fact"), details };
  }
  const target = mergeTarget(merge);
  const details = async () => [el("p", { class: "claim" }, "Are these the same?"), mergeDetails(await ask("merge", target.parameters))];
  return { ...target, row: row(`${merge.one.name} = ${merge.other.name}`, "uncertain merge"), details };
}
