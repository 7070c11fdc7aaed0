// Small pieces that several pages use.

import { h } from "../dom.js";
import { arrows, count, percent } from "../format.js";

export const heading = (title, ...about) => h("header.page-head", null, h("h1", null, title), about.length > 0 && h("p.quiet", null, about));

export const card = (title, ...content) => h("section.card", null, title && h("h2", null, title), content);

export const failure = (error) => h("p.notice.bad", { role: "alert" }, error.message);

export const damage = (lines, file) => lines > 0 && h("p.notice", null, `Left out: ${count(lines, "damaged line")} of ${file}.`);

export const tag = (text, tone) => h("span.tag", { class: tone }, text);

export const seriesColor = (i) => `var(--series-${i % 8})`;

export const swatch = (i) => h("span.swatch", { style: { background: seriesColor(i) } });

/** A candidate, with the number that tells it from others whose names start alike or whose colour is the same. */
export const numbered = (name, i) => h("span.clipped", { title: name }, h("span.badge", { style: { background: seriesColor(i) } }, i + 1), arrows(name));

export const tone = (x) => (x > 0 ? "good" : x < 0 ? "bad" : null);

/** Text that may be long. It scrolls, so it can take the focus. */
export const text = (content, ...classes) => h("div.text", { class: classes, tabindex: content.length > 400 || content.split("\n").length > 8 ? 0 : null }, content);

/** tiles([[label, value, note], …]) */
export const tiles = (items) =>
  h("dl.tiles", null, items.map(([label, value, note]) => h("div", null, h("dt", null, label), h("dd", null, value, note && h("small", null, note)))));

/** A table whose first cell names each row. Columns whose title starts with # hold numbers. */
export function table(columns, rows) {
  const kind = (i) => String(columns[i]).startsWith("#") && "number";
  return h("div.scroll", null,
    h("table", null,
      h("thead", null, h("tr", null, columns.map((title, i) => h("th", { scope: "col", class: kind(i) }, kind(i) ? title.slice(1) : title)))),
      h("tbody", null, rows.map((row) => h("tr", null, row.map((value, i) => h(i ? "td" : "th", { scope: !i && "row", class: kind(i) }, value)))))));
}

export const select = (label, options, value, change) =>
  h("label.field", null, label,
    h("select", { "data-key": label, onchange: (event) => change(event.target.value) },
      options.map(([option, name]) => h("option", { value: option, selected: String(option) === String(value) }, name))));

/** A button that keeps the focus when it stops applying, as a disabled one would not. */
export const button = (label, press, { enabled = true, name = label, ...attributes } = {}) =>
  h("button", { type: "button", "data-key": name, "aria-label": name !== label && name, "aria-disabled": !enabled && "true", onclick: () => enabled && press(), ...attributes }, label);

/** A labelled share of a whole, as a bar. */
export const shareBar = (label, n, total, color) =>
  h("div.share", null,
    h("span.share-label", null, label),
    h("span.number", null, n),
    h("span.track", null, h("span", { style: { width: `${(100 * n) / total}%`, background: color } })));

export function verdict(record) {
  const score = record.parts.answer;
  if (record.error || record.stop === "outage") return tag("outage", "warn");
  return score === 1 ? tag("right", "good") : score > 0 ? tag(`${percent(score)} right`, "warn") : tag("wrong", "bad");
}

/** The settings of one or more folders, with those that differ first. */
export function settingsTable(names, settings) {
  const show = (value) => (value == null ? "" : typeof value === "string" ? value : JSON.stringify(value));
  const rows = [...new Set(settings.flatMap(Object.keys))].sort().map((key) => [key, ...settings.map((s) => show(s[key]))]);
  const differs = ([, first, ...rest]) => rest.some((value) => value !== first);
  const marked = rows.filter(differs).map(([key, ...values]) => [[key, " ", tag("differs", "warn")], ...values]);
  return table(["Setting", ...names.map((name) => h("span", null, name))], [...marked, ...rows.filter((row) => !differs(row))]);
}
