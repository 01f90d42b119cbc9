// @ts-check
"use strict";
// The run's data, and how elements are made from it.

/**
 * @typedef {string | {id?: string, text?: string, source?: string}} Passage
 * @typedef {[name: string, status: string, reason: string, decides: boolean, span: [number, number] | null, by: string | null,
 *   earlier: [by: string | null, status: string, reason: string][]]} Check
 * @typedef {{text: string, retrieved?: Passage[], picked?: Passage[], citations?: Passage[], extracts?: string[], reasoning?: string,
 *   tool_calls?: unknown, extra?: unknown}} Reply
 * @typedef {{repeat: number, severity: number, pass: boolean, outcome: string, detected: string, stage: string,
 *   stages: Record<string, boolean>, why: string, flags: string[], gates: (boolean | null)[], reply: Reply | null, roles: string[][],
 *   corrections: number[], checks: Check[]}} Output
 * @typedef {{id: string, behavior: string, question: string, follows?: string, risk?: string, topic?: string, owner?: string,
 *   role?: string, tags?: string[], context?: Passage[], history?: {role: string, text: string}[],
 *   expected_sources?: string[] | Record<string, number>}} Case
 * @typedef {{case: Case, key: string, rank: number, outputs: Output[],
 *   before: {passes: number, outputs: [text: string | null, why: string][]} | null}} Row
 * @typedef {{case_id: string, repeat: number, check: string, reviewer: string, pass: boolean, note?: string}} Override
 * @typedef {{case_id: string, reply: string, pass: boolean, note: string, by: string, answer_key: string | null,
 *   extra?: Record<string, string>}} Correction
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{about: {id: string, total: number, gates: string[], overrides: Override[], corrections: Correction[]}, rows: Row[]}} */
const { about, rows } = JSON.parse(byId("data").textContent ?? "");
rows.sort((a, b) => a.rank - b.rank);
const rowsById = new Map(rows.map((row) => [row.case.id, row]));

/**
 * Strings become text nodes, so nothing that a user wrote is ever markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} kind @param {...(Node | string)} children
 */
function make(tag, kind, ...children) {
  const element = document.createElement(tag);
  element.className = kind;
  element.append(...children);
  return element;
}

/** @param {string} address @param {string} text */
function link(address, text) {
  const element = make("a", "", text);
  element.href = address;
  return element;
}

/** @param {Case} test @param {string} field @returns {string[]} */
const listOf = (test, field) => Reflect.get(test, field) ?? [];

/** A source with the grade 0 is not expected. @param {Case} test */
function expectedSources(test) {
  const sources = test.expected_sources ?? [];
  return Array.isArray(sources) ? sources : Object.keys(sources).filter((source) => sources[source] > 0);
}
