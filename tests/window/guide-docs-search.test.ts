import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { afterCommandsOf, setupOf } from "./guide-commands";
import { LAST_CHANGE, QUOTE, REPLAY, SUMMARY, savePlan, startSample } from "./pricing";

const search = (limit?: number) => ({ query: "refund", limit });

test("a docs search starts free, and later charges for heavy queries while light ones stay free", async () => {
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar);

  await startSample(app, "docs");
  await app.click("Price all");
  await app.fill("Price per call", "free");
  await app.click("Set all prices");
  await app.sees(LAST_CHANGE, "Changed 2 prices.");
  const stranger = await app.strangerTo("docs");
  for (const limit of [3, 10, 11, 50, 50]) {
    expect((await stranger.call("search_docs", search(limit))).said).toMatch(/refund/i);
  }

  await app.click("search_docs");
  await app.click("Add a rule on limit");
  await app.fill("Rule 1 value", "10");
  await app.fill("Rule 1 price", "0.02");
  await app.sees(REPLAY, /Recent calls at this price \$0\.06 .*3 calls \$0\.06.*same demand/);
  await app.photograph("guide-docs-search");
  await app.fill("limit", "10");
  await app.sees(QUOTE, /^Free/);
  await app.fill("limit", "11");
  await app.sees(QUOTE, /^\$0\.02 .*limit > 10/);
  await savePlan(app);
  await app.sees(SUMMARY, "Free; $0.02 when limit > 10.");

  for (const light of [search(), search(10)]) expect((await stranger.call("search_docs", light)).status).toBe(200);
  expect((await stranger.call("search_docs", { query: "refund", limit: "500" })).error?.code).toBe(-32602);
  expect((await stranger.request("tools/list")).text).toContain("$0.02 when limit > 10");
  const { offer } = await stranger.call("search_docs", search(11));
  await payWithPlayMoney(offer.payment_url);
  const buyer = stranger.withKey(offer.key);
  expect((await buyer.call("search_docs", search(11))).receipt?.charged_micros).toBe(20_000);
  expect((await buyer.call("search_docs", search(10))).receipt).toBeUndefined();

  await app.click("get_page");
  await app.fill("Base price", "0.001");
  await app.click("Free allowance");
  await savePlan(app);
  await app.sees(SUMMARY, "20 free a day, then $0.001 per call.");
  const read = () => stranger.call("get_page", { page: "buying" });
  expect((await times(20, read)).map(({ status }) => status)).toEqual(Array(20).fill(200));
  expect((await read()).offer.price_micros).toBe(1_000);

  await app.click("Earnings");
  await app.sees(labelled("Earned"), "$0.02 From 1 paid call");
  expect(await tollbar.json("audit")).toMatchObject({ balanced: true });
  expect(await setupOf(await afterCommandsOf("A docs search"), "docs")).toEqual(await setupOf(tollbar, "docs"));
});
