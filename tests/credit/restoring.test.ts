import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { backUp, damageTable, restore, testLedger } from "../backups/support";
import { refundOf } from "../support/provider";
import type { Tollbar } from "../support/tollbar";
import { DOLLAR, paidShop } from "./support";

async function restoreAfter(harm: (ledger: string) => unknown, tollbar: Tollbar, path: string): Promise<void> {
  await tollbar.owner.end("SIGTERM");
  await harm(testLedger(tollbar));
  await restore(tollbar, path);
  await tollbar.serve();
  await tollbar.run("resume");
}

test("moves from before and after a backup each count once when a damaged ledger is restored", async () => {
  const { tollbar, provider, payment, first, newChat, accountOf, balances } = await paidShop();
  const before = await newChat();
  const { path } = await backUp(tollbar);
  const after = await newChat();
  await restoreAfter((ledger) => damageTable(ledger, "entries"), tollbar, path);

  expect(await balances(first, before, after)).toEqual([3 * DOLLAR, DOLLAR, DOLLAR]);
  await tollbar.run("buyer", "block", (await accountOf(first)).buyer);
  expect((await after.call("echo")).status).toBe(403);
  await provider.report(refundOf(payment, 5 * DOLLAR));
  expect(await balances(first, before, after)).toEqual([0, 0, 0]);
  await tollbar.run("audit");
});

test("a recovered key that a restore forgot gathers its credit once, and not again after each restart", async () => {
  const { tollbar, person, newChat, balances, recover } = await paidShop();
  const { path } = await backUp(tollbar);
  const recovered = await recover(await person.recoveryCode());
  await restoreAfter(rmSync, tollbar, path);
  expect((await recovered.call("echo")).status).toBe(200);

  const chat = await newChat();
  await tollbar.restart();
  await recovered.call("echo");
  expect(await balances(chat)).toEqual([DOLLAR]);
});
