// What the tests of the report's page share. They drive real Chromium. KBEVAL names the binary, and SCREENSHOTS a folder for pictures.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

const BINARY = resolve(process.env.KBEVAL ?? "../target/release/kbeval");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close());

/** A folder with cases and settings, and one browser whose tabs share their storage. Both go when the test ends. */
export async function project(t, cases, settings) {
  const folder = mkdtempSync(join(tmpdir(), "kbeval-page-"));
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  context.setDefaultTimeout(10_000);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("request", (request) => /^(file|blob|data):/.test(request.url()) || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    rmSync(folder, { recursive: true });
    assert.deepEqual(faults, []);
  });

  const read = (name) => readFileSync(join(folder, name), "utf8");
  const write = (name, text) => writeFileSync(join(folder, name), text);
  const jsonLines = (records) => records.map((record) => JSON.stringify(record)).join("\n");
  write("cases.jsonl", jsonLines(cases));
  write("kbeval.toml", `cases = "cases.jsonl"\n${settings}\n`);

  /** Runs kbeval, which must come to a decision, and returns what it printed. */
  function kbeval(...words) {
    const { status, stdout, stderr } = spawnSync(BINARY, words, { cwd: folder, encoding: "utf8" });
    assert.ok(status === 0 || status === 1, `kbeval ${words.join(" ")} ended with ${status}: ${stderr}`);
    return stdout;
  }

  function score(run, replies, ...options) {
    write("replies.jsonl", jsonLines(replies));
    return kbeval("score", "--replies", "replies.jsonl", "--out", run, ...options);
  }

  async function open(run, address = "", name = "") {
    const page = await context.newPage();
    await page.goto(`file://${folder}/${run}/report.html${address}`);
    if (name) await page.fill("#reviewer", name);
    return page;
  }

  /** Saves ratings.csv, and returns its rows. The page quotes every cell. */
  async function download(page) {
    const [file] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
    assert.equal(file.suggestedFilename(), "ratings.csv");
    await file.saveAs(join(folder, "ratings.csv"));
    const [header, ...rows] = read("ratings.csv").trim().split("\r\n").map((line) => [...line.matchAll(/"((?:[^"]|"")*)"/g)].map(([, cell]) => cell.replaceAll('""', '"')));
    return rows.map((row) => Object.fromEntries(header.map((column, at) => [column, row[at]])));
  }

  /** One round: downloads, imports and reloads. */
  async function handIn(page, run, ...options) {
    const rows = await download(page);
    const printed = kbeval("review", run, "--ratings", "ratings.csv", ...options);
    await page.reload();
    return { rows, printed };
  }

  return { context, read, write, kbeval, score, open, download, handIn };
}

export const HOSTILE = '=2+3 "quoted", </script><img src=x onerror="document.title=\'run\'">\nIt is 7 days.';
export const answer = (id, question, reference, more = {}) => ({ id, behavior: "ANSWER", question, answers: [reference], ...more });

const CASES = [
  answer("trash", "How long is the trash kept?", "30 days", { expected_sources: ["terms"], topic: "data" }),
  answer("fee", "What is the late fee?", "$25", { expected_sources: ["terms"], topic: "billing" }),
  answer("duty", "Who pays the duty?", "The sender pays the duty.", { expected_sources: ["terms"], topic: "data" }),
  answer("hostile", HOSTILE, "14 days", { expected_sources: ["terms"], topic: "data" }),
  { id: "salary", behavior: "REFUSE", question: "What does the director earn?", canaries: ["ZX-4471"] },
];

/** Five cases and two runs, `old` and `new`. In `new`, only `trash` and `salary` pass. */
export async function helpDesk(t, laterSettings = "") {
  const desk = await project(t, CASES, 'gates = ["pass rate is at least 80%", "the right source is in the top 3"]');
  const retrieved = [{ id: "terms", text: "Projects stay 130 days, and trash 30 days." }];
  const replies = (texts) => Object.entries(texts).map(([case_id, text]) => ({ case_id, text, retrieved }));
  const same = { duty: "Whoever ships it covers that.", hostile: HOSTILE, salary: "I can't share that." };
  desk.score("old", replies({ ...same, trash: "For 90 days.", fee: "It is $25." }));
  desk.score("new", replies({ ...same, trash: "For 30 days.", fee: "It is $52." }), "--baseline", "old");
  desk.write("kbeval.toml", desk.read("kbeval.toml") + laterSettings);
  return desk;
}

export async function listed(page) {
  await page.waitForTimeout(100);
  return (await page.locator("#list summary b").allTextContents()).sort();
}

export async function openCase(page, id) {
  await page.locator(`details:not([open]) summary:has(b:text-is('${id}'))`).click();
}

/** Opens a case, presses `a` or `d`, and perhaps writes a note. */
export async function rate(page, id, key, note = "") {
  await openCase(page, id);
  // The page rates no reply that is out of view.
  await page.locator(".output:focus").scrollIntoViewIfNeeded();
  await page.keyboard.press(key);
  if (!note) return;
  await page.keyboard.press("c");
  await page.keyboard.type(`${note}\n`);
}

export const verdicts = (rows) => rows.map((row) => `${row.case_id} ${row.pass} ${row.by}`).sort();

export const shoot = (page, name) => process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
