import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Program } from "../support/program";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { backUp, damageTable, editJson, fingerprint, refusedRestore, repacked, restore, testLedger } from "./support";

/** A shop that has sold a call, made a backup and ended. */
async function closedShop() {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer();
  await buyer.call("echo");
  const { path } = await backUp(tollbar);
  await tollbar.owner.end("SIGTERM");
  return { tollbar, buyer, path };
}

test("a damaged, cut-short or foreign file changes nothing", async () => {
  const { tollbar, path } = await closedShop();
  const [whole, before] = [readFileSync(path), fingerprint(tollbar)];
  const flipped = (at: number) => whole.map((byte, index) => (index === at ? byte ^ 1 : byte));
  const files = {
    "a bit in the manifest": flipped(600),
    "a bit in a ledger": flipped(whole.length >> 1),
    "a bit in the hash": flipped(whole.length - 1),
    "half of it": whole.subarray(0, whole.length >> 1),
    "a tar with no hash": whole.subarray(0, -32),
    "a line added": Buffer.concat([whole, Buffer.from("\n")]),
    empty: "",
    text: "These are the minutes of a meeting, and no backup.",
    "a ledger": readFileSync(testLedger(tollbar)),
  };
  for (const [name, bytes] of Object.entries(files)) {
    writeFileSync(join(tollbar.home, name), bytes);
    expect(await refusedRestore(tollbar, name), name).toContain("not a Tollbar backup, or is damaged or cut short");
  }
  expect(await refusedRestore(tollbar, "absent.tar")).toContain("absent.tar");
  expect(await refusedRestore(tollbar, tollbar.home)).toContain(tollbar.home);
  expect(fingerprint(tollbar)).toEqual(before);
});

test("a whole file that is newer, lacks a part or fails its audit changes nothing", async () => {
  const { tollbar, path } = await closedShop();
  const before = fingerprint(tollbar);
  const sql = (folder: string, text: string) => new Program("sqlite3", [join(folder, "ledger-test.db"), text]).output();
  const faults: [string, (folder: string) => unknown][] = [
    ["newer Tollbar", (folder) => editJson(join(folder, "backup.json"), { format: 99 })],
    ["newer Tollbar", (folder) => editJson(join(folder, "settings.json"), { format: 99 })],
    ["lacks", (folder) => rmSync(join(folder, "settings.json"))],
    ["fails its audit", (folder) => sql(folder, "DELETE FROM new_balances")],
    ["fails its audit", (folder) => damageTable(join(folder, "ledger-test.db"), "entries")],
    ["ledger", (folder) => rmSync(join(folder, "ledger-live.db"))],
  ];
  for (const [reason, change] of faults) {
    expect(await refusedRestore(tollbar, await repacked(tollbar, path, change))).toContain(reason);
  }
  expect(fingerprint(tollbar)).toEqual(before);

  expect(await restore(Tollbar.forTest(), await repacked(tollbar, path, () => {}))).toMatchObject({ kept_at: null });
});

test("a restore is refused while Tollbar is serving", async () => {
  const { tollbar, newBuyer } = await openShop();
  const { path } = await backUp(tollbar);

  expect(await refusedRestore(tollbar, path)).toContain("Quit it");
  expect((await (await newBuyer()).call("echo")).said).toBe("hello");
});

test.for<[string, (ledger: string) => void]>([
  ["missing", (ledger) => rmSync(ledger)],
  ["empty", (ledger) => writeFileSync(ledger, "")],
  ["overwritten", (ledger) => writeFileSync(ledger, Buffer.alloc(8192, "junk"))],
  ["cut short", (ledger) => writeFileSync(ledger, readFileSync(ledger).subarray(0, 5000))],
])("a ledger that is %s is never made anew, and the message names the latest backup", async ([, ruin]) => {
  const { tollbar, buyer, path } = await closedShop();
  const ledger = testLedger(tollbar);
  const contents = () => (existsSync(ledger) ? readFileSync(ledger, "hex") : null);
  ruin(ledger);
  const ruined = contents();

  expect(await tollbar.refusal("serve", "--port", "0")).toContain(path);
  expect(await tollbar.refusal("earnings")).toContain(path);
  expect(contents()).toBe(ruined);

  await restore(tollbar, path);
  expect(await buyer.callsCharged()).toBe(1);
});

test("a lost ledger is noticed after the last server has been removed", async () => {
  const { tollbar, path } = await closedShop();
  await tollbar.run("server", "remove", "shop");
  rmSync(testLedger(tollbar));

  expect(await tollbar.refusal("buyer", "list")).toContain(path);
});
