// A scrolling list with one chosen item. It is one Tab stop, and the arrow keys move within it.

import { fill, h } from "../dom.js";

/** choose(i) hears of each choice that a person makes. */
export function picker(label, choose) {
  const element = h("ol.moves", { "aria-label": label, onkeydown });
  let [buttons, at] = [[], -1];

  function mark(chosen) {
    at = chosen;
    buttons.forEach((button, i) => Object.assign(button, { ariaCurrent: i === at ? "true" : null, tabIndex: i === Math.max(at, 0) ? 0 : -1 }));
  }

  function pick(i) {
    mark(Math.max(0, Math.min(i, buttons.length - 1)));
    buttons[at].focus();
    choose(at);
  }

  function onkeydown(event) {
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: Infinity }[event.key];
    if (to == null) return;
    event.preventDefault();
    pick(to);
  }

  /** Replaces the items, and scrolls to the chosen one if that is another than before. */
  function show(items, chosen) {
    const moved = chosen !== at;
    buttons = items.map((item, i) => h("button.move", { type: "button", "data-key": `${label} ${i}`, onclick: () => pick(i) }, item));
    fill(element, buttons.map((button) => h("li", null, button)));
    mark(chosen);
    const reveal = ({ offsetTop, offsetHeight }) => (element.scrollTop = offsetTop + offsetHeight + 4 - element.clientHeight);
    if (moved && buttons[at]) requestAnimationFrame(() => buttons[at] && reveal(buttons[at])); // by then it is on the page
  }

  return { element, show };
}
