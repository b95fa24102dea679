// A list that is judged one item at a time, from the keyboard.

import { el, failure, fill, isTyping } from "../elements.js";

const places = new Map(); // the item that each queue was left at
let onKey;

// An item has a `key`, a `row` and `details()`. An answer has a `key` to press, a `label` and `give(item)`.
export function queue({ name, items, answers, verdictOn, takeBack }) {
  const judged = [];
  let place;
  let isBusy = false;
  const details = el("div", { class: "details" });
  const message = el("div", {});
  const rows = items.map((item, index) => el("li", { onclick: () => show(index) }, item.row));
  const list = el("ul", { class: "items" }, rows);

  async function show(index) {
    const wanted = (place = Math.max(0, Math.min(items.length - 1, index)));
    places.set(name, items[place].key);
    rows.forEach((row, at) => {
      row.setAttribute("aria-current", at === place);
      row.dataset.verdict = verdictOn(items[at]) ?? "";
    });
    list.scrollTop = rows[place].offsetTop - list.clientHeight / 3;
    details.setAttribute("aria-busy", true);
    const content = await items[place].details().catch(failure);
    if (wanted !== place) return;
    const left = items.filter((item) => !verdictOn(item)).length;
    fill(details, el("h2", { role: "status" }, `${place + 1} of ${items.length} · ${left ? `${left} to judge` : "all judged"}`), content);
    details.setAttribute("aria-busy", false);
    window.dispatchEvent(new Event("drawn"));
  }

  // A key is ignored until its item is in view, so that nothing is judged unseen.
  async function answer({ give }) {
    if (isBusy || details.getAttribute("aria-busy") === "true") return;
    const index = place;
    isBusy = true;
    fill(message);
    try {
      await give(items[index]);
      judged.push(index);
      const next = items.findIndex((item, at) => at > index && !verdictOn(item));
      show(next < 0 ? index : next);
    } catch (error) {
      fill(message, failure(error));
    }
    isBusy = false;
  }

  function undo() {
    const index = judged.pop() ?? place;
    takeBack(items[index]);
    show(index);
  }

  const commands = [
    ...answers.map((each) => ({ ...each, run: () => answer(each) })),
    { key: "u", label: "Undo", run: undo },
    { key: "k", label: "Previous", run: () => show(place - 1) },
    { key: "j", label: "Next", run: () => show(place + 1) },
  ];
  const buttons = commands.map(({ key, label, run }) => el("button", { "aria-keyshortcuts": key, onclick: run }, label, " ", el("kbd", {}, key)));
  const element = el("div", { class: `queue ${name}` }, el("div", {}, el("div", { class: "actions" }, buttons), message, details), list);
  onKey = (event) => element.isConnected && commands.find(({ key }) => key === event.key.toLowerCase())?.run();
  const remembered = items.findIndex(({ key }) => key === places.get(name));
  show(remembered < 0 ? items.findIndex((item) => !verdictOn(item)) : remembered);
  return element;
}

document.addEventListener("keydown", (event) => isTyping(event) || event.repeat || onKey?.(event));
