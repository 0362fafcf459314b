import { copyFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { binaryPath } from "../support/paths";
import { commandLine, descendants } from "../support/processes";
import { Program } from "../support/program";
import { installProject, PUBLISH, plant, shown } from "../support/reaching-shop";
import { Tollbar } from "../support/tollbar";
import { appEnv, endWithDescendants, startDisplay } from "./desktop";

/** Has the app itself sell a published server, and gives the binary that launched it. */
async function launcherUnder(tollbar: Tollbar, binary: string): Promise<string[]> {
  await tollbar.run("server", "add", "shop", "--", ...installProject(tollbar).command);
  await tollbar.run("price", "set", "shop", "--all", "0.01");
  await tollbar.run(...PUBLISH);
  const app = new Program(binary, [], { env: { ...appEnv(tollbar, 0), DISPLAY: await startDisplay() } });
  onTestFinished(() => endWithDescendants(app));

  const hasServer = () => descendants(app.pid).some((pid) => commandLine(pid).includes("server.js"));
  await expect.poll(hasServer, { timeout: 30_000 }).toBe(true);
  await expect.poll(() => shown(tollbar), { timeout: 30_000 }).toMatchObject({ state: "running", confinement: "full" });
  const secret = plant(tollbar, "notes/secret.txt");
  const { stdout, stderr } = await tollbar.attempt("try", "shop", "read", JSON.stringify({ path: secret }));
  expect(stdout + stderr).toContain("ENOENT");

  const launchers = descendants(app.pid).filter((pid) => commandLine(pid).includes("--run-confined"));
  return launchers.map((pid) => readlinkSync(`/proc/${pid}/exe`));
}

test("the app launches confined servers with the lighter binary beside it", async () => {
  const launchers = await launcherUnder(Tollbar.forTest(), binaryPath("tollbar-desktop"));
  expect(launchers).toEqual([binaryPath("tollbar")]);
});

test("the app launches them itself if the binary beside it cannot", async () => {
  const tollbar = Tollbar.forTest();
  const app = join(tollbar.folder("bin"), "tollbar-desktop");
  copyFileSync(binaryPath("tollbar-desktop"), app);
  writeFileSync(join(tollbar.folder("bin"), "tollbar"), "#!/bin/sh\nexit 2\n", { mode: 0o755 });
  expect(await launcherUnder(tollbar, app)).toEqual([app]);
});
