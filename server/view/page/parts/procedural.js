// A procedural graph's history, and each version drawn with what its round changed.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { clip, count, thousandths, words } from "../format.js";
import { card, failure, tag, text } from "./common.js";
import { diagram } from "./diagram.js";
import { picker } from "./picker.js";

const verdicts = {
  start: ["start"], commit: ["committed", "good"], rollback: ["rolled back", "warn"],
  reject: ["rejected", "bad"], repeat: ["a repeat"], malformed: ["malformed", "bad"],
};

const movesHead = (entry) => ["start", "commit", "rollback"].includes(entry.verdict);

const verdictTag = (entry) => tag(...(verdicts[entry.verdict] ?? [entry.verdict]));

const scores = ({ reward, parent_reward: before }) => reward != null && `reward ${thousandths(reward)}${before == null ? "" : `, against ${thousandths(before)}`}`;

const item = (head) => (entry) => [
  h("span.move-head", null, h("span", null, `Round ${entry.round}`), h("span", null, entry === head && [tag("in use"), " "], verdictTag(entry))),
  entry.graph && h("code.action", null, entry.graph),
  h("span.prompt-turn.clipped", null, scores(entry) || entry.reason || ""),
];

/** All the items of both lists, marked good if only the later has them and bad if only the earlier does. */
function compare(before, after, identity) {
  const [was, is] = [before, after].map((items) => new Set((items ?? []).map(identity)));
  return [
    ...(after ?? []).map((x) => ({ ...x, change: was.has(identity(x)) ? null : "good" })),
    ...(before ?? []).filter((x) => !is.has(identity(x))).map((x) => ({ ...x, change: "bad" })),
  ];
}

const transition = (edge) =>
  h("div.transition", { class: edge.change },
    h("code.action", null, `${edge.source} → ${edge.target}`), " ", edge.change && tag(edge.change === "good" ? "added" : "deleted", edge.change),
    h("p.quiet", null, words(edge.relation.toLowerCase()), edge.condition && `, when ${edge.condition}`),
    edge.guidance && h("p", null, edge.guidance),
    edge.pitfalls && h("p", null, h("span.quiet", null, "Avoid: "), edge.pitfalls));

function describe(entry, graph, parent) {
  const nodes = compare(parent.nodes, graph.nodes, (node) => node.id);
  const edges = compare(parent.edges, graph.edges, JSON.stringify);
  const changed = edges.filter((edge) => edge.change);
  const [drawing, about] = [h("div.drawing"), h("div")];

  function choose(chosen) {
    fill(drawing, diagram("Procedural graph",
      nodes.map((node) => ({ id: node.id, label: node.id, hint: node.description, classes: [node.type, node.change], pressed: node === chosen, press: () => choose(node) })),
      edges.map((edge) => ({ from: edge.source, to: edge.target, label: clip(edge.condition ?? "", 24), classes: edge.change }))));
    fill(about, chosen && [h("h4", null, "From ", chosen.id), h("p.quiet", null, chosen.description ?? ""), edges.filter((edge) => edge.source === chosen.id).map(transition)]);
  }
  choose(changed.length === 0 && nodes.find((node) => node.id === "START"));

  const spent = Object.entries(entry.cost).filter(([, tokens]) => tokens > 0).map(([use, tokens]) => `${use} ${count(tokens, "token")}`);
  return [
    h("div.card-head", null, h("h2", null, `Round ${entry.round}`), verdictTag(entry), h("span.quiet", null, scores(entry))),
    h("div.detail", null, drawing,
      h("div.inspector", null,
        h("p.quiet", null, spent.join(" · ")),
        entry.reason && [h("h4", null, "Why"), text(entry.reason)],
        !entry.graph && h("p.quiet", null, "No graph came of this round, so the one before it is drawn."),
        changed.length > 0 && [h("h4", null, "Changes"), changed.map(transition)],
        entry.dropped && [h("h4", null, "Dropped, since they would close a cycle"), entry.dropped.map(transition)],
        about)),
  ];
}

/** show(history) takes the history so far. The graph in use is open until another round is chosen. */
export function graphHistory(folder) {
  let [entries, chosen, opened] = [[], null, null];
  const detail = h("section.card");
  const list = picker("History", (i) => open((chosen = i)));
  const element = h("div.browser.procedural", null, card("Procedural graph", list.element), detail);

  async function open(i) {
    if (i === opened || !entries[i]) return;
    const entry = entries[(opened = i)];
    const read = (hash) => get("search/graph", { folder: folder.path, hash });
    const content = await Promise.all([read(entry.graph ?? entry.parent), read(entry.parent ?? entry.graph)]).then((graphs) => describe(entry, ...graphs)).catch(failure);
    if (opened === i) fill(detail, content);
  }

  function show(history) {
    entries = history ?? [];
    const head = entries.findLastIndex(movesHead);
    element.hidden = entries.length === 0;
    list.show(entries.map(item(entries[head])), chosen ?? head);
    open(chosen ?? head);
  }

  return { element, show };
}
