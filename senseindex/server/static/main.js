// Annotate as the user types.
import { get, post, read } from "./api.js";
import { $, chip, element } from "./dom.js";
import { highlight, mark, reveal, startOf, words } from "./marks.js";
import { showMention, showSearch } from "./panel.js";
import { annotateSome, split } from "./paragraphs.js";

const PAUSE_MS = 120;
const LONGEST = 50_000; // characters; a browser is slow to lay out more
const DETECTED_CHARACTERS = 500;
const EXAMPLES = [
  ["Two banks", "en", "The bank approved her loan, so she went fishing for bass on the muddy bank of the river."],
  ["Two mice", "en", "Click the left button of the mouse. Meanwhile, the cat caught a mouse in the barn."],
  ["Expressions", "en", "The grand jury met in New York. He picked the coin up, and the trial took place."],
  ["Today", "en", "The video went viral, so we moved the app to the cloud."],
  ["Italiano", "it", "Ho aperto un conto in banca vicino alla stazione."],
  ["Deutsch", "de", "Wir saßen auf einer Bank im Park und fütterten die Enten."],
  ["العربية", "ar", "شرب الطفل الحليب في المطبخ."],
];

// It is kept for this tab alone, and never in the address, which servers log.
const state = { text: EXAMPLES[0][2], lang: "auto", chosenAt: null, ...JSON.parse(sessionStorage.getItem("state")) };
let info = null;
let detected = { sample: null, lang: "en" };
let timer;
let working = false;

function remember(changes) {
  sessionStorage.setItem("state", JSON.stringify(Object.assign(state, changes)));
}

function status(text, bad = false) {
  $("status").textContent = text;
  $("status").classList.toggle("bad", bad);
  $("retry").hidden = !bad;
}

function draw(paragraphs) {
  mark(paragraphs);
  const all = words();
  const ambiguous = all.find(({ mention }) => mention.pos === "NOUN" && mention.candidates.length > 4);
  const chosen = all.find((node) => startOf(node) === state.chosenAt) ?? ambiguous ?? all[0];
  highlight(chosen);
  showMention(chosen?.mention, { asked: false });
  if (document.activeElement === $("text")) reveal($("text").selectionStart);
}

async function language() {
  const sample = state.text.slice(0, DETECTED_CHARACTERS);
  if (state.lang !== "auto") return state.lang;
  if (sample !== detected.sample) detected = { sample, ...(await (await post("detect", { text: sample })).json()) };
  return detected.lang;
}

async function listLanguages() {
  info = await get("info");
  const names = Object.entries(info.languages).sort((a, b) => a[1].localeCompare(b[1]));
  $("lang").replaceChildren($("lang").options[0], ...names.map(([code, name]) => new Option(name, code)));
  $("lang").value = state.lang;
}

// One request is in flight at a time. After each, it looks again at what the text now needs.
async function update() {
  if (working) return;
  working = $("json").disabled = $("csv").disabled = true;
  const began = performance.now();
  const slow = setTimeout(() => status("Working… A language's first use takes a while."), 500);
  try {
    if (!info) await listLanguages();
    for (let [text, chosen, sent] = [null, null, true]; sent || text !== state.text || chosen !== state.lang;) {
      [text, chosen] = [state.text, state.lang];
      if (text.length > LONGEST) {
        throw new Error(`The page takes ${LONGEST.toLocaleString("en")} characters. For more, use the API or the command.`);
      }
      const paragraphs = split(text, await language());
      sent = await annotateSome(paragraphs, info.limits.max_documents);
      if (text === state.text) draw(paragraphs);
    }
    const count = new Set(words().map((node) => node.mention)).size;
    const found = state.lang === "auto" ? `${info.languages[detected.lang]}: ` : "";
    const time = Math.round(performance.now() - began);
    status(state.text.trim() ? `${found}${count} sense${count === 1 ? "" : "s"} in ${time} ms` : "");
    $("json").disabled = $("csv").disabled = !state.text.trim();
  } catch (error) {
    status(error.message, true);
    draw([]);
  } finally {
    clearTimeout(slow);
    working = false;
  }
}

// Where an offset is after an edit, found from the ends that the two texts share.
function moved(offset, before, after) {
  let tail = 0;
  while (tail < Math.min(before.length, after.length) && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return offset !== null && offset >= before.length - tail ? offset + after.length - before.length : offset;
}

function replace(text, lang) {
  [$("text").value, $("lang").value] = [text, lang];
  remember({ text: $("text").value, lang, chosenAt: null });
  update();
}

async function download(format) {
  try {
    const reply = await post(`annotate?format=${format}`, { text: state.text, lang: await language() });
    const mark = format === "csv" ? "\ufeff" : ""; // Excel needs it to read UTF-8
    const href = URL.createObjectURL(new Blob([mark, await reply.text()]));
    element("a", { href, download: `senses.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  } catch (error) {
    status(error.message, true);
  }
}

$("text").oninput = () => {
  remember({ text: $("text").value, chosenAt: moved(state.chosenAt, state.text, $("text").value) });
  $("json").disabled = $("csv").disabled = true;
  clearTimeout(timer);
  timer = setTimeout(update, PAUSE_MS);
};
$("marked").onclick = ({ target }) => {
  const node = target.closest(".si-word");
  if (!node) return;
  remember({ chosenAt: startOf(node) });
  highlight(node);
  showMention(node.mention, { asked: true });
  const hidden = node.getBoundingClientRect().bottom + 30 - $("panel").getBoundingClientRect().top;
  if (getComputedStyle($("panel")).position === "fixed" && hidden > 0) scrollBy(0, hidden);
};
$("lang").onchange = () => {
  remember({ lang: $("lang").value });
  update();
};
$("open").onclick = () => $("file").click();
$("file").onchange = async () => {
  const [file] = $("file").files;
  await read(file).then((text) => replace(text, "auto"), (error) => status(error.message, true));
  $("file").value = "";
};
$("json").onclick = () => download("json");
$("csv").onclick = () => download("csv");
$("retry").onclick = window.ononline = update;
$("search").onsubmit = (event) => {
  event.preventDefault();
  showSearch($("description").value);
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  $("unlock").hidden = true;
  update();
};
$("examples").append(...EXAMPLES.map(([label, lang, text]) =>
  chip(label, () => replace(text, lang === "en" ? "auto" : lang), { lang })));
$("text").value = state.text;
if (state.text === EXAMPLES[0][2]) $("text").select();
update();
