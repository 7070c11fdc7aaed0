// A search's log: its candidates or all its steps, and one of them in full.

import { latest, link, remember } from "../api.js";
import { fill, h } from "../dom.js";
import { count, hundredths, points, whole } from "../format.js";
import { damage, failure, select, tag, text } from "./common.js";
import { picker } from "./picker.js";
import { dsl, nodesOf, workflow } from "./workflow.js";

const filters = [["", "Candidates"], ["all", "All steps"]];

export const isCandidate = (step) => step.kind === "validation";

const title = (step) => (isCandidate(step) ? `Candidate ${step.candidate}${step.parent ? `, from ${step.parent}` : ""}` : `Step ${step.step}: ${step.kind}`);

const scores = (step) => step.episodes > 0 && `score ${points(step.score ?? 0)} · reward ${hundredths(step.reward ?? 0)} · ${count(Math.round(step.cost ?? 0), "token")}`;

const standing = (step) => step.accepted && (step.candidate === 1 ? tag("start") : tag("new best", "good"));

const item = (step) => [
  h("span.move-head", null, h("span", null, title(step)), standing(step)),
  h("span.clipped", null, step.name ? dsl(step.name) : (step.failure ?? step.text ?? "")),
  h("span.prompt-turn", null, scores(step)),
];

const section = (name, content, ...classes) => content && [h("h4", null, name), text(content, ...classes)];

function describe({ step, episodes, damaged }, folder) {
  const mark = ({ task_id: id, score, dsl }, episode) =>
    h("a.tag", {
      class: score === 1 ? "good" : score > 0 ? "warn" : "bad", title: `${id}: ${dsl}`, "aria-label": `${id}, score ${points(score)}`,
      href: link("episode", { folder: folder.path, step: step.step, episode }),
    }, score === 1 ? "✓" : score > 0 ? whole(100 * score) : "✗");
  return [
    h("div.card-head", null, h("h2", null, title(step)), standing(step), h("span.quiet", null, `${count(step.tokens, "token")} spent`)),
    h("div.detail", null,
      step.graph && h("div.drawing", null, workflow(step.graph, (node) => ({ note: [node.prompt && "own prompt", node.examples && count(node.examples.length, "example")].filter(Boolean).join(" · ") }))),
      h("div.inspector", null,
        step.name && [h("p", null, dsl(step.name)), h("p.quiet", null, scores(step))],
        section("Change", step.change),
        nodesOf(step.graph).map((node) => section(`Prompt of ${node.id} ${node.operator}`, node.prompt)),
        section("Failure", step.failure, "bad"),
        section(step.kind === "proposal" ? "Reply" : "Text", step.text),
        step.prompt && h("details.source", null, h("summary", null, "What the optimizer was asked"), step.prompt.map((m) => section(m.role, m.content))),
        section("Details", step.details && JSON.stringify(step.details, null, 2), "code"),
        damage(damaged, "episodes.jsonl"),
        episodes.length > 0 && [h("h4", null, count(episodes.length, "episode")), h("div.marks", null, episodes.map(mark))])),
  ];
}

/** show(steps) takes the log so far. The best candidate is open until another step is chosen. */
export function stepBrowser(folder, params) {
  let [all, listed, filter, chosen, opened] = [[], [], params.get("show") ?? "", +params.get("step"), 0];
  const detail = h("section.card");
  const load = latest((reply) => fill(detail, describe(reply, folder)), (error) => fill(detail, failure(error)));
  const list = picker("Steps", (i) => {
    remember({ step: (chosen = listed[i].step) });
    open(chosen);
  });

  function open(step) {
    if (step && step !== opened) load("search/step", { folder: folder.path, step: (opened = step) });
  }

  function show(steps) {
    [all, listed] = [steps, filter ? steps : steps.filter(isCandidate)];
    const step = chosen || steps.findLast((s) => s.accepted)?.step;
    element.hidden = steps.length === 0;
    list.show(listed.map(item), listed.findIndex((s) => s.step === step));
    open(step ?? steps[0]?.step);
  }

  function setFilter(value) {
    remember({ show: (filter = value) });
    show(all);
  }

  const element = h("div.browser", null, h("section.card", null, h("div.toolbar", null, h("h2", null, "Log"), select("Show", filters, filter, setFilter)), list.element), detail);
  return { element, show };
}
