// The side panel: one sense with its neighbours, or the results of a search.

import { get } from "./api.js";
import { $, chip, element } from "./dom.js";
import { modern, poorFit, unsure } from "./marks.js";

const FEW = 4;
let chosen; // the mention of the chosen word. A walk from it is kept in the browser's history.

const spaced = (lemma) => lemma.replaceAll("_", " ");
const section = (title, ...children) => element("section", {}, element("h3", {}, title), ...children);
const row = (items) => element("div", { class: "row" }, items);
const note = (text) => element("p", { class: "soft" }, text);

// A reply fills the element that asked for it, so a late one cannot land in a newer view.
function later(promise, render, waiting = "") {
  const place = element("div", {}, waiting && note(waiting));
  promise.then(
    (value) => place.replaceChildren(...[render(value)].flat()),
    (error) => place.replaceChildren(element("p", { class: "bad", role: "alert" }, error.message)),
  );
  return place;
}

function draw() {
  const { sense, withCandidates, search } = history.state ?? {};
  const view = search ? searchView(search)
    : sense ? senseView(sense, withCandidates ? chosen : undefined)
    : chosen ? senseView(chosen.sense, chosen) : note("Choose a marked word to see what it means.");
  $("view").replaceChildren(view);
  $("back").hidden = !history.state;
  $("panel").scrollTop = 0;
}

function walk(step) {
  history.pushState(step, "");
  draw();
  $("panel").classList.add("open");
  $("panel").focus({ preventScroll: true });
}

const walkTo = (sense, mention) => () => walk({ sense, withCandidates: Boolean(mention) });

function choice(sense, share, label, mention, current) {
  const bar = element("span");
  bar.style.width = `${Math.max(0, Math.min(1, share)) * 100}%`;
  return element("li", {}, element("button",
    { class: `choice si-${sense.pos}`, onclick: walkTo(sense, mention), "aria-current": sense.name === current },
    element("span", { class: "row" }, element("b", { class: "grow" }, sense.name), label),
    element("span", { class: "si-bar" }, bar),
    element("span", { class: "soft" }, sense.definition)));
}

function folded(items, most, wrap) {
  const rest = items.slice(most);
  const more = rest.length && element("details", {}, element("summary", {}, `${rest.length} more`), wrap(rest));
  return element("div", {}, wrap(items.slice(0, most)), more);
}

// Each group is one meaning, with WordNet's finer senses inside it.
function candidates(mention, current) {
  const percent = (share) => `${Math.round(share * 100)}%`;
  const items = mention.groups.map(({ group, probability }) => {
    const inside = mention.candidates.filter(({ sense }) => group.senses.includes(sense.name));
    const senses = inside.map((x) => choice(x.sense, x.probability, percent(x.probability), mention, current));
    if (senses.length === 1) return senses[0];
    return element("li", { class: "group" },
      element("p", { class: "row" }, element("b", { class: "grow" }, group.definition), percent(probability)),
      element("ul", {}, senses));
  });
  return section(`Meanings of “${mention.text}”`, folded(items, FEW, (some) => element("ul", {}, some)));
}

function copyable(id) {
  const button = chip(id, async () => {
    getSelection().selectAllChildren(button); // which is all that a page on plain HTTP may do
    if (navigator.clipboard) await navigator.clipboard.writeText(id);
    else document.execCommand("copy");
    button.textContent = "copied";
    setTimeout(() => (button.textContent = id), 900);
  }, { class: "chip id", title: "Copy" });
  return button;
}

const links = (senses) =>
  folded(senses.map((sense) => chip(sense.name, walkTo(sense), { title: sense.definition })), 10, row);

function translations(sense) {
  const list = element("div");
  const select = element("select", { "aria-label": "Translate into" },
    element("option", { value: "" }, "Choose a language"),
    [...$("lang").options].filter((option) => !["en", "auto"].includes(option.value)).map((option) => option.cloneNode(true)));
  select.onchange = () => list.replaceChildren(select.value && later(
    get("translations", { sense: sense.name, lang: select.value }),
    (lemmas) => (lemmas.length
      ? element("p", { dir: "auto", lang: select.value }, lemmas.map(spaced).join(", "))
      : note("The open wordnets have no word for it.")),
    "Looking it up…"));
  select.value = ["en", "auto"].includes($("lang").value) ? "" : $("lang").value;
  select.onchange();
  return section("Translations", select, list);
}

function senseView(sense, mention) {
  const isBest = mention?.sense.name === sense.name;
  const ids = [sense.name, sense.offset, isBest && mention.sense_key, sense.babelnet_id].filter(Boolean);
  const babelnet = `https://babelnet.org/synset?id=${encodeURIComponent(sense.babelnet_id)}&lang=EN`;
  const doubt = isBest && unsure(mention) && (mention.guessed ? "guessed: not in the lexicon" : "uncertain");
  const kinds = [modern(sense) && "today's meaning, model-written", sense.offensive && "offensive"];
  const about = [sense.pos.toLowerCase(), ...kinds, ...sense.clusters.map((name) => `cluster ${name}`), doubt];
  return element("article", {},
    element("h2", {}, sense.lemmas.map(spaced).join(", ")),
    note(about.filter(Boolean).join(" · ")),
    isBest && poorFit(mention) && element("p", { class: "bad" }, "None of the listed senses fits this use well."),
    element("p", { class: "definition" }, sense.definition),
    sense.examples.map((example) => note(element("i", {}, `“${example}”`))),
    row(ids.map(copyable)),
    mention && candidates(mention, sense.name),
    later(get(`sense/${encodeURIComponent(sense.name)}`), ({ relations }) =>
      Object.entries(relations).map(([kind, senses]) => section(spaced(kind), links(senses)))),
    section("Nearest senses", later(get("similar", { sense: sense.name, k: 6 }), (found) => links(found.map((x) => x.sense)))),
    translations(sense),
    sense.babelnet_id && element("p", {}, element("a", { href: babelnet, target: "_blank", rel: "noreferrer" }, "Open in BabelNet")));
}

function searchView(text) {
  const results = (found) => element("ul", {}, found.map(({ sense, score }) => choice(sense, score, score.toFixed(2))));
  return element("article", {}, element("h2", {}, `Senses like “${text}”`), later(get("search", { text }), results, "Searching…"));
}

// New marks leave a walk or a search on the screen; only the user's own choice ends one.
export function showMention(mention, { asked }) {
  const changed = mention !== chosen;
  chosen = mention;
  if (asked && history.state) history.pushState(null, "");
  if (asked || (changed && (!history.state || history.state.withCandidates))) draw();
  if (asked) $("panel").classList.add("open");
}

export const showSearch = (search) => walk({ search });

$("back").onclick = () => history.back();
$("close").onclick = () => {
  $("panel").classList.remove("open");
  $("marked").querySelector('[tabindex="0"]')?.focus();
};
$("panel").addEventListener("keydown", (event) => event.key === "Escape" && $("close").onclick());
addEventListener("popstate", draw);
draw();
