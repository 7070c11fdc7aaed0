// Draws a workflow's stages as a graph.

import { h } from "../dom.js";
import { arrows } from "../format.js";
import { diagram } from "./diagram.js";

let operators = new Map();

/** Takes each operator's role and description, by name. */
export const describeOperators = (described) => (operators = new Map(Object.entries(described)));

export const describe = (name) => operators.get(name) ?? { role: "operator", description: "is one of your own" };

export const stagesOf = (graph) => graph?.stages ?? [];

export const nodesOf = (graph) => stagesOf(graph).flatMap((stage) => stage.nodes ?? []);

/** A workflow in the DSL, with real arrows. */
export const dsl = (text) => h("code.dsl", null, arrows(text) || "(empty)");

/** Adds the edges within a stage, and returns where it is entered and the edges that leave it. */
function wire({ kind, nodes, count }, edges) {
  const ids = nodes.map((node) => node.id);
  const [first, last] = [ids[0], ids.at(-1)];
  if (kind === "conditional") {
    edges.push(...ids.slice(1).map((to, i) => ({ from: first, to, label: i ? "pass" : "fail" })));
    return [[first], [...ids.slice(1).map((from) => ({ from })), ...(ids.length < 3 ? [{ from: first, label: "pass" }] : [])]];
  }
  if (kind === "loop") {
    const checks = nodes.filter((node) => describe(node.operator).role === "checker").map((node) => node.id);
    edges.push(...ids.slice(1).map((to, i) => ({ from: ids[i], to, label: checks.includes(ids[i]) ? "fail" : null })));
    edges.push({ from: last, to: first, label: `${checks.length ? "≤ " : ""}${count}×`, classes: "back" });
    return [[first], [...checks.filter((id) => id !== last).map((from) => ({ from, label: "pass" })), { from: last }]];
  }
  return [ids, ids.map((from) => ({ from }))];
}

/** decorate(node) adds to what the diagram is told of a node. A small workflow has no ends and no ids. */
export function workflow(graph, decorate = () => ({}), small = false) {
  const nodes = nodesOf(graph).map((node) => {
    const { role, description } = describe(node.operator);
    const more = decorate(node);
    return { id: node.id, label: small ? node.operator : `${node.id}  ${node.operator}`, hint: `${node.operator} ${description}`, ...more, classes: [role, more.classes].flat() };
  });
  const description = `Workflow: ${nodes.map((node) => node.label).join(", ") || "empty"}`;
  const edges = [];
  let leaving = small ? [] : [{ from: "problem" }];
  for (const stage of stagesOf(graph)) {
    const [entries, exits] = wire(stage, edges);
    edges.push(...leaving.flatMap((edge) => entries.map((to) => ({ ...edge, to }))));
    leaving = exits;
  }
  if (!small) nodes.unshift({ id: "problem", label: "Problem", classes: "end" });
  if (!small || nodes.length === 0 || leaving.length > 1) {
    nodes.push({ id: "answer", label: "Answer", classes: "end" });
    edges.push(...leaving.map((edge) => ({ ...edge, to: "answer" })));
  }
  return diagram(description, nodes, edges, { small });
}

/** Marks a node by what it did in a trace. */
export function outcomeClasses(node, trace) {
  const last = trace?.findLast((visit) => visit.id === node.id);
  return !last ? ["skipped"] : last.output.failure ? ["failed"] : [];
}
