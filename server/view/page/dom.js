// Builds elements. Strings only ever become text nodes, so markup in them stays text.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (name === "class") element.classList.add(...[value].flat().filter(Boolean));
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

/** h("p.note", {title: "…"}, "text", child) makes an element with classes. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return build(element, attributes, children);
}

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces an element's children. If one had the focus, the new one with its data-key or address gets it. */
export function fill(element, ...children) {
  const identity = (e) => e.dataset.key ?? e.getAttribute("href");
  const focused = element.contains(document.activeElement) && identity(document.activeElement);
  element.replaceChildren(...present(children));
  if (focused) [...element.querySelectorAll("[data-key], [href]")].find((e) => identity(e) === focused)?.focus({ preventScroll: true });
}
