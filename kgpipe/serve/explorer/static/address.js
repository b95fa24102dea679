// What the page shows is in the address, so that every view can be bookmarked and Back works.
//   The main panel: a view (review, audit, corrections), a question q, an entity with its tab or its paths `to` another.
//   The side panel: a fact or a doc.  The filters: min, relation.
//   open: the entities expanded in the drawing, once for each click.

const PLACE = ["view", "q", "entity", "to", "tab", "fact", "doc"];

export function current() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const state = Object.fromEntries([...PLACE, "relation"].map((key) => [key, parameters.get(key)]));
  state.min = Math.min(1, Math.max(0, Number(parameters.get("min")) || 0));
  state.open = parameters.getAll("open");
  if (state.entity && !state.open.length) state.open = [state.entity];
  return state;
}

export function address(changes) {
  const { open, ...state } = { ...current(), ...changes };
  const parameters = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  if (open.length > 1 || open[0] !== state.entity) open.forEach((id) => parameters.append("open", id));
  return `#${parameters}`;
}

export function go(changes) {
  location.hash = address(changes);
}

// Adds nothing to the history.
export const amend = (changes) => location.replace(address(changes));

// An id from a bookmark, or from before a build, may have been merged into another.
export function followMerge(oldId, newId) {
  if (oldId === newId) return;
  const { entity, open } = current();
  const renamed = (id) => (id === oldId ? newId : id);
  amend({ entity: renamed(entity), open: open.map(renamed) });
}

// Another place, with the same filters.
export const at = (place) => ({ ...Object.fromEntries(PLACE.map((key) => [key, null])), open: [], ...place });
export const visiting = (id) => at({ entity: id });
export const beside = (shown) => ({ fact: null, doc: null, ...shown });

export const filters = ({ min, relation }) => ({ min, relation });
