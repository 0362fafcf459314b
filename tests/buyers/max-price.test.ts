import { expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { sharedGateway } from "../support/gateway";
import { ERAS, speaking } from "../support/revisions";
import { addSearchShop, CENT } from "../support/search-shop";

const gateway = sharedGateway();
const HEAVY = { limit: 500 };

const atMost = (caller: Caller, micros: number | string) => caller.with({ "Tollbar-Max-Price-Micros": `${micros}` });
const inMeta = (micros: unknown) => ({ meta: { "tollbar/max-price-micros": micros } });

async function shopWithBuyer() {
  const shop = await addSearchShop(gateway());
  await shop.setPrice("0.01");
  await shop.addRule("0.05", "limit > 100");
  return { ...shop, buyer: await shop.newBuyer() };
}

test("a call above the maximum gets 412 with its price, never a 402, and does not run", async () => {
  const { tollbar, buyer, stranger, fixture } = await shopWithBuyer();
  for (const caller of [buyer, stranger]) {
    const { status, error, text } = await atMost(caller, 5 * CENT - 1).call("search", HEAVY);
    expect([status, error?.code, error?.data?.price_micros]).toEqual([412, 412, 5 * CENT]);
    expect(text).not.toContain("/pay/");
  }

  expect([await tollbar.balance(buyer.issued.buyer), fixture.runs()]).toEqual([100 * CENT, []]);
});

test("a call at or under the maximum costs its own price", async () => {
  const { buyer, stranger } = await shopWithBuyer();

  expect((await atMost(buyer, 5 * CENT).call("search", HEAVY)).receipt?.charged_micros).toBe(5 * CENT);
  expect((await atMost(buyer, 5 * CENT).call("search", { limit: 5 })).receipt?.charged_micros).toBe(CENT);
  expect((await atMost(stranger, 5 * CENT).call("search", HEAVY)).status).toBe(402);
});

test("of a maximum in the header and one in _meta, the lower holds", async () => {
  const { buyer } = await shopWithBuyer();

  expect((await atMost(buyer, CENT).call("search", HEAVY, inMeta(9 * CENT))).status).toBe(412);
  expect((await atMost(buyer, 9 * CENT).call("search", HEAVY, inMeta(CENT))).status).toBe(412);
});

test.for(["2024-11-05", ...ERAS] as const)("a client of %s finds 412 in the error's code", async (revision) => {
  const client = await speaking(revision, (await shopWithBuyer()).buyer);
  const { status, error } = await client.call("search", HEAVY, inMeta(CENT));

  expect([status, error?.code]).toEqual([200, 412]);
});

test("a maximum that cannot be read is refused rather than ignored", async () => {
  const { buyer, fixture } = await shopWithBuyer();
  for (const typed of ["$0.02", "0.02", "20,000", "-1", "cheap", ""]) {
    expect.soft((await atMost(buyer, typed).call("search", HEAVY)).error?.code, typed).toBe(-32602);
  }
  for (const value of [0.02, -1, true, {}]) {
    expect.soft((await buyer.call("search", HEAVY, inMeta(value))).error?.code, `${value}`).toBe(-32602);
  }

  expect(fixture.runs()).toEqual([]);
});

test("a maximum of zero takes the allowance and then stops", async () => {
  const { buyer, setPrice } = await shopWithBuyer();
  await setPrice("0.01", "--free-per-day", "1");
  const thrifty = atMost(buyer, 0);

  expect((await thrifty.call("search", { limit: 5 })).said).toBe("found");
  expect((await thrifty.call("search", { limit: 5 })).status).toBe(412);
});

test("the maximum is held against the price after a discount", async () => {
  const { tollbar, buyer } = await shopWithBuyer();
  await tollbar.run("buyer", "set", buyer.issued.buyer, "--discount", "80%");

  expect((await atMost(buyer, CENT).call("search", HEAVY)).receipt?.charged_micros).toBe(CENT);
});
