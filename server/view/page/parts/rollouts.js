// The groups of one training step, with controls to choose the step.

import { latest, link, remember } from "../api.js";
import { fill, h } from "../dom.js";
import { whole } from "../format.js";
import { button, damage, failure, tag } from "./common.js";
import { sideBySide } from "./group.js";

const groupsAtOnce = 8;

/** onStep hears of each change of step. Nothing is shown until setLast says how far the run has got. */
export function rollouts(folder, wanted, onStep) {
  let [step, last] = [0, 0];
  const [title, earlier, later, groups] = [h("h2"), h("span"), h("span"), h("div.stack")];
  const slider = h("input", { type: "range", min: 1, "aria-label": "Step", oninput: () => pick(+slider.value) });
  const element = h("section.stack", { hidden: true }, h("div.toolbar", null, title, h("div.stepper", null, earlier, slider, later)), groups);

  const groupCard = (group) =>
    h("section.card", null,
      h("div.card-head", null, tag(group.problem.kind), h("span.clipped", null, group.problem.text), h("span.quiet.task-id", null, group.task_id)),
      sideBySide(group.episodes, (i) => link("episode", { folder: folder.path, step, group: group.number, episode: i })));

  function show(reply, limit = groupsAtOnce) {
    fill(groups,
      damage(reply.damaged, "episodes.jsonl"),
      reply.groups.length === 0 && h("p.notice", null, "episodes.jsonl has no rollouts of this step."),
      reply.groups.slice(0, limit).map(groupCard),
      reply.groups.length > limit && button(`Show more of the ${reply.groups.length} groups`, () => show(reply, limit + groupsAtOnce), { name: "Show more groups" }));
    empty = reply.groups.length === 0;
  }
  let empty = true;
  const load = latest(show, (error) => fill(groups, failure(error)));

  function showControls() {
    Object.assign(slider, { max: last, value: step });
    fill(title, `Rollouts at step ${whole(step)}`);
    fill(earlier, button("←", () => pick(step - 1), { name: "Earlier step", enabled: step > 1 }));
    fill(later, button("→", () => pick(step + 1), { name: "Later step", enabled: step < last }));
  }

  function go(to) {
    step = Math.max(1, Math.min(to, last));
    showControls();
    onStep();
    return load("training/step", { folder: folder.path, step });
  }

  function pick(to) {
    if (!to || last === 0) return;
    go(to);
    remember({ step });
  }

  /** The step on show stays as the run goes on, so that it does not change while being read. */
  async function setLast(reached) {
    last = reached;
    element.hidden = last === 0;
    if (last > 0 && empty) await go(step || wanted || last);
    else showControls();
  }

  return { element, setLast, pick, marked: () => step };
}
