import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { Provider } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { times } from "../support/times";

test("nobody pays twice: one webhook five times at once, under a new event id and after a restart credits once", async () => {
  const { tollbar, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar);
  const prospect = await newProspect();
  const payment = await provider.collect(prospect.paymentUrl, "5");
  const signed = provider.sign(payment);

  expect(await times(5, () => provider.deliver(signed))).toEqual([200, 200, 200, 200, 200]);
  expect(await provider.report(payment)).toBe(200);
  await tollbar.restart("SIGKILL");
  expect(await provider.report(payment)).toBe(200);

  expect((await prospect.call("echo")).receipt?.balance_micros).toBe(5_000_000 - PRICE);
  expect((await tollbar.earnings()).received_micros).toBe(5_000_000);
});

test("nobody pays twice: two tries before paying get two offers, and the one after runs once", async () => {
  const { tollbar, fixture, stranger } = await openShop();
  const session = await stranger.session();
  const [first, second] = [(await session.call("echo")).offer, (await session.call("echo")).offer];
  expect(second.key).toBe(first.key);
  await payWithPlayMoney(first.payment_url);

  expect((await session.call("echo")).said).toBe("hello");
  expect(fixture.runs()).toHaveLength(1);
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 1, charged_micros: PRICE });
});

test("nobody pays twice: one idempotency key is one run and one charge, and a conflict with other arguments", async () => {
  const { fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const keyed = buyer.with({ "idempotency-key": "order-1" });
  const [first, repeat] = [await keyed.call("unique"), await keyed.call("unique")];

  expect(repeat.said).toBe(first.said);
  expect(repeat.receipt?.call_id).toBe(first.receipt?.call_id);
  expect((await keyed.call("unique", { text: "other" })).status).toBe(409);
  expect((await keyed.call("echo")).status).toBe(409);
  expect(fixture.runs()).toHaveLength(1);
  expect(await buyer.callsCharged()).toBe(1);
});
