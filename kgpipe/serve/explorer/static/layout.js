// Where the nodes go. On one screen the same facts always give the same picture, and an expansion leaves the
// other nodes where they were.

const LONGEST_SPOKE = 215;
const SHORTEST_SPOKE = 120;
const ARC_FOR_A_NODE = 92;
const STAGGER = 60;
const MOST_IN_ONE_RING = 22;
const RING_GAP = 78;
const CLEARANCE = 22;
const NAME = { width: 130, height: 60 };

// `stars` are the expanded entities, each with the facts that it brought.
export function arrangeStars(cy, stars) {
  const spoke = Math.max(SHORTEST_SPOKE, Math.min(LONGEST_SPOKE, 0.42 * Math.min(cy.width(), cy.height())));
  let placed = cy.collection();
  for (const { centre, facts } of stars) {
    const hub = cy.$id(centre.id);
    const ids = new Set(facts.flatMap((fact) => [fact.subject.id, fact.object.id]));
    const fresh = [...ids].map((id) => cy.$id(id)).filter((node) => !node.same(hub) && !placed.contains(node));
    if (placed.contains(hub)) {
      branch(hub, fresh, placed.difference(hub), spoke);
    } else {
      const rightmost = Math.max(...placed.map((node) => node.position("x")));
      hub.position({ x: 0, y: 0 }).scratch("angle", 0);
      fan(hub, fresh, Math.PI - 0.4, 2 * Math.PI, spoke, Math.max(1, Math.min(1.4, cy.width() / cy.height())));
      const leftmost = Math.min(0, ...fresh.map((node) => node.position("x")));
      if (!placed.empty()) [hub, ...fresh].forEach((node) => node.shift("x", rightmost - leftmost + spoke));
    }
    placed = fresh.reduce((all, node) => all.union(node), placed.union(hub));
  }
}

// Moves a node out of the crowd, the way it already lies, and fans its new neighbours out beyond it.
function branch(hub, fresh, others, spoke) {
  if (!fresh.length) return;
  const angle = hub.scratch("angle");
  const arc = Math.min(1.2 * Math.PI, 0.55 * fresh.length);
  const near = (node) => others.some((other) => distance(node.position(), other.position()) < 1.1 * ARC_FOR_A_NODE);
  do {
    hub.shift({ x: 40 * Math.cos(angle), y: 40 * Math.sin(angle) });
    fan(hub, fresh, angle, arc, spoke);
  } while ([hub, ...fresh].some(near));
}

// In a full ring every other node stands further out, which leaves room for names. A crowd fills several rings,
// since one would grow far beyond the canvas.
function fan(hub, nodes, middle, arc, spoke, widening = 1) {
  function place(ring, radius, stagger) {
    ring.forEach((node, index) => {
      const angle = middle + arc * ((index + 0.5) / ring.length - 0.5);
      const length = radius + (index % 2) * stagger;
      node.position({ x: hub.position("x") + widening * length * Math.cos(angle), y: hub.position("y") + length * Math.sin(angle) });
      node.scratch("angle", angle).toggleClass("named-above", nodes.length <= MOST_IN_ONE_RING && Math.sin(angle) < -0.2);
    });
  }
  if (nodes.length <= MOST_IN_ONE_RING) {
    const needed = (nodes.length * ARC_FOR_A_NODE) / arc;
    return place(nodes, Math.max(spoke, 0.8 * needed), needed > 0.9 * spoke ? STAGGER : 0);
  }
  for (let [start, radius] = [0, SHORTEST_SPOKE]; start < nodes.length; radius += RING_GAP) {
    const size = Math.floor((arc * radius) / ARC_FOR_A_NODE);
    place(nodes.slice(start, (start += size)), radius, 0);
  }
}

// Stress majorisation (Gansner, Koren and North 2004), stretched to a given size. It spaces a few dozen nodes
// evenly, connected or not, where a force layout leaves clumps and long tails.
export function arrangeEvenly(cy, width, height) {
  const nodes = cy.nodes().toArray();
  const paths = cy.elements().floydWarshall({ directed: false });
  const wanted = nodes.map((from) => nodes.map((to) => Math.min(3, paths.distance(from, to)) ** 0.8));
  const points = nodes.map((_, index) => ({ x: Math.sqrt(index) * Math.cos(2.4 * index), y: Math.sqrt(index) * Math.sin(2.4 * index) }));
  for (let round = 0; round < 150; round++) {
    points.forEach((point, i) => {
      let [x, y, weights] = [0, 0, 0];
      points.forEach((other, j) => {
        if (i === j) return;
        const [weight, stretch] = [wanted[i][j] ** -2, wanted[i][j] / (distance(point, other) || 1)];
        x += weight * (other.x + stretch * (point.x - other.x));
        y += weight * (other.y + stretch * (point.y - other.y));
        weights += weight;
      });
      Object.assign(point, { x: x / weights, y: y / weights });
    });
  }
  const scale = (axis, room) => {
    const values = points.map((point) => point[axis]);
    return Math.min(1.2 * LONGEST_SPOKE, Math.max(room, 0) / (Math.max(...values) - Math.min(...values) || 1));
  };
  const [across, down] = [scale("x", width - NAME.width), scale("y", height - NAME.height)];
  nodes.forEach((node, i) => node.position({ x: points[i].x * across, y: points[i].y * down }));
  const isHighest = (node) => node.neighborhood("node").every((other) => other.position("y") > node.position("y"));
  nodes.forEach((node) => node.toggleClass("named-above", isHighest(node)));
}

// An arrow that ran through a third node would seem to end there.
export function bendAroundNodes(cy) {
  cy.edges().forEach((edge) => {
    const [from, to] = [edge.source().position(), edge.target().position()];
    const length = distance(from, to);
    const isInTheWay = (node) => {
      const [x, y] = [node.position("x") - from.x, node.position("y") - from.y];
      const along = (x * (to.x - from.x) + y * (to.y - from.y)) / length;
      const across = (x * (to.y - from.y) - y * (to.x - from.x)) / length;
      return along > CLEARANCE && along < length - CLEARANCE && Math.abs(across) < CLEARANCE;
    };
    edge.toggleClass("bent", cy.nodes().some(isInTheWay));
  });
}

const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);
