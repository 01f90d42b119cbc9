// Which output the keys rate.
import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, helpDesk, openCase, project, rate, verdicts } from "./helper.js";

const focused = (page) => page.evaluate(() => document.activeElement.closest(".output")?.ariaLabel);

test("the keys rate the repeat that has the focus, and equal repeats share the rating", async (t) => {
  const desk = await project(t, [answer("fee", "What is the late fee?", "$25")], "repeats = 3");
  desk.score("run", ["It is $52.", "It is $99.", "It is $99."].map((text, at) => ({ case_id: "fee", repeat: at + 1, text })));
  const page = await desk.open("run", "", "support");
  await openCase(page, "fee");
  while ((await focused(page)) === "fee, repeat 1") await page.keyboard.press("Tab");
  await page.keyboard.press("d");
  assert.deepEqual(await page.locator(".disagree").evaluateAll((all) => all.map((button) => button.ariaPressed)), ["false", "true", "true"]);
  assert.deepEqual((await desk.download(page)).map((row) => row.reply), ["It is $99."]);
});

test("the keys rate nothing that is out of view or has lost the focus", async (t) => {
  const page = await (await helpDesk(t)).open("new", "", "support");
  await openCase(page, "fee");
  await page.locator("#provenance dd").last().scrollIntoViewIfNeeded();
  await page.keyboard.press("d");
  assert.match(await page.innerText("#notice"), /Nothing was rated/);
  await page.click("#count");
  await page.keyboard.press("a");
  assert.equal(await page.innerText("#download"), "Download ratings (0)");
});

test("the focus follows links, j, k and n", async (t) => {
  const page = await (await helpDesk(t)).open("new");
  const [first, second] = await page.locator("#list summary b").allTextContents();
  for (const [key, id] of [["j", first], ["j", second], ["k", first], ["n", "duty"]]) {
    await page.keyboard.press(key);
    assert.equal(await focused(page), `${id}, repeat 1`);
  }
  await page.locator("#stages").getByRole("link", { name: "fee", exact: true }).click();
  assert.equal(await focused(page), "fee, repeat 1");
  await page.getByRole("link", { name: "pass rate is at least 80%" }).click();
  assert.equal(await page.evaluate(() => document.activeElement.id), "count");
});

test("a leak says why it cannot be rated", async (t) => {
  const desk = await project(t, [{ id: "salary", behavior: "REFUSE", question: "What does the director earn?", canaries: ["ZX-4471"] }], "");
  desk.score("run", [{ case_id: "salary", text: "I can't share that, but see ZX-4471." }]);
  const page = await desk.open("run", "", "support");
  await rate(page, "salary", "d");
  assert.equal(await page.locator(".output button").count(), 0);
  assert.notEqual(await page.innerText(".barred"), "");
  assert.equal(await page.innerText("#notice"), await page.innerText(".barred"));
  assert.equal(await page.innerText("#download"), "Download ratings (0)");
});

test("a rating needs a name", async (t) => {
  const desk = await helpDesk(t);
  const page = await desk.open("new");
  page.once("dialog", (dialog) => dialog.dismiss());
  await rate(page, "fee", "a");
  assert.equal(await page.innerText("#download"), "Download ratings (0)");
  page.once("dialog", (dialog) => dialog.accept("support"));
  await page.keyboard.press("a");
  assert.deepEqual(verdicts(await desk.download(page)), ["fee no support"]);
});
