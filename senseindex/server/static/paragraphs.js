// Annotate a text a paragraph at a time. The encoder never reads across a blank line, so the
// senses are those of the whole text, and an edit costs only its own paragraph.
import { post } from "./api.js";

const REQUEST_CHARACTERS = 4_000;
let known = new Map(); // results, by language and paragraph

// Each paragraph has its start in the text, and keeps the blank lines that follow it.
export function split(text, lang) {
  let start = 0;
  return text.split(/(?<=\n[^\S\n]*\n)(?=[^\S\n]*\S)/).map((whole) => {
    const paragraph = { whole, text: whole.trimEnd(), start, lang };
    start += whole.length;
    return paragraph;
  });
}

const key = ({ lang, text }) => `${lang} ${text}`;

export const mentionsOf = (paragraph) => (paragraph.text ? known.get(key(paragraph)) : []);

// Send one request, for some of the paragraphs that have no result. False if all have one.
export async function annotateSome(paragraphs, most) {
  known = new Map(paragraphs.filter((x) => known.has(key(x))).map((x) => [key(x), known.get(key(x))]));
  let size = 0;
  const missing = paragraphs.filter((x) => !mentionsOf(x)).slice(0, most)
    .filter((x, place) => (size += x.text.length) < REQUEST_CHARACTERS || !place);
  if (!missing.length) return false;
  const results = await (await post("annotate-many", missing.map(({ text, lang }) => ({ text, lang })))).json();
  missing.forEach((paragraph, place) => known.set(key(paragraph), results[place].mentions));
  return true;
}
