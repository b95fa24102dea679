// All of the page's state is in the address, so that every view can be bookmarked and Back works.
//   entity, tab: the left panel.  fact: the right panel.  min, relation: the filters.
//   open: the entities expanded in the drawing, once for each click.

export function current() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const state = Object.fromEntries(["entity", "tab", "fact", "relation"].map((key) => [key, parameters.get(key)]));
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

export const visiting = (id) => ({ entity: id, open: [], tab: null, fact: null });

export const filters = ({ min, relation }) => ({ min, relation });
