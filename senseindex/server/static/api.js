// Calls to the server. Addresses are relative, so the page works under a proxy's prefix.

import { $ } from "./dom.js";

async function call(path, options = {}) {
  const headers = { "Content-Type": "application/json" };
  if ($("key").value) headers["X-API-Key"] = $("key").value;
  const reply = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (reply.status === 401) $("unlock").hidden = false;
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${reply.status}.`);
}

export const get = async (path, query = {}) => (await call(`${path}?${new URLSearchParams(query)}`)).json();

export const annotate = (body, format = "json") =>
  call(`annotate?format=${format}`, { method: "POST", body: JSON.stringify(body) });
