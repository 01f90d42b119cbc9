// Blind mode, under a gate that asks for people's ratings.
import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, project, shoot } from "./helper.js";

const PLANS = 90;

/** Every reply is right, but kbeval fails the third of them that only point to the price. */
async function priceList(t) {
  const plans = Array.from({ length: PLANS }, (_, at) => at + 10);
  const history = [{ role: "user", text: "I want to change my plan." }, { role: "assistant", text: "I can help with that." }];
  const cases = plans.map((plan) => answer(`plan-${plan}`, `What does plan ${plan} cost?`, `$${plan}5`, { history, context: [`Plan ${plan} costs $${plan}5 a month.`] }));
  const desk = await project(t, cases, 'gates = ["reviewed pass rate is at least 80%"]');
  desk.score("this week", plans.map((plan) => ({ case_id: `plan-${plan}`, text: plan % 3 ? `It costs $${plan}5.` : "It costs what the price list says." })));
  return desk;
}

const heading = (page) => page.innerText("#exhibit h2");

async function answerAll(page, key) {
  while (/^Reply/.test(await heading(page))) await page.keyboard.press(key);
}

for (const [key, release, verdict] of [["y", /^Ship/, "✓ Met"], ["n", /^Hold/, "✕ Not met"]]) {
  test(`answering ${key} settles the gate long before every reply is rated`, async (t) => {
    const desk = await priceList(t);
    const page = await desk.open("this week", "", "support");
    assert.match(await page.title(), /^Hold/);
    await page.getByRole("link", { name: "Needs review" }).click();
    let ratings = 0;
    while (/^Reply/.test(await heading(page))) {
      await answerAll(page, key);
      const { rows } = await desk.handIn(page, "this week");
      assert.ok(rows.every((row) => row.item.startsWith("#asked/")));
      ratings += rows.length;
      assert.ok(ratings < PLANS / 2, `${ratings} ratings`);
    }
    await page.getByRole("link", { name: "Back to the report" }).click();
    assert.match(await page.title(), release);
    assert.equal(await page.innerText("#gates .verdict"), verdict);
    assert.ok(await page.isHidden("#start"));
  });
}

test("blind mode shows the whole exhibit and no verdict, also at 390 px", async (t) => {
  const desk = await priceList(t);
  const page = await desk.open("this week", "", "support");
  await shoot(page, "needs-review");
  await page.click("#start");
  const shown = await page.innerText("body");
  assert.match(shown, /I want to change my plan[^]*What does plan[^]*It costs[^]*Expected[^]*a month[^]*Is this an acceptable reply/);
  assert.doesNotMatch(`${await page.title()} ${shown}`, /hold|pass|fail|unsure|baseline|%/i);
  await shoot(page, "blind-wide");
  await page.keyboard.press("y");
  await desk.download(page);
  assert.match(await page.innerText("#command"), /^kbeval review ".*this week" --ratings ratings\.csv$/);
  await page.setViewportSize({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await shoot(page, "blind-narrow");
});

test("one can go back and change an answer, but not skip ahead", async (t) => {
  const desk = await priceList(t);
  const page = await desk.open("this week", "#rate", "support");
  await page.keyboard.press("Enter");
  await page.keyboard.press("f");
  assert.match(await heading(page), /^Reply 1 /);
  await page.keyboard.press("c");
  await page.keyboard.type("not sure\n");
  for (const key of ["y", "y", "b", "b", "n"]) await page.keyboard.press(key);
  assert.match(await heading(page), /^Reply 3 /);
  await page.reload();
  // A key that is held down rates one reply.
  await page.keyboard.down("y");
  await page.keyboard.down("y");
  assert.match(await heading(page), /^Reply 4 /);
  assert.deepEqual((await desk.download(page)).map((row) => [row.pass, row.note]), [["yes", ""], ["no", "not sure"], ["yes", ""]]);
});
