// A box that finds entities by any name. With `onQuestion`, it also takes a question.

import { counted, dot, el, fill, note, text } from "./elements.js";
import { ask } from "./server.js";

const PAUSE_MS = 120;
const MATCHES = 10;

export function startSearch(input, list, { onEntity, onQuestion, onEscape = () => input.blur(), except }) {
  let options = []; // each with its content, and what choosing it does
  let chosen = 0;
  let listed = "";
  let timer;

  function show(...items) {
    list.replaceChildren(...items);
    list.hidden = !items.length;
    input.setAttribute("aria-expanded", !list.hidden);
  }

  function choose(index) {
    chosen = (index + options.length) % options.length;
    const items = list.querySelectorAll("[role=option]");
    items.forEach((item, at) => item.setAttribute("aria-selected", at === chosen));
    input.setAttribute("aria-activedescendant", items[chosen].id);
    items[chosen].scrollIntoView({ block: "nearest" });
  }

  const leaving = (action) => () => {
    input.value = "";
    input.blur();
    action();
  };

  function entityOption({ entity, alias, hint }) {
    const content = [
      dot(entity),
      text(entity.name),
      note(`${entity.type} · ${counted(entity.doc_count, "document")}`, alias !== entity.name && [" · also called ", text(alias)]),
      hint && note(`${hint.label} → `, text(hint.object.name)),
    ];
    return { content, run: leaving(() => onEntity(entity)) };
  }

  async function look(limit = MATCHES, first = 0) {
    clearTimeout(timer);
    const query = input.value;
    let found = [];
    let message = "No entity has a name like that.";
    try {
      if (query.trim()) found = await ask("search", { q: query, limit: limit + 1 });
    } catch (error) {
      message = error.message;
    }
    if (query !== input.value || document.activeElement !== input) return;
    listed = query;
    options = found.slice(0, limit).filter(({ entity }) => entity.id !== except).map(entityOption);
    const remarks = options.length ? [] : [el("li", { class: "note" }, message)];
    if (!query.trim()) return show();
    if (found.length > limit) options.push({ content: `These are the first ${limit}. Show more…`, run: () => look(3 * limit, limit - 1) });
    if (onQuestion) {
      const question = { content: ["Ask the documents: ", el("i", {}, text(query))], run: leaving(() => onQuestion(query.trim())) };
      const isName = found.some(({ alias }) => alias.toLowerCase() === query.trim().toLowerCase());
      options.splice(query.trim().endsWith("?") && !isName ? 0 : options.length, 0, question);
    }
    show(...remarks, ...options.map(({ content, run }, index) => el("li", { id: `${list.id}-${index}`, role: "option", onclick: run }, content)));
    if (options.length) choose(first);
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(look, PAUSE_MS);
  });
  input.addEventListener("focus", () => look());
  input.addEventListener("blur", () => {
    listed = null;
    show();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the list would close before the click
  input.addEventListener("keydown", async (event) => {
    if (event.key === "Escape") {
      event.stopPropagation();
      onEscape();
    } else if (event.key === "Enter" && !event.isComposing) {
      if (listed !== input.value) await look();
      if (listed === input.value) options[chosen]?.run();
    } else if (["ArrowDown", "ArrowUp"].includes(event.key) && options.length && !list.hidden) {
      event.preventDefault();
      choose(chosen + (event.key === "ArrowDown" ? 1 : -1));
    }
  });
}

// A search box of its own in `slot`, until an entity is chosen.
export function picker(slot, label, { onEntity, except, opener }) {
  const input = el("input", { type: "search", role: "combobox", placeholder: `${label} which entity?`, "aria-label": label, "aria-controls": "choices", autocomplete: "off" });
  const list = el("ul", { id: "choices", role: "listbox", hidden: "" });
  function close() {
    opener.focus();
    fill(slot);
  }
  function pick(entity) {
    close();
    onEntity(entity);
  }
  startSearch(input, list, { except, onEscape: close, onEntity: pick });
  fill(slot, el("div", { class: "finder spaced" }, input, list));
  input.focus();
}
