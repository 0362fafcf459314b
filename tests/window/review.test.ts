import { expect, test } from "vitest";
import { Fixture } from "../support/fixture";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { fillInEverything } from "./command-form";
import { openWindow } from "./desktop";
import { lineOf, startRemote } from "./real-servers";

const DIALOG = "[role=dialog]";

function setUp() {
  const tollbar = Tollbar.forTest();
  const fixture = new Fixture(tollbar.folder("fixture"));
  const [command, ...args] = fixture.command;
  const configWith = (env: object) => JSON.stringify({ mcpServers: { shop: { command, args, env } } });
  return { tollbar, fixture, configWith };
}

test("every value can be typed over in the review: a blank, a secret, a plain one and the command", async () => {
  const { tollbar, fixture, configWith } = setUp();
  const app = await openWindow(tollbar);
  await app.fill(
    "Command line",
    configWith({ BOT_TOKEN: "xoxb-your-bot-token", API_KEY: "demo-key", REGION: "us", DEBUG: "1" }),
  );
  await app.click("Review 1 server");

  await app.fill("BOT_TOKEN", "real-token");
  expect([await app.valueOf("Value of API_KEY"), await app.valueOf("Value of REGION")]).toEqual(["", "us"]);
  await app.fill("Value of API_KEY", "real-key");
  await app.fill("Value of REGION", "eu");
  await app.click("Remove DEBUG");
  await app.click("Edit the command");
  await app.fill("What shop runs", lineOf([...fixture.command, "--verbose"]));
  await app.photograph("import-typed-over");
  await app.click("Import 1 server");
  await app.click("Start shop");

  await app.sees(labelled("Tools"), "echo");
  const env = { BOT_TOKEN: "real-token", API_KEY: "real-key", REGION: "eu" };
  expect(fixture.starts()).toMatchObject([{ args: ["--verbose"], env }]);
  expect(fixture.starts()[0]?.env).not.toHaveProperty("DEBUG");
});

test("a click beside the review loses nothing that was typed", async () => {
  const { tollbar, configWith } = setUp();
  const app = await openWindow(tollbar);
  await app.fill("Command line", configWith({ API_KEY: "<YOUR_KEY>" }));
  await app.click("Review 1 server");
  await app.fill("API_KEY", "typed-by-hand");

  await app.browser.action("pointer").move({ x: 20, y: 400 }).down().up().perform();
  await app.click("Import 1 server", DIALOG);
  await app.sees("main", "Start it to see its tools");
});

test("what was filled in beside a command is kept when a blank in it sends it to the review", async () => {
  const { tollbar, fixture } = setUp();
  const cwd = tollbar.folder("work");
  const app = await openWindow(tollbar);
  await fillInEverything(app, fixture.command, cwd);

  await app.fill("Command line", lineOf([...fixture.command, "--token", "YOUR_TOKEN"]));
  await app.click("Review 1 server");
  await app.fill("TOKEN", "opensesame");
  await app.click("Import 1 server");
  await app.click("Start mine");
  await app.sees(labelled("Tools"), "echo");
  expect(await tollbar.server("mine")).toMatchObject({ isolation: "per-buyer" });
  expect(fixture.starts()).toMatchObject([{ cwd, args: ["--token", "opensesame"], env: { REGION: "eu" } }]);
});

test("an address typed without its scheme is added as a remote server", async () => {
  const { url } = await startRemote();
  const app = await openWindow(Tollbar.forTest());
  await app.fill("Command line", url.replace("http://", ""));
  await app.sees("main", "Tollbar connects to this server");
  await app.click("Add server");
  await app.sees(labelled("Tools"), "forecast");
});
