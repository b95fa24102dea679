import { go, visiting } from "./address.js";
import { counted, dot, el, note, text } from "./elements.js";
import { ask } from "./server.js";

const PAUSE_MS = 120;

export function startSearch(input, list) {
  let matches = [];
  let chosen = 0;
  let listed = "";
  let timer;

  function show(...items) {
    list.replaceChildren(...items);
    list.hidden = !items.length;
    input.setAttribute("aria-expanded", !list.hidden);
  }

  function choose(index) {
    chosen = (index + matches.length) % matches.length;
    [...list.children].forEach((item, at) => item.setAttribute("aria-selected", at === chosen));
    input.setAttribute("aria-activedescendant", `match-${chosen}`);
    list.children[chosen].scrollIntoView({ block: "nearest" });
  }

  function visit({ entity }) {
    input.value = "";
    input.blur();
    go(visiting(entity.id));
  }

  function option(match, index) {
    const { entity, alias, hint } = match;
    return el(
      "li",
      { id: `match-${index}`, role: "option", onclick: () => visit(match) },
      dot(entity),
      text(entity.name),
      note(`${entity.type} · ${counted(entity.doc_count, "document")}`, alias !== entity.name && [" · also called ", text(alias)]),
      hint && note(`${hint.label} → `, text(hint.object.name)),
    );
  }

  async function look() {
    clearTimeout(timer);
    const query = input.value;
    let found = [];
    let message = "No entity has a name like that.";
    try {
      if (query.trim()) found = await ask("search", { q: query });
    } catch (error) {
      message = error.message;
    }
    if (query !== input.value) return;
    [matches, listed] = [found, query];
    if (!query.trim()) return show();
    if (!matches.length) return show(el("li", { class: "note" }, message));
    show(...matches.map(option));
    choose(0);
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(look, PAUSE_MS);
  });
  input.addEventListener("focus", look);
  input.addEventListener("blur", () => show());
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the list would close before the click
  input.addEventListener("keydown", async (event) => {
    if (event.key === "Escape") {
      event.stopPropagation();
      input.blur();
    } else if (event.key === "Enter" && !event.isComposing) {
      if (listed !== input.value) await look();
      if (matches.length && listed === input.value) visit(matches[chosen]);
    } else if (["ArrowDown", "ArrowUp"].includes(event.key) && matches.length && !list.hidden) {
      event.preventDefault();
      choose(chosen + (event.key === "ArrowDown" ? 1 : -1));
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.focus();
    }
  });
}
