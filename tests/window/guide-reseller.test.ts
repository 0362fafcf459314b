import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { send } from "../support/http";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { afterCommandsOf, setupOf } from "./guide-commands";
import { QUOTE, REPLAY, savePlan, startSample } from "./pricing";

test("a reseller charges by the unit, strangers buy by themselves, and the profit shows", async () => {
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar);

  await startSample(app, "market");
  await app.click("quote");
  await app.fill("Base price", "0.002");
  await app.choose("Base unit", "per item in symbols");
  await app.fill("Base ceiling", "0.10");
  await app.fill("Your cost per call", "0.001");
  await app.sees(labelled("Cost and margin"), "50% at $0.002");
  await app.fill("symbols", '["ACME", "BOLT", "CRUX"]');
  await app.sees(QUOTE, /^\$0\.006 /);
  await savePlan(app);

  await app.click("history");
  await app.sees(`${labelled("Tool")} h2`, "history");
  await app.fill("Base price", "0.0005");
  await app.choose("Base unit", "per unit of days");
  await app.fill("Base floor", "0.01");
  await app.fill("Base ceiling", "0.50");
  await app.fill("Your cost per call", "0.004");
  await app.click("Add a rule on options.interval");
  await app.choose("Rule 1 value", "week");
  await app.fill("Rule 1 price", "0.02");
  await savePlan(app);

  const stranger = await app.strangerTo("market");
  expect((await send(stranger.url.replace("/mcp/", "/s/"))).text).toContain("$0.002");
  const three = { symbols: ["ACME", "BOLT", "CRUX"] };
  const { offer } = await stranger.call("quote", three);
  expect(offer.price_micros).toBe(6_000);
  await payWithPlayMoney(offer.payment_url);
  const buyer = stranger.withKey(offer.key);
  const quotes = await buyer.call("quote", three);
  expect(quotes.said).toContain("CRUX");
  expect(quotes.receipt?.charged_micros).toBe(6_000);

  const charges = [];
  for (const range of [{}, { days: 5 }, { days: 3650 }, { days: 3650, options: { interval: "week" } }]) {
    charges.push((await buyer.call("history", { symbol: "ACME", ...range })).receipt?.charged_micros);
  }
  expect(charges).toEqual([15_000, 10_000, 500_000, 20_000]);
  expect((await buyer.call("history", { symbol: "NONE" })).result?.isError).toBe(true);

  await app.sees(REPLAY, /\$0\.545 .*Profit after \$0\.016 in costs \$0\.529/);
  await app.photograph("guide-reseller");
  await app.click("Earnings");
  await app.sees(labelled("Profit"), "$0.534");
  await app.click("Buyers", "nav");
  await app.seesOnly(`${labelled("Buyers")} tbody tr`, ["$4.449 $0.551 5"]);
  expect(await tollbar.earnings()).toMatchObject({
    earned_micros: 551_000,
    cost_micros: 17_000,
    profit_micros: 534_000,
  });
  expect(await tollbar.json("audit")).toMatchObject({ balanced: true });
  expect(await setupOf(await afterCommandsOf("A reseller"), "market")).toEqual(await setupOf(tollbar, "market"));
});
