import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { serveAtNoon } from "../support/gateway";
import { addShop, PRICE } from "../support/shop";
import { times } from "../support/times";

async function oneFreeCall() {
  const shop = await addShop((await serveAtNoon()).tollbar, "shop");
  await shop.tollbar.run("price", "set", "shop", "unique", "0.01", "--free-per-day", "1");
  return shop;
}

test("a repeat of the day's last free call gets its result free, also after a crash", async () => {
  const { tollbar, fixture, newBuyer } = await oneFreeCall();
  const buyer = await newBuyer();
  const keyed = buyer.with({ "idempotency-key": "first" });
  const replies = await times(3, () => keyed.call("unique"));
  await tollbar.restart("SIGKILL");
  replies.push(await keyed.call("unique"));

  expect(new Set(replies.map(({ said }) => said)).size).toBe(1);
  expect(replies.map(({ receipt }) => receipt)).toEqual(Array(4).fill(undefined));
  expect([fixture.runs().length, await buyer.callsCharged()]).toEqual([1, 0]);
  expect((await keyed.call("unique", { text: "another" })).status).toBe(409);
  expect((await buyer.call("unique")).receipt?.charged_micros).toBe(PRICE);
  await tollbar.run("audit");
});

test("a repeat of a free call stays free when the tool has been priced since", async () => {
  const { tollbar, newBuyer } = await oneFreeCall();
  const buyer = await newBuyer();
  await tollbar.run("price", "set", "shop", "unique", "free", "--free-per-day", "0");
  const callsUnder = (keys: string[]) =>
    Promise.all(keys.map(async (key) => (await buyer.with({ "idempotency-key": key }).call("unique")).said));
  const first = await callsUnder(["a", "b"]);
  await tollbar.run("price", "set", "shop", "unique", "0.01");

  expect(await callsUnder(["a", "b"])).toEqual(first);
  expect(await buyer.callsCharged()).toBe(0);
});

test("a stranger's repeat is free too, before and after paying, and no other stranger gets its result", async () => {
  const { fixture, stranger } = await oneFreeCall();
  const [session, other] = [await stranger.session(), await stranger.session()];
  const keyed = session.with({ "idempotency-key": "1" });
  const { said } = await keyed.call("unique");

  expect((await keyed.call("unique")).said).toBe(said);
  expect((await other.with({ "idempotency-key": "1" }).call("unique")).offer.price_micros).toBe(PRICE);
  await payWithPlayMoney((await session.call("unique")).offer.payment_url, "1");
  expect(await keyed.call("unique")).toMatchObject({ said, receipt: undefined });
  expect(fixture.runs()).toHaveLength(1);
});

test("a caller with no key is known by an idempotency key that nobody could guess", async () => {
  const keyed = (await oneFreeCall()).stranger.with({ "idempotency-key": randomUUID() });
  const { said } = await keyed.call("unique");

  expect(await keyed.call("unique")).toMatchObject({ status: 200, said });
});
