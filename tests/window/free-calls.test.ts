import { expect, test } from "vitest";
import { Caller } from "../support/caller";
import { Provider } from "../support/provider";
import { publishServer } from "../support/publish";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { freePort, openWindow } from "./desktop";

const FREE_CALLS = labelled("Free calls");

test("a server's two caps on free calls show today's use, and end the allowance", async () => {
  const { tollbar, stranger } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "0.01", "--free-per-day", "50", "--cost", "0.002");
  const app = await openWindow(tollbar);
  await app.click("Settings", "main");

  await app.fill("Strangers' free calls", "1");
  await app.press("Enter");
  await app.sees(FREE_CALLS, "Saved");
  expect((await stranger.call("echo")).status).toBe(200);
  expect((await stranger.call("echo")).status).toBe(402);
  await app.sees(FREE_CALLS, /1 used today.*\$0\.002 so far today/);

  await app.fill("Strangers' free calls", "100");
  await app.fill("Most that free calls may cost", "0.004");
  await app.press("Enter");
  await app.sees(FREE_CALLS, "Saved");
  expect((await stranger.call("echo")).status).toBe(200);
  expect((await stranger.call("echo")).status).toBe(402);
  await app.sees(FREE_CALLS, /2 used today.*\$0\.004 so far today/);
  await app.photograph("free-calls");

  await app.fill("Most that free calls may cost", "");
  await app.press("Enter");
  await app.sees(FREE_CALLS, "Saved");
  expect((await stranger.call("echo")).status).toBe(200);
});

test("strangers at the public address share one allowance until the owner says how to tell them apart", async () => {
  const { tollbar } = await openShop();
  const port = await freePort();
  await tollbar.run("price", "set", "shop", "echo", "0.01", "--free-per-day", "1");
  await Provider.connect(tollbar, ["--live"]);
  await tollbar.run("server", "mode", "shop", "live");
  await tollbar.run("publish", "address", `http://127.0.0.1:${port}`, "--port", `${port}`);
  await publishServer(tollbar, "shop");
  const statusFrom = async (address: string) =>
    (await new Caller(`http://127.0.0.1:${port}/mcp/shop`, { "cf-connecting-ip": address }).call("echo")).status;
  const app = await openWindow(tollbar);
  await app.click("Publish", "nav");
  await app.click("Edit", labelled("Public address"));

  await app.sees("label:has(:checked)", "They share one free allowance");
  expect([await statusFrom("192.0.2.1"), await statusFrom("192.0.2.2")]).toEqual([200, 402]);

  await app.click("Cloudflare", labelled("Tunnel setup"));
  await app.photograph("forwarding");
  await app.click("Use this address");
  await app.seesOnly(labelled("Tunnel setup"), []);
  expect([await statusFrom("192.0.2.3"), await statusFrom("192.0.2.4")]).toEqual([200, 200]);
  expect(await statusFrom("192.0.2.3")).toBe(402);
});
