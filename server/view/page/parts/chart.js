// Charts, drawn by uPlot in the page's colours and at their container's width.

import { h } from "../dom.js";
import { short } from "../format.js";
import uPlot from "../lib/uplot.js";

const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const color = (i) => style(`--series-${i % 8}`);
const font = (size) => `${size}px ${style("--sans")}`;

const axis = (format, more) => ({
  stroke: () => style("--quiet"), font: font(11), labelFont: font(12), gap: 4, ticks: { show: false },
  grid: { stroke: () => style("--grid"), width: 1 },
  values: (_, splits) => splits.map(format),
  ...more,
});

/** A chart that exists while its element has a width, and follows the colour scheme. */
function mount(label, height, options, data) {
  const element = h("div.chart", { role: "img", "aria-label": label, style: { height: `${height}px` } });
  let plot = null;
  const resizes = new ResizeObserver(([{ contentRect: { width } }]) => {
    if (plot) plot.setSize({ width, height });
    else if (width > 0) plot = new uPlot({ width, height, legend: { show: false }, ...options }, data, element);
  });
  resizes.observe(element);
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  const redraw = () => plot?.redraw(false, true);
  scheme.addEventListener("change", redraw);
  return {
    element, redraw,
    setData: (next) => { data = next; plot?.setData(next); },
    close() { resizes.disconnect(); scheme.removeEventListener("change", redraw); plot?.destroy(); },
  };
}

/** Draws on a plot's canvas in CSS pixels, with functions from values to positions. */
function paint(plot, draw) {
  const { ctx } = plot;
  ctx.save();
  ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
  const position = (scale) => (value) => plot.valToPos(value, scale, true) / uPlot.pxRatio;
  draw(ctx, position("x"), position("y"));
  ctx.restore();
}

function line(ctx, ...points) {
  ctx.beginPath();
  for (const point of points) ctx.lineTo(...point);
  ctx.stroke();
}

/** Puts columns with different steps on one axis: [[steps, values], …] becomes [steps, values, …]. */
export const align = (tables) => uPlot.join(tables);

/**
 * Curves against steps. Its data is the steps and then, for each colour, a faint and a solid curve.
 * It draws a rule at marked(), and reports the step under the pointer to hover and pick.
 */
export function curves({ label, colors, format, share, marked, hover, pick }) {
  const stepAt = (plot) => plot.data[0][plot.cursor.idx];
  const few = (plot) => plot.data[0].length < 12;
  return mount(label, 168, {
    padding: [10, 12, 0, 0],
    scales: { x: { time: false }, y: share ? { range: [0, 1] } : {} },
    axes: [axis(short, { size: 26, grid: { show: false }, incrs: [0, 1, 2, 3, 4, 5, 6].flatMap((e) => [1, 2, 5].map((m) => m * 10 ** e)) }), axis(format, { size: 48 })],
    cursor: { y: false, drag: { x: false }, points: { show: false }, sync: { key: "steps" } },
    series: [{}, ...colors.flatMap((i) => [
      { stroke: () => `${color(i)}40`, width: 1, points: { show: false } },
      { stroke: () => color(i), width: 2, points: { show: few, size: 5, fill: () => color(i) } },
    ])],
    hooks: {
      ready: [(plot) => plot.over.addEventListener("click", () => pick(stepAt(plot)))],
      setCursor: [(plot) => hover(stepAt(plot))],
      draw: [(plot) => marked() && paint(plot, (ctx, x, y) => {
        Object.assign(ctx, { strokeStyle: style("--quiet"), lineWidth: 1 });
        ctx.setLineDash([3, 3]);
        line(ctx, [x(marked()), y(plot.scales.y.min)], [x(marked()), y(plot.scales.y.max)]);
      })],
    },
  }, [[]]);
}

/**
 * Scores out of 100 against cost. Each point is {x, y, color} and perhaps an interval, a number, a name, or faint: true.
 * A reward is drawn as it is, from lowest. A staircase joins the points that are not faint.
 */
export function scatter(xLabel, yLabel, points, { lowest = 0, format = (y) => short(100 * y), staircase = false } = {}) {
  const right = 1.15 * points.reduce((most, p) => Math.max(most, p.x), 1);
  const top = Math.min(1, Math.ceil(10 * points.reduce((most, p) => Math.max(most, p.y, ...(p.interval ?? [])), 0) + 0.5) / 10);
  const radius = (p) => (p.number ? 8 : p.faint ? 4 : 5.5);
  const draw = (plot) => paint(plot, (ctx, x, y) => {
    if (staircase) {
      const stairs = points.filter((p) => !p.faint);
      Object.assign(ctx, { strokeStyle: color(0), lineWidth: 2 });
      line(ctx, ...stairs.flatMap((p, i) => [[x(p.x), y(p.y)], [x(stairs[i + 1]?.x ?? points.at(-1).x), y(p.y)]]));
    }
    for (const p of points) {
      Object.assign(ctx, { strokeStyle: color(p.color), fillStyle: color(p.color), lineWidth: 1.5, globalAlpha: p.faint ? 0.35 : 1 });
      for (const end of p.interval ?? []) {
        line(ctx, [x(p.x), y(p.y)], [x(p.x), y(end)]);
        line(ctx, [x(p.x) - 4, y(end)], [x(p.x) + 4, y(end)]);
      }
      ctx.beginPath();
      ctx.arc(x(p.x), y(p.y), radius(p), 0, 2 * Math.PI);
      ctx.fill();
      Object.assign(ctx, { font: `bold ${font(10)}`, textAlign: "center", textBaseline: "middle", fillStyle: style("--card") });
      ctx.fillText(p.number ?? "", x(p.x), y(p.y) + 0.5);
    }
    Object.assign(ctx, { font: font(12), textAlign: "left", textBaseline: "middle", globalAlpha: 1, lineWidth: 4, strokeStyle: style("--card"), fillStyle: style("--ink") });
    const taken = points.map((p) => ({ left: x(p.x) - radius(p), width: 2 * radius(p), y: y(p.y) }));
    for (const p of points.filter((p) => p.name?.length <= 18)) { // a short name takes the first free place beside its point
      const [{ width }, gap] = [ctx.measureText(p.name), radius(p) + 4];
      const places = (staircase ? [-12, 12] : [0, -12, 12]).flatMap((dy) => [x(p.x) + gap, x(p.x) - gap - width].map((left) => ({ left, width, y: y(p.y) + dy })));
      const apart = (a, b) => Math.abs(a.y - b.y) >= 14 || a.left > b.left + b.width || b.left > a.left + a.width;
      const place = places.find((a) => a.left > x(0) && a.left + width < x(right) && taken.every((b) => apart(a, b)));
      if (!place) continue;
      taken.push(place);
      ctx.strokeText(p.name, place.left, place.y);
      ctx.fillText(p.name, place.left, place.y);
    }
  });
  return mount(`${yLabel} against ${xLabel}`, 320, {
    padding: [12, 14, 0, 0],
    scales: { x: { time: false, range: [0, right] }, y: { range: [lowest, top] } },
    axes: [axis(short, { label: xLabel, size: 26, labelSize: 20 }), axis(format, { label: yLabel, size: 38, labelSize: 18 })],
    cursor: { show: false },
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [draw] },
  }, [[0, right], [lowest, top]]);
}
