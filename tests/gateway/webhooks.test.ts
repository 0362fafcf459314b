import { expect, test } from "vitest";
import type { BuyerView, PaymentView } from "../../ui/src/api/generated";
import { altered, newSecret, Provider, refundOf } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { tampered } from "../support/tampered";

/** A checkout for $5 whose event has not been sent. */
async function checkedOut() {
  const { tollbar, newProspect } = await openShop();
  const [provider, prospect] = [await Provider.connect(tollbar), await newProspect()];
  const balances = async () => (await tollbar.json<BuyerView[]>("buyer", "list")).map((buyer) => buyer.balance_micros);
  return { tollbar, provider, prospect, balances, payment: await provider.collect(prospect.paymentUrl, "5") };
}

test("a forged, altered, stale or unsigned event gets 4xx and credits nothing", async () => {
  const { provider, payment, balances } = await checkedOut();
  const signed = provider.sign(payment);
  const events = {
    forged: new Provider(provider.webhookUrl, newSecret()).sign(payment),
    altered: { ...signed, body: `${signed.body} ` },
    stale: provider.sign(payment, new Date(Date.now() - 3_600_000)),
    "from the future": provider.sign(payment, new Date(Date.now() + 3_600_000)),
    unsigned: { ...signed, headers: {} },
    "with a changed reference": provider.sign(altered(payment, { reference: tampered(`${payment.data.reference}`) })),
    "for a negative amount": provider.sign(altered(payment, { amount_micros: -5_000_000 })),
  };
  for (const [kind, event] of Object.entries(events)) expect.soft(await provider.deliver(event), kind).toBe(400);

  expect(await balances()).toEqual([]);
});

test("a signature header with two v1 values is accepted if one is right", async () => {
  const { provider, payment, balances } = await checkedOut();
  const signed = provider.sign(payment);
  const wrong = provider.sign({}).headers["webhook-signature"];
  signed.headers["webhook-signature"] = `${wrong} ${signed.headers["webhook-signature"]}`;

  expect(await provider.deliver(signed)).toBe(200);
  expect(await balances()).toEqual([5_000_000]);
});

test("a delayed payment is credited when it succeeds, and not while it is pending", async () => {
  const { provider, payment, balances } = await checkedOut();
  expect(await provider.report({ ...payment, type: "payment.pending" })).toBe(200);
  expect(await balances()).toEqual([]);

  await provider.report(payment);
  expect(await balances()).toEqual([5_000_000]);
});

test("an event about an unrelated sale is acknowledged and credits nothing", async () => {
  const { provider, payment, balances } = await checkedOut();

  expect(await provider.report(altered(payment, { reference: "t-shirt-order-17" }))).toBe(200);
  expect(await provider.report(altered(payment, { reference: undefined }))).toBe(200);
  expect(await balances()).toEqual([]);
});

test("two payments at one link are both credited", async () => {
  const { provider, prospect, payment, balances } = await checkedOut();
  await provider.report(payment);
  await provider.pay(prospect.paymentUrl, "5");

  expect(await balances()).toEqual([10_000_000]);
});

test.for([
  { differing: "amount", change: { amount_micros: 3_000_000 }, flags: [], credited: 3_000_000 },
  { differing: "currency", change: { currency: "EUR" }, flags: ["--amount", "5.40"], credited: 5_400_000 },
])("a payment in another $differing is held until the owner accepts it", async ({ change, flags, credited }) => {
  const { tollbar, provider, prospect, payment, balances } = await checkedOut();
  expect(await provider.report(altered(payment, change))).toBe(200);
  expect((await prospect.call("echo")).status).toBe(402);
  const [held] = await tollbar.json<PaymentView[]>("payment", "list");
  expect(held).toMatchObject({
    payment_id: payment.data.payment_id,
    expected_micros: 5_000_000,
    credited_micros: null,
  });

  await tollbar.run("payment", "accept", `${held?.id}`, ...flags);
  await tollbar.attempt("payment", "accept", `${held?.id}`, ...flags);
  expect(await balances()).toEqual([credited]);
  await tollbar.run("audit");
});

test("a refund before its payment, and a second one sent twice, leave the payment less the two", async () => {
  const { tollbar, provider, payment, balances } = await checkedOut();
  const [early, repeated] = [refundOf(payment, 1_000_000), refundOf(payment, 1_500_000)];
  for (const event of [early, payment, repeated, repeated]) expect(await provider.report(event)).toBe(200);

  expect(await balances()).toEqual([2_500_000]);
  await tollbar.run("audit");
});

test("a refund of spent credit comes off earnings and stands as the buyer's debt", async () => {
  const { tollbar, provider, prospect, payment, balances } = await checkedOut();
  await provider.report(payment);
  await prospect.call("echo");
  await provider.report(refundOf(payment, 5_000_000));

  expect(await balances()).toEqual([-PRICE]);
  expect(await tollbar.earnings()).toMatchObject({ received_micros: 0, earned_micros: 0, unspent_micros: 0 });
  expect((await prospect.call("echo")).status).toBe(402);
  await tollbar.run("audit");
});

test("a refund in another currency than its payment is refused, and the payment is flagged", async () => {
  const { tollbar, provider, payment, balances } = await checkedOut();
  await provider.report(payment);

  expect(await provider.report(altered(refundOf(payment, 2_000_000), { currency: "EUR" }))).toBe(400);
  expect(await tollbar.json<PaymentView[]>("payment", "list")).toMatchObject([{ odd_refunds: 1 }]);
  expect(await balances()).toEqual([5_000_000]);
  await tollbar.run("audit");
});
