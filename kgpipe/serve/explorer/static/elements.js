// Every element is made here from nodes and strings, never from HTML, so the corpus's text stays text.

import { address, visiting } from "./address.js";
import { ask } from "./server.js";

export const $ = (id) => document.getElementById(id);

export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  fill(element, children);
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...children.flat(Infinity).filter(Boolean));

export const number = (value) => value.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const note = (...children) => el("p", { class: "note" }, children);
export const remark = (...children) => el("p", { class: "note spaced" }, children);
export const failure = (error) => el("p", { class: "error", role: "alert" }, error.message);
export const dot = (end) => el("span", { class: `dot ${end.id ? end.kind : "literal"}` });
export const heading = (...children) => el("h1", { tabindex: -1 }, children);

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

// Rounded down, so that a fact passes the threshold that it shows.
export function confidence(value) {
  const hundredths = Math.round(100 * value);
  const shown = (hundredths / 100 > value ? hundredths - 1 : hundredths) / 100;
  const element = el("span", { class: value < 0.5 ? "confidence weak" : "confidence" }, shown.toFixed(2));
  element.style.setProperty("--share", `${100 * value}%`);
  return element;
}

export const plainly = (fact) => `${fact.subject.name} — ${fact.label} → ${fact.object.name}`;
export const isTyping = (event) => event.target.matches("input:not([type=range]), select") || event.ctrlKey || event.metaKey || event.altKey;

export function tabs(chosen, entries) {
  const tab = ([key, label]) => link({ tab: key }, { "aria-current": key === chosen }, label);
  return el("nav", { class: "tabs" }, entries.filter(Boolean).map(tab));
}

// A list, and a button that fetches more of it.
export function paged({ items, total, draw, fetchFrom }) {
  const list = el("ul", {}, items.map((item) => draw(item)));
  const button = el("button", { class: "more", onclick: extend });
  let isFetching = false;
  function update(exhausted) {
    button.hidden = exhausted || list.children.length >= total;
    button.textContent = `${number(total - list.children.length)} more`;
  }
  async function extend() {
    if (isFetching) return;
    isFetching = true;
    try {
      const more = (await fetchFrom(list.children.length)).map((item) => draw(item));
      list.append(...more);
      more[0]?.querySelector("a")?.focus({ preventScroll: true });
      update(!more.length);
      window.dispatchEvent(new Event("drawn"));
    } catch (error) {
      button.replaceWith(failure(error));
    }
    isFetching = false;
  }
  update(false);
  return [list, button];
}

export async function pagedFrom(question, parameters, total, draw) {
  const fetchFrom = (offset) => ask(question, { ...parameters, offset });
  return paged({ items: await fetchFrom(0), total, draw, fetchFrom });
}
