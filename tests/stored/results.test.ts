// `results-in-format-1` is a data folder of the first release, which masked no results. It sold the tool `plain` of
// fixtures/leaky.js twice under an idempotency key: as call 1 for credit, and as call 2 to a wallet that had a key.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { ANY_OF_THE_KEY } from "../support/leaky-shop";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { customersOf } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { paying } from "../wallets/support/payment";

const read = (name: string) => readFileSync(testsPath("stored", "results-in-format-1", name), "utf8");

test("the results that the first release stored, for credit and for wallets, are replayed free and masked", async () => {
  const tollbar = Tollbar.forTest();
  const folder = tollbar.folder("data");
  const settings = read("settings.json")
    .replace("NODE", process.execPath)
    .replace("LEAKY", testsPath("fixtures/leaky.js"));
  writeFileSync(join(folder, "settings.json"), settings);
  writeFileSync(join(folder, "secrets.json"), read("secrets.json"));
  const renewals = ["retries", "settlement_results"].map((table) => `UPDATE ${table} SET expires_at_ms = 1 << 60;`);
  const stdin = [read("ledger-test.sql"), ...renewals].join("\n");
  await new Program("sqlite3", [join(folder, "ledger-test.db")], { stdin }).output();
  const live = readFileSync(testsPath("stored", "format-1", "ledger-live.sql"), "utf8");
  await new Program("sqlite3", [join(folder, "ledger-live.db")], { stdin: live }).output();
  await tollbar.serve();

  const { onCredit, byWallet, payment } = JSON.parse(read("callers.json"));
  const { stranger } = customersOf(tollbar, "shop");
  const callers = [stranger.with(onCredit), stranger.with(byWallet), paying(stranger, payment)];
  const replies = await Promise.all(callers.map((caller) => caller.call("plain")));
  expect(replies.map(({ receipt }) => [Number(receipt?.call_id), receipt?.charged_micros])).toEqual([
    [1, 0],
    [2, 0],
    [2, 0],
  ]);
  for (const { said, text } of replies) {
    expect(said).toContain("401 for https://api.example.com");
    expect(text).not.toMatch(ANY_OF_THE_KEY);
  }
  expect(filesHolding(tollbar, "401 for").filter((file) => file.includes("format-"))).toEqual([]);
  await tollbar.run("audit");
});
