// A mark is a verdict on a target, with the corrections that say it. Those name things as the text does,
// so a mark outlives a build that changes ids.

import { at } from "./address.js";
import { el, failure, link, plainly } from "./elements.js";
import { ask } from "./server.js";
import { store, stored } from "./storage.js";

export const marks = () => stored("marks") ?? [];
export const markOn = ({ key }) => marks().find((mark) => mark.key === key);

function save(list) {
  store("marks", list);
  window.dispatchEvent(new Event("marks"));
}

export const unmark = ({ key }) => save(marks().filter((mark) => mark.key !== key));

export async function mark({ key, words, parameters }, right) {
  const rows = await ask("verdict", { ...parameters, right: Number(right) });
  save([...marks().filter((other) => other.key !== key), { key, right, words: words[Number(right)], rows }]);
}

export const sheet = (list) => ask("corrections", {}, list.map(({ rows }) => rows));

// Says how many there were.
export async function forgetApplied() {
  const list = marks();
  if (!list.length) return 0;
  const { applied } = await sheet(list);
  const done = new Set(list.filter((_, index) => applied[index]).map((mark) => JSON.stringify(mark)));
  save(marks().filter((mark) => !done.has(JSON.stringify(mark))));
  return done.size;
}

// `words` says the verdict "wrong", and then "right".
const target = (parameters, ...words) => ({ key: JSON.stringify(parameters), parameters, words });

export function factTarget(fact) {
  const object = fact.object.id ? { object: fact.object.id } : { value: fact.object.name };
  return target({ on: "fact", id: fact.subject.id, predicate: fact.predicate, ...object }, `Wrong: ${plainly(fact)}`, `Right: ${plainly(fact)}`);
}

export function mergeTarget({ one, other }) {
  const both = `${one.name} in ${one.doc_id} and ${other.name} in ${other.doc_id}`;
  const parameters = { on: "merge", doc: one.doc_id, cluster: one.cluster, other_doc: other.doc_id, other_cluster: other.cluster };
  return target(parameters, `Split: ${both}`, `Keep together: ${both}`);
}

export const aliasTarget = ({ id, name }, alias) =>
  target({ on: "alias", id, name: alias }, `Split: ${alias} is not ${name}`, `Keep together: ${alias} is ${name}`);
export const documentTarget = ({ id, name }, doc) => target({ on: "document", id, doc }, `Split: ${doc} means something other than this ${name}`);
export const pairTarget = (one, other) => target({ on: "pair", id: one.id, other: other.id }, null, `Merge: ${one.name} and ${other.name}`);

// A button for each verdict that has a label. Pressed again, it takes the mark back.
export function verdicts(subject, labels = { right: "Right", wrong: "Wrong" }) {
  const message = el("div", {});
  async function toggle(right) {
    message.replaceChildren();
    try {
      if (markOn(subject)?.right === right) unmark(subject);
      else await mark(subject, right);
    } catch (error) {
      message.replaceChildren(failure(error));
    }
  }
  const button = ([verdict, label]) => el("button", { class: verdict, "aria-pressed": false, onclick: () => toggle(verdict === "right") }, label);
  const onward = link(at({ view: "corrections" }), { class: "onward" }, "Apply it…");
  return el("div", { class: "verdicts", "data-mark": subject.key }, Object.entries(labels).map(button), onward, message);
}

export function showMarks() {
  const given = new Map(marks().map(({ key, right }) => [key, right ? "right" : "wrong"]));
  for (const element of document.querySelectorAll("[data-mark]")) {
    const verdict = (element.dataset.verdict = given.get(element.dataset.mark) ?? "");
    element.querySelectorAll(":scope > [aria-pressed]").forEach((button) => button.setAttribute("aria-pressed", button.className === verdict));
  }
}

window.addEventListener("storage", () => window.dispatchEvent(new Event("marks"))); // from another tab
