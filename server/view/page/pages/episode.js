// One episode, beside the others on its task.

import { get, link } from "../api.js";
import { h } from "../dom.js";
import { words } from "../format.js";
import { heading, select } from "../parts/common.js";
import { sideBySide } from "../parts/group.js";
import { outcomeCard, problemCard } from "../parts/outcome.js";
import { walkthrough } from "../parts/walkthrough.js";

const numbers = (length) => Array.from({ length }, (_, i) => [i, i + 1]);

async function fromTraining(query) {
  const { groups } = await get("training/step", query);
  const group = groups.find((g) => g.number === +query.group);
  const at = +query.episode;
  return {
    group, at, title: `Step ${query.step}, group ${+query.group + 1}, rollout ${at + 1}`,
    back: link("training", { folder: query.folder, step: query.step }),
    address: (episode) => link("episode", { ...query, episode }),
  };
}

async function fromSearch(query) {
  const { group, episodes } = await get("search/episode", query);
  const goTo = (episode) => (location.hash = link("episode", { ...query, episode }));
  return {
    group, at: 0, title: `Step ${query.step}, episode ${+query.episode + 1}`,
    back: link("search", { folder: query.folder, step: query.step }),
    controls: select("Episode", numbers(episodes), query.episode, goTo),
  };
}

async function fromEvaluation(query) {
  const { group, samples } = await get("evaluation/task", query);
  const goTo = (sample) => (location.hash = link("episode", { ...query, sample }));
  return {
    group, at: group.episodes.findIndex(({ record }) => record.candidate === query.candidate),
    title: [`Task ${group.number + 1}`, query.condition && words(query.condition)].filter(Boolean).join(", under "),
    back: link("evaluation", { folder: query.folder, condition: query.condition }),
    address: (i) => link("episode", { ...query, candidate: group.episodes[i].record.candidate }),
    controls: samples > 1 && select("Sample", numbers(samples), query.sample ?? 0, goTo),
  };
}

export async function episodePage({ params, folder }) {
  const read = { training: fromTraining, search: fromSearch, evaluation: fromEvaluation }[folder.kind];
  const { group, at, title, back, address, controls } = await read(Object.fromEntries(params));
  const episode = group?.episodes?.[at];
  if (!episode) throw new Error("The folder has no such episode.");
  const panes = walkthrough();
  panes.show(episode.record, episode.graphs, "");
  return {
    title,
    content: [
      heading([h("a", { href: back }, folder.name), h("span.quiet", null, " / "), title]),
      address && h("nav", { "aria-label": "Episodes on this task" }, sideBySide(group.episodes, address, { current: at, drawings: false })),
      h("div.columns", null,
        problemCard(group.task_id, group.problem, controls, group.playable && h("a.button", { href: link("play", { task: group.task_id }) }, "Play this task")),
        outcomeCard(episode.record)),
      panes.element,
    ],
  };
}
