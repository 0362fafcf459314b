// `stored/refunds-in-format-1.sql` is a ledger that a Tollbar of format 1 wrote, in which each buyer paid $5.
//
// On 2027-01-02: Ada buys echo (call 1). Bo buys echo and search. Cy buys echo (call 4) and search.
// On 2027-01-03: Ada is given $0.10 and buys search (call 6), has call 1 refunded, buys echo, and has call 6 refunded.
// Bo's payment is refunded, and Bo is given $1. Cy's payment is refunded, then call 4 is, and Cy pays $5 again.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { BuyerView, CallView } from "../../ui/src/api/generated";
import { onLedgers } from "../support/data-folder";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";
import { booksOf } from "./books";

const CENT = 10_000;

test("a ledger of format 1 gets rows for its refunds, and its gifts cancel its debts", async () => {
  const tollbar = Tollbar.forTest();
  const stdin = readFileSync(testsPath("stored", "refunds-in-format-1.sql"), "utf8");
  await new Program("sqlite3", [join(tollbar.folder("data"), "ledger-test.db")], { stdin }).output();
  await tollbar.serve();
  const secondDay = ["--from", "2027-01-03", "--to", "2027-01-03", "--time-zone", "UTC"];

  const rows = await tollbar.json<CallView[]>("calls", ...secondDay);
  expect(rows.map((row) => [row.type, row.id, row.buyer_label, row.earned_micros / CENT]).reverse()).toEqual([
    ["call", 6, "Ada", 5],
    ["call_refund", 1, "Ada", -25],
    ["call", 7, "Ada", 25],
    ["call_refund", 6, "Ada", -5],
    ["payment_refund", null, "Bo", -40],
    ["payment_refund", null, "Cy", -40],
    ["call_refund", 4, "Cy", -25],
    ["debt_repaid", null, "Cy", 25],
    ["debt_repaid", null, "Cy", 15],
  ]);
  expect(await booksOf(tollbar).report(...secondDay)).toMatchObject({
    total: { earned_micros: -65 * CENT, refunded_micros: 65 * CENT },
    adjustments_micros: -40 * CENT,
    items: [
      { name: "search", figures: { earned_micros: 0, refunded_micros: 15 * CENT } },
      { name: "unique", figures: { offers: 1 } },
      { name: "echo", figures: { earned_micros: -25 * CENT, refunded_micros: 50 * CENT } },
    ],
  });
  expect(await tollbar.earnings()).toMatchObject({ earned_micros: 40 * CENT, debt_micros: 0 });
  expect(await tollbar.json<BuyerView[]>("buyer", "list")).toMatchObject([
    { label: "Ada", balance_micros: 485 * CENT, spent_micros: 25 * CENT },
    { label: "Bo", balance_micros: 60 * CENT, gifted_micros: 60 * CENT },
    { label: "Cy", balance_micros: 485 * CENT, spent_micros: 15 * CENT },
  ]);
  // What counts under the cap on the day of each buyer's last call.
  expect(await onLedgers(tollbar, "SELECT spent_that_day FROM current_balances ORDER BY buyer")).toContain(
    "250000\n400000\n150000\n",
  );
  expect(await tollbar.refusal("call", "refund", "1")).toContain("refunded already");
  await tollbar.run("audit");
});
