export async function ask(question, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  let response;
  try {
    response = await fetch(`api/${question}?${new URLSearchParams(given)}`);
  } catch {
    throw new Error("kgpipe explore does not answer. Start it again, then reload this page.");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
