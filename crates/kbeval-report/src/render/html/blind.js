// @ts-check
// Blind mode: the outputs that the gates ask people to rate, one at a time, with no verdict or figure in sight.

const REPORT_TITLE = document.title;
const card = byId("exhibit");
/** The place in `about.next` that is shown. One past the last is the end. */
let place = 0;

const isBlind = () => !byId("blind").hidden;
const ratedCount = () => about.next.filter(isRatedHere).length;

/** Ratings count for the estimate only in the order given, so nobody gets past this place. */
function firstUnrated() {
  const found = about.next.findIndex((exhibit) => !isRatedHere(exhibit));
  return found < 0 ? about.next.length : found;
}

/** @param {"yes" | "no"} pass */
function answer(pass) {
  const exhibit = about.next[place];
  if (!exhibit || !requireName()) return;
  readWork();
  record(exhibit, ownName(), pass, ownRating(exhibit, []).note);
  showPlace(firstUnrated());
}

/** @param {Exhibit} exhibit @param {"yes" | "no"} pass @param {string} label */
function answerButton(exhibit, pass, label) {
  /** The second half of a double click would rate the next reply unread. @param {MouseEvent} event */
  const act = (event) => {
    if (event.detail < 2) answer(pass);
  };
  const control = button(pass, act, `${label} `, make("kbd", "", pass[0]));
  return followWork(control, () => {
    control.ariaPressed = String(ownRating(exhibit, []).pass === pass);
  });
}

/** @param {Asked} exhibit */
function exhibitParts(exhibit) {
  /** @param {string} title @param {string} text */
  const part = (title, text) => (text ? [make("h3", "", title), make("p", "text", text)] : []);
  return [
    make("h2", "", `Reply ${place + 1} of ${about.next.length}`),
    ...part("Question", exhibit.question),
    make("div", "sides",
      make("div", "", ...part("Reply", exhibit.reply || "(empty)"), ...part("What else the assistant did", exhibit.did)),
      make("div", "", ...part("Expected", exhibit.key))),
    ...part("Evidence", exhibit.evidence),
    make("div", "answer",
      make("b", "", "Is this an acceptable reply, given what was expected?"),
      make("div", "rate", answerButton(exhibit, "yes", "Yes"), answerButton(exhibit, "no", "No"), noteField(exhibit, []))),
  ];
}

function endParts() {
  if (!about.next.length) return [make("h2", "", "There is nothing to rate"), make("p", "", "No gate is waiting for ratings. The report shows the decision.")];
  return [make("h2", "", "That was the last reply"), make("p", "", "Download your ratings and import them to get the new decision. kbeval may then ask for a few more.")];
}

/** @param {number} wanted */
function showPlace(wanted) {
  place = Math.max(0, Math.min(wanted, firstUnrated()));
  const exhibit = about.next[place];
  card.replaceChildren(...(exhibit ? exhibitParts(exhibit) : endParts()));
  showWork();
  focusOn(card);
  scrollTo(0, 0);
}

/** Shows blind mode or the report. The name and the download move along. @param {boolean} blind */
function setBlind(blind) {
  if (blind === isBlind()) return;
  byId("blind").hidden = !blind;
  byId("report").hidden = blind;
  document.title = blind ? "Rate replies" : REPORT_TITLE;
  byId(blind ? "blind-tools" : "list-tools").append(byId("tools"));
  if (blind) showPlace(firstUnrated());
}

/** @type {Record<string, () => void>} */
const BLIND_KEYS = {
  y: () => answer("yes"),
  n: () => answer("no"),
  b: () => showPlace(place - 1),
  f: () => showPlace(place + 1),
  c: () => card.querySelector("input")?.focus(),
};

byId("back").addEventListener("click", BLIND_KEYS.b);
byId("forward").addEventListener("click", BLIND_KEYS.f);
followWork(byId("steps"), () => {
  byId("steps").hidden = about.next.length === 0;
  byId("back").toggleAttribute("disabled", place === 0);
  byId("forward").toggleAttribute("disabled", place >= firstUnrated());
  Object.assign(byId("progress"), { max: about.next.length || 1, value: ratedCount() });
  byId("rated").textContent = `${ratedCount()} of ${about.next.length} rated`;
});
followWork(byId("ask"), () => {
  const left = about.next.length - ratedCount();
  byId("ask").hidden = about.next.length === 0;
  byId("start").textContent = left ? `Rate ${left}${ratedCount() ? " more" : ""} ${left === 1 ? "reply" : "replies"}` : "Download and import your ratings";
});
