// Annotate as the user types.

import { annotate, get } from "./api.js";
import { $, chip, element } from "./dom.js";
import { highlight, mark } from "./marks.js";
import { showMention, showSearch } from "./panel.js";

const PAUSE_MS = 120;
const LONGEST = 50_000; // characters; a browser is slow to lay out more
const EXAMPLES = [
  ["Two banks", "en", "The bank approved her loan, so she went fishing for bass on the muddy bank of the river."],
  ["Two mice", "en", "Click the left button of the mouse. Meanwhile, the cat caught a mouse in the barn."],
  ["Expressions", "en", "The grand jury met in New York. He picked the coin up, and the trial took place."],
  ["Italiano", "it", "Ho aperto un conto in banca vicino alla stazione."],
  ["Deutsch", "de", "Wir saßen auf einer Bank im Park und fütterten die Enten."],
  ["العربية", "ar", "شرب الطفل الحليب في المطبخ."],
];
let newest = 0; // the number of the last edit; replies to earlier ones are dropped
let timer;
let shown = null; // the request and result on the screen
let chosenAt = null;

function status(text, bad = false) {
  $("status").textContent = text;
  $("status").classList.toggle("bad", bad);
}

function choose(mention, open = true) {
  if (open) chosenAt = mention.start;
  highlight(mention);
  showMention(mention, { open });
}

function show(request, result) {
  shown = result && { request, result };
  $("json").disabled = $("csv").disabled = !result;
  $("marked").lang = request.lang;
  mark(result ?? { text: "", mentions: [] }, choose);
  const mentions = result?.mentions ?? [];
  const ambiguous = mentions.find((mention) => mention.pos === "NOUN" && mention.candidates.length > 4);
  choose(mentions.find((mention) => mention.start === chosenAt) ?? ambiguous ?? mentions[0], false);
}

async function update() {
  const number = ++newest;
  const request = { text: $("text").value, lang: $("lang").value };
  const slow = setTimeout(() => number === newest && status("Working… A language's first use takes a while."), 500);
  try {
    if (request.text.length > LONGEST) {
      throw new Error(`The page takes ${LONGEST.toLocaleString("en")} characters. For more, use the API or the command.`);
    }
    const began = performance.now();
    const result = request.text.trim() ? await (await annotate(request)).json() : null;
    if (number !== newest) return;
    const count = result?.mentions.length;
    status(result ? `${count} sense${count === 1 ? "" : "s"} in ${Math.round(performance.now() - began)} ms` : "");
    show(request, result);
  } catch (error) {
    if (number !== newest) return;
    status(error.message, true);
    show(request, null);
  } finally {
    clearTimeout(slow);
  }
}

async function download(format) {
  try {
    const text = format === "json" ? JSON.stringify(shown.result, null, 1)
      : `\ufeff${await (await annotate(shown.request, "csv")).text()}`; // Excel needs the mark for UTF-8
    const href = URL.createObjectURL(new Blob([text]));
    element("a", { href, download: `senses.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  } catch (error) {
    status(error.message, true);
  }
}

async function start() {
  const { languages } = await get("info").catch(() => ({ languages: { en: "English" } }));
  const names = Object.entries(languages).sort((a, b) => a[1].localeCompare(b[1]));
  $("lang").replaceChildren(...names.map(([code, name]) => new Option(name, code, false, code === "en")));
  await update();
}

$("text").oninput = () => {
  newest++;
  clearTimeout(timer);
  timer = setTimeout(update, PAUSE_MS);
};
$("lang").onchange = update;
$("json").onclick = () => download("json");
$("csv").onclick = () => download("csv");
$("search").onsubmit = (event) => {
  event.preventDefault();
  showSearch($("description").value);
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  $("unlock").hidden = true;
  start();
};
$("examples").append(...EXAMPLES.map(([label, lang, text]) => chip(label, () => {
  [$("text").value, $("lang").value, chosenAt] = [text, lang, null];
  update();
}, { lang })));
$("text").value ||= EXAMPLES[0][2];
$("text").select();
start();
