// The text with its senses marked in place.
import { $, element } from "./dom.js";
import { mentionsOf } from "./paragraphs.js";

const SURE = 0.6;
const POOR_FIT = 0.5;
const LABEL_CHARACTERS = 22;
const LOOSE_END = /( (both|used|an?|the|of|or|and|to|in|on|for|with|that|which|who|by|from|as|at|is|are))+$/;

export const unsure = (mention) => mention.probability < SURE || mention.guessed;
export const poorFit = (mention) => mention.fit < POOR_FIT;
export const modern = (sense) => sense.inventory.includes("model-written");

// A few plain words from the start of a definition.
function label({ definition }) {
  const clause = definition.replace(/\([^)]*\)\s*/g, "").split(/[;:,]/)[0].trim() || definition;
  const [first, ...rest] = clause.replace(/^(any of (various|several|numerous)|an?|the|any|to) /, "").split(" ");
  const fitting = rest.filter((_, last) => [first, ...rest.slice(0, last + 1)].join(" ").length <= LABEL_CHARACTERS);
  return [first, ...fitting].join(" ").replace(LOOSE_END, "");
}

// A split expression has other words inside it, so each run of its own tokens is marked apart.
function runs(mentions, characters) {
  const found = [];
  for (const mention of mentions) {
    for (const [place, { start, end }] of mention.tokens.entries()) {
      const last = found.at(-1);
      if (place && !characters.slice(last.end, start).join("").trim()) last.end = end;
      else found.push({ start, end, mention });
    }
  }
  return found.sort((a, b) => a.start - b.start);
}

// Words are inline text and not buttons, which would be laid out and copied as blocks.
function word(text, mention) {
  const kinds = { unsure: unsure(mention), poor: poorFit(mention), modern: modern(mention.sense) };
  const node = element("span", {
    class: ["word", mention.pos, ...Object.keys(kinds).filter((x) => kinds[x])].map((x) => `si-${x}`).join(" "),
    role: "button",
    tabindex: -1,
    title: mention.sense.definition,
    "aria-pressed": false,
    "data-sense": mention.sense.name,
  }, element("ruby", {}, element("span", { class: "si-form" }, text),
    element("rt", { "data-label": kinds.poor ? "no sense fits well" : label(mention.sense) })));
  node.mention = mention;
  return node;
}

function block(paragraph, mentions) {
  // The server counts code points, and JavaScript's own indices count an emoji as two.
  const characters = Array.from(paragraph.whole);
  const node = element("div", { dir: "auto", lang: paragraph.lang });
  let [at, offset] = [0, 0];
  for (const { start, end, mention } of runs(mentions ?? [], characters)) {
    const [before, text] = [characters.slice(at, start).join(""), characters.slice(start, end).join("")];
    node.append(before, Object.assign(word(text, mention), { offset: offset + before.length }));
    [at, offset] = [end, offset + before.length + text.length];
  }
  node.append(characters.slice(at).join(""));
  return Object.assign(node, { whole: paragraph.whole, mentions });
}

// Only the paragraphs that changed are drawn again.
export function mark(paragraphs) {
  const old = new Set($("marked").children);
  const blocks = paragraphs.map((paragraph) => {
    const mentions = mentionsOf(paragraph);
    const same = [...old].find((x) => x.whole === paragraph.whole && x.mentions === mentions);
    old.delete(same);
    return Object.assign(same ?? block(paragraph, mentions), { start: paragraph.start });
  });
  old.forEach((node) => node.remove());
  blocks.forEach((node, place) => {
    const there = $("marked").children[place] ?? null;
    if (there !== node) $("marked").insertBefore(node, there);
  });
}

export const words = () => [...$("marked").querySelectorAll(".si-word")];

export const startOf = (node) => node.parentNode.start + node.offset;

export function highlight(chosen) {
  for (const node of words()) {
    node.setAttribute("aria-pressed", node.parentNode === chosen?.parentNode && node.mention === chosen.mention);
    node.tabIndex = node === chosen ? 0 : -1;
  }
}

// Scroll the marks, and not the page, to the word at an offset.
export function reveal(offset) {
  const node = words().findLast((x) => startOf(x) <= offset);
  if (node) $("marked").scrollTop = node.offsetTop - $("marked").clientHeight / 2;
}

// The words are one tab stop; the arrow keys move among them, and Enter goes to the panel.
$("marked").onkeydown = (event) => {
  const all = words();
  const place = all.indexOf(event.target);
  const [before, after] = event.target.matches(":dir(rtl)") ? ["Right", "Left"] : ["Left", "Right"];
  const steps = { [`Arrow${before}`]: place - 1, [`Arrow${after}`]: place + 1, Home: 0, End: all.length - 1 };
  const next = all[{ ...steps, Enter: place, " ": place }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.click();
  if (event.key === "Enter") $("panel").focus();
};
