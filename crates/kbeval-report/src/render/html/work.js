// @ts-check
// What was rated in this browser for this run, and is not imported yet.
// Each person's rating of each exhibit has a storage key of its own, so that no tab writes over another tab's work.

/**
 * `pass` is empty while there is only a note. `downloaded` is the `rated_at` that the entry had at its last download.
 * @typedef {{exhibit: Exhibit, by: string, pass: "yes" | "no" | "withdrawn" | "", note: string, asked: boolean, rated_at: string,
 *   downloaded: string | null}} Entry
 */

const ENTRY_PREFIX = `kbeval ${about.id} rating `;
const IMPORTS_KEY = `kbeval ${about.id} imports`;
const NAME_KEY = "kbeval name";

/** The entries, by exhibit and then by person. @type {Map<string, Map<string, Entry>>} */
const work = new Map();
let canStore = true;

/** @param {string} key */
function stored(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    canStore = false;
    return null;
  }
}

/** @param {string} key @param {string | null} value */
function store(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, value);
  } catch {
    canStore = false;
  }
}

/** @param {string} exhibitId @param {string} by */
const entryKey = (exhibitId, by) => ENTRY_PREFIX + JSON.stringify([exhibitId, by]);

/** @param {Entry} entry */
function remember(entry) {
  const people = work.get(entry.exhibit.id) ?? new Map();
  work.set(entry.exhibit.id, people.set(entry.by, entry));
}

/** @param {Entry} entry */
function keep(entry) {
  remember(entry);
  store(entryKey(entry.exhibit.id, entry.by), JSON.stringify(entry));
}

/** @param {string} exhibitId @param {string} by */
function forget(exhibitId, by) {
  work.get(exhibitId)?.delete(by);
  store(entryKey(exhibitId, by), null);
}

/** Takes in what other tabs did. Once storage has failed, this tab's memory is the only whole copy, and is only added to. */
function readWork() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(ENTRY_PREFIX));
    /** @type {Entry[]} */
    const entries = keys.flatMap((key) => JSON.parse(stored(key) ?? "null") ?? []);
    if (canStore) work.clear();
    for (const entry of entries) {
      const known = entryOf(entry.exhibit.id, entry.by);
      if (!known || known.rated_at < entry.rated_at) remember(entry);
    }
  } catch {
    canStore = false;
  }
}

/** @param {string} exhibitId @param {string} by */
const entryOf = (exhibitId, by) => work.get(exhibitId)?.get(by);

/** @param {string} exhibitId */
const entriesOn = (exhibitId) => [...(work.get(exhibitId)?.values() ?? [])];

/** @param {Entry} entry */
const isVerdict = (entry) => entry.pass === "yes" || entry.pass === "no";

/** @param {{id: string} | null} exhibit */
const isRatedHere = (exhibit) => exhibit !== null && entriesOn(exhibit.id).some(isVerdict);

/** @param {string} exhibitId */
const isAsked = (exhibitId) => about.next.some((exhibit) => exhibit.id === exhibitId);

/** The entries that a download holds, oldest first. */
function pendingEntries() {
  const entries = [...work.keys()].flatMap(entriesOn).filter((entry) => entry.pass);
  return entries.sort((a, b) => Date.parse(a.rated_at) - Date.parse(b.rated_at));
}

/** @param {Exhibit} exhibit @param {string} by @param {Entry["pass"]} pass @param {string} note */
function record({ id, case_id, question, reply, did, key }, by, pass, note) {
  const earlier = entryOf(id, by);
  const exhibit = { id, case_id, question, reply, did, key };
  const asked = isAsked(id) || Boolean(earlier?.asked);
  keep({ exhibit, by, pass, note, asked, rated_at: new Date().toISOString(), downloaded: earlier?.downloaded ?? null });
  showWork();
}

/** Whether another tab has shown a page of this run that was made after a later import. */
const isPageStale = () => Number(stored(IMPORTS_KEY)) > about.imported.length;

/** Drops the entries that the run now holds. An entry that changed after its import stays. */
function dropImported() {
  for (const [exhibitId, by, ratedAt] of about.imported) {
    const entry = entryOf(exhibitId, by);
    if (entry && Date.parse(entry.rated_at) === Date.parse(ratedAt)) forget(exhibitId, by);
  }
  if (!isPageStale()) store(IMPORTS_KEY, String(about.imported.length));
}

/** Runs `refresh` now, and after every change to the work while `element` is on the page.
 * @template {HTMLElement} Shown
 * @param {Shown} element @param {() => void} refresh */
function followWork(element, refresh) {
  element.dataset.followsWork = "";
  element.addEventListener("refresh", refresh);
  refresh();
  return element;
}

function showWork() {
  document.querySelectorAll("[data-follows-work]").forEach((element) => element.dispatchEvent(new Event("refresh")));
}

readWork();
dropImported();
for (const change of ["storage", "pageshow"]) {
  addEventListener(change, () => {
    readWork();
    showWork();
  });
}
