import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { PRICE } from "../support/shop";
import { paying, refusalOf } from "./support/payment";
import { openWalletShop } from "./support/rail";

const ONCE = { "idempotency-key": "once" };

test("an idempotency key holds though each payment has an identifier of its own", async () => {
  const { stranger, payer, fixture, expectReceived } = await openWalletShop();
  for (const id of ["pay_first_0123456789", "pay_second_0123456789"]) {
    const { payment } = await payer.order(stranger, "echo");
    const extensions = { "payment-identifier": { info: { required: false, id } } };
    expect((await paying(stranger.with(ONCE), { ...payment, extensions }).call("echo")).said).toBe("hello");
  }

  expect(fixture.runs()).toHaveLength(1);
  await expectReceived(PRICE);
});

test("a call that a wallet paid for under an idempotency key is not charged again to credit", async () => {
  const { payer, fixture, newProspect } = await openWalletShop();
  const prospect = await newProspect();
  const { said } = await payer.buy(prospect.with(ONCE));
  await payWithPlayMoney(prospect.paymentUrl);

  const repeated = await prospect.with(ONCE).call("unique");
  expect([repeated.said, repeated.receipt?.charged_micros]).toEqual([said, 0]);
  expect(fixture.runs()).toHaveLength(1);
});

test("on a per-buyer server, one wallet paying for two keys never gives one the other's result", async () => {
  const shop = await openWalletShop({ flags: ["--isolation", "per-buyer"] });
  const { payer, facilitator, fixture } = shop;
  const [first, second] = [await shop.newProspect(), await shop.newProspect()];
  facilitator.fail("settle", "does the work, then answers 500");
  const { send } = await payer.order(first);
  expect(refusalOf(await send())).toBe("pending");
  facilitator.mend();
  const [seconds, firsts] = [await payer.buy(second), await send()];

  expect(seconds.said).not.toBe(firsts.said);
  expect(fixture.runs()).toHaveLength(2);
  await shop.expectReceived(2 * PRICE);
});
