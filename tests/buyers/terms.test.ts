import { expect, test } from "vitest";
import type { BuyerView } from "../../ui/src/api/generated";
import { read } from "../stripe/support/pages";
import { payWithPlayMoney } from "../support/checkout";
import { HOUR } from "../support/clock";
import { serveAtNoon, sharedGateway } from "../support/gateway";
import { submit } from "../support/http";
import { addSearchShop, CENT, statusesOf, tally } from "../support/search-shop";
import { times } from "../support/times";

const gateway = sharedGateway();

async function shopWithBuyer(dollars = "1", tollbar = gateway()) {
  const shop = await addSearchShop(tollbar);
  await shop.setPrice("0.01");
  const buyer = await shop.newBuyer(dollars);
  const id = buyer.issued.buyer;
  return { ...shop, buyer, id, setTerms: (...words: string[]) => tollbar.run("buyer", "set", id, ...words) };
}

test("credit from the owner can be spent at once, and never counts as earned", async () => {
  const { tollbar, buyer, id } = await shopWithBuyer("0.01");
  const { earned_micros } = await tollbar.earnings();
  expect(await statusesOf(buyer, 2)).toEqual([200, 402]);
  await tollbar.run("buyer", "credit", id, "$2,50");

  expect((await buyer.call("search")).receipt?.balance_micros).toBe(249 * CENT);
  expect(await tollbar.buyer(id)).toMatchObject({ gifted_micros: 249 * CENT, spent_micros: 2 * CENT, paid_calls: 2 });
  expect(await tollbar.earnings()).toMatchObject({ earned_micros });
  await tollbar.run("audit");
});

test("a blocked buyer gets 403 with every key and can buy no credit, until unblocked", async () => {
  const { tollbar, name, buyer, id, stranger, fixture } = await shopWithBuyer("0.001");
  await tollbar.run("price", "set", name, "ping", "free");
  const second = stranger.withKey((await tollbar.json<{ key: string }>("key", "add", id)).key);
  const { payment_url } = (await buyer.call("search")).offer;
  await tollbar.run("buyer", "block", id);

  for (const caller of [buyer, second]) {
    expect([(await caller.call("search")).status, (await caller.call("ping")).status]).toEqual([403, 403]);
  }
  for (const page of [payment_url, `${tollbar.origin}/account`]) {
    const { status } = await submit(page, { rail: "test", amount: "5" }, buyer.headers);
    expect(status, page).toBeGreaterThanOrEqual(400);
  }
  expect(fixture.runs()).toEqual([]);

  await tollbar.run("buyer", "unblock", id);
  await payWithPlayMoney(payment_url);
  expect((await buyer.call("search")).receipt?.charged_micros).toBe(CENT);
});

test("a discount comes off every price, rounded up to a millionth, for that buyer alone", async () => {
  const { buyer, setTerms, setPrice, addRule, priceOf } = await shopWithBuyer();
  const charged = async (limit: number) => (await buyer.call("search", { limit })).receipt?.charged_micros;
  await addRule("0.05", "limit > 100");
  await setTerms("--discount", "20%");
  expect([await charged(5), await charged(500), await priceOf('{"limit":5}')]).toEqual([8000, 4 * CENT, CENT]);

  await setPrice("0.000001");
  await setTerms("--discount", "99");
  expect(await charged(5)).toBe(1);
  await setTerms("--discount", "none");
  expect(await charged(500)).toBe(5 * CENT);
});

test("a discounted buyer's offer and payment page show the discounted price", async () => {
  const { tollbar, stranger } = await shopWithBuyer();
  const { key } = await tollbar.createKey("Reading room", "--discount", "25");
  const { offer } = await stranger.withKey(key).call("search");

  expect([offer.price_micros, (await read(offer.payment_url)).price_micros]).toEqual([7500, 7500]);
});

test("free access costs nothing and uses no allowance, but shows nothing hidden", async () => {
  const { tollbar, buyer, id, setTerms, setPrice } = await shopWithBuyer();
  await setPrice("0.01", "--free-per-day", "1");
  await setTerms("--discount", "Free");
  expect(await statusesOf(buyer, 3)).toEqual([200, 200, 200]);
  expect((await buyer.call("browse")).error?.message).toContain("Unknown tool");

  await setTerms("--discount", "none");
  await statusesOf(buyer, 2);
  expect(await tollbar.balance(id)).toBe(99 * CENT);
});

test("of forty calls at once under a daily cap for ten, ten run", async () => {
  const { tollbar, buyer, id, setTerms, fixture } = await shopWithBuyer();
  await setTerms("--daily-cap", "$0.105");
  await statusesOf(buyer, 3, { fail: true });

  expect(tally(await times(40, () => buyer.call("search")))).toEqual({ 200: 10, 429: 30 });
  expect(fixture.runs()).toHaveLength(13);
  expect(await tollbar.buyer(id)).toMatchObject({ spent_today_micros: 10 * CENT, balance_micros: 90 * CENT });
  await setTerms("--daily-cap", "none");
  expect(await statusesOf(buyer, 1)).toEqual([200]);
});

test("a daily cap holds across a kill, leaves free calls alone, and ends at midnight UTC", async () => {
  const { tollbar, clock } = await serveAtNoon();
  const { name, buyer, setTerms } = await shopWithBuyer("1", tollbar);
  await tollbar.run("price", "set", name, "ping", "free");
  await buyer.call("search");
  await setTerms("--daily-cap", ".02");
  await buyer.call("search");
  await tollbar.restart("SIGKILL");

  // Other arguments, or it would be the free retry that follows a crash.
  const { status, headers } = await buyer.call("search", { limit: 1 });
  expect([status, Math.round(Number(headers["retry-after"]) / HOUR)]).toEqual([429, 12]);
  expect((await buyer.call("ping")).said).toBe("found");
  clock.advance(13 * HOUR);
  expect(await statusesOf(buyer, 3, { limit: 1 })).toEqual([200, 200, 429]);
});

test("a buyer's label, terms and totals outlive a kill", async () => {
  const { tollbar, buyer, id, setTerms } = await shopWithBuyer("1", (await serveAtNoon()).tollbar);
  await setTerms("--label", "Café Zoë, Ltd.", "--discount", "10", "--daily-cap", "5", "--at-once", "100");
  await buyer.call("search");
  await tollbar.run("buyer", "block", "Café Zoë, Ltd.");
  const before = await tollbar.buyer(id);
  await tollbar.restart("SIGKILL");

  expect(before).toMatchObject({ blocked: true, discount_percent: 10, daily_cap_micros: 5e6, spent_micros: 9000 });
  expect(await tollbar.json<BuyerView[]>("buyer", "list")).toEqual([before]);
  expect((await buyer.call("search")).status).toBe(403);
});

test("a buyer's history holds their own calls and payments, newest first", async () => {
  const { tollbar, name, buyer, id, newBuyer } = await shopWithBuyer("0.01");
  await (await newBuyer()).call("search");
  const first = await buyer.call("search");
  await payWithPlayMoney((await buyer.call("search")).offer.payment_url, "3");
  const second = await buyer.call("search");

  expect(await tollbar.history(id)).toMatchObject({
    calls: [
      { id: second.receipt?.call_id, server: name, name: "search", paid_by: "Credit", earned_micros: CENT },
      { id: first.receipt?.call_id, paid_by: "Gifted credit", earned_micros: 0 },
    ],
    payments: [{ rail: "test", credited_micros: 300 * CENT }],
  });
});

test("terms that make no sense are refused, and change nothing", async () => {
  const { tollbar, id, newBuyer } = await shopWithBuyer();
  await newBuyer();
  const before = await tollbar.buyer(id);
  const wrong = ["--discount=101", "--discount=-5", "--discount=12.5", "--discount=half", "--daily-cap=lots"];
  for (const option of [...wrong, "--daily-cap=-1", "--at-once=63", "--free-per-minute=many"]) {
    await tollbar.refusal("buyer", "set", id, "--label", "Changed", option);
  }
  for (const amount of ["0", "1,000", "five"]) await tollbar.refusal("buyer", "credit", id, amount);

  expect(await tollbar.refusal("buyer", "block", "nobody")).toContain("nobody");
  // Several buyers have this label.
  await tollbar.refusal("buyer", "block", "buyer");
  expect(await tollbar.buyer(id)).toEqual(before);
});
