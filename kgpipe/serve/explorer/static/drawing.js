// The drawing: a node for each entity, and one arrow for all the facts from one entity to another.

import { arrangeEvenly, arrangeStars, bendAroundNodes } from "./layout.js";
import cytoscape from "./vendor/cytoscape.js";

const KINDS = ["person", "place", "organization", "other"];
const LARGEST_ZOOM = 1.05;
const SMALLEST_READABLE_ZOOM = 0.66;
const MARGIN = 52;

function shortened(text, length) {
  const characters = [...text];
  if (characters.length <= length) return text;
  return `${characters.slice(0, length).join("").replace(/(\s+the)?\s+\S{0,14}$/, "")}…`;
}

function styles() {
  const page = getComputedStyle(document.body);
  const colour = (name) => page.getPropertyValue(`--${name}`).trim();
  const halo = { "text-outline-color": colour("canvas"), "text-outline-width": 2.5, "font-family": page.fontFamily.replaceAll('"', "") };
  const rules = {
    node: {
      ...halo, label: "data(label)", color: colour("ink"), width: 18, height: 18, "font-size": 14, "text-events": "yes",
      "text-valign": "bottom", "text-margin-y": 4, "text-wrap": "wrap", "text-max-width": 130,
    },
    ...Object.fromEntries(KINDS.map((kind) => [`node[kind = "${kind}"]`, { "background-color": colour(kind), "border-color": colour(kind) }])),
    "node.named-above": { "text-valign": "top", "text-margin-y": -4 },
    "node.open": { width: 30, height: 30, "font-size": 15, "font-weight": "bold" },
    "node.chosen": { "border-width": 12, "border-opacity": 0.25 },
    edge: {
      ...halo, label: "data(label)", color: colour("soft"), "font-size": 12, "text-rotation": "autorotate", "text-events": "yes",
      "min-zoomed-font-size": 6, width: "mapData(confidence, 0.4, 1, 0.8, 2)", "curve-style": "bezier", "control-point-step-size": 32,
      "line-color": colour("edge"), "target-arrow-color": colour("edge"), "target-arrow-shape": "triangle", "arrow-scale": 0.9,
    },
    "edge.bent": { "curve-style": "unbundled-bezier", "control-point-distances": 130, "control-point-weights": 0.5 },
    "edge[confidence < 0.5]": { "line-opacity": 0.6, "text-opacity": 0.7 },
    "edge[?conflict]": { "line-style": "dashed", "line-color": colour("warn"), "target-arrow-color": colour("warn") },
    "edge.chosen, edge.pointed": { "line-color": colour("link"), "target-arrow-color": colour("link"), color: colour("link"), "z-index": 1 },
    "edge.chosen": { width: 3, "font-weight": "bold" },
    "edge.pointed": { label: "data(fullLabel)", "min-zoomed-font-size": 0, "z-index": 2 },
    ".faded": { opacity: 0.25 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

function elements(facts, centres) {
  const nodes = new Map(centres.map((end) => [end.id, end]));
  const arrows = new Map();
  for (const fact of [...facts].sort((a, b) => b.confidence - a.confidence)) {
    nodes.set(fact.subject.id, fact.subject).set(fact.object.id, fact.object);
    const key = JSON.stringify([fact.subject.id, fact.object.id]);
    arrows.set(key, (arrows.get(key) ?? new Map()).set(fact.id, fact));
  }
  const node = ({ id, name, kind }) => ({ group: "nodes", data: { id, kind, label: shortened(name, 40) } });
  const edge = ([id, byId]) => {
    const [best, ...others] = byId.values();
    const data = { id, source: best.subject.id, target: best.object.id, facts: [...byId.keys()], confidence: best.confidence };
    data.label = shortened(best.label, 23) + (others.length ? ` +${others.length}` : "");
    data.fullLabel = [best, ...others].map((fact) => fact.label).join(" · ");
    data.conflict = [best, ...others].some((fact) => fact.conflict);
    return { group: "edges", data };
  };
  return [...[...nodes.values()].map(node), ...[...arrows].map(edge)];
}

export class Drawing {
  constructor(container, { onNode, onEdge }) {
    const cy = cytoscape({ container, style: styles(), minZoom: 0.1, maxZoom: 3, autounselectify: true, boxSelectionEnabled: false });
    this.cy = container.cy = cy;
    cy.on("tap", "node", ({ target }) => onNode(target.id()));
    cy.on("tap", "edge", ({ target }) => onEdge(target.data("facts")));
    cy.on("mouseover", "node, edge", ({ target }) => {
      container.style.cursor = "pointer";
      if (target.isEdge()) target.addClass("pointed");
      else cy.elements().difference(target.closedNeighborhood()).addClass("faded");
    });
    cy.on("mouseout", "node, edge", () => {
      container.style.cursor = "";
      cy.elements().removeClass("faded pointed");
    });
    new ResizeObserver(() => this.focus()).observe(container);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(styles()));
  }

  // Only the best fact between two entities, since such a map is dense enough. `facts` come best first.
  showFacts(facts) {
    const pair = (fact) => [fact.subject.id, fact.object.id].sort().join();
    this.replace(facts.filter((fact) => fact === facts.find((other) => pair(other) === pair(fact))), []);
    arrangeEvenly(this.cy);
    bendAroundNodes(this.cy);
    this.focus();
  }

  showStars(stars) {
    const centres = stars.map((star) => star.centre);
    this.replace(stars.flatMap((star) => star.facts), centres);
    centres.forEach(({ id }) => this.cy.$id(id).addClass("open"));
    arrangeStars(this.cy, stars);
    bendAroundNodes(this.cy);
    this.latest = centres.at(-1)?.id;
    this.focus();
  }

  replace(facts, centres) {
    this.latest = null;
    this.cy.elements().remove();
    this.cy.add(elements(facts, centres));
  }

  mark(entityId, factId) {
    const { cy } = this;
    cy.elements().removeClass("chosen");
    if (entityId) cy.$id(entityId).addClass("chosen");
    cy.edges().filter((edge) => edge.data("facts").includes(factId)).addClass("chosen");
  }

  fit() {
    const { cy } = this;
    cy.resize().fit(undefined, MARGIN);
    if (cy.zoom() > LARGEST_ZOOM) cy.zoom(LARGEST_ZOOM).center();
  }

  // Shows everything, unless names would be too small to read: then the latest expansion.
  focus() {
    const { cy } = this;
    this.fit();
    if (!this.latest || cy.zoom() >= SMALLEST_READABLE_ZOOM) return;
    const whole = cy.elements().boundingBox();
    const { x, y } = cy.$id(this.latest).position();
    // Centred on it, but with no empty canvas on one side while nodes are cut off on the other.
    const pan = (at, low, high, size) => {
      const limits = [MARGIN - low * SMALLEST_READABLE_ZOOM, size - MARGIN - high * SMALLEST_READABLE_ZOOM];
      return Math.min(Math.max(...limits), Math.max(Math.min(...limits), size / 2 - at * SMALLEST_READABLE_ZOOM));
    };
    cy.viewport({
      zoom: SMALLEST_READABLE_ZOOM,
      pan: { x: pan(x, whole.x1, whole.x2, cy.width()), y: pan(y, whole.y1, whole.y2, cy.height()) },
    });
  }
}
