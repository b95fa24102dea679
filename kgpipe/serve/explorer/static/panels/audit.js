// A random sample of facts to judge, and the precision that follows.

import { at, filters } from "../address.js";
import { counted, el, failure, fill, heading, link, note, plainly, remark, text } from "../elements.js";
import { factTarget, mark, markOn } from "../marks.js";
import { ask, version } from "../server.js";
import { store, stored } from "../storage.js";
import { evidencePanel } from "./evidence.js";
import { queue } from "./queue.js";

const SAMPLE = 50;
const percent = (share) => `${Math.round(100 * share)}%`;
const inWords = (e) => `${percent(e.precision)} (95% interval ${percent(e.low)} to ${percent(e.high)}; ${e.right} of ${e.judged} right)`;

export async function auditPanel(state) {
  const panel = el("div", {});
  await draw(panel, state);
  return [heading("Audit"), note("Does the text state each of these random facts? Their confidences are hidden, so as not to sway you."), panel];
}

// An audit keeps the graph and the filters of its first verdict, or its sample would not be random.
async function draw(panel, state) {
  const isBegun = Object.keys(stored("audit")?.judged ?? {}).length > 0;
  if (!isBegun) store("audit", { wanted: 0.9, size: SAMPLE, ...stored("audit"), version, filters: filters(state), judged: {} });
  const audit = stored("audit");
  const facts = audit.version === version ? await ask("sample", { ...audit.filters, limit: audit.size }) : null;
  const results = el("div", { class: "results" });
  const change = (changes) => store("audit", { ...stored("audit"), ...changes });
  const redraw = (changes) => () => {
    change(changes);
    draw(panel, state).catch((error) => fill(panel, failure(error)));
  };

  function judge(fact, verdict) {
    change({ judged: { ...stored("audit").judged, [fact.id]: verdict && { verdict, fact } } });
    showResults(results);
  }
  const items = facts?.map((fact) => ({
    key: fact.id, fact, row: el("span", { class: "words" }, text(plainly(fact))), details: () => evidencePanel(fact.id, { withVerdicts: false }),
  }));
  const answers = [["y", "Yes", "right"], ["n", "No", "wrong"], ["s", "Cannot tell", "skipped"]].map(([key, label, verdict]) => (
    { key, label, give: ({ fact }) => judge(fact, verdict) }
  ));
  function want({ target }) {
    if (target.reportValidity()) change({ wanted: target.valueAsNumber / 100 });
    showResults(results);
  }
  const { min, relation } = audit.filters;
  await showResults(results);
  fill(
    panel,
    !facts && remark("The graph has been rebuilt since this audit, which describes the earlier one."),
    (min || relation) && remark(`The sample is of the facts with confidence ≥ ${min.toFixed(2)}`, relation && ` and the relation ${facts?.[0]?.label ?? relation}`, "."),
    el(
      "div",
      { class: "actions" },
      el("label", {}, "Wanted precision ", el("input", { type: "number", min: 1, max: 100, step: "any", required: "", value: +(100 * audit.wanted).toFixed(2), onchange: want }), " %"),
      facts?.length === audit.size && el("button", { onclick: redraw({ size: audit.size + SAMPLE }) }, `Draw ${SAMPLE} more`),
      el("button", { onclick: () => confirm("Forget the verdicts of this audit?") && redraw({ judged: {}, size: SAMPLE })() }, "Start again"),
    ),
    results,
    facts?.length === 0 && remark("There are no facts to judge."),
    facts?.length > 0 &&
      queue({ name: "audit", items, answers, verdictOn: ({ key }) => stored("audit").judged[key]?.verdict, takeBack: ({ fact }) => judge(fact, undefined) }),
  );
}

async function showResults(element) {
  const { judged, wanted } = stored("audit");
  const asked = (element.dataset.asked = String(Number(element.dataset.asked ?? 0) + 1));
  const given = Object.values(judged).filter(({ verdict }) => verdict !== "skipped");
  const content = await ask("audit", { precision: wanted }, given.map(({ fact, verdict }) => [fact.confidence, verdict === "right"])).then(
    (result) => (result ? [report(result, Object.keys(judged).length - given.length), toCorrections(given)] : note("The precision appears here as you judge.")),
    failure,
  );
  if (asked === element.dataset.asked) fill(element, content);
}

function report({ overall, by_confidence: bands, threshold, cautious_threshold: cautious }, skipped) {
  const advice = (e) => `A threshold of ${e.min_confidence.toFixed(2)} keeps about ${percent(e.judged / overall.judged)} of the facts, at ${inWords(e)}.`;
  const band = (e) => el("li", { class: "note" }, `Confidence ${e.min_confidence.toFixed(2)} to ${e.max_confidence.toFixed(2)}: ${inWords(e)}`);
  return [
    el("p", { class: "title" }, `Precision ${inWords(overall)}`, skipped > 0 && `, leaving out ${skipped} skipped`),
    el("ul", {}, bands.map(band)),
    el(
      "p",
      { class: "advice" },
      threshold ? advice(threshold) : "No threshold reaches the wanted precision with 10 or more judged facts.",
      threshold && !cautious && " Judge more facts to be sure.",
      cautious && cautious.judged < threshold.judged && ` To be sure: ${advice(cautious)}`,
    ),
  ];
}

function toCorrections(given) {
  const targets = given.filter(({ verdict }) => verdict === "wrong").map(({ fact }) => factTarget(fact));
  const waiting = targets.filter((target) => markOn(target)?.right !== false);
  const done = () => note("The wrong facts are among your corrections. ", link(at({ view: "corrections" }), {}, "Apply them…"));
  async function add({ currentTarget: button }) {
    button.disabled = true;
    const failures = [];
    for (const target of waiting) await mark(target, false).catch((error) => failures.push(failure({ message: `${target.words[0]}. ${error.message}` })));
    button.replaceWith(el("div", {}, failures, failures.length < waiting.length && done()));
  }
  return waiting.length ? el("button", { onclick: add }, `Add ${counted(waiting.length, "wrong fact")} to the corrections`) : targets.length > 0 && done();
}
