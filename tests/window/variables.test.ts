import { join } from "node:path";
import { expect, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { Fixture } from "../support/fixture";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { fillInEverything } from "./command-form";
import { openWindow } from "./desktop";
import { lineOf } from "./real-servers";

const COMMAND = labelled("Command");

test("a plain variable's value is shown, a secret's is not, and a click changes which it is", async () => {
  const flags = ["DATASET=customers", "API_KEY=opensesame", "PUBLIC_KEY=published"].flatMap((it) => ["--env", it]);
  const { tollbar } = await openShop({ flags });
  const app = await openWindow(tollbar);
  await app.click("Settings", "main");
  expect([await app.valueOf("Value of DATASET"), await app.valueOf("Value of API_KEY")]).toEqual(["customers", ""]);
  await app.photograph("variables");

  await app.click("DATASET is plain");
  await app.click("PUBLIC_KEY is secret");
  await app.click("Save and restart", COMMAND);
  await app.sees(COMMAND, "Saved");
  expect([await app.valueOf("Value of DATASET"), await app.valueOf("Value of PUBLIC_KEY")]).toEqual(["", "published"]);
  expect(await app.browser.getPageSource()).not.toMatch(/opensesame|customers/);
});

test("a key typed among the arguments in Settings is stored as a secret", async () => {
  const { tollbar, fixture } = await openShop();
  const app = await openWindow(tollbar);
  await app.click("Settings", "main");

  for (const key of ["first-key", "second-key"]) {
    await app.fill("Command line", lineOf([...fixture.command, "--api-key", key]));
    await app.sees(`${COMMAND} dl`, key);
    await app.click("Save and restart", COMMAND);
    await app.sees(COMMAND, "Saved");
    expect(await app.browser.getPageSource()).not.toContain(key);
    expect(fixture.starts().at(-1)?.args).toEqual(["--api-key", key]);
    expect(filesHolding(tollbar, key)).toEqual([join(tollbar.dataDir, "secrets.json")]);
  }
  expect(filesHolding(tollbar, "first-key")).toEqual([]);
});

test("a token added to the command last keeps the name, variables, folder and isolation that were filled in", async () => {
  const tollbar = Tollbar.forTest();
  const fixture = new Fixture(tollbar.folder("fixture"));
  const cwd = tollbar.folder("work");
  const app = await openWindow(tollbar);

  await fillInEverything(app, fixture.command, cwd);
  await app.fill("Command line", lineOf([...fixture.command, "--token", "opensesame"]));
  await app.sees("dl", "opensesame");
  await app.photograph("add-variables");
  await app.click("Add server");

  await app.sees(labelled("Tools"), "echo");
  expect(await tollbar.server("mine")).toMatchObject({ cwd, isolation: "per-buyer" });
  expect(fixture.starts()[0]).toMatchObject({ args: ["--token", "opensesame"], env: { REGION: "eu" } });
  expect(filesHolding(tollbar, "opensesame")).toEqual([join(tollbar.dataDir, "secrets.json")]);
});
