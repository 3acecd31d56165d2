// The text with its senses marked in place.

import { $, element } from "./dom.js";

const SURE = 0.6;
export const unsure = (mention) => mention.probability < SURE || mention.guessed;

// A split expression has other words inside it, so each run of its own tokens is marked apart.
function runs(result, characters) {
  const found = [];
  for (const mention of result.mentions) {
    for (const [place, { start, end }] of mention.tokens.entries()) {
      const last = found.at(-1);
      if (place && !characters.slice(last.end, start).join("").trim()) last.end = end;
      else found.push({ start, end, mention });
    }
  }
  return found.sort((a, b) => a.start - b.start);
}

export function mark(result, choose) {
  // The server counts code points, and JavaScript's own indices count an emoji as two.
  const characters = Array.from(result.text);
  const slice = (start, end) => characters.slice(start, end).join("");
  const parts = document.createDocumentFragment();
  let at = 0;
  for (const { start, end, mention } of runs(result, characters)) {
    const word = element("button", {
      class: `si-word si-${mention.pos}${unsure(mention) ? " si-unsure" : ""}`,
      type: "button",
      tabindex: at ? -1 : 0,
      title: mention.sense.definition,
      "aria-pressed": false,
      "data-sense": mention.sense.name,
      onclick: () => choose(mention),
    }, element("span", { class: "si-form" }, slice(start, end)));
    word.mention = mention;
    parts.append(slice(at, start), word);
    at = end;
  }
  parts.append(slice(at));
  $("marked").replaceChildren(parts);
}

export function highlight(mention) {
  let first = true;
  for (const word of $("marked").children) {
    const own = word.mention === mention;
    word.setAttribute("aria-pressed", own);
    word.tabIndex = own && first ? 0 : -1;
    first &&= !own;
  }
}

// The words are one tab stop; the arrow keys move among them.
$("marked").onkeydown = (event) => {
  const [before, after] = $("marked").matches(":dir(rtl)") ? ["Right", "Left"] : ["Left", "Right"];
  const next = {
    [`Arrow${before}`]: event.target.previousElementSibling,
    [`Arrow${after}`]: event.target.nextElementSibling,
    Home: $("marked").firstElementChild,
    End: $("marked").lastElementChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.click();
};
