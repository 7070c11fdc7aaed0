// An episode, move by move: the designer's turns, the graph as it then stood, and a node in detail.

import { fill, h } from "../dom.js";
import { count, signed } from "../format.js";
import { card, tag, tone } from "./common.js";
import { inspector } from "./inspector.js";
import { picker } from "./picker.js";
import { describe, nodesOf, outcomeClasses, stagesOf, workflow } from "./workflow.js";

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Groups turns into moves: an edit with its prompt turns, or any other turn alone. */
function movesOf(record, graphs, lastFeedback) {
  const moves = [];
  record.turns?.forEach((turn, i) => {
    if (turn.edit < 0 || turn.edit !== moves.at(-1)?.edit) {
      const before = moves.at(-1)?.graph;
      moves.push({ edit: turn.edit, first: i, turns: [], before, graph: graphs ? (graphs[turn.edit] ?? before) : record.graph });
    }
    moves.at(-1).turns.push({ ...turn, feedback: record.turns[i + 1]?.observation ?? lastFeedback });
  });
  return moves;
}

function moveContent({ first, turns }, advantages) {
  const advantage = advantages?.[first];
  return [
    h("span.move-head", null,
      h("span", null, turns.length > 1 ? `Turns ${first + 1}–${first + turns.length}` : `Turn ${first + 1}`),
      !turns[0].accepted && tag("rejected", "bad"),
      advantage != null && h("span.number", { class: tone(Math.round(100 * advantage)), title: "This turn's advantage" }, `advantage ${signed(advantage)}`)),
    first === 0 && turns[0].advice?.text && h("span.feedback", null, `advice: ${turns[0].advice.text}`), // later advice is in the feedback
    h("code.action", null, turns[0].action),
    turns.slice(1).map((turn) => h("span.prompt-turn", null, turn.observation, " ", h("code", null, turn.action))),
    turns.at(-1).feedback && h("span.feedback", null, turns.at(-1).feedback),
  ];
}

/** Whether the final run shows what a node did in an earlier graph: so it does if nothing up to it has changed. */
function ranAlike(node, graph, final) {
  const upTo = stagesOf(graph).findIndex((stage) => stage.nodes.includes(node)) + 1;
  return same(stagesOf(graph).slice(0, upTo), stagesOf(final).slice(0, upTo));
}

function summary(node, trace) {
  const visits = trace?.filter((visit) => visit.id === node.id) ?? [];
  if (visits.length === 0) return "not run";
  const { failure, verdict } = visits.at(-1).output;
  const outcome = failure ? "error" : describe(node.operator).role === "checker" && verdict;
  const tokens = visits.reduce((sum, visit) => sum + visit.cost.tokens, 0);
  return [outcome, visits.length > 1 && `${visits.length} rounds`, count(tokens, "token")].filter(Boolean).join(" · ");
}

/**
 * Makes the three panes. show(record, graphs, feedback) fills them, at the last move: graphs has the
 * graph after each edit, and feedback is what followed the last turn. footer goes under the turns.
 */
export function walkthrough(footer) {
  const [list, drawing, detail] = [picker("Turns", go), h("div.drawing"), h("div.inspector")];
  const turnsCard = card("Turns", list.element, footer);
  const element = h("div.walkthrough", null, turnsCard, card("Workflow", drawing), card("Node", detail));
  let record, moves, at, chosenID;

  function draw() {
    const move = moves[at] ?? { graph: record.graph, before: record.graph };
    const nodes = nodesOf(move.graph);
    const fresh = nodes.filter((node) => !nodesOf(move.before).some((old) => same(old, node)));
    const chosen = nodes.find((node) => node.id === chosenID) ?? fresh[0] ?? nodes[0];
    const known = (node) => ranAlike(node, move.graph, record.graph);

    fill(drawing, workflow(move.graph, (node) => ({
      note: known(node) ? summary(node, record.trace) : "changed later",
      classes: [fresh.includes(node) && "fresh", known(node) && outcomeClasses(node, record.trace)].flat(),
      pressed: node === chosen,
      press() { chosenID = node.id; draw(); },
    })));
    fill(detail, chosen ? inspector(chosen, known(chosen) && record) : h("p.quiet", null, "The workflow is empty."));
  }

  function go(i) {
    [at, chosenID] = [i, null];
    draw();
  }

  function show(shown, graphs, feedback) {
    record = shown;
    moves = movesOf(record, graphs, feedback);
    turnsCard.hidden = moves.length === 0 && !footer;
    list.show(moves.map((move) => moveContent(move, record.turn_advantages)), moves.length - 1);
    go(moves.length - 1);
  }

  return { element, show };
}
