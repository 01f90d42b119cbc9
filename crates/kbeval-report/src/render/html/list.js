// @ts-check
// The list of cases, which follows the address, and the keys.

const PAGE = 20;
const form = /** @type {HTMLFormElement} */ (byId("filters"));
const list = byId("list");
let selection = select(readAddress());
let shown = PAGE;

/** @param {URLSearchParams} address @param {boolean} replaces Whether Back should pass over the present address. */
function go(address, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", `#${address}`);
  render();
}

/** @param {string} id @param {number} [repeat] */
function openCase(id, repeat) {
  const address = readAddress();
  address.set("case", id);
  go(address);
  if (repeat) focusOutput(list.querySelector(`[data-repeat="${repeat}"]`));
  list.querySelector("details[open]")?.scrollIntoView({ block: "start" });
}

/** @param {Element | null} block */
function focusOutput(block) {
  list.querySelector(".current")?.classList.remove("current");
  block?.classList.add("current");
}

/** @param {{row: Row, outputs: Output[]}} match */
function entry({ row, outputs }) {
  const failed = row.outputs.filter((output) => !output.pass);
  const [kind, word] = !failed.length ? ["pass", "✓ Pass"] : failed.every((output) => output.outcome === "error") ? ["error", "! Error"] : ["fail", "✕ Fail"];
  const share = row.outputs.length > 1 ? ` ${failed.length || row.outputs.length}/${row.outputs.length}` : "";
  const flags = [...new Set([change(row), ...outputs.flatMap((output) => output.flags)])].filter((flag) => flag && flag !== "any check unsure");
  const summary = make("summary", "", make("span", `verdict ${kind}`, word + share), make("b", "", row.case.id),
    make("span", "", row.case.question.slice(0, 200)), ...flags.map((flag) => make("span", "flag", flag)), make("small", "", outputs[0].why.slice(0, 300)));
  const element = make("details", "", summary);
  element.open = readAddress().get("case") === row.case.id;
  if (element.open) element.append(opened(row, outputs));
  summary.addEventListener("click", (event) => {
    event.preventDefault();
    const address = readAddress();
    const position = [...list.children].indexOf(element);
    if (element.open) address.delete("case");
    else address.set("case", row.case.id);
    go(address);
    list.children[position].querySelector("summary")?.focus();
  });
  return element;
}

function render() {
  const address = readAddress();
  selection = select(address);
  const { found, remark } = selection;
  shown = Math.max(shown, found.findIndex(({ row }) => row.case.id === address.get("case")) + 1);
  list.replaceChildren(...found.slice(0, shown).map(entry));
  focusOutput(list.querySelector(".output"));
  byId("more").hidden = shown >= found.length;
  for (const control of form.querySelectorAll("input, select")) {
    const field = /** @type {HTMLInputElement} */ (control);
    if (field.value !== (address.get(field.name) ?? "")) field.value = address.get(field.name) ?? "";
  }
  const outputs = found.reduce((sum, match) => sum + match.outputs.length, 0);
  const count = (/** @type {number} */ n, /** @type {string} */ noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  const cut = about.total > rows.length ? ` The page has room for ${rows.length} of the run's ${about.total} cases; the CSV report has all.` : "";
  const isFiltered = [...address.keys()].some((name) => name !== "case");
  byId("count").replaceChildren(`${count(outputs, "output")} of ${count(found.length, "case")}, worst first.${remark}${cut} `, isFiltered ? link("#", "Show all") : "");
}

/** Opens the next output that is unsure and has no rating, among those that match. */
function nextUnsure() {
  const all = selection.found.flatMap(({ row, outputs }) => outputs.map((output) => ({ row, output })));
  const current = /** @type {HTMLElement | null} */ (list.querySelector(".current"));
  const here = all.findIndex(({ row, output }) => row.case.id === readAddress().get("case") && String(output.repeat) === current?.dataset.repeat);
  const next = [...all.slice(here + 1), ...all.slice(0, here + 1)].find(({ row, output }) => output.flags.includes("unsure") && !ratingOf(row, output));
  if (next) openCase(next.row.case.id, next.output.repeat);
  else byId("unsaved").textContent = "No unsure verdict is left here.";
}

/** @param {number} step */
function move(step) {
  const next = selection.found[selection.found.findIndex(({ row }) => row.case.id === readAddress().get("case")) + step];
  if (next) openCase(next.row.case.id);
}

/** @param {string} kind */
const currentControl = (kind) => /** @type {HTMLElement | null} */ (list.querySelector(`.current .${kind}`));

/** @type {Record<string, () => void>} */
const KEYS = {
  a: () => currentControl("agree")?.click(),
  d: () => currentControl("disagree")?.click(),
  c: () => currentControl("note")?.focus(),
  n: nextUnsure,
  j: () => move(1),
  k: () => move(-1),
};

/** Turns the ids that a sentence lists into links. @param {Element} element */
function linkIds(element) {
  const pieces = (element.textContent ?? "").split(/(see |, |: | and \d+ more|\.$)/);
  const isListed = (/** @type {number} */ at) => at === 0 || pieces[at - 1] === "see " || pieces[at - 1] === ", ";
  element.replaceChildren(...pieces.map((piece, at) => (at % 2 === 0 && isListed(at) && rowsById.has(piece) ? link(caseAddress(piece), piece) : piece)));
}

for (const [name, [label, values]] of Object.entries(FACETS)) {
  const options = [...new Set(rows.flatMap((row) => row.outputs.flatMap((output) => values(row, output))))].flatMap((value) => (value ? [value] : []));
  const menu = make("select", "", new Option("any", ""), ...options.sort().slice(0, 1000).map((value) => new Option(value === "pass" ? "passing outputs" : value, value)));
  menu.name = name;
  if (options.length && String(options) !== "nobody") form.append(make("label", "", label, menu));
}
form.addEventListener("input", (event) => {
  const { name, value } = /** @type {HTMLInputElement} */ (event.target);
  const address = readAddress();
  const isTypingOn = name === "search" && address.has(name);
  if (value) address.set(name, value);
  else address.delete(name);
  address.delete("id");
  shown = PAGE;
  go(address, isTypingOn);
});
form.addEventListener("submit", (event) => event.preventDefault());
list.addEventListener("pointerdown", (event) => {
  const block = /** @type {Element} */ (event.target).closest(".output");
  if (block) focusOutput(block);
});
byId("more").addEventListener("click", () => {
  shown += 5 * PAGE;
  render();
  list.children[shown - 5 * PAGE].querySelector("summary")?.focus();
});
byId("next").addEventListener("click", nextUnsure);
document.querySelector("[data-goto]")?.addEventListener("click", () => byId("results").scrollIntoView());
document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("input, select")) {
    if (target.matches(".note") && (event.key === "Enter" || event.key === "Escape")) target.blur();
  } else if (Object.hasOwn(KEYS, event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
// A link to the present address fires no event, and should still lead to the list.
document.addEventListener("click", (event) => {
  if (/** @type {Element} */ (event.target).closest("a[href^='#']")) setTimeout(() => byId("cases").scrollIntoView());
});
addEventListener("hashchange", () => {
  shown = PAGE;
  render();
});
document.querySelectorAll(".ids").forEach(linkIds);
render();
if (location.hash.length > 1) (list.querySelector("details[open]") ?? byId("cases")).scrollIntoView();
