// The training curves: one chart for each metric, with a line for each run.

import { fill, h } from "../dom.js";
import { hundredths, percent, short } from "../format.js";
import { align, curves } from "./chart.js";
import { swatch } from "./common.js";

const share = { format: percent, share: true };

const headline = {
  reward: { label: "Reward", format: hundredths },
  answer: { label: "Answer score", ...share },
  gate_rate: { label: "Passed the gate", ...share },
  executor_tokens: { label: "Executor tokens a step" },
  operators: { label: "Operators in a workflow" },
  entropy: { label: "Entropy" },
};

const diagnostics = {
  loss: { label: "Loss" },
  kl: { label: "KL to the warm start" },
  grad_norm: { label: "Gradient norm" },
  learning_rate: { label: "Learning rate" },
  clip_fraction: { label: "Clipped tokens", ...share },
  flat_groups: { label: "Groups with equal rewards", ...share },
  logprob_gap: { label: "Sampler–trainer gap" },
  executor_tokens_paid: { label: "Executor tokens paid for" },
  designer_tokens: { label: "Designer tokens" },
  seconds: { label: "Seconds a step" },
  errors: { label: "Rollouts lost to outages" },
};

/** An exponential moving average, corrected so that it does not start from 0. */
function smooth(values, weight) {
  let [sum, total] = [0, 0];
  return values.map((value) => {
    if (value == null) return null;
    [sum, total] = [weight * sum + value, weight * total + 1];
    return sum / total;
  });
}

function metricChart(name, { label, format = short, share }, runs, steps, onRead) {
  const readout = h("span.readout");
  function read(hovered) {
    const step = hovered ?? steps.marked();
    fill(readout, runs.map(({ color, metrics }) => h("span.number", null, swatch(color), format(metrics[name]?.[metrics.step.indexOf(step)]))));
    onRead(step);
  }
  const chart = curves({ label: `${label} by step`, colors: runs.map((run) => run.color), format, share, hover: read, ...steps });
  return {
    close: chart.close,
    element: h("section.card.metric", null, h("div.card-head", null, h("h3", null, label), readout), chart.element),
    mark() { read(); chart.redraw(); },
    draw(smoothing) {
      chart.setData(align(runs.map(({ metrics }) => {
        const values = metrics.step.map((_, i) => metrics[name]?.[i] ?? null);
        return [metrics.step, values, smooth(values, smoothing)];
      })));
      read();
    },
  };
}

/**
 * Charts for runs, each {color, metrics}. steps has marked(), the chosen step, and pick(step).
 * onRead hears which step the figures above the charts are from.
 */
export function metricCharts(runs, steps, onRead) {
  const [main, more] = [headline, diagnostics].map((set) => Object.entries(set).map(([name, metric]) => metricChart(name, metric, runs, steps, onRead)));
  const each = (method) => (...args) => [...main, ...more].forEach((chart) => chart[method](...args));
  return { main: main.map((c) => c.element), more: more.map((c) => c.element), draw: each("draw"), mark: each("mark"), close: each("close") };
}
