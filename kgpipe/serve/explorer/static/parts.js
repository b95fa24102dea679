// The main panel and the side panel: when they load, and where the focus and the scroll position go.

import { beside } from "./address.js";
import { $, el, failure, fill, link } from "./elements.js";
import { version } from "./server.js";

const VIEWS_KEPT = 20;

// A part of the page that loads when its key or the graph changes, and drops an answer that comes too late.
export function part(element, load, show, fail) {
  let wanted;
  return async (state, ...keyParts) => {
    const key = JSON.stringify([version, keyParts]);
    if (key === wanted) return;
    wanted = key;
    element.setAttribute("aria-busy", true);
    const finish = await load(state, key).then((result) => () => show(result, state, key), (error) => () => fail(error, state, key));
    if (key !== wanted) return;
    finish();
    element.setAttribute("aria-busy", false);
    window.dispatchEvent(new Event("drawn"));
  };
}

// Back and Forward bring a view back as it was left: with its lists as long, scrolled as far, and its focus.
export function mainPanel(load) {
  const panel = $("subject");
  const scrollers = [panel, panel.parentElement]; // the second on a narrow screen
  const left = new Map();
  let shown;

  function show(view, state, key) {
    const hadFocus = panel.contains(document.activeElement);
    const before = shown?.state;
    if (shown && !before.view) {
      left.delete(shown.key);
      left.set(shown.key, { content: [...panel.childNodes], tops: scrollers.map((each) => each.scrollTop), focus: hadFocus && document.activeElement });
      if (left.size > VIEWS_KEPT) left.delete(left.keys().next().value);
    }
    const hasMoved = ["view", "q", "entity", "to"].some((name) => before?.[name] !== state[name]);
    const tops = view.tops ?? scrollers.map((each) => (hasMoved ? 0 : each.scrollTop));
    shown = { state, key };
    fill(panel, view.content);
    scrollers.forEach((each, index) => (each.scrollTop = tops[index]));
    const title = panel.querySelector("h1");
    document.title = title ? `${title.textContent} · kgpipe` : "kgpipe";
    const isWorkingElsewhere = document.activeElement.closest("#drawing, #evidence:not([hidden]), input");
    if (before && (hasMoved || hadFocus) && !isWorkingElsewhere) {
      (view.focus || (!hasMoved && panel.querySelector(".tabs [aria-current=true]")) || title)?.focus({ preventScroll: true });
    }
  }

  const fetchView = async (state, key) => (state.isRevisit && left.get(key)) || { content: await load(state) };
  return part(panel, fetchView, show, (error, state, key) => show({ content: failure(error) }, { ...state, view: "failure" }, key));
}

// It takes the focus when it opens, and gives it back when it closes.
export function sidePanel(load) {
  const panel = $("evidence");
  let opener;
  let shown;

  function show(content, state) {
    const close = link(beside(), { class: "close", "aria-label": "Close" }, "×");
    const isNew = shown && (shown.fact !== state.fact || shown.doc !== state.doc);
    const hadFocus = panel.contains(document.activeElement);
    shown = state;
    fill(panel, content && [close, el("h2", {}, state.doc ? "Document" : "Evidence"), content]);
    if (isNew) panel.scrollTop = 0;
    if (content && (isNew || hadFocus)) panel.focus({ preventScroll: true });
    if (isNew) panel.querySelector(".document mark")?.scrollIntoView({ block: "nearest" });
  }

  const update = part(panel, async (state) => !panel.hidden && load(state), show, (error, state) => show(failure(error), state));
  return (state) => {
    const isOpen = Boolean(state.fact || state.doc);
    if (isOpen && $("subject").contains(document.activeElement)) opener = document.activeElement;
    else if (isOpen && panel.hidden) opener = null;
    if (!isOpen && !panel.hidden) (opener?.isConnected ? opener : $("subject").querySelector("h1"))?.focus({ preventScroll: true });
    panel.hidden = !isOpen;
    return update(state, state.fact, state.doc, state.doc && state.entity);
  };
}
