// A task, and how an episode on it ended.

import { h } from "../dom.js";
import { cost, count, signed, words } from "../format.js";
import { card, tag, text, verdict } from "./common.js";

export const problemCard = (id, problem, ...more) =>
  h("section.card.problem", null,
    h("div.card-head", null, h("h2", null, "Task"), problem.kind && tag(problem.kind), h("span.quiet.clipped", null, id), more),
    problem.text ? text(problem.text, problem.kind === "code" && "code") : h("p.quiet", null, "The line that holds this problem is damaged."));

/** The terms of R = −1 + S + gate·answer·(1 − cost). The cost's share is what the others leave. */
function ledger({ reward, structure, answer, gate, tokens }) {
  const earned = gate ? answer : 0;
  const terms = [
    ["Start", -1, "every episode"],
    ["Structure", structure, gate ? "gate passed" : "gate not passed"],
    ["Answer", earned, gate || answer === 0 ? `scored ${+answer.toFixed(2)}` : `scored ${+answer.toFixed(2)}, withheld`],
    ["Cost", reward - (structure - 1 + earned), count(tokens, "token")],
    ["Reward", reward],
  ];
  return h("dl.ledger", null, terms.map(([name, x, note]) => h("div", null, h("dt", null, name), h("dd", null, signed(x), note && h("small", null, note)))));
}

export function outcomeCard(record) {
  if (record.error || record.stop === "outage") return card("Outcome", h("p.notice.bad", null, `An outage, so it has no score. ${record.error ?? ""}`));
  const rewarded = record.turns?.length > 0 || !record.candidate; // an evaluation's fixed workflows and baselines are only scored
  return h("section.card.outcome", null,
    h("div.card-head", null, h("h2", null, "Outcome"), verdict(record), record.stop !== "finished" && tag(words(record.stop), "warn"),
      h("small.quiet", null, cost(record.cost), record.designer_tokens > 0 && ` · ${count(record.designer_tokens, "designer token")}`)),
    text(record.grade.extracted || record.output.text || "No answer.", "code", "answer"),
    rewarded && ledger(record.parts));
}
