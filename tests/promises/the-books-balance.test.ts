import { expect, test } from "vitest";
import { onLedgers } from "../support/data-folder";
import { Provider, refundOf } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { times } from "../support/times";

/** $5 paid and $2 of it refunded, three calls on that, two on gifted credit, and one that failed. */
async function aDaysTrade() {
  const { tollbar, newBuyer, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar);
  const [payer, guest] = [await newProspect(), await newBuyer()];
  const payment = await provider.pay(payer.paymentUrl, "5");
  await Promise.all([times(3, () => payer.call("echo")), times(2, () => guest.call("search")), payer.call("fail")]);
  await provider.report(refundOf(payment, 2_000_000));
  return tollbar;
}

const totals = {
  paid_calls: 5,
  charged_micros: 5 * PRICE,
  earned_micros: 3 * PRICE,
  received_micros: 3_000_000,
  unspent_micros: 3_000_000 - 3 * PRICE,
  pending_micros: 0,
};

test("the books balance: after payments, gifts, sales, failures and refunds", async () => {
  const tollbar = await aDaysTrade();

  expect(await tollbar.earnings()).toMatchObject(totals);
  expect(await tollbar.json("audit")).toMatchObject({ balanced: true, problems: [] });
});

test.for(["SIGTERM", "SIGKILL"] as const)("the books balance: a restart by %s changes no total", async (signal) => {
  const tollbar = await aDaysTrade();
  const buyers = await tollbar.json("buyer", "list");
  await tollbar.restart(signal);

  expect(await tollbar.earnings()).toMatchObject(totals);
  expect(await tollbar.json("buyer", "list")).toEqual(buyers);
  await tollbar.run("audit");
});

test("the books balance: audit fails when the balances no longer follow from the entries", async () => {
  const tollbar = await aDaysTrade();
  await tollbar.owner.end("SIGTERM");
  await onLedgers(tollbar, "DELETE FROM new_balances");

  const audit = await tollbar.attempt("--json", "audit");
  expect(audit.code).not.toBe(0);
  expect(JSON.parse(audit.stdout).balanced).toBe(false);
});
