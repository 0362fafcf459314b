import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { Fixture } from "../support/fixture";
import { testsPath } from "../support/paths";
import { Tollbar } from "../support/tollbar";

const ENV = { API_KEY: "opensesame", DATASET: "customers", ARG_URL: "postgres://me:hunter22@db/shop" };
const ARGS = ["--token", "left-in-the-settings", "{env:ARG_URL}"];

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

/** Format 1 stores every variable as a secret, and arguments as they were typed. */
async function folderOfFormat1() {
  const tollbar = Tollbar.forTest();
  const fixture = new Fixture(tollbar.folder("fixture"));
  await tollbar.run("server", "list");
  const settings = readJson(testsPath("stored/format-1/settings.json"));
  const secrets = readJson(testsPath("stored/format-1/secrets.json"));
  const [command, ...args] = [...fixture.command, ...ARGS];
  const ids = Object.fromEntries(Object.keys(ENV).map((name) => [name, `id-of-${name}`]));
  settings.servers[0].source = {
    type: "command",
    command,
    args,
    env: ids,
    cwd: null,
    search_path: null,
    endpoint: null,
  };
  for (const [name, value] of Object.entries(ENV)) secrets.values[`id-of-${name}`] = value;
  writeFileSync(join(tollbar.dataDir, "settings.json"), JSON.stringify(settings));
  writeFileSync(join(tollbar.dataDir, "secrets.json"), JSON.stringify(secrets));
  return { tollbar, fixture };
}

test("variables of format 1 get their default, and a key in an argument leaves the settings", async () => {
  const { tollbar, fixture } = await folderOfFormat1();

  expect((await tollbar.server("docs"))?.variables).toEqual([
    { name: "API_KEY", secret: true, value: null },
    { name: "ARG_TOKEN", secret: true, value: null },
    { name: "ARG_URL", secret: true, value: null },
    { name: "DATASET", secret: false, value: "customers" },
  ]);
  expect(filesHolding(tollbar, "left-in-the-settings")).toEqual([join(tollbar.dataDir, "secrets.json")]);
  expect(readJson(join(tollbar.dataDir, "settings.json")).format).toBe(3);
  await tollbar.serve();
  expect(fixture.starts()).toMatchObject([{ env: ENV, args: ["--token", "left-in-the-settings", ENV.ARG_URL] }]);
});
