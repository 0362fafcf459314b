// Cases that other products got wrong, all with "free when limit is at most 10, otherwise $0.02".

import { expect, test } from "vitest";
import { sharedGateway } from "../support/gateway";
import { schemaOf } from "../support/listed-fixture";
import { addSearchShop, CENT, REFUSED, statusesOf } from "../support/search-shop";

const gateway = sharedGateway();

async function freeUpToTen(limit: object = {}) {
  const shop = await addSearchShop(gateway(), { schema: schemaOf({ limit: { type: "number", ...limit } }) });
  await shop.setPrice("$0.02");
  await shop.setPrice("free", "--when", "limit <= 10");
  return shop;
}

test("limit 10, 11, 1e3, 10.5: free, then $0.02 three times", async () => {
  const { expectPrices, fixture } = await freeUpToTen();
  await expectPrices({
    '{"limit":10}': 0,
    '{"limit":11}': 2 * CENT,
    '{"limit":1e3}': 2 * CENT,
    '{"limit":10.5}': 2 * CENT,
  });

  expect(fixture.runs()).toMatchObject([{ arguments: { limit: 10 } }]);
});

test("limit absent, with a schema default of 100; absent, with none: $0.02 both times", async () => {
  for (const shop of [await freeUpToTen({ default: 100 }), await freeUpToTen()]) {
    expect(await shop.priceOf("{}")).toBe(2 * CENT);
    expect((await shop.stranger.request("tools/call", { name: "search" })).offer.price_micros).toBe(2 * CENT);
  }
});

test('limit "500"; limit twice; limit 1 beside Limit 500: refused', async () => {
  const { expectPrices, fixture } = await freeUpToTen();
  await expectPrices({
    '{"limit":"500"}': REFUSED,
    '{"limit":1,"limit":500}': REFUSED,
    '{"limit":500,"limit":1}': REFUSED,
    '{"limit":1,"Limit":500}': REFUSED,
  });

  expect(fixture.runs()).toEqual([]);
});

test("the allowance used up, then a new key or a new connection: still a 402", async () => {
  const { setPrice, stranger } = await freeUpToTen();
  await setPrice("0.02", "--free-per-day", "2");
  const heavy = { limit: 50 };
  expect(await statusesOf(stranger, 2, heavy)).toEqual([200, 200]);
  const { key } = (await stranger.call("search", heavy)).offer;

  for (const again of [stranger, stranger.withKey(key), await stranger.session()]) {
    expect((await again.call("search", heavy)).offer.price_micros).toBe(2 * CENT);
  }
});

test("the price changes while a call runs: the call is charged what it was quoted", async () => {
  const { setPrice, fixture, newBuyer } = await freeUpToTen();
  const buyer = await newBuyer();
  const running = [buyer.call("search", { limit: 50, held: true }), buyer.call("search", { limit: 5, held: true })];
  await fixture.untilRuns(2);
  await setPrice("0.50");
  await setPrice("0.25", "--when", "limit <= 10");
  fixture.release();

  expect((await Promise.all(running)).map(({ receipt }) => receipt?.charged_micros)).toEqual([2 * CENT, undefined]);
  expect((await buyer.call("search", { limit: 5 })).receipt?.charged_micros).toBe(25 * CENT);
  expect(await gateway().balance(buyer.issued.buyer)).toBe(73 * CENT);
});
