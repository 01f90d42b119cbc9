// @ts-check
// The list of cases, which follows the address, and the focus and the keys.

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

/** Brings the open case, or else the list, into view and gives it the focus. @param {number} [repeat] */
function land(repeat) {
  const output = list.querySelector(repeat ? `[data-repeat="${repeat}"]` : ".output");
  focusOn(output ?? byId("count"));
  (list.querySelector("details[open]") ?? byId("cases")).scrollIntoView();
  if (output && !isInView(output)) output.scrollIntoView();
}

/** Shows what the address asks for, after a link or Back. */
function arrive() {
  const wasBlind = isBlind();
  shown = PAGE;
  render();
  if (isBlind()) return;
  if (wasBlind && !location.hash) {
    focusOn(document.querySelector("h1"));
    scrollTo(0, 0);
  } else {
    land();
  }
}

/** @param {string} id @param {number} [repeat] */
function openCase(id, repeat) {
  const address = readAddress();
  address.set("case", id);
  go(address);
  land(repeat);
}

/** Whether more than an edge of the element is in the window. @param {Element} element */
function isInView(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(height / 2, 100);
}

const focusedOutput = () => /** @type {HTMLElement | null} */ (document.activeElement?.closest(".output") ?? null);

/** @param {Row} row */
function ratedHereFlag(row) {
  const flag = make("span", "flag", "rated in this browser");
  return followWork(flag, () => {
    flag.hidden = !row.outputs.some((output) => isRatedHere(output.exhibit));
  });
}

/** @param {{row: Row, outputs: Output[]}} match */
function entry({ row, outputs }) {
  const failed = row.outputs.filter((output) => !output.pass);
  const [kind, word] = !failed.length ? ["pass", "✓ Pass"] : failed.every((output) => output.outcome === "error") ? ["error", "! Error"] : ["fail", "✕ Fail"];
  const share = row.outputs.length > 1 ? ` ${failed.length || row.outputs.length}/${row.outputs.length}` : "";
  const flags = [...new Set([change(row), ...outputs.flatMap((output) => output.flags)])].filter(Boolean);
  const summary = make("summary", "", make("span", `verdict ${kind}`, word + share), make("b", "", row.case.id),
    make("span", "", row.case.question.slice(0, 200)), ...flags.map((flag) => make("span", "flag", flag)), ratedHereFlag(row),
    make("small", "", [outputs[0].why.slice(0, 300), timeAndCost(outputs[0].reply)].filter(Boolean).join(" · ")));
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
    const toggled = list.querySelector("details[open]") ?? list.children[position];
    focusOn(toggled?.querySelector(".output") ?? toggled?.querySelector("summary"));
    toggled?.querySelector("summary")?.scrollIntoView({ block: "nearest" });
  });
  return element;
}

function render() {
  const address = readAddress();
  setBlind(address.has("rate"));
  selection = select(address);
  const { found, remark } = selection;
  shown = Math.max(shown, found.findIndex(({ row }) => row.case.id === address.get("case")) + 1);
  list.replaceChildren(...found.slice(0, shown).map(entry));
  byId("more").hidden = shown >= found.length;
  for (const control of form.querySelectorAll("input, select")) {
    const field = /** @type {HTMLInputElement} */ (control);
    if (field.value !== (address.get(field.name) ?? "")) field.value = address.get(field.name) ?? "";
  }
  const outputs = found.reduce((sum, match) => sum + match.outputs.length, 0);
  const cut = about.total > rows.length ? ` The page has room for ${rows.length} of the run's ${about.total} cases; the CSV report has all.` : "";
  const isFiltered = [...address.keys()].some((name) => name !== "case");
  byId("count").replaceChildren(`${counted(outputs, "output")} of ${counted(found.length, "case")}, worst first.${remark}${cut} `, isFiltered ? link("#", "Show all") : "");
}

/** @param {Output} output */
const wantsRating = (output) => output.flags.includes("unsure") && output.exhibit !== null && !isRatedHere(output.exhibit);

/** Opens the next output that is unsure and has no rating, among those that match. */
function nextUnsure() {
  const all = selection.found.flatMap(({ row, outputs }) => outputs.map((output) => ({ row, output })));
  const current = focusedOutput();
  const here = all.findIndex(({ row, output }) => row.case.id === readAddress().get("case") && String(output.repeat) === current?.dataset.repeat);
  const next = [...all.slice(here + 1), ...all.slice(0, here + 1)].find(({ output }) => wantsRating(output));
  if (next) openCase(next.row.case.id, next.output.repeat);
  else tell("No unsure verdict is left here.");
}

/** @param {number} step */
function move(step) {
  const next = selection.found[selection.found.findIndex(({ row }) => row.case.id === readAddress().get("case")) + step];
  if (next) openCase(next.row.case.id);
}

/** A control of the output that has the focus and is in view. Where there is none, the reader is told why. @param {string} kind */
function currentControl(kind) {
  const output = focusedOutput();
  if (!output || !isInView(output)) {
    tell("Nothing was rated. First click the reply that you want to rate.");
    return null;
  }
  tell(output.querySelector(".barred")?.textContent ?? "");
  return /** @type {HTMLElement | null} */ (output.querySelector(`.${kind}`));
}

/** @type {Record<string, () => void>} */
const LIST_KEYS = {
  a: () => currentControl("agree")?.click(),
  d: () => currentControl("disagree")?.click(),
  c: () => currentControl("note")?.focus(),
  n: nextUnsure,
  j: () => move(1),
  k: () => move(-1),
};

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("input, select")) {
    const leaves = event.key === "Enter" || event.key === "Escape";
    if (leaves && !event.isComposing && target.matches(".note, #reviewer")) focusOn(isBlind() ? card : target.closest(".output") ?? byId("count"));
    return;
  }
  const keys = isBlind() ? BLIND_KEYS : LIST_KEYS;
  if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A key that is held down may walk through the list, but must not rate replies that nobody has read.
  if (!event.repeat || event.key === "j" || event.key === "k") keys[event.key]();
}

/** The page follows its own links, since one to the present address fires no event and should still lead there. @param {MouseEvent} event */
function followLink(event) {
  const address = /** @type {Element} */ (event.target).closest("a[href^='#']")?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (address !== (location.hash || "#")) history.pushState(null, "", address);
  arrive();
}

/** The values that a filter's menu offers. Ratings come and go, so that menu always has all of its own. @param {string} name */
function choices(name) {
  if (name === "rated") return RATED;
  const values = new Set(rows.flatMap((row) => row.outputs.flatMap((output) => FACETS[name][1](row, output))));
  return [...values].flatMap((value) => (value ? [value] : [])).sort().slice(0, 1000);
}

/** Turns the ids that a sentence lists into links. @param {Element} element */
function linkIds(element) {
  const pieces = (element.textContent ?? "").split(/(see |, |: | and \d+ more|\.$)/);
  const isListed = (/** @type {number} */ at) => at === 0 || pieces[at - 1] === "see " || pieces[at - 1] === ", ";
  element.replaceChildren(...pieces.map((piece, at) => (at % 2 === 0 && isListed(at) && rowsById.has(piece) ? link(caseAddress(piece), piece) : piece)));
}

for (const [name, [label]] of Object.entries(FACETS)) {
  const options = choices(name);
  const menu = make("select", "", new Option("any", ""), ...options.map((value) => new Option(value === "pass" ? "passing outputs" : value, value)));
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
byId("more").addEventListener("click", () => {
  shown += 5 * PAGE;
  render();
  list.children[shown - 5 * PAGE]?.querySelector("summary")?.focus();
});
byId("next").addEventListener("click", nextUnsure);
document.querySelector("[data-goto]")?.addEventListener("click", () => byId("results").scrollIntoView());
for (const action of ["keydown", "pointerdown"]) document.addEventListener(action, () => tell(""), { capture: true });
document.addEventListener("keydown", pressKey);
document.addEventListener("click", followLink);
addEventListener("hashchange", arrive);
document.querySelectorAll(".ids").forEach(linkIds);
if (location.hash) arrive();
else render();
