// @ts-check
// The download of ratings.csv, and the command that imports it.

const COLUMNS = ["case_id", "question", "reply", "what_it_did", "answer_key", "pass", "note", "by", "item", "rated_at"];

/** A cell that a spreadsheet would compute gets a leading quote, which kbeval takes off again. @param {string} text */
const cell = (text) => `"${(/^['\s]*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""').replaceAll("\0", "\ufffd")}"`;

/** @param {Entry} entry */
function sheetRow({ exhibit, pass, note, by, asked, rated_at }) {
  const item = `#${asked || isAsked(exhibit.id) ? "asked" : "picked"}/${about.id}/${exhibit.id}`;
  return [exhibit.case_id, exhibit.question, exhibit.reply, exhibit.did, exhibit.key, pass, note, by, item, rated_at];
}

function download() {
  readWork();
  const entries = pendingEntries();
  const lines = [COLUMNS, ...entries.map(sheetRow)].map((line) => `${line.map(cell).join(",")}\r\n`);
  const file = link(URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" })), "");
  file.download = "ratings.csv";
  file.click();
  for (const entry of entries) keep({ ...entry, downloaded: entry.rated_at });
  showWork();
}

/** Double quotes are used where they are enough, since Windows takes those too. @param {string} path */
function shellWord(path) {
  if (/^[\w./:@+-]+$/.test(path)) return path;
  if (!/["$`!]|\\\\|\\$/.test(path)) return `"${path}"`;
  return `'${path.replaceAll("'", "'\\''")}'`;
}

/** @param {Entry[]} fresh The entries that changed since their last download. */
function workStatus(fresh) {
  if (isPageStale()) return "More ratings were imported after this page was made. Reload the page.";
  if (!fresh.length) return "";
  return canStore ? `${fresh.length} not downloaded yet.` : "This browser cannot keep your ratings, so download them before you leave.";
}

byId("command").textContent = `kbeval review ${shellWord(about.folder)} --ratings ratings.csv`;
byId("download").addEventListener("click", download);
followWork(byId("download"), () => {
  const entries = pendingEntries();
  byId("download").textContent = `Download ratings (${entries.length})`;
  byId("download").toggleAttribute("disabled", entries.length === 0);
  byId("unsaved").textContent = workStatus(entries.filter((entry) => entry.downloaded !== entry.rated_at));
  byId("import").hidden = !entries.some((entry) => entry.downloaded);
});
