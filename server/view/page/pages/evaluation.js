// An evaluation: scores against cost, paired differences, workflows, failures and each task.

import { currentRoute, get, link, remember } from "../api.js";
import { fill, h } from "../dom.js";
import { arrows, count, duration, percent, points, short, signedPoints, tenths, whole, words } from "../format.js";
import { scatter } from "../parts/chart.js";
import { card, failure, heading, numbered, select, seriesColor, shareBar, table, tag } from "../parts/common.js";
import { taskTable } from "../parts/tasks.js";
import { dsl } from "../parts/workflow.js";

const scores = (results) =>
  table(["Candidate", "#Score", "#95% interval", "#Tokens", "#Calls", "#Gate", "#Errors"], results.flatMap((result, i) =>
    [result, ...(result.parts ?? [])].map((r) => [
      r === result ? numbered(r.name, i) : h("span.part.clipped", null, r.name),
      r === result ? h("strong", null, points(r.score)) : points(r.score),
      r.score_ci.map(points).join(" to "), whole(r.executor_tokens), tenths(r.executor_calls), percent(r.gate_rate), r.errors,
    ])));

const verdictTones = { better: "good", worse: "bad" };

/** A table of differences in score, each with its interval drawn about zero. */
function differences(columns, rows) {
  const reach = Math.max(0.01, ...rows.flatMap(([, , d]) => d.difference_ci.map(Math.abs)));
  const place = (x) => `${50 + (47 * x) / reach}%`;
  return table([...columns, "#Difference", "", "#95% interval", "#Won–lost", "Verdict"], rows.map(([first, second, d]) => [
    first, second, signedPoints(d.difference),
    h("span.interval", { class: verdictTones[d.verdict], style: { "--low": place(d.difference_ci[0]), "--high": place(d.difference_ci[1]), "--mean": place(d.difference) } }, h("span")),
    d.difference_ci.map(signedPoints).join(" to "), `${d.wins}–${d.losses}`, tag(d.verdict, verdictTones[d.verdict]),
  ]));
}

/** Pairs grow as the square of the candidates, so beyond this many those of one candidate are shown. */
const mostPairs = 10;

function pairs({ results, comparisons }, candidate) {
  const rows = h("div");
  const many = comparisons.length > mostPairs;
  function show(of) {
    const chosen = comparisons.filter((c) => !many || [c.name, c.against].includes(results[of].name));
    fill(rows, differences(["Candidate", "Against"], chosen.map((c) => [candidate(c.name), candidate(c.against), c])));
  }
  const asked = currentRoute().params.get("pairs");
  const first = results[+asked] ? +asked : 0;
  show(first);
  return h("section.card.pairs", null,
    h("div.toolbar", null, h("h2", null, "Paired differences"),
      many && select("Of", results.map((r, i) => [i, `${i + 1}. ${arrows(r.name)}`]), first, (of) => { remember({ pairs: of }); show(of); })),
    rows);
}

/** A card with a list for each candidate that has one. */
function byCandidate(title, results, list) {
  const blocks = results.map((r, i) => [r, i, list(r, seriesColor(i))]).filter(([, , items]) => items?.length > 0);
  return blocks.length > 0 && card(title, blocks.map(([r, i, items]) => h("div.candidate", null, h("h3", null, numbered(r.name, i)), items)));
}

const workflows = (result, color) => result.workflows?.map((w) => shareBar(dsl(w.text), w.count, result.episodes, color));

const failures = (folder) => (result, color) =>
  result.failure_analysis?.map(({ cause, count, examples }) => shareBar(
    [cause, examples.map((e) => h("a.example", { href: link("episode", { folder: folder.path, task: e.task, sample: e.sample, candidate: result.name }), title: `${e.task_id}: ${e.said}` }, `task ${e.task + 1}${e.sample ? `, sample ${e.sample + 1}` : ""}`))],
    count, result.episodes, color));

function describe(report, folder, chart) {
  const { results, comparisons, data, notes } = report;
  const candidate = (name) => {
    const i = results.findIndex((r) => r.name === name);
    return i < 0 ? name : numbered(name, i); // the better of two baselines is no result of its own
  };
  const stressed = results.flatMap((r) => Object.entries(r.robustness ?? {}).filter(([, d]) => d).map(([name, d]) => [candidate(r.name), h("span", { title: d.detail }, words(name)), d]));
  return [
    heading(folder.name, [...data.map((d) => `${d.name}, ${count(d.tasks, "task")}`), `${short(report.executor_tokens_paid)} tokens paid for in ${duration(report.wall_seconds)}`].join(" · ")),
    h("div.columns.scores", null, card("Score against tokens", chart.element, h("p.quiet", null, "Bars are 95% intervals. Up and to the left is better.")), card("Scores", scores(results))),
    comparisons.length > 0 && pairs(report, candidate),
    stressed.length > 0 && card("Under stress", differences(["Candidate", "Condition"], stressed)),
    h("div.columns", null, byCandidate("Commonest workflows", results, workflows), byCandidate("Failures by cause", results, failures(folder))),
    notes.length > 0 && card("Notes", h("ul.notes", null, notes.map((note) => h("li", null, note)))),
  ];
}

export async function evaluationPage({ params, folder }) {
  const top = h("div.stack");
  let chart, shown, places;

  async function update() {
    const report = await get("evaluation", { folder: folder.path });
    if (JSON.stringify(report) === shown) return;
    shown = JSON.stringify(report);
    places = new Map(report?.results.map((r, i) => [r.name, i]));
    chart?.close();
    chart = report && scatter("Executor tokens a task", "Score", report.results.map((r, color) => ({ x: r.executor_tokens, y: r.score, interval: r.score_ci, number: color + 1, name: r.name, color })));
    fill(top, report ? describe(report, folder, chart) : [heading(folder.name), h("p.notice", null, "This evaluation has not finished. Its episodes appear below as they end, and its scores when all have.")]);
  }

  await update();
  const tasks = taskTable(folder, params, (name) => places.get(name));
  return {
    title: folder.name, content: [top, tasks.element], close: () => chart?.close(),
    refresh: () => update().catch((error) => { shown = null; fill(top, heading(folder.name), failure(error)); }).then(tasks.refresh),
  };
}
