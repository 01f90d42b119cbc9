// Ratings over several rounds, reviewers, tabs and runs: each is handed in once, and none is lost or revived.
import assert from "node:assert/strict";
import { test } from "node:test";
import { HOSTILE, helpDesk, listed, openCase, rate, shoot, verdicts } from "./helper.js";

const CORRECTIONS = 'corrections = "corrections.csv"';
const isAbout = (id) => (line) => new RegExp(`^"?${id}"?,`).test(line);
const corrections = (desk, id) => desk.read("corrections.csv").split("\n").filter(isAbout(id));
const holds = (page, count) => page.getByRole("button", { name: `Download ratings (${count})` }).waitFor();

test("ratings survive a reload, and as corrections they change the decision", async (t) => {
  const desk = await helpDesk(t, CORRECTIONS);
  const page = await desk.open("new", "", "support");
  await rate(page, "duty", "d", "same thing");
  await rate(page, "hostile", "d");
  await page.reload();
  const [duty, hostile] = await desk.download(page);
  assert.deepEqual(Object.keys(duty), ["case_id", "question", "reply", "what_it_did", "answer_key", "pass", "note", "by", "item", "rated_at"]);
  assert.deepEqual([duty.question, duty.pass, duty.note, duty.by], ["Who pays the duty?", "yes", "same thing", "support"]);
  assert.match(duty.item, /^#picked\/[0-9a-f]{8}\/\w+$/);
  assert.equal(hostile.reply, `'${HOSTILE}`);
  assert.match(await page.innerText("#import"), /kbeval review \S*new --ratings ratings\.csv[^]*--correct/);
  assert.match(await page.title(), /^Hold/);

  assert.match((await desk.handIn(page, "new", "--correct")).printed, /^SHIP/m);
  assert.match(await page.title(), /^Ship/);
  await holds(page, 0);
  assert.deepEqual(await listed(await desk.open("new", "#result=corrected")), ["duty", "hostile"]);
});

test("a second round doubles no row, keeps a colleague's no, and revives no deleted row", async (t) => {
  const desk = await helpDesk(t, CORRECTIONS);
  const page = await desk.open("new", "", "support");
  await rate(page, "duty", "d");
  await rate(page, "fee", "d");
  await desk.handIn(page, "new", "--correct");
  await page.fill("#reviewer", "legal");
  await rate(page, "trash", "d");
  assert.deepEqual(verdicts((await desk.handIn(page, "new", "--correct")).rows), ["trash no legal"]);
  desk.write("corrections.csv", desk.read("corrections.csv").split("\n").filter((line) => !isAbout("fee")(line)).join("\n"));

  await page.fill("#reviewer", "support");
  await rate(page, "hostile", "d");
  assert.deepEqual(verdicts((await desk.handIn(page, "new", "--correct")).rows), ["hostile yes support"]);
  assert.deepEqual(["duty", "fee", "trash", "hostile"].map((id) => corrections(desk, id).length), [1, 0, 1, 1]);
  assert.match(await page.title(), /^Hold/);
});

test("two reviewers keep their own names, verdicts and notes", async (t) => {
  const desk = await helpDesk(t, CORRECTIONS);
  const page = await desk.open("new", "", "legal");
  await rate(page, "duty", "a", "too vague");
  await desk.handIn(page, "new", "--correct");
  await rate(page, "fee", "a");
  await page.fill("#reviewer", "support");
  await openCase(page, "duty");
  assert.equal(await page.inputValue(".note"), "");
  assert.match(await page.innerText(".ratings"), /legal: should fail.*too vague/);
  await page.keyboard.press("d");
  await page.fill(".note", "clear enough");
  await shoot(page, "two-reviewers");

  const { rows } = await desk.handIn(page, "new", "--correct");
  assert.deepEqual(verdicts(rows), ["duty yes support", "fee no legal"]);
  assert.equal(corrections(desk, "duty").length, 2);
  assert.match(await page.innerText(".ratings"), /legal: should fail.*too vague/);
  assert.match(await page.innerText(".ratings"), /support: should pass.*clear enough/);
  assert.match(await page.innerText("details[open] summary"), /Fail/);
});

test("two tabs share their ratings, and a tab that an import left behind says so", async (t) => {
  const desk = await helpDesk(t);
  const first = await desk.open("new", "", "support");
  const second = await desk.open("new");
  await rate(first, "duty", "d");
  await rate(second, "fee", "a");
  await rate(first, "trash", "a");
  await Promise.all([holds(first, 3), holds(second, 3)]);
  assert.deepEqual(verdicts((await desk.handIn(second, "new")).rows), ["duty yes support", "fee no support", "trash yes support"]);
  await first.getByText("More ratings were imported").waitFor();
  await holds(first, 0);
});

test("two runs have their own downloads, and fill one sheet of corrections", async (t) => {
  const desk = await helpDesk(t, CORRECTIONS);
  const [older, newer] = [await desk.open("old", "", "support"), await desk.open("new")];
  await rate(older, "trash", "d");
  await rate(newer, "fee", "d");
  assert.deepEqual(verdicts((await desk.handIn(older, "old", "--correct")).rows), ["trash yes support"]);
  assert.deepEqual(verdicts((await desk.handIn(newer, "new", "--correct")).rows), ["fee yes support"]);
  assert.deepEqual(["trash", "fee"].map((id) => corrections(desk, id).length), [1, 1]);
});

test("a colleague's saved correction can be taken back", async (t) => {
  const desk = await helpDesk(t, CORRECTIONS);
  const page = await desk.open("new", "", "legal");
  await rate(page, "fee", "d");
  await desk.handIn(page, "new", "--correct");
  await page.fill("#reviewer", "support");
  for (const [name, count] of [["Take back", 1], ["Undo", 0], ["Take back", 1]]) {
    await page.getByRole("button", { name }).first().click();
    await holds(page, count);
  }
  assert.deepEqual(verdicts((await desk.handIn(page, "new", "--correct")).rows), ["fee withdrawn legal"]);
  assert.deepEqual(corrections(desk, "fee"), []);
  assert.equal(await page.innerText(".ratings"), "");
  assert.match(await page.innerText("details[open] summary"), /Fail/);
});

test("the same key takes a rating back, also one that was imported behind the page's back", async (t) => {
  const desk = await helpDesk(t);
  const page = await desk.open("new", "", "support");
  await rate(page, "duty", "d");
  await page.keyboard.press("d");
  await holds(page, 0);
  await page.keyboard.press("d");
  await desk.download(page);
  desk.kbeval("review", "new", "--ratings", "ratings.csv");
  await page.click(".disagree");
  await page.reload();
  assert.deepEqual(verdicts((await desk.handIn(page, "new")).rows), ["duty withdrawn support"]);
  assert.equal(await page.innerText(".ratings"), "");
  await holds(page, 0);
});

test("a browser that keeps nothing says so, and still downloads", async (t) => {
  const desk = await helpDesk(t);
  await desk.context.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  const page = await desk.open("new", "", "support");
  await rate(page, "duty", "d");
  await rate(page, "fee", "a");
  assert.match(await page.innerText("#unsaved"), /cannot keep your ratings/);
  assert.deepEqual(verdicts(await desk.download(page)), ["duty yes support", "fee no support"]);
});
