// Making elements. Text only ever goes in as text nodes, so what a user typed is never read as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, attributes) => html("button", { type: "button", onclick, ...attributes }, label);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const shown = new WeakMap();

// Fills an element anew only when its `content` has changed, and keeps the focus at the same place within it.
export function refill(element, content, build) {
  const key = JSON.stringify(content);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  const controls = () => [...element.querySelectorAll("a, button, input, select")];
  const focused = controls().indexOf(document.activeElement);
  element.replaceChildren(...[build(content)].flat(2).filter(Boolean));
  if (focused >= 0) (controls()[focused] ?? controls().at(-1) ?? byId("question")).focus({ preventScroll: true });
}
