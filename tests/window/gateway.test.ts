import { expect, test } from "vitest";
import { takePort } from "../support/ports";
import { fixtureGrant } from "../support/publish";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { labelled } from "./app-window";
import { freePort, openWindow } from "./desktop";

test("a taken port is named, and Settings moves the gateway off it", async () => {
  const taken = await takePort();
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar, taken.port);
  await app.sees(labelled("Gateway"), `Gateway stopped Port ${taken.port} is taken`);
  await app.sees("[role=alert]", String(taken.port));
  await app.photograph("port-taken");

  await app.click("Change the port");
  const port = await freePort();
  await app.fill("Local port", String(port));
  await app.press("Enter");
  await app.sees(labelled("Gateway"), `Gateway running 127.0.0.1:${port}`);
  await app.seesOnly("[role=alert]", []);
  await tollbar.run("server", "add", "docs", "--sample", "docs");
  expect((await (await app.strangerTo("docs")).request("ping")).status).toBe(200);
});

test("the window attaches to a running tollbar serve, and leaves it running", async () => {
  const { tollbar, fixture, stranger } = await openShop();
  const app = await openWindow(tollbar);
  await app.sees(labelled("Gateway"), `127.0.0.1:${tollbar.port}`);

  await app.click("Test as a buyer");
  await app.sees(labelled("Earned today"), "$0.01 1 paid call");
  await app.quit();

  expect((await stranger.call("echo")).status).toBe(402);
  expect(fixture.starts()).toHaveLength(1);
});

test("the window takes over when the tollbar serve that it attached to ends", async () => {
  const { tollbar, fixture } = await openShop();
  const app = await openWindow(tollbar);

  await tollbar.owner.end("SIGTERM");
  await until("the window has started the server", () => fixture.starts().length === 2);

  await app.click("Test as a buyer");
  await app.sees(labelled("Earned today"), "$0.01 1 paid call");
  await app.seesOnly("[role=alert]", []);
});

test("a server is published only once its owner has said what it remembers", async () => {
  const { tollbar } = await openShop();
  await tollbar.run("server", "set", "shop", ...fixtureGrant(tollbar, "shop"));
  const app = await openWindow(tollbar);

  await app.click("Settings", "main");
  await app.seesOnly(`${labelled("Publish")} button:disabled`, ["Publish"]);
  await app.click("No, every call stands alone");
  await app.click("Publish", "main");
  await app.sees(labelled("Publish"), "You said that it remembers nothing");
  await app.click("Set an address");
  await app.click("Own address");
  const port = await freePort();
  await app.fill("Address", `http://127.0.0.1:${port}`);
  await app.fill("Port that it forwards to", String(port));
  await app.press("Enter");
  await app.sees(labelled("Public address"), "Listening");

  expect(await tollbar.server("shop")).toMatchObject({ public_url: `http://127.0.0.1:${port}/mcp/shop` });
});
