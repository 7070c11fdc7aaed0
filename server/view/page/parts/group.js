// Episodes on one task, side by side.

import { h } from "../dom.js";
import { arrows, signed, whole } from "../format.js";
import { tag, tone, verdict } from "./common.js";
import { outcomeClasses, workflow } from "./workflow.js";

/** Advantages are standardised, so nearly all lie within this of 0. */
const advantageRange = 2;

function advantageBar(advantage) {
  const width = 50 * Math.min(Math.abs(advantage) / advantageRange, 1);
  return h("span.track.centred", null, h("span", { class: tone(advantage), style: { width: `${width}%`, left: `${advantage < 0 ? 50 - width : 50}%` } }));
}

const figure = (name, value, classes) => h("span.figure", null, h("span.quiet", null, name), h("span.number", { class: classes }, value));

/** address(i) is where episode i leads. Without drawings, they are tabs and current is the open one. */
export function sideBySide(episodes, address, { current, drawings = true } = {}) {
  return h("div.rollouts", { class: !drawings && "tabs" }, episodes.map(({ record }, i) => {
    const trained = record.advantage != null && !record.error;
    return h("a.rollout", { href: address(i), "data-key": !drawings && `episode ${i}`, "aria-current": i === current && "true" },
      h("span.rollout-head", null,
        h("strong", null, arrows(record.candidate ?? `Rollout ${i + 1}`)),
        trained && !record.parts.gate && tag("no gate", "warn"),
        verdict(record)),
      h("span.figures", null,
        trained && figure("Reward", signed(record.parts.reward)),
        figure("Tokens", whole(record.cost.tokens)),
        trained && figure("Advantage", signed(record.advantage), tone(Math.round(100 * record.advantage)))),
      trained && advantageBar(record.advantage),
      drawings && h("span.drawing", null, workflow(record.graph, (node) => ({ classes: outcomeClasses(node, record.trace) }), true)));
  }));
}
