// @ts-check
// A reviewer's verdicts: kept in the browser, and downloaded as the sheet of corrections.

const STORE = `kbeval ${about.id}`;
const reviewer = /** @type {HTMLInputElement} */ (byId("reviewer"));

/** Each rating also names the rows of the existing sheet that it replaces.
 * @type {{by: string, ratings: Record<string, Correction & {replaces: number[]}>, notes: Record<string, string>, unsaved: boolean}} */
const work = { by: "", ratings: {}, notes: {}, unsaved: false };
let canStore = true;
try {
  Object.assign(work, JSON.parse(localStorage.getItem(STORE) ?? "{}"));
} catch {
  canStore = false;
}

function keep() {
  try {
    localStorage.setItem(STORE, JSON.stringify(work));
  } catch {
    canStore = false;
  }
  const count = sheetRows().length;
  byId("download").textContent = `Download corrections (${count})`;
  byId("download").toggleAttribute("disabled", count === 0);
  const where = canStore ? "Not downloaded yet." : "This browser keeps nothing, so download before you leave.";
  byId("unsaved").textContent = work.unsaved ? where : "";
}

/** One rating holds for every repeat with the same reply. @param {Row} row @param {Output} output */
const ratingKey = (row, output) => JSON.stringify([row.case.id, output.reply?.text.trim().split(/\s+/).join(" ")]);

/** @param {Row} row @param {Output} output */
function ratingOf(row, output) {
  const saved = output.corrections.map((at) => about.corrections[at]).find((old) => (old.answer_key ?? row.key) === row.key);
  return /** @type {Correction | undefined} */ (work.ratings[ratingKey(row, output)] ?? saved);
}

/** The same verdict a second time takes it back. @param {Row} row @param {Output} output @param {boolean} agrees */
function rate(row, output, agrees) {
  if (!output.reply) return;
  const key = ratingKey(row, output);
  const pass = agrees === output.pass;
  if (work.ratings[key]?.pass === pass) {
    delete work.ratings[key];
  } else {
    const note = work.notes[key] ?? ratingOf(row, output)?.note ?? "";
    work.ratings[key] = { case_id: row.case.id, reply: output.reply.text, pass, note, by: "", answer_key: row.key, replaces: output.corrections };
  }
  work.unsaved = true;
  keep();
}

/** @param {Row} row @param {Output} output @param {string} note */
function annotate(row, output, note) {
  const key = ratingKey(row, output);
  const rating = ratingOf(row, output);
  work.notes[key] = note;
  if (rating) work.ratings[key] = { ...rating, note, replaces: output.corrections };
  work.unsaved ||= Boolean(rating);
  keep();
}

function sheetRows() {
  const own = Object.values(work.ratings).map((rating) => ({ ...rating, by: rating.by || work.by }));
  const replaced = new Set(own.flatMap((rating) => rating.replaces));
  return [...about.corrections.filter((_, at) => !replaced.has(at)), ...own];
}

/** A cell that a spreadsheet would compute gets a leading quote, which kbeval takes off again. @param {string} text */
const cell = (text) => `"${(/^['\s]*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""').replaceAll("\0", "\ufffd")}"`;

function download() {
  const all = sheetRows();
  const extra = [...new Set(all.flatMap((row) => Object.keys(row.extra ?? {})))];
  const cells = all.map((row) => [row.case_id, row.reply, row.pass ? "yes" : "no", row.note, row.by, row.answer_key ?? "", ...extra.map((name) => row.extra?.[name] ?? "")]);
  const lines = [["case_id", "reply", "pass", "note", "by", "answer_key", ...extra], ...cells].map((line) => `${line.map(cell).join(",")}\r\n`);
  const file = link(URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" })), "");
  file.download = "corrections.csv";
  file.click();
  work.unsaved = false;
  keep();
  byId("unsaved").textContent = 'Keep it beside the cases, and put corrections = "corrections.csv" in kbeval.toml.';
}

/** @param {Row} row @param {Output} output */
function ratingControls(row, output) {
  const buttons = [true, false].map((agrees) => {
    const button = make("button", agrees ? "agree" : "disagree", agrees ? "Agree " : `Disagree: it should ${output.pass ? "fail" : "pass"} `, make("kbd", "", agrees ? "a" : "d"));
    button.addEventListener("click", () => {
      rate(row, output, agrees);
      document.querySelectorAll(".rate").forEach((controls) => controls.dispatchEvent(new Event("refresh")));
    });
    return button;
  });
  const note = make("input", "note");
  note.placeholder = "Note (c)";
  note.ariaLabel = "Note";
  note.addEventListener("input", () => annotate(row, output, note.value));
  const controls = make("div", "rate", ...buttons, note);
  const refresh = () => {
    const rating = ratingOf(row, output);
    buttons[0].ariaPressed = String(rating?.pass === output.pass);
    buttons[1].ariaPressed = String(rating?.pass === !output.pass);
    note.value = work.notes[ratingKey(row, output)] ?? rating?.note ?? "";
  };
  controls.addEventListener("refresh", refresh);
  refresh();
  return controls;
}

reviewer.value = work.by;
reviewer.addEventListener("input", () => {
  work.by = reviewer.value;
  keep();
});
byId("download").addEventListener("click", download);
keep();
