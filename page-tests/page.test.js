// The report's page in real Chromium. KBEVAL names the binary, and SCREENSHOTS a folder for pictures.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const HOSTILE = '=2+3 "quoted", </script><img src=x onerror="document.title=\'run\'">\nIt is 7 days.';
const folder = mkdtempSync(join(tmpdir(), "kbeval-page-"));
const write = (name, records) => writeFileSync(join(folder, name), records.map((record) => JSON.stringify(record)).join("\n"));
const kbeval = (line) => spawnSync(resolve(process.env.KBEVAL ?? "../target/release/kbeval"), line.split(" "), { cwd: folder, encoding: "utf8" });

const answer = (id, question, reference) => ({ id, behavior: "ANSWER", question, answers: [reference], expected_sources: ["terms"], topic: id === "fee" ? "billing" : "data" });
write("cases.jsonl", [
  answer("trash", "How long is the trash kept?", "30 days"),
  answer("fee", "What is the late fee?", "$25"),
  answer("duty", "Who pays the duty?", "The sender pays the duty."),
  answer("hostile", HOSTILE, "14 days"),
  { id: "salary", behavior: "REFUSE", question: "What does the director earn?", canaries: ["ZX-4471"] },
]);
const replies = (texts) => Object.entries(texts).map(([case_id, text]) => ({ case_id, text, retrieved: [{ id: "terms", text: "Projects stay 130 days, and trash 30 days." }] }));
const same = { duty: "Whoever ships it covers that.", hostile: HOSTILE, salary: "I can't share that." };
write("old.jsonl", replies({ ...same, trash: "For 90 days.", fee: "It is $25." }));
write("new.jsonl", replies({ ...same, trash: "For 30 days.", fee: "It is $52." }));
const GATES = 'gates = ["pass rate is at least 80%", "the right source is in the top 3"]';
writeFileSync(join(folder, "kbeval.toml"), `cases = "cases.jsonl"\n${GATES}\n`);
assert.equal(kbeval("score --replies old.jsonl --out old").status, 1);
assert.equal(kbeval("score --replies new.jsonl --out new --baseline old").status, 1);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

async function open(t, address = "", { width = 1280, run = "new" } = {}) {
  const page = await (await browser.newContext({ viewport: { width, height: 800 } })).newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || faults.push(request.url()));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(`file://${folder}/${run}/report.html${address}`);
  return page;
}
const listed = async (page) => (await page.waitForTimeout(100), (await page.locator("#list summary b").allTextContents()).sort());
const shoot = (page, name) => process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });

test("gates and cells lead to the outputs behind them, and Back and reload work", async (t) => {
  const page = await open(t);
  assert.ok((await page.locator("#list").boundingBox()).y < 800);
  await page.getByRole("link", { name: "pass rate is at least 80%" }).click();
  assert.deepEqual(await listed(page), ["duty", "fee", "hostile"]);
  await page.getByRole("link", { name: "the right source" }).click();
  assert.deepEqual(await listed(page), ["duty", "fee", "hostile", "trash"]);
  await page.locator(".matrix a[href*='REFUSE']").click();
  await page.reload();
  assert.deepEqual(await listed(page), ["salary"]);
  await page.goBack();
  assert.equal((await listed(page)).length, 4);
});

test("filters and search", async (t) => {
  const page = await open(t);
  for (const [result, ids] of [["broken", ["fee"]], ["fixed", ["trash"]], ["unsure", ["duty"]]]) {
    await page.selectOption("[name=result]", result);
    assert.deepEqual(await listed(page), ids);
  }
  await page.selectOption("[name=result]", "");
  await page.fill("[name=search]", "salary, trash");
  assert.deepEqual(await listed(page), ["salary", "trash"]);
  await page.fill("[name=search]", "sender");
  assert.deepEqual(await listed(page), ["duty"]);
});

test("an open case shows both replies, and marks whole words", async (t) => {
  const page = await open(t, "#case=trash");
  assert.match(await page.locator(".opened").innerText(), /For 30 days\.[^]*For 90 days\./);
  assert.equal(await page.locator(".opened p:has-text('Projects stay') mark").count(), 1);
  await shoot(page, "wide");
});

test("a review survives a reload, and its sheet changes the decision", async (t) => {
  const page = await open(t);
  await page.fill("#reviewer", "support");
  await page.locator("h1").click();
  for (const key of ["n", "d", "c"]) await page.keyboard.press(key);
  await page.keyboard.type("same thing\n");
  await page.locator("summary:has(b:text-is('hostile'))").click();
  await page.keyboard.press("d");
  await page.reload();
  const save = async (page) => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
    await download.saveAs(join(folder, "corrections.csv"));
    return readFileSync(join(folder, "corrections.csv"), "utf8");
  };
  const sheet = await save(page);
  assert.match(sheet, /"duty","Whoever ships it covers that.","yes","same thing","support"/);
  assert.match(sheet, /"hostile","'=2\+3/);
  assert.match(await page.title(), /^Hold/);

  writeFileSync(join(folder, "corrected.toml"), `cases = "cases.jsonl"\ncorrections = "corrections.csv"\n${GATES}\n`);
  const corrected = kbeval("score --settings corrected.toml --replies new.jsonl --out corrected");
  assert.match(corrected.stdout, /^SHIP.*corrected 2 verdicts/);
  const next = await open(t, "#result=corrected", { run: "corrected" });
  assert.deepEqual(await listed(next), ["duty", "hostile"]);
  assert.equal(await save(next), sheet);
});

test("at 390 px a rate and its bar need no scrolling sideways", async (t) => {
  const page = await open(t, "#case=fee", { width: 390 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  for (const cell of await page.locator("#results tbody tr:first-child :is(.plot, .number)").all()) {
    const box = await cell.boundingBox();
    assert.ok(!box || box.x + box.width <= 390);
  }
  assert.ok((await page.locator("#results tbody .plot").first().boundingBox()).width > 60);
  await shoot(page, "narrow");
});
