import { expect, test } from "vitest";
import { Provider } from "../support/provider";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { REPLAY } from "./pricing";
import { officialServer, startRemote, tollbarWith } from "./real-servers";

const TABS = "[role=tab]";
const CALLS = `${labelled("Calls")} tbody tr`;
const DOCUMENT = "demo://resource/static/document/architecture.md";
const TEMPLATE = "demo://resource/dynamic/text/{resourceId}";

const sellingEverything = () => tollbarWith("everything", "--", ...officialServer("everything"));

test("a resource, a template and a prompt are priced and bought like a tool", async () => {
  const tollbar = await sellingEverything();
  const app = await openWindow(tollbar);

  async function sell(name: string, price: string, typed: Record<string, string> = {}) {
    await app.click(`Set a price for ${name}`);
    await app.fill(`Price of ${name}`, price);
    await app.press("Enter");
    // The fields move down as this section comes in.
    await app.sees(REPLAY, "to try it on yet");
    for (const [field, text] of Object.entries(typed)) await app.fill(field, text);
    await app.click("Test as a buyer");
    await app.sees(labelled("How the test went"), `Paid ${price}`);
  }

  await app.click("Resources");
  await sell(DOCUMENT, "$0.03");
  await app.sees(labelled("Resource"), /\$0\.03 per call.*Architecture/);
  await app.photograph("resources");
  await sell(TEMPLATE, "$0.02", { uri: "demo://resource/dynamic/text/7" });
  await app.sees(labelled("Result"), "Resource 7");
  await app.photograph("template");
  await app.click("Prompts");
  await sell("args-prompt", "$0.01", { city: "Lisbon" });
  await app.sees(labelled("Result"), "Lisbon");
  await app.photograph("prompts");
});

test("sales of every kind read well in Earnings and Feed, and lead back to their price", async () => {
  const tollbar = await sellingEverything();
  await tollbar.run("price", "set", "everything", "--all", "0.02");
  const provider = await Provider.connect(tollbar);
  const app = await openWindow(tollbar);
  const stranger = await app.strangerTo("everything");
  const { key, payment_url } = (await stranger.call("echo")).offer;
  await provider.pay(payment_url);
  const buyer = stranger.withKey(key);
  await buyer.request("resources/read", { uri: DOCUMENT });
  await buyer.request("resources/read", { uri: "demo://resource/dynamic/text/7" });
  await buyer.request("prompts/get", { name: "simple-prompt" });

  await app.click("Earnings");
  for (const name of [DOCUMENT, TEMPLATE, "simple-prompt"]) await app.sees(labelled("By item"), `${name} 1 $0.02`);
  await app.photograph("earnings-kinds");

  await app.click("Feed");
  await app.click("Paid", labelled("Filter by outcome"));
  await app.seesOnly(CALLS, ["everything simple-prompt", `everything ${TEMPLATE}`, `everything ${DOCUMENT}`]);
  await app.click("everything", `${CALLS}:nth-child(2)`);
  await app.sees(labelled("Call"), /Template of everything, sold to b_[0-9a-f]{16}/);
  await app.seesOnly(`${CALLS} td:nth-child(4)`, Array(3).fill(/^b_[0-9a-f]{8}$/));
  expect(await app.cutOff(`${CALLS} td:nth-child(4)`)).toEqual([]);
  await app.seesOnly(`${labelled("Calls")} thead`, [/Buyer Paid by Amount Duration/]);
  await app.photograph("feed-kinds");
  await app.click("Edit price");
  await app.sees(labelled("Template"), `${TEMPLATE} $0.02 per call`);
});

test("each kind has a tab with its count, and Price all says that it covers them all", async () => {
  const tollbar = await sellingEverything();
  const { tools, resources = 0, templates = 0, prompts } = (await tollbar.server("everything")) ?? {};
  const app = await openWindow(tollbar);
  await app.seesOnly(TABS, [
    `Tools ${tools}`,
    `Resources ${resources + templates}`,
    `Prompts ${prompts}`,
    "Logs",
    "Settings",
  ]);

  await app.click("Price all");
  await app.sees(
    "[role=dialog]",
    `${tools} tools, ${resources} resources, ${templates} templates and ${prompts} prompts`,
  );
  await app.photograph("price-all");
  await app.fill("Price per call", "0.5");
  await app.press("Enter");
  await app.sees(labelled("Tool"), "$0.50");
  await app.click("Prompts");
  await app.seesOnly(`${labelled("Prompts")} tbody tr`, Array(prompts).fill("$0.50"));
});

test("what is new or has changed is flagged until the owner has seen to it", async () => {
  const tollbar = await tollbarWith("weather", "--url", (await startRemote()).url);
  await tollbar.run("price", "set", "weather", "forecast", "1048.400001");
  await tollbar.run("price", "set", "weather", "upgrade", "free");
  const app = await openWindow(tollbar);
  const stranger = await app.strangerTo("weather");
  const rows = `${labelled("Tools")} tbody tr`;
  const marks = `:is(nav, ${TABS}) [aria-label$="new or changed"]`;
  await app.seesOnly(TABS, ["Tools 2", "Logs", "Settings"]);
  await app.seesOnly(marks, []);

  await stranger.call("upgrade");
  await app.seesOnly(rows, ["forecast Changed", "upgrade", "history New Hidden until you price it"]);
  await app.seesOnly(marks, ["2", "2"]);
  await app.photograph("flagged");

  await app.click("Accept the change");
  await app.seesOnly(marks, ["1", "1"]);
  expect((await stranger.call("forecast")).offer.price_micros).toBe(1_048_400_001);
  await app.click("Hidden", labelled("Access to history"));
  await app.seesOnly(marks, []);
  await app.seesOnly(rows, ["forecast The weather", "upgrade", "history Past weather"]);
});
