// Calls to the server. Addresses are relative, so the page works under a proxy's prefix.
import { $ } from "./dom.js";

// A header holds bytes, so a key's letters go as UTF-8.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

async function call(path, options = {}) {
  const key = $("key").value;
  const headers = { "Content-Type": "application/json", ...(key && { "X-API-Key": asBytes(key) }) };
  const reply = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (reply.status === 401) {
    $("unlock").hidden = false;
    throw new Error(key ? "That API key is wrong." : "Enter the API key above.");
  }
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${reply.status}.`);
}

export const get = async (path, query = {}) => (await call(`${path}?${new URLSearchParams(query)}`)).json();

export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

export const read = async (file) =>
  (await (await call(`read?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file })).json()).text;
