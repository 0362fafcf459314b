import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { testsPath } from "../../support/paths";
import { installProject, plant, reach } from "../../support/reaching-shop";
import { Tollbar } from "../../support/tollbar";
import {
  installNvm,
  installPyenv,
  installPython,
  link,
  NODE_SERVER,
  PYTHON_SERVER,
  plantProgram,
  putOnPath,
} from "./support/installs";
import { buy, sellAndConfine, sellUnconfined } from "./support/sold";

test("node under nvm runs a project, which it can read but not change", async () => {
  const tollbar = Tollbar.forTest();
  const prefix = installNvm(tollbar);
  const { folder } = installProject(tollbar);
  const hidden = [plant(tollbar, "project/.env"), plant(tollbar, `.nvm/versions/node/${process.version}/etc/npmrc`)];

  const { buyer, grants } = await sellAndConfine(tollbar, ["--", "node", "project/server.js"]);

  expect(grants).toMatchObject({ read: [folder], write: [] });
  expect(await buy(buyer, "read", { path: "/proc/self/maps" })).toContain(join(prefix, "bin/node"));
  expect(await reach(buyer, "write", { path: join(folder, "server.js") })).toBeUndefined();
  for (const path of hidden) expect(await reach(buyer, "read", { path })).toBeFalsy();
});

test("a script that lies loose in Downloads runs by its #! line, through links on PATH, and gets only itself", async () => {
  const tollbar = Tollbar.forTest();
  const prefix = installNvm(tollbar);
  putOnPath(tollbar, join(link(tollbar, ".local/state/fnm_multishells/1", prefix), "bin"));
  const script = plantProgram(tollbar, "Downloads/server.mjs", `#!/usr/bin/env node\n${NODE_SERVER}`);
  const beside = plant(tollbar, "Downloads/payslip.txt");

  const { buyer, grants } = await sellAndConfine(tollbar, ["--", link(tollbar, "bin/serve", script)]);

  expect(grants).toMatchObject({ read: [script], write: [] });
  expect(await buy(buyer, "read", { path: "/proc/self/maps" })).toContain(join(prefix, "bin/node"));
  expect(await reach(buyer, "read", { path: beside })).toBeUndefined();
});

test("python under pyenv runs the version that its project chose", async () => {
  const tollbar = Tollbar.forTest();
  const prefix = installPyenv(tollbar, "3.11.99");
  const project = dirname(plant(tollbar, "code/weather/server.py", PYTHON_SERVER));
  plant(tollbar, "code/weather/.python-version", "3.11.99\n");

  const { buyer, grants } = await sellAndConfine(tollbar, ["--cwd", project, "--", "python", "-m", "server"]);

  expect(grants).toMatchObject({ read: [project], write: [] });
  expect(JSON.parse(await buy(buyer, "prefixes"))).toEqual([prefix, prefix]);
});

/** A virtual environment apart from its project, which is installed in it as pip installs an editable one. */
function installEditable(tollbar: Tollbar) {
  const base = installPython(tollbar, "opt/python");
  const environment = join(tollbar.home, ".virtualenvs/weather");
  execFileSync(join(base, "bin/python"), ["-m", "venv", "--without-pip", environment]);
  const project = dirname(plant(tollbar, "weather/reaching.py", PYTHON_SERVER));
  const [library] = readdirSync(join(environment, "lib"));
  plant(tollbar, `.virtualenvs/weather/lib/${library}/site-packages/weather.pth`, project);
  const script = `#!${environment}/bin/python\nfrom reaching import main\nmain()\n`;
  link(tollbar, ".local/bin/weather", plantProgram(tollbar, ".virtualenvs/weather/bin/weather", script));
  putOnPath(tollbar, join(tollbar.home, ".local/bin"));
  return [environment, base];
}

test.for([
  { way: "its console script", command: ["weather"] },
  { way: "its python", command: [".virtualenvs/weather/bin/python", "-m", "reaching"] },
  { way: "a shell line", command: ["sh", "-c", ". ~/.virtualenvs/weather/bin/activate && exec python -m reaching"] },
])("a virtual environment runs an editable install by $way, without its .env", async ({ command }) => {
  const tollbar = Tollbar.forTest();
  const prefixes = installEditable(tollbar);
  const secrets = plant(tollbar, "weather/.env");

  const { buyer } = await sellAndConfine(tollbar, ["--", ...command]);

  expect(JSON.parse(await buy(buyer, "prefixes"))).toEqual(prefixes);
  expect(await reach(buyer, "read", { path: secrets })).toBeFalsy();
});

test("a start script finds its own folder and the .env that it names", async () => {
  const tollbar = Tollbar.forTest();
  installNvm(tollbar);
  const { folder } = installProject(tollbar);
  const variables = plant(tollbar, "project/.env", "export REGION=north\n");
  const script = '#!/bin/sh\nset -e\ncd "$(dirname "$0")"\n. ./.env\nexec node server.js\n';

  const { buyer, grants } = await sellAndConfine(tollbar, ["--", plantProgram(tollbar, "project/start.sh", script)]);

  expect(grants).toMatchObject({ read: [folder, variables], write: [] });
  expect(await buy(buyer, "read", { path: "/proc/self/environ" })).toContain("REGION=north");
});

test("a compiled program runs with the library that it brings, and needs no grant", async () => {
  const tollbar = Tollbar.forTest();
  const cwd = dirname(plant(tollbar, "tool/empty.c", ""));
  const compile = (...args: string[]) => execFileSync("cc", ["-pthread", ...args], { cwd });
  compile("-shared", "-fPIC", "-o", "libserver.so", testsPath("fixtures/echo-mcp.c"));
  compile("-o", "server", "empty.c", "-L.", "-lserver", "-Wl,-rpath,$ORIGIN");
  const { buyer, publish } = await sellUnconfined(tollbar, ["--", join(cwd, "server")]);

  expect(await publish()).toMatchObject({ read: [], write: [] });

  await buy(buyer, "echo", { text: "hello" });
});
