// The checklist asks the public address as soon as there is one, so every address here is on loopback.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { Caller } from "../support/caller";
import { newSecret } from "../support/provider";
import { fixtureGrant, publishServer } from "../support/publish";
import { addShop, openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { publicListener } from "../tunnels/support/public";
import { openSshShop } from "../tunnels/support/ssh-shop";
import { StandIn } from "../tunnels/support/stand-in";
import { TOKEN } from "../tunnels/support/stand-in-shop";
import { labelled } from "./app-window";
import { freePort, openWindow } from "./desktop";

const DIALOG = "[role=dialog]";
const SETUP = labelled("Tunnel setup");
const ADDRESS = labelled("Public address");
const URLS = labelled("Public URLs");
const CHECKLIST = labelled("Go-live checklist");
const FAILURES = `${CHECKLIST} [data-state=failed] h3`;
const SNIPPET = `${labelled("Connect a client")} [role=tabpanel]:not([hidden])`;

async function openPublish(tollbar: Tollbar) {
  const app = await openWindow(tollbar);
  await app.click("Publish", "nav");
  return app;
}

const hasNgrok = (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, "ngrok")));

test.skipIf(hasNgrok)("each tunnel states its limits, and a missing client says how to install it", async () => {
  const tollbar = Tollbar.forTest();
  new StandIn(tollbar, "cloudflared");
  const app = await openPublish(tollbar);
  await app.sees(CHECKLIST, "No server is published");
  await app.sees(URLS, "no servers");
  await app.photograph("publish-empty");

  await app.click("Quick tunnel");
  await app.sees(SETUP, "sells no live credit");
  await app.press("ArrowDown");
  await app.sees(SETUP, "ts.net name");
  await app.click("ngrok");
  await app.sees(SETUP, /20,000 requests.*brew install ngrok/);
  await app.seesOnly(`${SETUP} button:disabled`, ["Connect"]);
  await app.photograph("publish-missing");

  new StandIn(tollbar, "ngrok");
  await app.click("Look again");
  await app.seesOnly(`${SETUP} :is(button:disabled, [role=note])`, []);
});

test("a tunnel connects, shows its log and its loss, and asks before it is replaced or ended", async () => {
  const tollbar = Tollbar.forTest();
  const client = new StandIn(tollbar, "ngrok");
  await openShop({ tollbar });
  const port = await freePort();
  const address = `http://127.0.0.1:${port}`;
  const app = await openPublish(tollbar);

  client.refuse("authentication failed");
  await app.click("ngrok");
  await app.fill("Domain", address);
  await app.fill("Authtoken", TOKEN);
  await app.click("Advanced");
  await app.fill("Port that it forwards to", `${port}`);
  await app.click("Connect", SETUP);
  await app.sees(`${SETUP} [role=alert]`, "authentication failed");
  client.mend();
  await app.click("Connect", SETUP);
  await app.sees(ADDRESS, `Connected ${address}`);
  expect(client.latest.env.NGROK_AUTHTOKEN).toBe(TOKEN);
  await app.click("Log", ADDRESS);
  await app.sees(labelled("Tunnel log"), "started tunnel");

  client.goOffline();
  await app.sees(ADDRESS, /Reconnecting.*lost its connection/);
  await app.photograph("publish-lost");
  client.mend();
  await app.sees(ADDRESS, `Connected ${address}`);

  await app.click("Own address");
  await app.fill("Address", "http://127.0.0.1:9");
  await app.press("Enter");
  await app.sees(DIALOG, `${address} stops leading here`);
  await app.click("Cancel", DIALOG);
  await app.click("Disconnect");
  await app.sees(DIALOG, "can no longer reach you");
  expect(await publicListener(tollbar)).toMatchObject({ address, tunnel: { state: "connected" } });
  await app.click("Disconnect", DIALOG);
  await app.seesOnly(ADDRESS, []);
  expect(await publicListener(tollbar)).toBeNull();
});

test("servers are published one by one, and their snippets follow", async () => {
  const { tollbar } = await openShop();
  await addShop(tollbar, "stall", fixtureGrant(tollbar, "stall"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/mcp/stall`;
  const signInUrl = `http://127.0.0.1:${port}/connect/stall`;
  const { key } = await tollbar.createKey("buyer");
  const ping = async () => (await new Caller(url).withKey(key).request("ping")).status;
  await tollbar.run("publish", "address", `http://127.0.0.1:${port}`, "--port", `${port}`);
  const app = await openWindow(tollbar);
  await app.command("Publish stall");
  await app.sees(SNIPPET, `${tollbar.origin}/connect/stall`);

  await app.click("Publish stall");
  await app.click("No, every call stands alone");
  await app.photograph("publish-server");
  await app.click("Publish", DIALOG);
  await app.seesOnly(`${URLS} li`, ["Not published", signInUrl]);
  await app.seesOnly(DIALOG, []);
  expect(await ping()).toBe(200);
  await app.sees(SNIPPET, signInUrl);
  await app.browser.$("button=Cursor").click();
  await app.sees(SNIPPET, ".cursor/mcp.json");
  const [config = ""] = await app.texts(`${SNIPPET} pre`);
  expect(JSON.parse(config).mcpServers.stall.url).toBe(url);
  await app.browser.$("button=server.json").click();
  await app.sees(SNIPPET, "lasting https address");

  await app.click("Unpublish stall");
  await app.click("Unpublish", DIALOG);
  await app.seesOnly(`${URLS} li`, ["Not published", "Not published"]);
  expect(await ping()).toBe(404);
});

test("a server at a lasting https name has a server.json", async () => {
  const { tollbar } = await openShop();
  const address = `https://localhost:${await freePort()}`;
  await tollbar.run("publish", "address", address, "--port", "0");
  await publishServer(tollbar, "shop");
  const app = await openPublish(tollbar);
  await app.sees(FAILURES, "The public address does not answer");

  await app.browser.$("button=server.json").click();
  await app.sees(SNIPPET, "For the MCP registry");
  const [entry = ""] = await app.texts(`${SNIPPET} pre`);
  expect(JSON.parse(entry)).toMatchObject({ name: "localhost/shop", remotes: [{ url: `${address}/mcp/shop` }] });

  await app.click("Set up the tunnel");
  await app.focusIsOn("input[name=tunnel]:checked");
  expect(await app.valueOf("Address")).toBe(address);
});

test("the checklist's buttons mend what fails, and then the server can go live", async () => {
  const { tollbar } = await openSshShop();
  await tollbar.run("server", "mode", "shop", "test");
  await tollbar.run("unpublish", "server", "shop");
  await tollbar.run("backups", "--daily", "no");
  const checkout = ["rail", "add", "custom", "--live", "--checkout-url", `${tollbar.origin}/health`];
  const app = await openPublish(tollbar);
  await app.seesOnly(FAILURES, ["no way to pay", "shop is not published", "no recent backup"]);
  await app.sees("nav", "Publish 3 to fix");
  await app.seesOnly(`${CHECKLIST} footer button:disabled`, ["Switch to live mode"]);
  await app.photograph("publish-failing");

  await app.click("Publish it");
  await app.click("No, every call stands alone");
  await app.click("Publish", DIALOG);
  await app.click("Back up now", CHECKLIST);
  await app.click("Back up", DIALOG);
  await app.click("Done");
  await app.seesOnly(FAILURES, ["no way to pay"]);
  await app.sees("nav", "Publish 1 to fix");
  await app.browser.$("button=Cursor").click();
  await app.photograph("publish");
  await tollbar.start(checkout, { stdin: `${newSecret()}\n` }).output();
  await app.click("Check again");

  await app.click("Switch to live mode");
  await app.click("Switch to live", DIALOG);
  await app.sees(CHECKLIST, "shop is live");
  await app.seesOnly(labelled("Test mode"), []);
  expect(await tollbar.server("shop")).toMatchObject({ mode: "live" });
  await app.click("Edit", ADDRESS);
  expect(await app.valueOf("Destination")).toBe("tunnel@127.0.0.1");
  await app.photograph("publish-ssh");
});
