// Draws a directed graph, laid out by dagre.

import { svg } from "../dom.js";
import { clip } from "../format.js";
import { Graph, layout } from "../lib/dagre.js";

const loopReach = 18;
const ruler = document.createElement("canvas").getContext("2d");

function measure(text, font) {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

const labelWidth = (edge) => (edge.label ? measure(edge.label, "11px") + 6 : 0);

/** A smooth path near the points, which starts and ends on them. */
function curve(points) {
  const at = ({ x, y }) => `${x} ${y}`;
  const bends = points.slice(1, -1).map((p, i, inner) => {
    const next = points[i + 2];
    return `Q${at(p)} ${at(i === inner.length - 1 ? next : { x: (p.x + next.x) / 2, y: (p.y + next.y) / 2 })}`;
  });
  return `M${at(points[0])}${bends.join("") || `L${at(points.at(-1))}`}`;
}

function drawEdge({ points, label, classes, x, y }) {
  const [before, tip] = points.slice(-2);
  const angle = (180 * Math.atan2(tip.y - before.y, tip.x - before.x)) / Math.PI;
  return svg("g", { class: ["edge", classes].flat() },
    svg("path", { d: curve(points) }),
    svg("polygon", { points: "0,0 -7,-3.5 -7,3.5", transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
    label && svg("text", { x, y }, label));
}

/** An edge from a node to itself, on its right. Dagre's own route for one does not return to the node. */
function loopAt({ x, y, boxWidth }, edge) {
  const side = x + boxWidth / 2;
  const points = [[0, 7], [loopReach, 11], [loopReach, -11], [0, -7]].map(([dx, dy]) => ({ x: side + dx, y: y + dy }));
  return { ...edge, points, x: side + loopReach + labelWidth(edge) / 2 + 2, y };
}

/** Moves an edge's ends out of the margins that loops reserve, and onto the boxes. */
function docked(edge, from, to) {
  const dock = (point, node) => ({ x: node.x + ((point.x - node.x) * node.boxWidth) / node.width, y: point.y });
  return { ...edge, points: [dock(edge.points[0], from), ...edge.points.slice(1, -1), dock(edge.points.at(-1), to)] };
}

function drawNode({ id, label, note, classes, hint, press, pressed, x, y, boxWidth: width, height }) {
  const control = press && {
    role: "button", tabindex: 0, "aria-pressed": String(pressed), "data-key": `node ${id}`, onclick: press,
    onkeydown(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      press();
    },
  };
  return svg("g", { class: ["node", classes].flat(), transform: `translate(${x} ${y})`, ...control },
    hint && svg("title", null, hint),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 8 }),
    svg("text", { y: note ? -8 : 0 }, label),
    note && svg("text", { class: "note", y: 10 }, note));
}

/**
 * Nodes are {id, label} with perhaps a note, classes, a hint, and press() and pressed, which make
 * one a button. Edges are {from, to} with perhaps a label and classes.
 */
export function diagram(description, nodes, edges, { small = false, direction = "TB" } = {}) {
  const graph = new Graph({ multigraph: true }).setGraph({ rankdir: direction, ranksep: small ? 16 : 26, nodesep: small ? 10 : 18, edgesep: 14, marginx: 6, marginy: 6 });
  const key = (id) => `node ${id}`; // ids may be any text, and dagre keeps them in plain objects
  const loops = edges.filter((edge) => edge.from === edge.to);
  for (const node of nodes) {
    const label = clip(node.label, 28);
    const boxWidth = Math.max(measure(label, small ? "600 12px" : "600 13px"), measure(node.note ?? "", "11px")) + (small ? 18 : 28);
    const margin = Math.max(0, ...loops.filter((edge) => edge.from === node.id).map((edge) => loopReach + labelWidth(edge)));
    graph.setNode(key(node.id), { ...node, label, boxWidth, width: boxWidth + 2 * margin, height: node.note ? 46 : small ? 24 : 30 });
  }
  edges.filter((edge) => !loops.includes(edge)).forEach((edge, i) => {
    const size = edge.label && { width: labelWidth(edge), height: 12, labelpos: "c" };
    graph.setEdge(key(edge.from), key(edge.to), { ...edge, ...size }, `edge ${i}`);
  });
  layout(graph);
  const { width, height } = graph.graph();
  return svg("svg", { class: ["diagram", small && "small"], width, height, viewBox: `0 0 ${width} ${height}`, role: nodes.some((n) => n.press) ? "group" : "img", "aria-label": description },
    graph.edges().map((edge) => drawEdge(docked(graph.edge(edge), graph.node(edge.v), graph.node(edge.w)))),
    loops.map((edge) => drawEdge(loopAt(graph.node(key(edge.from)), edge))),
    nodes.map((node) => drawNode(graph.node(key(node.id)))));
}
