import { expect, test } from "vitest";
import { Fixture } from "../support/fixture";
import { addShop, openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { lineOf } from "./real-servers";

const SERVERS = `${labelled("Servers")} li`;

test("a wrong command is explained and kept, and the right one runs as it was shown", async () => {
  const tollbar = Tollbar.forTest();
  const fixture = new Fixture(tollbar.folder("fixture"));
  const app = await openWindow(tollbar);

  await app.fill("Command line", "no-such-program --stdio");
  await app.sees("dl", "Program no-such-program Arguments --stdio");
  await app.click("Add server");
  await app.sees("[role=alert]", "no-such-program");
  expect(await app.valueOf("Command line")).toBe("no-such-program --stdio");
  expect(await tollbar.json("server", "list")).toEqual([]);
  await app.photograph("wrong-command");

  await app.fill("Command line", `${lineOf(fixture.command)} "a b"`);
  await app.seesOnly("dl code", [...fixture.command, "a b"]);
  await app.fill("Name", "mine");
  await app.click("Environment variable");
  await app.fill("Variable name", "TOKEN");
  await app.fill("Value of TOKEN", "hunter2");
  await app.click("Working folder");
  await app.fill("Working folder", tollbar.scratch);
  await app.click("Add server");
  await app.sees(labelled("Tools"), "echo");
  await app.seesOnly(SERVERS, ["mine Running"]);
  expect(fixture.starts()).toMatchObject([{ args: ["a b"], cwd: tollbar.scratch, env: { TOKEN: "hunter2" } }]);

  await app.click("Settings", "main");
  await app.fill("Command line", lineOf(fixture.command));
  await app.seesOnly("dl code", fixture.command);
  expect(await app.valueOf("Value of TOKEN")).toBe("");
  await app.click("Save and restart");
  await app.sees(labelled("Command"), "Saved");
  expect(fixture.starts().at(-1)).toMatchObject({ args: [], env: { TOKEN: "hunter2" } });
  await app.photograph("server-settings");
});

test("what the CLI changes shows without a click", async () => {
  const tollbar = Tollbar.forTest();
  const app = await openWindow(tollbar);

  await tollbar.run("server", "add", "docs", "--sample", "docs");
  await app.sees(labelled("Tool"), "Hidden from buyers");
  await tollbar.run("price", "set", "docs", "search_docs", "0.05");
  await app.sees(labelled("Tools"), "$0.05");
  await tollbar.run("try", "docs", "search_docs", '{"query":"refund"}');
  await app.sees(labelled("Earned today"), "$0.05 1 paid call");
  await tollbar.run("server", "stop", "docs");
  await app.seesOnly(SERVERS, ["docs Stopped"]);
  await tollbar.run("server", "remove", "docs");
  await app.sees("h1", "Make your first sale");
});

test("a server that crashes is shown with its last words until it recovers", async () => {
  const { tollbar, fixture } = await openShop();
  const app = await openWindow(tollbar);
  await app.seesOnly(SERVERS, ["shop Running"]);

  fixture.break();
  for (const { pid } of fixture.starts()) process.kill(pid, "SIGKILL");
  await app.sees("[role=alert]", "cannot open the database");
  await app.seesOnly(`${SERVERS} [data-tone=danger]`, ["Crashed"]);
  await app.click("Logs");
  await app.sees(labelled("Server log"), "stderr fixture: cannot open the database");
  await app.photograph("crashed");

  await app.click("Run shop");
  await app.seesOnly(SERVERS, ["shop Stopped"]);
  fixture.mend();
  await app.click("Run shop");
  await app.seesOnly(SERVERS, ["shop Running"]);
  await app.seesOnly("[role=alert]", []);
});

test("servers from the window and the CLI stop with the app, and come back with it", async () => {
  const tollbar = Tollbar.forTest();
  const before = await openWindow(tollbar);
  await before.click("Start the docs sample");
  await before.sees(labelled("Tools"), "search_docs");
  const { fixture } = await addShop(tollbar, "shop");
  await before.quit();

  const after = await openWindow(tollbar);
  await after.seesOnly(SERVERS, ["docs Running", "shop Running"]);
  expect(fixture.starts()).toHaveLength(2);
  expect((await (await after.strangerTo("shop")).call("echo")).offer.price_micros).toBe(10_000);
});

test("a live server never sits under the test band, and removing it asks first", async () => {
  const { tollbar } = await openShop();
  const app = await openWindow(tollbar);

  await app.click("Settings", "main");
  await app.click("Live", labelled("Server mode"));
  await app.click("Switch to live");
  await app.seesOnly("[role=dialog]", []);
  await app.click("Test", labelled("Ledger to show"));
  await app.sees("main", /shop is in live mode, so this page shows real money.*no way to pay yet/);
  await app.seesOnly(labelled("Test mode"), []);
  await app.click("Feed");
  await app.seesOnly(labelled("Test mode"), ["Play money only"]);

  await app.click("shop");
  await app.click("More actions");
  await app.click("Remove server");
  await app.sees("[role=dialog]", "Remove shop?");
  await app.photograph("remove");
  expect(await tollbar.server("shop")).toMatchObject({ mode: "live" });
  await app.click("Remove", "[role=dialog]");
  await app.sees("h1", "Make your first sale");
});

test("a buyer's snippet holds no path of the seller's", async () => {
  const { tollbar } = await openShop();
  const app = await openWindow(tollbar);
  await app.command("Issue a test key");
  await app.fill("Name", "ada");
  await app.click("Issue key", "[role=dialog]");
  await app.click("Copy the client's JSON");
  const key = await app.takeNewKey();

  await app.click("Add a server");
  await app.fill("Command line", " ");
  await app.shortcut("v");
  await app.sees("main", "Review 1 server");
  expect(JSON.parse(await app.valueOf("Command line"))).toEqual({
    mcpServers: {
      shop: { type: "http", url: `${tollbar.origin}/mcp/shop`, headers: { Authorization: `Bearer ${key}` } },
    },
  });
});
