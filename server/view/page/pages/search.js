// A search by canvas optimize: its progress, its candidates, and any procedural graph.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, hundredths, points, short, whole } from "../format.js";
import { scatter } from "../parts/chart.js";
import { card, damage, failure, heading, settingsTable, tiles } from "../parts/common.js";
import { graphHistory } from "../parts/procedural.js";
import { isCandidate, stepBrowser } from "../parts/steps.js";

const stops = { budget: "the budget is spent", finished: "the method has finished", stalled: "the method stalled" };

function summary({ steps, settings, stop, abandoned }, start, best) {
  const many = (kind) => steps.filter((step) => step.kind === kind).length;
  return [
    tiles([
      ["Tokens", `${short(steps.at(-1).spent + abandoned)} of ${short(settings.budget)}`, stops[stop] ?? "it has not ended"],
      ["Candidates", whole(many("validation")), `${count(many("proposal"), "proposal")}, ${many("skip")} skipped`],
      ["Score of the best", points(best.score), `the start had ${points(start.score)}`],
      ["Its tokens a task", whole(best.cost), `the start had ${whole(start.cost)}`],
    ]),
    stop && best === start && h("p.notice", null, "Nothing beat the starting point."),
  ];
}

function plots(candidates, start, best) {
  const point = (c) => ({ color: 0, faint: !c.accepted, name: c === best ? "best" : c === start && "start" });
  return [
    scatter("Tokens spent", "Reward", candidates.map((c) => ({ x: c.spent, y: c.reward, ...point(c) })),
      { lowest: candidates.some((c) => c.reward < 0) ? -1 : 0, format: hundredths, staircase: true }),
    scatter("Executor tokens a task", "Score", candidates.map((c) => ({ x: c.cost, y: c.score, ...point(c) }))),
  ];
}

export async function searchPage({ params, folder }) {
  const [top, settings, steps, history] = [h("div.stack"), h("div.card"), stepBrowser(folder, params), graphHistory(folder)];
  let charts = [];
  const close = () => charts.forEach((chart) => chart.close());

  async function update() {
    const search = await get("search", { folder: folder.path });
    const candidates = search.steps.filter(isCandidate).map((step) => ({ reward: 0, score: 0, cost: 0, ...step }));
    const [start, best] = [candidates[0], candidates.findLast((c) => c.accepted)];
    const { method, data, executor } = search.settings;
    close();
    charts = best ? plots(candidates, start, best) : [];
    fill(top,
      heading(folder.name, [method, [data].flat().join(", "), `executor ${executor}`].join(" · ")),
      damage(search.damaged, "log.jsonl"),
      best ? [
        summary(search, start, best),
        h("div.columns", null, card("The search so far", charts[0].element), card("Score against tokens", charts[1].element)),
        h("p.quiet", null, `Each point is a candidate on the ${count(best.episodes, "validation task")}, and solid ones became the best. Those tasks chose it, so use canvas eval for a fair score.`),
      ] : h("p.notice", null, "The starting point has not been scored yet."));
    fill(settings, settingsTable([folder.name], [search.settings]));
    history.show(search.history);
    steps.show(search.steps);
  }

  await update();
  return {
    title: folder.name, close,
    refresh: () => update().catch((error) => fill(top, heading(folder.name), failure(error))),
    content: [top, history.element, steps.element, h("details.more", null, h("summary", null, "Settings"), settings)],
  };
}
