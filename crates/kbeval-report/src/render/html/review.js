// @ts-check
// Who is rating, and the ratings under an output in the list.

const reviewer = /** @type {HTMLInputElement} */ (byId("reviewer"));
const SOURCES = { rating: "saved with this run", "earlier run": "from an earlier run", correction: "from the sheet of corrections" };

const ownName = () => reviewer.value.trim();

/** Asks for the name if there is none yet, and says whether there is one now. */
function requireName() {
  if (!ownName()) {
    reviewer.value = prompt("What is your name? It is saved with each of your ratings.") ?? "";
    store(NAME_KEY, ownName());
  }
  if (!ownName()) tell("Nothing was rated. Fill in “Your name” first.");
  return Boolean(ownName());
}

/** The reviewer's own verdict and note: from this browser, or else as saved.
 * @param {Exhibit} exhibit @param {Rating[]} saved @returns {{pass: Entry["pass"], note: string}} */
function ownRating(exhibit, saved) {
  const entry = entryOf(exhibit.id, ownName());
  if (entry?.pass) return entry;
  const rating = saved.find(({ by }) => by && by === ownName());
  if (rating) return { pass: rating.pass ? "yes" : "no", note: rating.note };
  return { pass: "", note: entry?.note ?? "" };
}

/** A rating that has left this browser may be in the run by now, so only a row that withdraws it can take it back.
 * @param {Exhibit} exhibit @param {Rating[]} saved @param {string} by */
function takeBack(exhibit, saved, by) {
  const entry = entryOf(exhibit.id, by);
  const hasLeft = Boolean(entry?.downloaded) || saved.some((rating) => rating.by === by);
  if (hasLeft) record(exhibit, by, "withdrawn", "");
  else record(exhibit, by, "", entry?.note ?? "");
}

/** The same verdict a second time takes it back. @param {Exhibit} exhibit @param {Rating[]} saved @param {"yes" | "no"} pass */
function rate(exhibit, saved, pass) {
  if (!requireName()) return;
  readWork();
  const own = ownRating(exhibit, saved);
  if (own.pass === pass) takeBack(exhibit, saved, ownName());
  else record(exhibit, ownName(), pass, own.note);
}

/** The field for the reviewer's own note. @param {Exhibit} exhibit @param {Rating[]} saved */
function noteField(exhibit, saved) {
  const field = make("input", "note");
  field.placeholder = "Your note (c)";
  field.ariaLabel = "Your note";
  field.addEventListener("input", () => {
    const note = field.value;
    if (requireName()) record(exhibit, ownName(), ownRating(exhibit, saved).pass, note);
  });
  return followWork(field, () => {
    const { note } = ownRating(exhibit, saved);
    if (field.value !== note) field.value = note;
  });
}

/** @param {string} by @param {boolean} pass @param {string} note @param {string} where */
function ratingText(by, pass, note, where) {
  const verdict = make("span", `verdict ${pass ? "pass" : "fail"}`, pass ? "should pass" : "should fail");
  return make("span", "", make("b", "", by || "Someone"), ": ", verdict, " ", make("small", "", `(${where})`), note && ` “${note}”`);
}

/** @param {Exhibit} exhibit @param {Rating[]} saved @param {Rating} rating */
function savedLine(exhibit, saved, { by, pass, note, source }) {
  const text = ratingText(by, pass, note, SOURCES[source]);
  const entry = entryOf(exhibit.id, by);
  if (!entry?.pass) return make("p", "rating", text, " ", button("", () => takeBack(exhibit, saved, by), "Take back"));
  const undo = () => {
    forget(exhibit.id, by);
    showWork();
  };
  const change = entry.pass === "withdrawn" ? "Taken back" : "Changed";
  const advice = source === "correction" ? "Import with --correct to change the sheet. " : "";
  return make("p", "rating", make("s", "", text), ` ${change} in this browser. ${advice}`, button("", undo, "Undo"));
}

/** @param {Exhibit} exhibit @param {Rating[]} saved @param {Entry} entry */
function localLine(exhibit, saved, { by, pass, note }) {
  const text = ratingText(by, pass === "yes", note, "in this browser");
  return make("p", "rating", text, " ", button("", () => takeBack(exhibit, saved, by), "Take back"));
}

/** Everyone's verdicts on an exhibit. @param {Exhibit} exhibit @param {Rating[]} saved */
function ratingLines(exhibit, saved) {
  const lines = make("div", "ratings");
  return followWork(lines, () => {
    // The button that has the focus is about to go.
    if (lines.contains(document.activeElement)) focusOn(lines.closest(".output"));
    const local = entriesOn(exhibit.id).filter(isVerdict);
    lines.replaceChildren(...saved.map((rating) => savedLine(exhibit, saved, rating)), ...local.map((entry) => localLine(exhibit, saved, entry)));
  });
}

/** @param {Exhibit} exhibit @param {Output} output @param {boolean} agrees */
function verdictButton(exhibit, output, agrees) {
  const pass = agrees === output.pass ? "yes" : "no";
  const label = agrees ? "Agree " : `Disagree: it should ${output.pass ? "fail" : "pass"} `;
  const control = button(agrees ? "agree" : "disagree", () => rate(exhibit, output.ratings, pass), label, make("kbd", "", agrees ? "a" : "d"));
  return followWork(control, () => {
    control.ariaPressed = String(ownRating(exhibit, output.ratings).pass === pass);
  });
}

/** @param {Row} row @param {Output} output @returns {Node[]} */
function ratingControls(row, output) {
  if (!output.exhibit) return [make("p", "barred", output.barred ?? "")];
  const { id, question, did } = output.exhibit;
  const exhibit = { id, case_id: row.case.id, question: question ?? row.case.question, reply: output.reply?.text ?? "", did, key: row.key };
  const buttons = [true, false].map((agrees) => verdictButton(exhibit, output, agrees));
  return [make("div", "rate", ...buttons, noteField(exhibit, output.ratings)), ratingLines(exhibit, output.ratings)];
}

// Tabs do not follow each other's name, so a rating always gets the name that its own tab shows.
reviewer.value = stored(NAME_KEY) ?? "";
reviewer.addEventListener("input", () => {
  store(NAME_KEY, ownName());
  showWork();
});
