import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Status } from "../../ui/src/api/generated";
import { backUp, damageTable, fingerprint, testLedger } from "../backups/support";
import { onLedgers } from "../support/data-folder";
import { Disk } from "../support/disk";
import { send } from "../support/http";
import { openShop } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";

const problemOf = async (tollbar: Tollbar) => (await tollbar.json<Status>("status")).ledger_problem;

async function closedShop() {
  const { tollbar, newBuyer, fixture } = await openShop();
  const buyer = await newBuyer();
  await buyer.call("echo");
  const { path: backup } = await backUp(tollbar);
  await tollbar.owner.end("SIGTERM");
  return { tollbar, buyer, backup, fixture };
}

test("a full disk stops paid calls, tells the owner, and selling resumes by itself", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const { newBuyer, fixture } = await openShop({ tollbar });
  const buyer = await newBuyer();
  await disk.fill();

  const refused = await times(10, (index) => buyer.call("echo", { text: `unrecorded ${index}` }));
  expect(refused.map(({ status, text }) => [status, text.includes("unrecorded")])).toEqual(
    Array(10).fill([503, false]),
  );
  const runs = fixture.runs().length;
  expect((await buyer.call("echo")).error?.message).toMatch(/not charged|nothing was charged/i);
  expect(fixture.runs()).toHaveLength(runs);
  expect((await problemOf(tollbar))?.next_step).toContain("has room");
  expect(await send(`${tollbar.origin}/health`)).toMatchObject({ status: 503, text: '{"status":"ledger_failing"}' });

  await disk.free();
  expect((await buyer.call("echo")).receipt).toBeDefined();
  expect(await buyer.callsCharged()).toBe(1);
  expect(tollbar.owner.stderr.match(/No paid call runs/g)).toHaveLength(1);
  await tollbar.run("audit");
});

test("a read-only data folder is named, and is left as it was", async () => {
  const { tollbar, buyer } = await closedShop();
  const before = fingerprint(tollbar);
  const setModes = (folder: number, file: number) => {
    for (const entry of readdirSync(tollbar.dataDir, { withFileTypes: true })) {
      if (entry.isFile()) chmodSync(join(tollbar.dataDir, entry.name), file);
    }
    chmodSync(tollbar.dataDir, folder);
  };
  setModes(0o500, 0o400);
  // Modes do not hold root back until it gives up this capability.
  const launcher = process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
  const { code, stderr } = await tollbar.start(["serve", "--port", "0"], {}, launcher).ended;
  setModes(0o700, 0o600);

  expect([code, stderr]).toEqual([1, expect.stringMatching(`${tollbar.dataDir}.*Permission denied`)]);
  expect(fingerprint(tollbar)).toEqual(before);
  await tollbar.serve();
  expect((await buyer.call("echo")).receipt).toBeDefined();
});

test.for(["balances", "keys", "calls", "entries", "rollups"])(
  "a ledger whose table of %s is damaged sells nothing, and the message names the latest backup",
  async (table) => {
    const { tollbar, buyer, backup } = await closedShop();
    await damageTable(testLedger(tollbar), table);

    // Damage shows when its page is first read, which is at the start or in the first sale.
    const told = await tollbar.serve().then(
      async () => {
        expect(await buyer.call("echo")).toMatchObject({ status: 503, result: undefined });
        return (await problemOf(tollbar))?.next_step;
      },
      () => tollbar.owner.stderr,
    );
    expect(told).toContain(backup);
  },
);

test("a ledger from a newer Tollbar is left as it is", async () => {
  const { tollbar } = await closedShop();
  await onLedgers(tollbar, "PRAGMA user_version = 999");
  const before = fingerprint(tollbar);

  expect(await tollbar.refusal("serve", "--port", "0")).toContain("written by a newer Tollbar");
  expect(fingerprint(tollbar)["ledger-test.db"]).toBe(before["ledger-test.db"]);
});
