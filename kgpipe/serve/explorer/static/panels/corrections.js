// The marks so far, as a file and the command that applies it.

import { at } from "../address.js";
import { counted, el, failure, heading, link, note, remark, text } from "../elements.js";
import { marks, sheet, unmark } from "../marks.js";

let fileUrl;

export async function correctionsPanel() {
  const list = marks();
  const row = (mark) => el("li", { class: "row" }, el("span", { class: "main" }, text(mark.words)), el("button", { onclick: () => unmark(mark) }, "Undo"));
  return [
    heading("Corrections"),
    list.length
      ? [await sheet(list).then(steps, failure), el("h2", {}, "Not yet applied"), el("ul", { class: "marks" }, list.toReversed().map(row))]
      : remark("None is waiting. Open a fact to mark it wrong or right, or an entity to split or merge it, or ", link(at({ view: "review" }), {}, "review the doubts"), "."),
  ];
}

function steps({ name, text: content, command, kept, replaced, problem }) {
  if (problem) return failure({ message: `${problem} Undo a mark below, or mend the graph's own corrections file.` });
  URL.revokeObjectURL(fileUrl);
  fileUrl = URL.createObjectURL(new Blob([content], { type: "text/csv" }));
  const copy = ({ target }) => navigator.clipboard.writeText(command).then(() => (target.textContent = "Copied"));
  return [
    el(
      "ol",
      { class: "steps" },
      el("li", {}, el("a", { class: "button", href: fileUrl, download: name }, `Download ${name}`), kept > 0 && note(`It also holds the ${counted(kept, "correction")} that the graph has now.`)),
      el("li", {}, "Run this in the folder where you saved it. This page follows by itself.", el("pre", {}, el("code", { id: "command" }, command)), el("button", { onclick: copy }, "Copy")),
    ),
    replaced.length > 0 && [
      el("h2", {}, "Left out, since your marks contradict them"),
      el("ul", {}, replaced.map((cells) => el("li", { class: "note" }, text(cells.filter(Boolean).join(", "))))),
    ],
  ];
}
