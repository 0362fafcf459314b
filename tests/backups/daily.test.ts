import { existsSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { BackupsView } from "../../ui/src/api/generated";
import { speedUp } from "../support/clock";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { backUp, restore } from "./support";

const DAY_MS = 86_400_000;

/** It serves with ten minutes, the time between two looks at the date, passing in two seconds. */
async function hurriedTollbar(...flags: string[]) {
  const tollbar = Tollbar.forTest();
  await tollbar.run("server", "add", "docs", "--sample", "docs");
  await tollbar.run("server", "stop", "docs");
  await tollbar.run("backups", ...flags);
  speedUp(tollbar, 300);
  // Files keep their real times, which the tests set.
  tollbar.launcher.push("NO_FAKE_STAT=1");
  return tollbar;
}

test("a backup is made each day, and only the oldest daily ones are removed", async () => {
  const tollbar = await hurriedTollbar("--keep", "2");
  const byHand = await backUp(tollbar);
  const folder = join(tollbar.dataDir, "backups");
  const others = [byHand.path, join(folder, "tollbar-another-daily-2020-01-01-000000.tar")];
  writeFileSync(others[1] ?? "", "");
  for (const path of others) utimesSync(path, 0, 0);
  const daily = () =>
    readdirSync(folder)
      .map((name) => join(folder, name))
      .filter((path) => path.endsWith(".tar") && !others.includes(path));
  await tollbar.serve();

  const made: string[] = [];
  for (const daysOld of [3, 2, 0]) {
    const path = await until("a backup is made", () => daily().find((path) => !made.includes(path)));
    made.push(path);
    if (daysOld) utimesSync(path, new Date(), new Date(Date.now() - daysOld * DAY_MS));
  }
  await until("the oldest is removed", () => daily().length === 2);

  expect(daily().sort()).toEqual(made.slice(1));
  expect(others.map(existsSync)).toEqual([true, true]);
  const elsewhere = Tollbar.forTest();
  await restore(elsewhere, made[2] ?? "");
  expect(await elsewhere.server("docs")).toBeDefined();
});

test("a daily backup that fails says why, and is tried again", async () => {
  const tollbar = await hurriedTollbar("--folder", "disk");
  const disk = join(tollbar.home, "disk");
  rmSync(disk, { recursive: true });
  writeFileSync(disk, "");
  await tollbar.serve();
  const backups = () => tollbar.json<BackupsView>("backups");
  expect(await until("it has failed", async () => (await backups()).problem)).toContain(disk);

  rmSync(disk);
  await until("it has worked", async () => (await backups()).problem === null);
  expect((await backups()).files).toHaveLength(1);
});

test("the plan for daily backups is checked and kept", async () => {
  const tollbar = Tollbar.forTest();
  writeFileSync(join(tollbar.home, "file"), "");
  expect(await tollbar.refusal("backups", "--keep", "0")).toContain("from 1 to 365");
  expect(await tollbar.refusal("backups", "--folder", "file")).toContain("cannot hold backups");

  await tollbar.run("backups", "--daily", "no", "--keep", "30", "--folder", "disk");
  expect(await tollbar.json("backups")).toMatchObject({ daily: false, keep: 30, folder: join(tollbar.home, "disk") });
  expect(await tollbar.json("backups", "--folder", "")).toMatchObject({ folder: join(tollbar.dataDir, "backups") });
});

test("by default a daily backup stays in the data folder, where only its owner can read it", async () => {
  const tollbar = await hurriedTollbar();
  await tollbar.serve();
  const { path } = await until("one is made", async () => (await tollbar.json<BackupsView>("backups")).files[0]);
  const folder = join(tollbar.dataDir, "backups");

  expect(path.startsWith(folder)).toBe(true);
  expect([folder, path].map((it) => statSync(it).mode & 0o777)).toEqual([0o700, 0o600]);
});

test("choosing another folder at a terminal asks for a passphrase, unless the owner declines one", async () => {
  const tollbar = Tollbar.forTest();
  const atTerminal = (words: string, stdin = "") => {
    const options = { cwd: tollbar.home, env: tollbar.env, stdin };
    return new Program("script", ["-qec", `'${tollbar.binary}' backups ${words}`, "/dev/null"], options).output();
  };
  await atTerminal("--folder own --no-passphrase");
  expect(await tollbar.json("backups")).toMatchObject({ folder: join(tollbar.home, "own"), has_passphrase: false });
  expect((await tollbar.attempt("backups", "--folder", "piped")).stderr).toContain("--passphrase");

  await atTerminal("--folder synced", "a long enough passphrase\n".repeat(2));
  await atTerminal("--folder next");
  expect(await tollbar.json("backups")).toMatchObject({ folder: join(tollbar.home, "next"), has_passphrase: true });
});
