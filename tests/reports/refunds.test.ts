import { expect, test } from "vitest";
import type { BuyerReport, BuyerView, CallView } from "../../ui/src/api/generated";
import { DAY, serveAtNoon } from "../support/gateway";
import { Provider, refundOf } from "../support/provider";
import { addShop } from "../support/shop";
import { booksOf, sum } from "./books";

const CENT = 10_000;

/** A buyer who has paid $5, at a shop where `echo` costs $0.25 and `search` $0.15. */
async function paidBuyer() {
  const { tollbar, clock } = await serveAtNoon();
  const shop = await addShop(tollbar, "shop");
  await tollbar.run("price", "set", "shop", "echo", "0.25");
  await tollbar.run("price", "set", "shop", "search", "0.15");
  const provider = await Provider.connect(tollbar);
  const caller = await shop.newProspect();
  const payment = await provider.collect(caller.paymentUrl, "5");
  await provider.report(payment, clock.now());
  const [{ id }] = await tollbar.json<[BuyerView]>("buyer", "list");
  return {
    tollbar,
    clock,
    caller,
    id,
    ...booksOf(tollbar),
    today: () => clock.now().toISOString().slice(0, 10),
    buy: async (tool: string) => `${(await caller.call(tool)).receipt?.call_id}`,
    status: async (tool: string) => (await caller.call(tool)).status,
    takeBack: (cents: number) => provider.report(refundOf(payment, cents * CENT), clock.now()),
  };
}

test("a refunded call no longer counts under the daily cap, also after a restart", async () => {
  const { tollbar, id, buy, status } = await paidBuyer();
  await tollbar.run("buyer", "set", id, "--daily-cap", "0.50");
  const [first, second] = [await buy("echo"), await buy("echo")];
  expect(await status("echo")).toBe(429);

  await tollbar.run("call", "refund", first);
  expect([await status("echo"), await status("echo")]).toEqual([200, 429]);
  await tollbar.run("call", "refund", second);
  await tollbar.restart();
  expect(await tollbar.buyer(id)).toMatchObject({ spent_today_micros: 25 * CENT, spent_micros: 25 * CENT });
  expect([await status("echo"), await status("echo")]).toEqual([200, 429]);
  await tollbar.run("audit");
});

test("refunding an earlier day's call makes no room under today's cap", async () => {
  const { tollbar, clock, id, buy, status } = await paidBuyer();
  await tollbar.run("buyer", "set", id, "--daily-cap", "0.50");
  const [first, second] = [await buy("echo"), await buy("echo")];
  clock.advance(DAY);

  await tollbar.run("call", "refund", first);
  expect([await status("echo"), await status("echo")]).toEqual([200, 200]);
  await tollbar.run("call", "refund", second);
  expect(await status("search")).toBe(429);
  expect(await tollbar.buyer(id)).toMatchObject({ spent_today_micros: 50 * CENT, spent_micros: 50 * CENT });
});

test("a call's refund has its own row, so the list, the file and each breakdown add up to Earned", async () => {
  const { tollbar, id, buy, report, json } = await paidBuyer();
  const refunded = await buy("echo");
  for (const tool of ["echo", "search", "search"]) await buy(tool);
  await tollbar.run("call", "refund", refunded);

  const { total, items, servers } = await report();
  const { buyers } = await tollbar.json<BuyerReport>("earnings", "--by", "buyer");
  const lists = [await json("calls"), await tollbar.json<CallView[]>("calls"), (await tollbar.history(id)).calls];
  for (const rows of [...lists, buyers, items.map((own) => own.figures), servers.map((own) => own.figures), [total]]) {
    expect(sum<{ earned_micros?: unknown }>(rows, (row) => row.earned_micros)).toBe(55 * CENT);
  }
  for (const [refund] of lists) {
    expect(refund).toMatchObject({ type: "call_refund", name: "echo", refunded_micros: 25 * CENT, charged_micros: 0 });
  }
  expect(await tollbar.earnings()).toMatchObject({ charged_micros: 80 * CENT, refunded_micros: 25 * CENT });
  expect(await tollbar.run("calls", "--limit", "1")).toMatch(/shop\/echo .* -\$0\.25 +Refund of \$0\.25/);
});

test("the feed marks a refunded call and gives the refund a row of its own, also after a restart", async () => {
  const { tollbar, buy } = await paidBuyer();
  const refunded = await buy("echo");
  await buy("search");
  await tollbar.run("call", "refund", refunded);

  await buy("search");

  const [listed] = (await tollbar.json<CallView[]>("calls")).filter(({ type }) => type === "call_refund");
  const rows = [
    { outcome: "paid", name: "echo", refunded_at_ms: listed?.at_ms },
    { outcome: "paid", name: "search", refunded_at_ms: null },
    { outcome: "refund", name: "echo", at_ms: listed?.at_ms, call_id: Number(refunded), amount_micros: -25 * CENT },
    { outcome: "paid", name: "search", refunded_at_ms: null },
  ];
  expect(await tollbar.run("feed", "--once")).toMatch(
    / refunded .*shop\/echo.*\n.* paid .*shop\/search.*\n.* refund +-\$0\.25 .*shop\/echo +call 1\n/,
  );
  expect((await tollbar.feed()).slice(-4)).toMatchObject(rows);
  await tollbar.refusal("call", "refund", refunded);
  expect((await tollbar.feed()).slice(-4)).toMatchObject(rows);
  await tollbar.restart();
  expect(await tollbar.feed()).toMatchObject(rows);
});

test("a day with only a refund has that refund, under its tool and its buyer", async () => {
  const { tollbar, clock, id, today, buy, report, json } = await paidBuyer();
  const call = await buy("echo");
  const saleDay = today();
  clock.advance(DAY);
  await tollbar.run("call", "refund", call);
  const days = ["--from", today(), "--time-zone", "UTC"];
  const figures = { paid_calls: 0, refunded_micros: 25 * CENT, earned_micros: -25 * CENT };

  expect(await json("calls", ...days)).toMatchObject([
    { type: "call_refund", call_id: Number(call), time: expect.stringContaining(today()) },
  ]);
  expect(await report(...days)).toMatchObject({ total: figures, items: [{ name: "echo", figures }] });
  expect(await tollbar.json("earnings", "--by", "buyer", ...days)).toMatchObject({
    buyers: [{ buyer: id, ...figures }],
  });
  expect(await json("statement", ...days)).toMatchObject([figures, { name: "shop/echo", ...figures }]);
  expect((await report("--to", saleDay, "--time-zone", "UTC")).total.earned_micros).toBe(25 * CENT);
});

test("the refund of a partly spent payment is one row of payments, and its spent part is a row of calls", async () => {
  const { tollbar, buy, takeBack, json } = await paidBuyer();
  await buy("echo");
  await takeBack(500);

  expect((await json("payments")).map((row) => row.amount_micros)).toEqual([-500 * CENT, 500 * CENT]);
  expect(await json("calls")).toMatchObject([
    { type: "payment_refund", call_id: null, earned_micros: -25 * CENT },
    { type: "call", earned_micros: 25 * CENT },
  ]);
  expect(await tollbar.run("earnings", "--by", "tool")).toContain("-$0.25 is in no row below");
});

test.for([
  { when: "after", cents: 100, owed: 0, gifted: 60 },
  { when: "before", cents: 100, owed: 0, gifted: 60 },
  { when: "after", cents: 30, owed: 10, gifted: 0 },
])("a gift of $cents cents, given $when a debt of 40, leaves $owed owed", async ({ when, cents, owed, gifted }) => {
  const { tollbar, id, buy, status, takeBack } = await paidBuyer();
  for (const tool of ["echo", "search"]) await buy(tool);
  const give = () => tollbar.run("buyer", "credit", id, `${cents / 100}`);
  if (when === "before") await give();
  await takeBack(500);
  if (when === "after") await give();

  expect(await tollbar.earnings()).toMatchObject({ debt_micros: owed * CENT, earned_micros: 0 });
  expect(await tollbar.buyer(id)).toMatchObject({
    balance_micros: (gifted - owed) * CENT,
    gifted_micros: gifted * CENT,
  });
  expect(await status("search")).toBe(owed > 0 ? 402 : 200);
  await tollbar.run("audit");
});

test("a renamed buyer's payments bear the name", async () => {
  const { tollbar, id } = await paidBuyer();
  await tollbar.run("buyer", "set", id, "--label", "Acme");

  expect(await tollbar.json("payment", "list")).toMatchObject([{ buyer: id, buyer_label: "Acme" }]);
  expect(await tollbar.run("payment", "list")).toContain("Acme");
});
