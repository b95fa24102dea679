// Where the nodes go. The same facts always give the same picture, so a bookmark shows what its maker saw,
// and an expansion leaves the other nodes where they were.

const SHORTEST_EDGE = 215;
const ARC_FOR_A_NODE = 92;
const STAGGER = 60;
const CLEARANCE = 22;

// `stars` are the expanded entities, each with the facts that it brought.
export function arrangeStars(cy, stars) {
  let placed = cy.collection();
  for (const { centre, facts } of stars) {
    const hub = cy.$id(centre.id);
    const ids = new Set(facts.flatMap((fact) => [fact.subject.id, fact.object.id]));
    const fresh = [...ids].map((id) => cy.$id(id)).filter((node) => !node.same(hub) && !placed.contains(node));
    if (placed.contains(hub)) {
      branch(hub, fresh, placed.difference(hub));
    } else {
      const rightmost = Math.max(...placed.map((node) => node.position("x")));
      hub.position({ x: placed.empty() ? 0 : rightmost + 2 * SHORTEST_EDGE, y: 0 }).scratch("angle", 0);
      fan(hub, fresh, Math.PI - 0.4, 2 * Math.PI);
    }
    placed = fresh.reduce((all, node) => all.union(node), placed.union(hub));
  }
}

// Moves a node out of the crowd, the way it already lies, and fans its new neighbours out beyond it.
function branch(hub, fresh, others) {
  if (!fresh.length) return;
  const angle = hub.scratch("angle");
  const arc = Math.min(1.2 * Math.PI, 0.55 * fresh.length);
  const near = (node) => others.some((other) => distance(node.position(), other.position()) < 1.1 * ARC_FOR_A_NODE);
  do {
    hub.shift({ x: 40 * Math.cos(angle), y: 40 * Math.sin(angle) });
    fan(hub, fresh, angle, arc);
  } while ([hub, ...fresh].some(near));
}

// In a large fan every other node stands further out, which leaves room for names.
function fan(hub, nodes, middle, arc) {
  const needed = (nodes.length * ARC_FOR_A_NODE) / arc;
  const radius = Math.max(SHORTEST_EDGE, 0.8 * needed);
  nodes.forEach((node, index) => {
    const angle = middle + arc * ((index + 0.5) / nodes.length - 0.5);
    const length = radius + (needed > 0.7 * SHORTEST_EDGE && index % 2 ? STAGGER : 0);
    node.position({ x: hub.position("x") + length * Math.cos(angle), y: hub.position("y") + length * Math.sin(angle) });
    node.scratch("angle", angle).toggleClass("named-above", Math.sin(angle) < -0.2);
  });
}

// Stress majorisation (Gansner, Koren and North 2004), stretched to the canvas. It spaces a few dozen nodes
// evenly, connected or not, where a force layout leaves clumps and long tails.
export function arrangeEvenly(cy) {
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
  const scale = Math.max(SHORTEST_EDGE, 52 * Math.sqrt(nodes.length));
  const aspect = Math.sqrt(cy.width() / cy.height());
  nodes.forEach((node, i) => node.position({ x: points[i].x * scale * aspect, y: (points[i].y * scale) / aspect }));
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
