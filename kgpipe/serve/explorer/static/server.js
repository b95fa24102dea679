// Asks the server, and notices when a build has replaced the graph, so that no view mixes two of them.

const POLL_MS = 3000;
let onChange;

export let version;

export async function ask(question, parameters = {}, body = undefined) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  const expected = version;
  let response;
  try {
    response = await fetch(`api/${question}?${new URLSearchParams(given)}`, body && { method: "POST", body: JSON.stringify(body) });
  } catch {
    throw new Error("kgpipe explore does not answer. Start it again, then reload this page.");
  }
  const answer = await response.json();
  const answered = response.headers.get("Graph-Version") ?? expected;
  if (answered !== expected && version === expected) {
    version = answered;
    if (expected) onChange?.();
  }
  if (expected && answered !== expected) throw new Error("The graph has just been rebuilt. Try again.");
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function watchGraph(listener) {
  onChange = listener;
  const poll = () => document.hidden || ask("version").catch(() => {}); // what the user asks for will report a failure
  setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);
}
