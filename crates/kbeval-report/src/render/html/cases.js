// @ts-check
"use strict";

/**
 * @typedef {{id?: string, text?: string, source?: string}} Passage
 * @typedef {[name: string, status: string, reason: string, decides: boolean, span: [number, number] | null]} Check
 * @typedef {{repeat: number, pass: boolean, outcome: string, detected: string | null, stage: string, why: string, unsure: boolean,
 *   sourceless: boolean, text: string | null, retrieved: Passage[] | null, picked: Passage[] | null, checks: Check[]}} Output
 * @typedef {{id: string, behavior: string, question: string, risk?: string, topic?: string, owner?: string, role?: string, tags?: string[],
 *   context?: (string | Passage)[], history?: {role: string, text: string}[], expected_sources?: string[] | Record<string, number>}} Case
 * @typedef {[Case, Output[]]} Row
 * @typedef {{case_id: string, repeat: number, check: string, reviewer: string, pass: boolean, note?: string}} Override
 */

const PAGE = 50;
const KEY_FIELDS = ["answers", "required_facts", "values", "scope", "action", "forbidden_claims", "canaries", "forbidden_sources", "also_accept"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{total: number, overrides: Override[], cases: Row[]}} */
const data = JSON.parse(byId("data").textContent ?? "");

/**
 * Strings become text nodes, so nothing that a user wrote is ever markup.
 * @param {string} tag @param {string} kind @param {...(Node | string)} children
 */
function make(tag, kind, ...children) {
  const element = document.createElement(tag);
  element.className = kind;
  element.append(...children);
  return element;
}

/** @param {string} text @param {[number, number][]} spans */
function highlighted(text, spans) {
  const element = make("p", "text");
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (end > Math.max(start, done)) {
      element.append(text.slice(done, start), make("mark", "", text.slice(Math.max(start, done), end)));
      done = end;
    }
  }
  element.append(text.slice(done));
  return element;
}

/** @param {Case} test @param {string} field @returns {string[]} */
const listOf = (test, field) => Reflect.get(test, field) ?? [];

/** A passage, with the answer key's values marked. @param {Case} test @param {string | Passage} passage @param {string} remark */
function evidence(test, passage, remark = "") {
  const { id, source, text = "" } = typeof passage === "string" ? { id: undefined, source: undefined, text: passage } : passage;
  const spans = ["answers", "required_facts", "values", "canaries"].flatMap((field) => listOf(test, field)).flatMap((value) => {
    const pattern = new RegExp(value.slice(0, 500).replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi");
    return [...text.matchAll(pattern)].map((found) => /** @type {[number, number]} */ ([found.index, found.index + found[0].length]));
  });
  const name = [id, source && `from ${source}`, remark].filter(Boolean).join(", ");
  return make("div", "", make("small", "", name), text ? highlighted(text, spans) : "");
}

/** @param {Case} test @param {Output} output */
function reply(test, output) {
  // Of a failure, only the words that made it fail are marked.
  const deciding = output.checks.filter(([, status, , decides]) => decides && (output.pass || status !== "pass"));
  const spans = deciding.flatMap(([, , , , span]) => (span ? [span] : []));
  const overrides = data.overrides.filter((review) => review.case_id === test.id && review.repeat === output.repeat);
  const facts = [`Repeat ${output.repeat}: ${output.outcome}`, output.detected && `read as ${output.detected}`, output.stage && `failed at ${output.stage}`,
    output.unsure && "unsure", output.sourceless && "passed without the right source"];
  return make("div", "",
    make("h3", "", facts.filter(Boolean).join(" · ")),
    output.text === null ? make("p", "", output.why) : highlighted(output.text || "(empty)", spans),
    ...(output.text === null ? [] : output.checks).map(([name, status, reason, decides]) =>
      make("p", "", make("span", `verdict ${status}`, `${{ pass: "✓", fail: "✕" }[status] ?? "!"} ${name}`), decides ? " " : " (advisory) ", reason)),
    ...overrides.map((review) => make("p", "", `Rated ${review.pass ? "pass" : "fail"} on ${review.check} by ${review.reviewer}. ${review.note ?? ""}`)));
}

/** @param {Row} row */
function sides([test, outputs]) {
  const sources = test.expected_sources ?? [];
  const key = [...KEY_FIELDS.map((field) => ({ field, values: listOf(test, field) })),
    { field: "expected_sources", values: Array.isArray(sources) ? sources : Object.keys(sources) }].filter(({ values }) => values.length);
  const shown = outputs.find((output) => !output.pass && output.text !== null) ?? outputs[0];
  const found = shown.retrieved ?? shown.picked;
  /** @param {Passage} passage */
  const picked = (passage) => (passage.id && shown.picked?.some((other) => other.id === passage.id) ? "picked" : "");
  /** @param {string} title @param {Node[]} parts */
  const section = (title, parts) => (parts.length ? [make("h3", "", title), ...parts] : []);
  return make("div", "sides",
    make("div", "", ...outputs.map((output) => reply(test, output))),
    make("div", "",
      make("h3", "", `Expected: ${test.behavior}${test.role ? `, asked by ${test.role}` : ""}`),
      ...key.map(({ field, values }) => make("p", "", make("small", "", `${field.replace("_", " ")}: `), values.join(" · "))),
      ...section("Earlier turns", (test.history ?? []).map((turn) => make("p", "text", `${turn.role}: ${turn.text}`))),
      ...section("Evidence", (test.context ?? []).map((passage) => evidence(test, passage))),
      ...section(`Found in repeat ${shown.repeat}`, (found ?? []).map((passage) => evidence(test, passage, picked(passage))))));
}

/** @param {Row} row */
function entry(row) {
  const [test, outputs] = row;
  const failed = outputs.filter((output) => !output.pass);
  const [kind, word] = !failed.length ? ["pass", "✓ Pass"] : failed.every((output) => output.outcome === "error") ? ["error", "! Error"] : ["fail", "✕ Fail"];
  const share = outputs.length > 1 ? ` ${failed.length || outputs.length}/${outputs.length}` : "";
  const element = make("details", "", make("summary", "", make("span", `verdict ${kind}`, word + share), make("b", "", test.id),
    make("span", "", test.question.slice(0, 400)), make("small", "", failed[0]?.why ?? "")));
  element.addEventListener("toggle", () => element.append(sides(row)), { once: true });
  return element;
}

/** @type {Record<string, (row: Row) => (string | false | undefined)[]>} */
const FACETS = {
  Result: ([, outputs]) => outputs.flatMap((output) => [output.pass ? "passed" : "not passed", !output.pass && output.outcome, output.unsure && "unsure",
    output.sourceless && "passed without the source", output.pass !== outputs[0].pass && "unstable"]),
  Behaviour: ([test]) => [test.behavior],
  "Failed at": ([, outputs]) => outputs.map((output) => output.stage),
  Risk: ([test]) => [test.risk],
  Topic: ([test]) => [test.topic],
  Owner: ([test]) => [test.owner],
  Role: ([test]) => [test.role],
  Tag: ([test]) => test.tags ?? [],
};

const form = /** @type {HTMLFormElement} */ (byId("filters"));
const rows = data.cases.sort(([, a], [, b]) => Number(a.every((output) => output.pass)) - Number(b.every((output) => output.pass)));
let matching = rows;

function showMore() {
  const list = byId("list");
  const added = matching.slice(list.childElementCount, list.childElementCount + PAGE).map(entry);
  list.append(...added);
  byId("more").hidden = list.childElementCount === matching.length;
  const cut = data.total > rows.length ? ` The page holds ${rows.length} of the run's ${data.total}; the CSV report has all.` : "";
  byId("count").textContent = `Showing ${list.childElementCount} of ${matching.length} matching cases, failures first.${cut}`;
  return added[0];
}

function filter() {
  const chosen = new FormData(form);
  const words = String(chosen.get("search")).toLowerCase().split(/\s+/).filter(Boolean);
  const facets = Object.entries(FACETS).filter(([name]) => chosen.get(name));
  matching = rows.filter((row) => {
    const text = words.length ? [row[0].id, row[0].question, ...row[1].flatMap((output) => [output.text, output.why])].join("\n").toLowerCase() : "";
    return words.every((word) => text.includes(word)) && facets.every(([name, values]) => values(row).includes(String(chosen.get(name))));
  });
  byId("list").replaceChildren();
  showMore();
}

for (const [name, values] of Object.entries(FACETS)) {
  const options = [...new Set(rows.flatMap(values))].flatMap((value) => (value ? [value] : [])).sort().slice(0, 1000);
  const select = make("select", "", new Option("any", ""), ...options.map((value) => new Option(value, value)));
  select.setAttribute("name", name);
  if (options.length) form.append(make("label", "", name, select));
}
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => showMore()?.querySelector("summary")?.focus());
filter();
