// An evaluation's tasks, a page at a time, with how each candidate did.

import { latest, link, remember } from "../api.js";
import { fill, h } from "../dom.js";
import { count, percent, whole, words } from "../format.js";
import { button, damage, failure, numbered, select, table } from "./common.js";

const filters = [["", "All tasks"], ["failed", "Some candidate fell short"], ["differ", "Candidates differ"]];

function mark({ samples, total, outages }) {
  if (outages === samples) return ["outage", "warn"];
  return total === samples ? ["right", "good"] : total === 0 ? ["wrong", "bad"] : [percent(total / samples), "warn"];
}

/** placeOf(name) is a candidate's place in the report, if there is one yet. */
export function taskTable(folder, params, placeOf) {
  const choice = Object.fromEntries(["condition", "show", "from"].map((name) => [name, params.get(name) ?? ""]));
  const element = h("section.card.tasks", null, h("h2", null, "Tasks"), h("p.quiet", null, "Reading the episodes…"));
  const load = latest(show, (error) => fill(element, h("h2", null, "Tasks"), failure(error)));
  const refresh = () => load("evaluation/tasks", { folder: folder.path, ...choice });

  function choose(changes) {
    remember(Object.assign(choice, { from: "" }, changes));
    refresh();
  }

  function show({ candidates, conditions, episodes, damaged, rows, from, page, matching }) {
    const cell = (row) => (c, i) => {
      if (c.samples === 0) return "";
      const [text, tone] = mark(c);
      const href = link("episode", { folder: folder.path, task: row.number, candidate: candidates[i], condition: choice.condition });
      return h("a.tag", { class: tone, href, "aria-label": `${candidates[i]} on ${row.id}: ${text}` }, text);
    };
    fill(element,
      h("div.toolbar", null,
        h("h2", null, "Tasks ", h("span.quiet", null, count(episodes, "episode"))),
        conditions.length > 1 && select("Condition", conditions.map((c) => [c, words(c) || "plain"]), choice.condition, (condition) => choose({ condition })),
        select("Show", filters, choice.show, (show) => choose({ show }))),
      damage(damaged, "traces.jsonl"),
      rows.length === 0 ? h("p.quiet", null, "No tasks to show.") : table(
        ["Task", ...candidates.map((name, i) => numbered(name, placeOf(name) ?? i))],
        rows.map((row) => [h("span.clipped", { title: row.id }, row.text || row.id || `Task ${row.number}`), ...row.cells.map(cell(row))])),
      matching > page && h("div.toolbar.pager", null,
        h("span.quiet", null, `${whole(from + 1)}–${whole(from + rows.length)} of ${whole(matching)}`),
        button("Previous", () => choose({ from: Math.max(from - page, 0) }), { enabled: from > 0 }),
        button("Next", () => choose({ from: from + page }), { enabled: from + page < matching })));
  }

  refresh();
  return { element, refresh };
}
