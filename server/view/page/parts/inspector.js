// What a node was given, what it gave, and what that cost.

import { h } from "../dom.js";
import { cost } from "../format.js";
import { tag, text } from "./common.js";
import { describe, stagesOf } from "./workflow.js";

/** Pairs each visit of a trace with those whose outputs it read: the one before it, or all the branches. */
function withSources(graph, trace) {
  const stageOf = (visit) => stagesOf(graph).find((stage) => stage.nodes.some((node) => node.id === visit.id));
  const branchesOf = (visit) => (stageOf(visit)?.kind === "parallel" ? trace.filter((other) => stageOf(other) === stageOf(visit)) : [visit]);
  return trace.map((visit) => {
    const before = trace[trace.indexOf(branchesOf(visit)[0]) - 1];
    return { ...visit, sources: before ? branchesOf(before) : [] };
  });
}

function value(v) {
  const part = (name, content, ...classes) => content && [h("h5", null, name), text(content, ...classes)];
  const parts = [
    v.verdict && h("p", null, tag(`check ${v.verdict}ed`, v.verdict === "pass" ? "good" : "bad")),
    part("Failure", v.failure, "bad"),
    part("Critique", v.critique),
    part("Notes", v.notes),
    part("Text", v.text, v.code && v.text?.includes(v.code) && "code"),
    !v.text?.includes(v.code) && part("Program", v.code, "code"),
    v.answer !== v.text && part("Short answer", v.answer),
  ].filter(Boolean);
  return parts.length > 0 ? parts : h("p.quiet", null, "Nothing.");
}

function run(visit, i, visits) {
  return h("div.visit", null,
    h("p.quiet", null, visits.length > 1 && h("strong", null, `Round ${i + 1} · `), cost(visit.cost)),
    h("h4", null, "Input"),
    h("p.quiet", null, visit.sources.length > 0 ? "The problem, and:" : "The problem alone."),
    visit.sources.map((source) => h("details.source", null, h("summary", null, `Output of ${source.id} ${source.operator}`), value(source.output))),
    h("h4", null, "Output"),
    value(visit.output));
}

/** Describes a node of a record's graph. With no record, it says that the node's run was not kept. */
export function inspector(node, record) {
  const { role, description } = describe(node.operator);
  const visits = record ? withSources(record.graph, record.trace ?? []).filter((visit) => visit.id === node.id) : [];
  const absent = record ? "It did not run." : "A later edit changed this node or its input, and only the final workflow's run is kept. The feedback has what the designer saw of it.";
  return [
    h("h3", null, `${node.id} ${node.operator} `, h("span.tag.role", { class: role }, role)),
    h("p.quiet", null, `It ${description}.`),
    node.prompt && [h("h4", null, "Prompt"), text(node.prompt)],
    visits.length > 0 ? visits.map(run) : h("p.notice", null, absent),
  ];
}
