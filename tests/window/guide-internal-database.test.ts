import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { send } from "../support/http";
import { Tollbar } from "../support/tollbar";
import { type AppWindow, labelled } from "./app-window";
import { openWindow } from "./desktop";
import { afterCommandsOf, setupOf } from "./guide-commands";
import { LAST_CHANGE, savePlan, startSample } from "./pricing";

const DIALOG = "[role=dialog]";
const orders = (max_rows: number) => ({ sql: "SELECT * FROM orders", max_rows });

async function issueKey(app: AppWindow, name: string, terms: string): Promise<string> {
  await app.click("Buyers", "nav");
  await app.click("Issue a key");
  await app.fill("Name", name);
  await app.click(terms, DIALOG);
  await app.click("warehouse", DIALOG);
  await app.click("Issue key", DIALOG);
  await app.sees(DIALOG, `New key for ${name}`);
  const [key = ""] = await app.texts(`${labelled("New key")} code`);
  await app.click("Done");
  return key;
}

test("a private database is free for the team, and is later sold to a partner unchanged", async () => {
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar);

  await startSample(app, "warehouse");
  await app.click("Settings", "main");
  await app.click("Private");
  await app.sees("main", "Only keys that you issued");
  await app.click("Tools");
  await app.click("Price all");
  await app.fill("Price per call", "free");
  await app.click("Set all prices");
  await app.sees(LAST_CHANGE, "Changed 2 prices.");
  const stranger = await app.strangerTo("warehouse");
  const team = stranger.withKey(await issueKey(app, "Team", "Free access"));

  async function expectClosedToStrangers() {
    const listing = await stranger.request("tools/list");
    expect(listing.status).toBe(401);
    expect(listing.text).not.toContain("list_tables");
    expect((await stranger.call("query", orders(1))).status).toBe(401);
    expect((await send(stranger.url.replace("/mcp/", "/s/"))).status).toBe(404);
  }
  await expectClosedToStrangers();
  expect((await team.call("list_tables")).said).toContain("orders");
  const answer = (await team.call("query", orders(500))).said;
  expect(answer).toContain("customer");
  const started = (await tollbar.server("warehouse"))?.since_ms;

  await app.click("warehouse", "nav");
  await app.click("query");
  await app.fill("Base price", "0.0001");
  await app.choose("Base unit", "per unit of max_rows");
  await app.fill("Base floor", "0.01");
  await app.fill("Base ceiling", "0.50");
  await savePlan(app);
  await app.photograph("guide-internal-database");
  const partner = stranger.withKey(await issueKey(app, "Partner", "Full price"));
  await app.click("Edit terms");
  await app.fill("Daily cap", "25");
  await app.click("Save", DIALOG);
  await app.sees(labelled("Terms"), "$25.00");

  const { offer } = await partner.call("query", orders(500));
  expect(offer.price_micros).toBe(50_000);
  await payWithPlayMoney(offer.payment_url);
  const charged = async (rows: number) => (await partner.call("query", orders(rows))).receipt?.charged_micros;
  expect([await charged(5), await charged(500), await charged(10_000)]).toEqual([10_000, 50_000, 500_000]);
  expect((await team.call("query", orders(500))).said).toBe(answer);
  await expectClosedToStrangers();

  await app.sees(labelled("Balance"), "$4.44");
  expect(await tollbar.balance("Team")).toBe(0);
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 3, earned_micros: 560_000 });
  expect(await tollbar.json("audit")).toMatchObject({ balanced: true });
  expect((await tollbar.server("warehouse"))?.since_ms).toBe(started);
  const byCommands = await afterCommandsOf("An internal database");
  expect(await setupOf(byCommands, "warehouse")).toEqual(await setupOf(tollbar, "warehouse"));
});
