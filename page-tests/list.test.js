// Links, filters, and what an open case shows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, helpDesk, listed, project, rate, shoot } from "./helper.js";

test("gates and cells lead to the outputs behind them, and Back and reload work", async (t) => {
  const page = await (await helpDesk(t)).open("new");
  assert.ok((await page.locator("#list").boundingBox()).y < 800);
  await page.getByRole("link", { name: "pass rate is at least 80%" }).click();
  assert.deepEqual(await listed(page), ["duty", "fee", "hostile"]);
  await page.getByRole("link", { name: "the right source is in" }).click();
  assert.deepEqual(await listed(page), ["duty", "fee", "hostile", "trash"]);
  assert.match(await page.innerText("#count"), /none counts against it/);
  await page.locator(".matrix a[href*='REFUSE']").click();
  await page.reload();
  assert.deepEqual(await listed(page), ["salary"]);
  await page.goBack();
  assert.equal((await listed(page)).length, 4);
});

test("filters and search", async (t) => {
  const page = await (await helpDesk(t)).open("new");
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

test("a filter finds what has been rated, saved or in this browser", async (t) => {
  const desk = await helpDesk(t);
  const page = await desk.open("new", "", "support");
  await rate(page, "duty", "a");
  await desk.handIn(page, "new");
  await rate(page, "fee", "a");
  const expected = { yes: ["duty", "fee"], saved: ["duty"], "in this browser": ["fee"], no: ["hostile", "salary", "trash"] };
  for (const [rated, ids] of Object.entries(expected)) {
    await page.selectOption("[name=rated]", rated);
    assert.deepEqual(await listed(page), ids);
  }
  assert.deepEqual(await listed(await desk.open("new", "#result=unsure")), []);
});

test("beside a baseline, checks and evidence stand under the new reply, and whole words are marked", async (t) => {
  const page = await (await helpDesk(t)).open("new", "#case=trash");
  assert.match(await page.innerText(".new"), /For 30 days\.[^]*answer[^]*Projects stay/);
  assert.match(await page.innerText(".before"), /For 90 days\./);
  const [own, baseline] = [await page.locator(".new").boundingBox(), await page.locator(".before").boundingBox()];
  assert.ok(own.x + own.width <= baseline.x);
  assert.equal(await page.locator(".opened p:has-text('Projects stay') mark").count(), 1);
  await shoot(page, "wide");
});

test("a latency gate leads to times, and the key is whole", async (t) => {
  const fee = answer("fee", "What is the late fee?", "$25", { tolerance: "2%", expected_sources: ["terms"], must_cite: true });
  const desk = await project(t, [fee], 'gates = ["p95 latency is at most 1 s"]');
  desk.score("run", [{ case_id: "fee", text: "It is $25.", citations: ["terms"], latency_ms: 2500, first_token_ms: 320, cost: 0.0012 }]);
  const page = await desk.open("run", "#gate=1&case=fee");
  assert.match(await page.innerText("summary"), /took 2.5 s/);
  assert.match(await page.innerText(".opened"), /tolerance: 2%[^]*must cite[^]*took 2.5 s · first token after 320 ms · cost 0.0012/);
});

test("outputs that did not fit on the page still count against their gate", async (t) => {
  const ids = Array.from({ length: 21 }, (_, at) => `fee-${at}`);
  const desk = await project(t, ids.map((id) => answer(id, `What is ${id}?`, "$25")), 'gates = ["p99 latency is at most 1 s"]');
  // The wrong replies fill the page, and the one slow reply is right.
  const log = "x".repeat(900_000);
  const [slow, ...wrong] = ids.map((case_id) => ({ case_id, text: "It is $52.", latency_ms: 10, log }));
  desk.score("run", [{ ...slow, text: "It is $25.", latency_ms: 2500 }, ...wrong]);
  const page = await desk.open("run", "#gate=1");
  assert.deepEqual(await listed(page), []);
  assert.match(await page.innerText("#count"), /1 output against the gate .* 1 did not fit on this page/);
});

test("at 390 px a rate and its bar need no scrolling sideways", async (t) => {
  const page = await (await helpDesk(t)).open("new", "#case=fee");
  await page.setViewportSize({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  for (const cell of await page.locator("#results tbody tr:first-child :is(.plot, .number)").all()) {
    const box = await cell.boundingBox();
    assert.ok(!box || box.x + box.width <= 390);
  }
  assert.ok((await page.locator("#results tbody .plot").first().boundingBox()).width > 60);
  await shoot(page, "narrow");
});
