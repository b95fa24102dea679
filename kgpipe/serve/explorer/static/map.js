// What the drawing shows, and what it says of it.

import { at, beside, current, filters, followMerge, go } from "./address.js";
import { Drawing } from "./drawing.js";
import { $, counted, number } from "./elements.js";
import { pathsToDraw } from "./panels/answers.js";
import { part } from "./parts.js";
import { ask } from "./server.js";

let stars = []; // the expanded entities, each with the facts drawn for it

const drawing = new Drawing($("drawing"), {
  onNode: expand,
  // An arrow may stand for several facts: each click opens the next.
  onEdge: (ids) => ids.length && go(beside({ fact: ids[(ids.indexOf(current().fact) + 1) % ids.length] })),
  onCursor: (name) => ($("cursor").textContent = name ? `${name}. Enter expands it; the arrow keys move on.` : ""),
});

const update = part(
  $("drawing"),
  async (state) => {
    if (state.entity && state.to) return pathsToDraw(state);
    return state.open.length ? { stars: await neighbourhoods(state) } : ask("map", { tab: state.tab, ...filters(state) });
  },
  (answer) => {
    stars = answer.stars ?? [];
    stars.forEach(({ asked, centre }) => followMerge(asked, centre.id));
    if (answer.stars) drawing.showStars(stars);
    else drawing.showFacts(answer.facts);
    $("caption").textContent = answer.facts?.length ? answer.caption : "There is nothing to draw.";
  },
  (error) => {
    drawing.showStars((stars = []));
    $("caption").textContent = error.message;
  },
);

export function updateMap(state) {
  $("map").hidden = Boolean(state.view || state.q);
  $("collapse").hidden = state.open.length < 2;
  if (!$("map").hidden) update(state, state.open, state.to, !state.entity && state.tab === "conflicts", filters(state));
}

export function markMap({ entity, fact }) {
  drawing.mark(entity, fact);
  const star = stars.find(({ centre }) => centre.id === entity);
  if (star) $("caption").textContent = caption(star);
}

async function neighbourhoods(state) {
  async function star(id) {
    const clicks = state.open.filter((other) => other === id).length;
    return { asked: id, ...(await ask("neighbours", { id, limit: clicks * drawing.factsAClick(), ...filters(state) })) };
  }
  return (await Promise.all([...new Set(state.open)].map(star))).filter(({ centre }) => centre);
}

function expand(id) {
  const star = stars.find(({ centre }) => centre.id === id);
  const { open, fact } = current();
  go(at({ entity: id, fact, open: star && star.facts.length === star.total ? open : [...open, id] }));
}

function caption({ centre, facts, total }) {
  const drawn = facts.length < total ? `${number(facts.length)} of ` : "";
  return `${centre.name}: ${drawn}${counted(total, "fact")} with other entities${drawn && ". Click it for more."}`;
}

$("fit").addEventListener("click", () => drawing.fit());
$("collapse").addEventListener("click", () => go({ open: [] }));
