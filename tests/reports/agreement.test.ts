import { expect, test } from "vitest";
import type { BuyerReport, CallView } from "../../ui/src/api/generated";
import { serveAtNoon } from "../support/gateway";
import { Provider, refundOf } from "../support/provider";
import { addShop, openShop, PRICE } from "../support/shop";
import { DOLLAR, startWalletWorld } from "../wallets/support/rail";
import { booksOf, comparable, sum } from "./books";

/** Four paid calls: three on paid-for credit, of which one is refunded, and one on a gift. */
async function trade() {
  const { tollbar, clock } = await serveAtNoon();
  const [shop, annex] = [await addShop(tollbar, "shop"), await addShop(tollbar, "annex")];
  await tollbar.run("price", "set", "annex", "search", "0.25", "--cost", "0.0001");
  await tollbar.run("price", "set", "shop", "unique", "free");
  const provider = await Provider.connect(tollbar);
  const [customer, guest] = [await shop.newProspect(), await shop.newBuyer()];
  const payment = await provider.collect(customer.paymentUrl, "5");
  await provider.report(payment, clock.now());

  const refunded = (await customer.call("echo")).receipt?.call_id;
  for (const tool of ["echo", "fail", "unique"]) await customer.call(tool);
  await customer.at(annex.stranger.url).call("search");
  await guest.call("echo");
  await tollbar.run("call", "refund", `${refunded}`);
  await provider.report(refundOf(payment, 2 * DOLLAR), clock.now());
  return { tollbar, guest, refunded };
}

test("totals, breakdowns, calls and exports agree with what was bought", async () => {
  const { tollbar, guest, refunded } = await trade();
  const { report, json, csv } = booksOf(tollbar);
  const [charged, earned, received] = [280_000, 260_000, 3 * DOLLAR];
  const money = { received_micros: received, profit_micros: earned - 100 };
  const sales = { paid_calls: 4, charged_micros: charged, earned_micros: earned, cost_micros: 100 };

  expect(await tollbar.earnings()).toMatchObject({ ...sales, ...money, unspent_micros: received - earned });
  const { servers, items, buckets, ...whole } = await report();
  expect(whole).toMatchObject({
    ...money,
    total: { ...sales, free_calls: 1, failed_calls: 1, offers: 1, payments: 1 },
    adjustments_micros: 0,
    rails: [{ rail: "custom", payments: 1, received_micros: received, refunded_micros: 2 * DOLLAR }],
  });
  expect(servers).toMatchObject([
    { server: "annex", figures: { earned_micros: 250_000 } },
    { server: "shop", figures: { earned_micros: PRICE, charged_micros: 3 * PRICE, refunded_micros: PRICE } },
  ]);
  expect(sum(items, ({ figures }) => figures.earned_micros)).toBe(earned);
  expect(sum(buckets, ({ figures }) => figures.earned_micros)).toBe(earned);
  expect((await tollbar.json<BuyerReport>("earnings", "--by", "buyer")).buyers).toMatchObject([
    { paid_calls: 3, earned_micros: earned },
    { buyer: guest.issued.buyer, paid_calls: 1, charged_micros: PRICE, earned_micros: 0 },
  ]);

  const calls = await json("calls");
  expect(calls.map((call) => call.call_id)).toEqual((await tollbar.json<CallView[]>("calls")).map(({ id }) => id));
  expect(sum(calls, (call) => call.charged_micros)).toBe(charged);
  expect(sum(calls, (call) => call.earned_micros)).toBe(earned);
  expect(sum(calls, (call) => (call.refunded ? 0 : call.earned_micros))).toBe(earned);
  expect(calls.filter((call) => call.refunded)).toMatchObject([
    { type: "call_refund", call_id: refunded },
    { type: "call", call_id: refunded },
  ]);
  expect(await json("payments")).toMatchObject([
    { kind: "refund", rail: "custom", amount_micros: -2 * DOLLAR },
    { kind: "payment", rail: "custom", amount_micros: 5 * DOLLAR },
  ]);
  expect(await json("statement")).toMatchObject([
    { line: "total", ...sales, ...money, unspent_at_start_micros: 0, unspent_at_end_micros: received - earned },
    { line: "tool", name: "annex/search", earned_micros: 250_000 },
    { line: "tool", name: "shop/echo", earned_micros: PRICE, refunded_micros: PRICE },
    { line: "rail", name: "custom", received_micros: received },
  ]);
  for (const subject of ["calls", "payments", "statement"] as const) {
    expect((await csv(subject)).map(comparable)).toEqual((await json(subject)).map(comparable));
  }
});

test("each printed breakdown shows its rows", async () => {
  const { tollbar } = await trade();
  const rows = {
    time: /\$0\.26 +\$0\.0001 +4 +1 +1 +1 +1/,
    server: /^annex +\$0\.25 /m,
    tool: /^shop\/echo +\$0\.01 +\$0\.00 +3 /m,
    buyer: / buyer +\$0\.00 +\$0\.01 /,
    rail: /^custom +1 +\$3\.00 +\$2\.00 /m,
  };

  for (const [by, row] of Object.entries(rows)) expect(await tollbar.run("earnings", "--by", by)).toMatch(row);
  expect(await tollbar.run("earnings", "--by", "tool")).toContain("after refunding calls for $0.01");
});

test("calls and their export narrow alike by server, tool and buyer, and outlive their server", async () => {
  const { tollbar, guest } = await trade();
  await tollbar.run("server", "remove", "annex");
  const counts = {
    "--server annex": 1,
    "--server shop --tool echo": 4,
    [`--buyer ${guest.issued.buyer}`]: 1,
    "--live": 0,
  };

  for (const [flags, count] of Object.entries(counts)) {
    expect(await tollbar.json("calls", ...flags.split(" ")), flags).toHaveLength(count);
    expect(await booksOf(tollbar).json("calls", ...flags.split(" ")), flags).toHaveLength(count);
  }
  expect(await tollbar.json("calls", "--limit", "2")).toHaveLength(2);
  expect(await tollbar.refusal("export", "payments", "--buyer", guest.issued.buyer)).toContain(
    "Only an export of calls",
  );
});

test("a wallet's sale is both a call and a payment, which names its transaction", async () => {
  const [{ tollbar, stranger }, world] = await Promise.all([openShop(), startWalletWorld()]);
  const [payer] = await Promise.all([world.newPayer(), world.addRail(tollbar).output()]);
  const { transaction } = JSON.parse(atob(`${(await payer.buy(stranger, "echo")).headers["payment-response"]}`));
  const { report, json } = booksOf(tollbar);

  expect(await report()).toMatchObject({
    total: { earned_micros: PRICE, offers: 1, payments: 1 },
    rails: [{ rail: "wallet", payments: 1, received_micros: PRICE }],
  });
  expect(await json("calls")).toMatchObject([{ paid_by: "x402", earned_micros: PRICE }]);
  expect(await json("payments")).toMatchObject([{ kind: "wallet_call", reference: transaction, amount_micros: PRICE }]);
  expect((await json("statement"))[0]).toMatchObject({ received_micros: PRICE, unspent_at_end_micros: 0 });
});
