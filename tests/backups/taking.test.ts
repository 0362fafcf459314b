import { mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import type { BackupMade, CallView } from "../../ui/src/api/generated";
import { inspect, openProtocolShop } from "../protocol/shop";
import { dataFiles } from "../support/data-folder";
import { openShop, PRICE } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { backUp, modeOf, PASSPHRASE, restore, takeOver } from "./support";

test("a backup taken under load restores elsewhere, passes audit, and has every call answered before it", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("1000");
  const answered: (number | undefined)[] = [];
  let isLoaded = true;
  const load = times(8, async () => {
    while (isLoaded) answered.push((await buyer.call("echo")).receipt?.call_id);
  });
  await until("the load is under way", () => answered.length > 100);
  const before = [...answered];
  const { path } = await backUp(tollbar).finally(() => {
    isLoaded = false;
  });
  await load;
  expect(answered).not.toContain(undefined);

  const elsewhere = Tollbar.forTest();
  await restore(elsewhere, path);
  expect(await elsewhere.json("audit")).toMatchObject({ balanced: true });
  const exported = await elsewhere.json<CallView[]>("export", "calls");
  expect(exported.length).toBeGreaterThanOrEqual(before.length);
  const newest = await elsewhere.json<CallView[]>("calls", "--limit", "1");
  expect(newest[0]?.id).toBeGreaterThanOrEqual(Math.max(...before.map(Number)));
  expect(await elsewhere.balance(buyer.issued.buyer)).toBe(1000e6 - exported.length * PRICE);
});

test("a backup, and all that it restores, is its owner's alone whatever the umask", async () => {
  const { tollbar } = await openShop();
  const lax = ["sh", "-c", 'umask 0; exec "$@"', "sh"];
  await tollbar.owner.end("SIGTERM");
  await tollbar.start(["backup", "new/copy.tar"], {}, lax).output();
  const path = join(tollbar.home, "new/copy.tar");
  expect([modeOf(path), modeOf(dirname(path))]).toEqual([0o600, 0o700]);

  const elsewhere = Tollbar.forTest();
  await elsewhere.start(["restore", path], {}, lax).output();
  const restored = dataFiles(elsewhere);
  expect(restored.map((file) => basename(file))).toContain("ledger-live.db");
  expect([...restored, ...restored.map(dirname)].filter((file) => modeOf(file) & 0o077)).toEqual([]);
});

test("a backup into a folder that exists leaves that folder's mode alone", async () => {
  const { tollbar } = await openShop();
  const shared = join(tollbar.scratch, "shared");
  mkdirSync(shared, { mode: 0o750 });
  await tollbar.run("backup", join(shared, "copy.tar"));

  expect([modeOf(shared), readdirSync(shared)]).toEqual([0o750, ["copy.tar"]]);
});

test("buyers' folders come along, and a link in one stays a link", async () => {
  const flags = ["--isolation", "per-buyer", "--env", "NOTES_FILE={buyer_dir}/notes"];
  const { tollbar, newBuyer } = await openProtocolShop({ flags });
  const buyer = await newBuyer();
  await inspect(buyer, { note: "kept" });
  const folderIn = (owner: Tollbar) => dirname(dataFiles(owner).find((path) => basename(path) === "notes") ?? "");
  const [outside, longName] = [join(tollbar.home, "diary"), `${"é".repeat(100)} a.txt`];
  writeFileSync(outside, "not the buyer's business");
  symlinkSync(outside, join(folderIn(tollbar), "link"));
  writeFileSync(join(folderIn(tollbar), longName), "long", { mode: 0o400 });

  const { path } = await backUp(tollbar, { passphrase: PASSPHRASE });
  expect(readFileSync(path).includes("not the buyer's business")).toBe(false);
  const { target } = await takeOver(tollbar, path, PASSPHRASE);
  await target.run("resume");

  expect(readlinkSync(join(folderIn(target), "link"))).toBe(outside);
  expect(readFileSync(join(folderIn(target), longName), "utf8")).toBe("long");
  expect(await inspect(buyer)).toMatchObject({ onFile: "kept" });
});

test("a backup never overwrites a file, and backups made at once get names of their own", async () => {
  const { tollbar } = await openShop();
  writeFileSync(join(tollbar.home, "taken"), "mine");
  expect(await tollbar.refusal("backup", "taken")).toContain("exists already");
  expect(readFileSync(join(tollbar.home, "taken"), "utf8")).toBe("mine");

  const made = await times(3, () => tollbar.json<BackupMade>("backup"));
  expect(new Set(made.map(({ path }) => path)).size).toBe(3);
});
