// Every element is made here from nodes and strings, never from HTML, so the corpus's text stays text.

import { address, go, visiting } from "./address.js";

export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const note = (...children) => el("p", { class: "note" }, children);
export const remark = (...children) => el("p", { class: "note spaced" }, children);
export const failure = (error) => el("p", { class: "error", role: "alert" }, error.message);
export const dot = (end) => el("span", { class: `dot ${end.id ? end.kind : "literal"}` });

// Isolated, so that a right-to-left mark in a name cannot reorder what stands around it.
export const text = (value) => el("bdi", {}, value);

// A link within the page. Its target is worked out when it is used, since the rest of the state moves on.
export function link(changes, attributes, ...children) {
  const aim = (event) => (event.currentTarget.href = address(changes));
  return el("a", { href: address(changes), onpointerdown: aim, onclick: aim, ...attributes }, children);
}

export const named = (end) => (end.id ? link(visiting(end.id), {}, text(end.name)) : text(end.name));

export function outsideLink(url, label = url) {
  if (!/^https?:\/\//i.test(url ?? "")) return text(label);
  return el("a", { href: url, target: "_blank", rel: "noreferrer" }, text(label));
}

export function confidence(value) {
  const element = el("span", { class: value < 0.5 ? "confidence weak" : "confidence" }, value.toFixed(2));
  element.style.setProperty("--share", `${100 * value}%`);
  return element;
}

export const inWords = (fact) => [
  named(fact.subject), " ", el("span", { class: "relation" }, `${fact.label} →`), " ", named(fact.object),
];

// Shows one end of the fact, if given, else all of it.
export function factRow(fact, end) {
  const open = (event) => event.target.closest("a") || go({ fact: fact.id });
  return el(
    "li",
    { class: "row fact", "data-fact": fact.id, onclick: open },
    end && dot(end),
    el("span", { class: "main" }, end ? named(end) : inWords(fact), fact.conflict && el("span", { class: "conflict" }, "conflict")),
    link({ fact: fact.id }, { class: "note sources", title: "Show the evidence" }, counted(fact.doc_count, "source")),
    confidence(fact.confidence),
  );
}

export function tabs(chosen, entries) {
  const tab = ([key, label]) => link({ tab: key }, { "aria-current": key === chosen }, label);
  return el("nav", { class: "tabs" }, entries.map(tab));
}

// A list, and a button that fetches more of it.
export function paged({ items, total, draw, fetchFrom }) {
  const list = el("ul", {}, items.map(draw));
  const button = el("button", { class: "more", onclick: extend });
  function update(exhausted) {
    button.hidden = exhausted || list.children.length >= total;
    button.textContent = Number.isFinite(total) ? `${number(total - list.children.length)} more` : "More";
  }
  async function extend() {
    button.disabled = true;
    try {
      const offset = list.children.length;
      const more = await fetchFrom(offset);
      list.append(...more.map((item, index) => draw(item, offset + index)));
      update(!more.length);
    } catch (error) {
      button.replaceWith(failure(error));
    }
    button.disabled = false;
  }
  update(false);
  return [list, button];
}
