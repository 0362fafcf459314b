import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { testsPath } from "./support/paths";
import { Program } from "./support/program";
import { cyclesBetweenFolders } from "./support/rust-modules";

/** A crate may import only from the layers after its own. */
const LAYERS = [
  ["desktop", "tollbar", "fuzz"],
  ["engine"],
  ["gateway"],
  ["sale"],
  ["payments"],
  ["store", "tokens"],
  ["ledger", "pricing", "rails", "upstream", "import", "samples"],
  ["confine"],
  ["http", "limits", "mcp", "money", "secrecy"],
];
const WITHOUT_IO = ["pricing", "mcp", "money", "secrecy"];

interface Crate {
  name: string;
  manifest_path: string;
  dependencies: { name: string; path?: string }[];
}

const short = (name: string) => name.replace("tollbar-", "");
const layerOf = (name: string) => LAYERS.findIndex((layer) => layer.includes(short(name)));

async function allCrates(): Promise<Crate[]> {
  const args = ["metadata", "--no-deps", "--offline", "--format-version", "1"];
  return JSON.parse(await new Program("cargo", args, { cwd: testsPath("..") }).output()).packages;
}

test("imports run one way between the folders of each crate", async () => {
  const cycles = (await allCrates()).flatMap(({ name, manifest_path }) =>
    cyclesBetweenFolders(join(dirname(manifest_path), "src")).map((cycle) => `${short(name)}: ${cycle}`),
  );
  expect(cycles).toEqual([]);
});

test("imports run one way, and only the desktop crate links Tauri", async () => {
  const crates = await allCrates();
  expect(crates.map(({ name }) => short(name)).sort()).toEqual(LAYERS.flat().sort());

  const isForbidden = (name: string, imported: Crate["dependencies"][number]) =>
    (imported.path && layerOf(imported.name) <= layerOf(name)) ||
    (imported.name.startsWith("tauri") && short(name) !== "desktop") ||
    (["tokio", "reqwest", "sqlx"].includes(imported.name) && WITHOUT_IO.includes(short(name)));
  const forbidden = crates.flatMap(({ name, dependencies }) =>
    dependencies.filter((imported) => isForbidden(name, imported)).map((imported) => `${name} → ${imported.name}`),
  );
  expect(forbidden).toEqual([]);
});
