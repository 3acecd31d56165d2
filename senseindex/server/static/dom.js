// Strings only ever enter the page as text nodes and attribute values, so markup stays text.

export const $ = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const chip = (label, onclick, attributes = {}) =>
  element("button", { class: "chip", type: "button", onclick, ...attributes }, label);
