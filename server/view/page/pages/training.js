// A training run: its curves, with other runs overlaid, and the rollouts of one step.

import { get, remember } from "../api.js";
import { fill, h } from "../dom.js";
import { duration, hundredths, percent, short, whole } from "../format.js";
import { damage, failure, heading, settingsTable, swatch, tiles } from "../parts/common.js";
import { metricCharts } from "../parts/metrics.js";
import { rollouts } from "../parts/rollouts.js";

/** The tiles compare the mean of this many last steps with that of the first. */
const span = 5;

const sum = (values = []) => values.reduce((total, value) => total + value, 0);

function summary({ metrics, settings }) {
  const n = Math.max(1, Math.min(span, Math.floor(metrics.step.length / 2)));
  const trend = (label, values = [], format) => [label, format(sum(values.slice(-n)) / n), `last ${n}; the first ${n} had ${format(sum(values.slice(0, n)) / n)}`];
  return tiles([
    ["Steps", `${whole(metrics.step.at(-1))} of ${whole(settings.steps)}`, `in ${duration(sum(metrics.seconds))}`],
    trend("Reward", metrics.reward, hundredths),
    trend("Answer score", metrics.answer, percent),
    ["Executor tokens", short(sum(metrics.executor_tokens)), `${short(sum(metrics.executor_tokens_paid))} paid for`],
  ]);
}

export async function trainingPage({ params, folder, app }) {
  const overlaid = new Set(params.getAll("with"));
  const loaded = new Map();
  const [head, legend, main, more, settings] = [h("div.stack"), h("div.legend", { role: "group", "aria-label": "Runs to overlay" }), h("div.charts"), h("div.charts"), h("div")];
  const smoothing = h("input", { type: "range", min: 0, max: 0.99, step: 0.01,
    oninput: () => charts.draw(+smoothing.value), onchange: () => remember({ smoothing: smoothing.value }) });
  const steps = rollouts(folder, +params.get("step"), () => charts.mark());
  const readAt = h("span.quiet.number");
  let charts, charted;

  /** Reads a run again if it has changed. Its object stays the same, so that charts see the new numbers. */
  async function load(f) {
    const run = loaded.get(f.path) ?? loaded.set(f.path, {}).get(f.path);
    if (run.stamp !== f.stamp) Object.assign(run, await get("training", { folder: f.path }), f);
    return run;
  }

  function toggle(path) {
    if (!overlaid.delete(path)) overlaid.add(path);
    remember({ with: [...overlaid] });
    refresh();
  }

  async function update() {
    const others = app.folders.filter((f) => f.kind === "training" && f.path !== folder.path && !f.problem);
    const paths = [folder.path, ...overlaid];
    const runs = await Promise.all([app.folders.find((f) => f.path === folder.path) ?? folder, ...others.filter((f) => overlaid.has(f.path))].map(load));
    for (const run of runs) run.color = paths.indexOf(run.path);
    const [run] = runs;
    const started = run.metrics.step.length > 0;

    fill(head,
      heading(folder.name, [[run.settings.data].flat().join(", "), `designer ${run.settings.designer}`, `executor ${run.settings.executor}`].join(" · ")),
      runs.map((r) => damage(r.damaged, `${r.name}'s metrics.jsonl`)),
      started ? summary(run) : h("p.notice", null, "No step has finished yet. The curves will appear after the warm start."));
    fill(legend,
      h("span.run", null, swatch(0), folder.name),
      others.map((f) => h("label.run", null,
        h("input", { type: "checkbox", "data-key": f.path, checked: overlaid.has(f.path), onchange: () => toggle(f.path) }),
        overlaid.has(f.path) && swatch(paths.indexOf(f.path)), f.name)));
    fill(settings, settingsTable(runs.map((r) => r.name), runs.map((r) => r.settings)));

    const key = JSON.stringify(runs.map((r) => [r.path, r.color]));
    if (key !== charted) {
      charts?.close();
      [charts, charted] = [metricCharts(runs, steps, (step) => fill(readAt, step > 0 && `Figures at step ${whole(step)}`)), key];
      fill(main, charts.main);
      fill(more, charts.more);
    }
    charts.draw(+smoothing.value);
    await steps.setLast(run.metrics.step.at(-1) ?? 0);
  }

  const refresh = () => update().catch((error) => fill(head, heading(folder.name), failure(error)));
  // A long run needs more smoothing to show its trend.
  smoothing.value = params.get("smoothing") ?? Math.max(0.6, 1 - 50 / (await load(folder)).metrics.step.length);
  await update();
  return {
    title: folder.name, refresh, close: () => charts.close(),
    content: [
      head,
      h("div.toolbar", null, legend, readAt, h("label.field", null, "Smoothing", smoothing)),
      main,
      h("details.more", null, h("summary", null, "More metrics"), more),
      steps.element,
      h("details.more", null, h("summary", null, "Settings"), h("div.card", null, settings)),
    ],
  };
}
