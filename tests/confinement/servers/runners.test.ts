// `--network none` leaves these servers only the proposed host, so a fault here cannot reach a public registry.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import type { Caller } from "../../support/caller";
import { testsPath } from "../../support/paths";
import { plant, reach } from "../../support/reaching-shop";
import { Tollbar } from "../../support/tollbar";
import { installNvm, installPython, installUv, PYTHON, PYTHON_SERVER } from "./support/installs";
import { npmMirror, pythonMirror, TOKEN } from "./support/registry";
import { buy, sellAndConfine, sellUnconfined } from "./support/sold";

const OFFLINE = ["--network", "none"];

const RUNNERS = [
  {
    runner: "npx",
    cacheVariable: "npm_config_cache",
    ownersCache: ".npm",
    async install(tollbar: Tollbar) {
      installNvm(tollbar);
      return { mirror: await npmMirror(tollbar), adding: ["--", "npx", "-y", "reaching"] };
    },
  },
  {
    runner: "uvx",
    cacheVariable: "UV_CACHE_DIR",
    ownersCache: ".cache/uv",
    async install(tollbar: Tollbar) {
      return { mirror: await pythonMirror(tollbar), adding: [...installUv(tollbar), "--", "uvx", "reaching"] };
    },
  },
];

const environmentOf = (buyer: Caller) => buy(buyer, "read", { path: "/proc/self/environ" });

test.for(RUNNERS)("$runner installs from the owner's mirror, without the owner's token or cache", async (runner) => {
  const tollbar = Tollbar.forTest();
  const { mirror, adding } = await runner.install(tollbar);
  const cached = plant(tollbar, `${runner.ownersCache}/planted`);

  const { buyer, grants } = await sellAndConfine(tollbar, adding, OFFLINE);

  expect(grants).toMatchObject({ read: [], write: [], hosts: [mirror.destination] });
  const downloads = mirror.asked.filter(({ path }) => /\.(tgz|whl)$/.test(path));
  expect(downloads.at(0)?.authorization).toBeDefined();
  expect(downloads.at(-1)?.authorization).toBeUndefined();
  expect(await environmentOf(buyer)).not.toContain(TOKEN);
  expect(await reach(buyer, "read", { path: cached })).toBeUndefined();
});

test.for(RUNNERS)("per-buyer $runner downloads once, and no buyer plants a file for the next", async (runner) => {
  const tollbar = Tollbar.forTest();
  const { mirror, adding } = await runner.install(tollbar);
  const { buyer, newBuyer, publish } = await sellUnconfined(tollbar, ["--isolation", "per-buyer", ...adding]);
  await publish(...OFFLINE);
  mirror.asked.length = 0;

  const variables = (await environmentOf(buyer)).split("\0").map((variable) => variable.split("="));
  const path = join(Object.fromEntries(variables)[runner.cacheVariable], "planted");
  await buy(buyer, "write", { path });
  await buy(buyer, "write", { path: "~/own.txt" });

  const next = await newBuyer();
  expect(await reach(next, "read", { path })).toBeUndefined();
  expect(await reach(next, "read", { path: "~/own.txt" })).toBeUndefined();
  expect(await buy(buyer, "read", { path })).toBe("written");
  expect(mirror.asked.filter(({ path }) => /\.(tgz|whl)$/.test(path))).toEqual([]);
});

test("uvx runs a real server from local wheels, with a Python that uv installed", async () => {
  const tollbar = Tollbar.forTest();
  const flags = installUv(tollbar);
  const describe = "import platform as p; print(f'cpython-{p.python_version()}-linux-{p.machine()}-gnu', end='')";
  installPython(tollbar, `.local/share/uv/python/${execFileSync(PYTHON, ["-c", describe])}`);
  const variables = ["UV_OFFLINE=1", "UV_MANAGED_PYTHON=1", `UV_FIND_LINKS=${testsPath(".cache/uv/wheels")}`];
  flags.push(...variables.flatMap((variable) => ["--env", variable]));
  const { buyer, publish } = await sellUnconfined(tollbar, [...flags, "--", "uvx", "mcp-server-time"]);

  await publish(...OFFLINE);

  const noonToTokyo = { source_timezone: "UTC", time: "12:00", target_timezone: "Asia/Tokyo" };
  expect(await buy(buyer, "convert_time", noonToTokyo)).toContain("T21:00:00+09:00");
});

function uvProject(tollbar: Tollbar) {
  const settings = `[project]\nname = "weather"\nversion = "1"\nrequires-python = ">=3.11"\nscripts.weather = "weather:main"
[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n`;
  plant(tollbar, "weather/src/weather/__init__.py", PYTHON_SERVER);
  const folder = dirname(plant(tollbar, "weather/pyproject.toml", settings));
  const flags = [...installUv(tollbar), "--env", "UV_OFFLINE=1"];
  return { folder, adding: [...flags, "--", "uv", "--directory", folder, "run", "weather"] };
}

test("uv run uses the environment that its project has", async () => {
  const tollbar = Tollbar.forTest();
  const { folder, adding } = uvProject(tollbar);

  const { buyer, grants } = await sellAndConfine(tollbar, adding, OFFLINE);

  expect(grants).toMatchObject({ read: [folder], write: [] });
  expect(JSON.parse(await buy(buyer, "prefixes"))[0]).toBe(join(folder, ".venv"));
});

test.for(["a lock file", "no lock file"])("uv run makes a private environment for a project with %s", async (has) => {
  const tollbar = Tollbar.forTest();
  const { folder, adding } = uvProject(tollbar);
  if (has === "a lock file")
    execFileSync(testsPath(".cache/uv/bin/uv"), ["lock", "-q", "--offline", "-p", PYTHON], {
      cwd: folder,
      env: tollbar.env,
    });
  const files = readdirSync(folder);

  const { buyer } = await sellUnconfined(tollbar, ["--confine", "yes", ...OFFLINE, ...adding]);

  expect(JSON.parse(await buy(buyer, "prefixes"))[0]).toContain(tollbar.dataDir);
  expect(readdirSync(folder)).toEqual(files);
});
