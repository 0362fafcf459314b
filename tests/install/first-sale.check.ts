import { expect, test } from "vitest";
import { Tollbar } from "../support/tollbar";
import { labelled } from "../window/app-window";
import { openWindow } from "../window/desktop";

test("the installed command makes a first sale", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.run("server", "add", "docs", "--sample", "docs");
  await tollbar.run("price", "set", "docs", "search_docs", "0.01");

  const trial = await tollbar.json("try", "docs", "search_docs", '{"query": "refunds"}');
  expect(trial).toMatchObject({ succeeded: true, charged_micros: 10_000 });
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 1, earned_micros: 10_000 });
  expect(await tollbar.json("audit")).toMatchObject({ balanced: true });
});

test("the installed window makes a first sale", async () => {
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar);
  await app.click("Start the docs sample");
  await app.click("Set a price for search_docs");
  await app.fill("Price of search_docs", "0.01");
  await app.press("Enter");
  await app.sees(labelled("Tool"), "$0.01 per call.");

  await app.click("Test as a buyer");
  await app.sees(labelled("How the test went"), "Paid $0.01");
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 1, earned_micros: 10_000 });
});
