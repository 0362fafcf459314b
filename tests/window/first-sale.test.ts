import { expect, test } from "vitest";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const CALLS = `${labelled("Calls")} tbody tr`;

test("a first run ends with a sale in Feed and Earnings", async () => {
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar);
  await app.sees("main", /Make your first sale.*Start the docs sample.*Step 1 of 4/);
  await app.seesOnly(`${labelled("Try a sample server")} label`, [/^docs ./, /^warehouse ./, /^market ./]);
  await app.photograph("welcome");

  await app.click("Start the docs sample");
  await app.click("Set a price for search_docs");
  const stranger = await app.strangerTo("docs");
  await app.fill("Price of search_docs", "1,000");
  await app.press("Enter");
  await app.sees("[role=alert]", '"1,000" is ambiguous. Type 1000 or 1.000');
  expect(await stranger.toolNames()).toEqual([]);
  await app.photograph("price-refused");

  await app.fill("Price of search_docs", "0,002");
  await app.sees(labelled("Tools"), "Each call will cost $0.002");
  await app.press("Enter");
  await app.sees(labelled("Tool"), "$0.002 per call.");
  expect(await app.valueOf("query")).not.toBe("");

  await app.click("Test as a buyer");
  await app.sees(labelled("How the test went"), "Paid $0.002");
  await app.seesOnly(`${labelled("How the test went")} li`, [/call/i, "402", /paid|pay/i, /webhook/i, /retr/i]);
  await app.sees(labelled("Earned today"), "$0.002 1 paid call");
  await app.photograph("test-as-a-buyer");

  await app.click("See it in Feed");
  await app.seesOnly(CALLS, [/Paid docs\/search_docs .* \$0\.002/, /402 docs\/search_docs .* \$0\.002/]);
  await app.click("docs/search_docs", CALLS);
  await app.sees(labelled("How this sale went"), /402.*link.*webhook.*retried.*ran.*charged \$0\.002/i);
  await app.sees(labelled("Arguments"), '"query":');
  await app.photograph("feed");

  await app.click("Earnings");
  await app.sees(labelled("Earned"), "$0.002 From 1 paid call");
  await app.seesOnly(`${labelled("By item")} tbody tr`, ["docs/search_docs 1 $0.002 $0.00 $0.002"]);
  await app.sees(labelled("From 402 to paid"), "Conversion 100%");
  await app.click("Date range");
  await app.click("Last 7 days");
  await app.seesOnly(`${labelled("Earned per day")} li`, [...Array(6).fill("$0.00 from 0"), "$0.002 from 1 paid call"]);
  await app.sees("main header", "The books balance");
  await app.photograph("earnings");
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 1, earned_micros: 2_000 });

  await app.click("Live", labelled("Ledger to show"));
  await app.sees(labelled("Earned"), "$0.00 From 0 paid calls");
  await app.sees("main", "No live sales");
  await app.photograph("earnings-empty");
  await app.click("Add a server");
  await app.sees(labelled("The path to your first test sale"), "All done");
});
