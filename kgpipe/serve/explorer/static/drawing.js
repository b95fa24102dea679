// The drawing: a node for each entity, and one arrow for all the facts from one entity to another.

import { arrangeEvenly, arrangeStars, bendAroundNodes } from "./layout.js";
import cytoscape from "./vendor/cytoscape.js";

const KINDS = ["person", "place", "organization", "other"];
const LARGEST_ZOOM = 1.05;
const READABLE_ZOOM = 0.85;
const MARGIN = 16;
const AREA_FOR_A_NODE = 16000; // in square pixels
const MOST_ON_A_MAP = 30;
const MOST_A_CLICK = 18;
const MOST_LABELLED = 45; // arrows; among more, a label shows when it is pointed at
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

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
    "node[?isLiteral]": { shape: "round-rectangle", width: 12, height: 12, "background-color": colour("edge") },
    "node.named-above": { "text-valign": "top", "text-margin-y": -4 },
    "node.open": { width: 30, height: 30, "font-size": 15, "font-weight": "bold" },
    "node.chosen": { "border-width": 12, "border-opacity": 0.25 },
    "node.cursor": { "outline-width": 3, "outline-offset": 3, "outline-color": colour("link") },
    edge: {
      ...halo, label: "data(label)", color: colour("soft"), "font-size": 12, "text-rotation": "autorotate", "text-events": "yes",
      "min-zoomed-font-size": 6, width: "mapData(confidence, 0.4, 1, 0.8, 2)", "curve-style": "bezier", "control-point-step-size": 32,
      "line-color": colour("edge"), "target-arrow-color": colour("edge"), "target-arrow-shape": "triangle", "arrow-scale": 0.9,
    },
    "edge.bent": { "curve-style": "unbundled-bezier", "control-point-distances": 130, "control-point-weights": 0.5 },
    "edge.crowded": { label: "", "line-opacity": 0.5 },
    "edge[confidence < 0.5]": { "line-opacity": 0.6, "text-opacity": 0.7 },
    "edge[?ended]": { "line-style": "dotted" },
    "edge[?conflict]": { "line-style": "dashed", "line-color": colour("warn"), "target-arrow-color": colour("warn") },
    "edge.chosen, edge.pointed": { "line-color": colour("link"), "target-arrow-color": colour("link"), color: colour("link"), "z-index": 1 },
    "edge.chosen": { label: "data(label)", width: 3, "font-weight": "bold" },
    "edge.pointed": { label: "data(fullLabel)", "min-zoomed-font-size": 0, "z-index": 2 },
    ".faded": { opacity: 0.25 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

// A literal is drawn as a node of its own.
const objectOf = ({ id, object }) => (object.id ? object : { id: `value ${id}`, name: object.name, isLiteral: true });

function elements(facts, centres) {
  const nodes = new Map(centres.map((end) => [end.id, end]));
  const arrows = new Map();
  for (const fact of [...facts].sort((a, b) => b.confidence - a.confidence)) {
    nodes.set(fact.subject.id, fact.subject).set(objectOf(fact).id, objectOf(fact));
    const key = JSON.stringify([fact.subject.id, objectOf(fact).id]);
    arrows.set(key, (arrows.get(key) ?? new Map()).set(fact.id, fact));
  }
  const node = ({ id, name, kind, isLiteral }) => ({ group: "nodes", data: { id, name, kind, isLiteral, label: shortened(name, 40) } });
  const edge = ([id, byId]) => {
    const [best, ...others] = byId.values();
    const data = { id, source: best.subject.id, target: objectOf(best).id, facts: [...byId.keys()].filter(Boolean), confidence: best.confidence };
    data.label = shortened(best.label, 23) + (best.ended ? " (ended)" : "") + (others.length ? ` +${others.length}` : "");
    data.fullLabel = [best, ...others].map((fact) => fact.label).join(" · ");
    data.conflict = [best, ...others].some((fact) => fact.conflict);
    data.ended = [best, ...others].every((fact) => fact.ended);
    return { group: "edges", data };
  };
  return [...[...nodes.values()].map(node), ...[...arrows].map(edge)];
}

export class Drawing {
  constructor(container, { onNode, onEdge, onCursor }) {
    const cy = cytoscape({ container, style: styles(), minZoom: 0.1, maxZoom: 3, autounselectify: true, boxSelectionEnabled: false });
    this.cy = container.cy = cy;
    const expand = (node) => node.data("isLiteral") ? onEdge(node.connectedEdges().data("facts")) : onNode(node.id());
    cy.on("tap", "node", ({ target }) => expand(target));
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
    const point = (node) => {
      this.cursor = node?.id();
      cy.nodes().removeClass("cursor");
      onCursor(node?.addClass("cursor").data("name"));
    };
    container.addEventListener("keydown", (event) => {
      const nodes = cy.nodes().toArray();
      const index = nodes.findIndex((node) => node.id() === this.cursor);
      if (Object.hasOwn(STEPS, event.key)) point(nodes.at(index < 0 ? 0 : (index + STEPS[event.key]) % nodes.length));
      else if (["Enter", " "].includes(event.key) && index >= 0) expand(nodes[index]);
      else return;
      event.preventDefault();
    });
    container.addEventListener("focus", () => container.matches(":focus-visible") && point(cy.nodes()[0]));
    container.addEventListener("blur", () => point());
    new ResizeObserver(() => this.fit()).observe(container);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(styles()));
  }

  // How many nodes can be read on this canvas.
  capacity() {
    return Math.max(6, Math.floor((this.cy.resize().width() * this.cy.height()) / AREA_FOR_A_NODE));
  }

  factsAClick() {
    return Math.min(MOST_A_CLICK, this.capacity());
  }

  // Only the best fact between two entities, and only as many as can be read. `facts` come best first.
  showFacts(facts) {
    const [pairs, most] = [new Map(), Math.min(MOST_ON_A_MAP, this.capacity())];
    let nodes = new Set();
    for (const fact of facts) {
      const ends = [fact.subject.id, objectOf(fact).id].sort();
      const more = new Set([...nodes, ...ends]);
      if (more.size > most || pairs.has(ends.join())) continue;
      pairs.set(ends.join(), fact);
      nodes = more;
    }
    this.replace([...pairs.values()], []);
    arrangeEvenly(this.cy, (this.cy.width() - 2 * MARGIN) / READABLE_ZOOM, (this.cy.height() - 2 * MARGIN) / READABLE_ZOOM);
    bendAroundNodes(this.cy);
    this.fit();
  }

  showStars(stars) {
    const { cy } = this;
    const centres = stars.map((star) => star.centre);
    this.replace(stars.flatMap((star) => star.facts), centres);
    centres.forEach(({ id }) => cy.$id(id).addClass("open"));
    arrangeStars(cy.resize(), stars);
    if (cy.edges().length > MOST_LABELLED) cy.edges().addClass("crowded");
    else bendAroundNodes(cy);
    this.fit();
  }

  replace(facts, centres) {
    this.cy.elements().remove();
    this.cy.add(elements(facts, centres));
    if (this.cursor) this.cy.$id(this.cursor).addClass("cursor");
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
}
