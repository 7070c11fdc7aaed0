// Where a player writes an action, or builds it from the words that are legal next.

import { fill, h } from "../dom.js";
import { button } from "./common.js";
import { describe } from "./workflow.js";

const hints = new Map(Object.entries({
  add: "add one operator", parallel: "run operators side by side", if: "a check, what runs if it fails, and perhaps if it passes",
  loop: "repeat until a check passes", delete: "remove a stage", modify: "replace a node's operator", prompt: "write an instruction",
  finish: "end the episode", default: "keep the operator's own instruction", at: "put it after this many stages",
}));

/** What the patterns allow after some words: more words, free text, or the end. */
function following(patterns, words) {
  const fits = patterns.filter((p) => words.every((word, i) => p.words[i]?.includes(word)));
  const whole = fits.filter((p) => p.words.length === words.length);
  return { words: [...new Set(fits.flatMap((p) => p.words[words.length] ?? []))], text: whole.some((p) => p.text), ends: whole.length > 0 };
}

/** send(text) takes a turn. offer(patterns) gives the legal actions of the next one. */
export function composer(send) {
  let patterns = [];
  const input = h("input", { id: "action", autocomplete: "off", spellcheck: "false", "aria-label": "Your action", oninput: suggest });
  const choices = h("div.choices", { role: "group", "aria-label": "Legal next words" });
  const element = h("form.composer", { onsubmit: submit }, h("div.entry", null, input, h("button.primary", null, "Send")), choices);

  function submit(event) {
    event?.preventDefault();
    if (input.value.trim()) send(input.value.trim());
  }

  /** Splits the input into whole words and the start of one more. */
  function typed() {
    const words = input.value.trimStart().split(/\s+/);
    return [words.slice(0, -1), words.at(-1).toLowerCase()];
  }

  function choose(word) {
    const words = [...typed()[0], word];
    const next = following(patterns, words);
    input.value = `${words.join(" ")} `;
    suggest();
    if (next.words.length === 0 && !next.text) submit();
    (next.ends ? input : choices.firstChild).focus();
  }

  function suggest() {
    const [words, start] = typed();
    fill(choices, following(patterns, words).words.filter((word) => word.toLowerCase().startsWith(start)).map((word) => {
      const operator = !hints.has(word) && isNaN(word) && describe(word);
      return button(word, () => choose(word), { class: ["choice", operator.role], title: hints.get(word) ?? operator.description });
    }));
  }

  function offer(legal, prompting) {
    patterns = legal ?? [];
    Object.assign(input, { value: "", placeholder: prompting ? "default, or an instruction" : "Pick words below, or type" });
    element.hidden = !legal;
    suggest();
  }

  return { element, offer, focus: () => input.focus({ preventScroll: true }) };
}
