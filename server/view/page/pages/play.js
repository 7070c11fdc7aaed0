// Play: a person takes the designer's turns, over the environment's websocket.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, signed } from "../format.js";
import { button, failure, heading, select, text } from "../parts/common.js";
import { composer } from "../parts/composer.js";
import { outcomeCard, problemCard } from "../parts/outcome.js";
import { connect } from "../parts/socket.js";
import { walkthrough } from "../parts/walkthrough.js";

function ownTaskForm(start) {
  const problem = h("textarea", { name: "problem", rows: 3, required: true });
  const answer = h("input", { name: "answer", required: true, autocomplete: "off" });
  let kind = "math";
  function onsubmit(event) {
    event.preventDefault();
    document.activeElement.blur(); // the episode may have the keyboard now
    start({ task: { problem: problem.value, ground_truth: answer.value, problem_type: kind } }, { kind, text: problem.value });
  }
  return h("details.more", null, h("summary", null, "Use a problem of your own"),
    h("form.card.own-task", { onsubmit },
      h("label.field.wide", null, "Problem", problem),
      h("label.field", null, "Right answer", answer),
      select("Kind", [["math", "A number or expression"], ["qa", "A phrase"]], kind, (chosen) => (kind = chosen)),
      h("button.primary", null, "Play it")));
}

export async function playPage({ params, app }) {
  const [controls, status, summary] = [h("div.toolbar.controls"), h("div", { role: "status" }), h("div.columns", { tabindex: -1 })];
  const actions = composer(takeTurn);
  const [rules, feedback] = [h("div"), h("p.unseen", { "aria-live": "polite" })];
  const panes = walkthrough([actions.element, feedback, h("details.more", null, h("summary", null, "What a designer is told"), rules)]);
  const board = h("div.stack", { hidden: true }, summary, panes.element);
  const ownTask = ownTaskForm(start);
  let socket, task, graphs, again, waiting = false;

  /**
   * Says what it is doing. work(ask) resolves to a function that shows the result, which is dropped
   * if another episode has begun. ask(type, data) gives the reply, and the episode's record after it.
   */
  async function busy(doing, work) {
    const mine = socket;
    const ask = async (type, data) => [await mine.ask(type, data), await mine.ask("record")];
    waiting = true;
    fill(status, h("span.working", null, doing));
    try {
      const show = await work(ask);
      if (mine !== socket) return;
      show();
      fill(status);
    } catch (error) {
      if (mine !== socket) return;
      fill(status, failure(error));
    }
    waiting = false;
  }

  function observe({ observation, done }, record) {
    const edit = record.turns?.at(-1).edit ?? -1;
    if (edit >= 0) graphs[edit] = record.graph;
    panes.show(record, graphs, done ? "" : observation.text);
    fill(feedback, observation.text, done && `, with a reward of ${signed(record.parts.reward)}`);
    fill(summary, task, done && outcomeCard(record));
    actions.offer(observation.legal, observation.prompt);
    if (!ownTask.contains(document.activeElement)) (done ? summary : actions).focus(); // not from someone writing a problem
  }

  function takeTurn(action) {
    if (waiting) return;
    busy("Running…", async (ask) => {
      const [step, record] = await ask("step", { text: action });
      return () => observe(step, record);
    });
  }

  /** Each episode has a connection of its own, so one that is slow, timed out or failed is left behind. */
  function start(request, ownProblem) {
    socket?.close();
    socket = connect();
    busy(again ? "Starting…" : `Loading ${app.site.executor}…`, async (ask) => {
      const [first, record] = await ask("reset", { ...request, legal: true });
      const { task_id: id, instructions, text: opening } = first.observation;
      const problem = ownProblem ?? (await get("problem", { task: id }).catch(() => ({ text: opening })));
      return () => {
        again = () => start(ownProblem ? request : { task_id: id }, ownProblem);
        [task, graphs] = [problemCard(ownProblem ? "your own" : id, problem), []];
        fill(rules, text(instructions, "code"));
        fill(controls, button("Another task", () => start({}), { class: "primary" }), button("This task again", again), status);
        board.hidden = false;
        observe(first, record);
      };
    });
  }

  fill(controls, button("Start", () => start({}), { class: "primary" }), status);
  if (params.has("task")) start({ task_id: params.get("task") });
  return {
    title: "Play", close: () => socket?.close(),
    content: [
      heading("Play", `Be the designer: build a workflow one edit at a time, and earn the reward that it would. ${count(app.site.tasks, "task")} · executor ${app.site.executor}`),
      controls, board, ownTask,
    ],
  };
}
