import { expect, test } from "vitest";
import { send, submit } from "../support/http";
import { PRICE } from "../support/shop";
import { tampered } from "../support/tampered";
import { AS_JSON, bearer, begin, read } from "./support/pages";
import { DOLLAR, paidShop, stripeShop } from "./support/shop";

type Shop = Awaited<ReturnType<typeof stripeShop>>;

/** Pays $5 at a link, and comes back in the same browser. */
async function payAt({ stripe }: Shop, paymentUrl: string) {
  const checkout = await begin(stripe, paymentUrl);
  stripe.pay(checkout.session);
  await stripe.flush();
  return { ...checkout, code: (await read(checkout.returnUrl, checkout.cookie)).recovery_code as string };
}

async function recover({ tollbar }: Shop, code: string): Promise<{ status: number; key: string }> {
  const { status, text } = await submit(`${tollbar.origin}/account`, { action: "recover", code }, AS_JSON);
  return { status, key: JSON.parse(text).key };
}

test("a recovery code moves the payment's unspent credit to a new key, once", async () => {
  const shop = await stripeShop();
  const agent = await shop.newProspect();
  const { code, returnUrl } = await payAt(shop, agent.paymentUrl);
  await agent.call("echo");
  expect((await read(returnUrl)).recovery_code).toBeNull();
  expect((await recover(shop, tampered(code))).status).toBe(401);

  const [first, again] = await Promise.all([recover(shop, code), recover(shop, code)]);
  expect(again).toEqual(first);
  expect((await agent.call("echo")).status).toBe(402);
  expect((await shop.stranger.withKey(first.key).call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - 2 * PRICE);
  await shop.tollbar.run("audit");
});

test("whoever pays another's link learns nothing of theirs, and recovers only that payment", async () => {
  const shop = await paidShop();
  const { tollbar, buyer } = shop;
  await buyer.call("unique");
  const { code, returnUrl, cookie } = await payAt(shop, buyer.paymentUrl);
  for (const url of [buyer.paymentUrl, returnUrl]) {
    for (const accept of ["text/html", "application/json"]) {
      const { text } = await send(url, { headers: { ...cookie, accept } });
      for (const secret of [buyer.key, "$4.99", "$9.99", "4990000", "9990000"]) expect(text).not.toContain(secret);
    }
  }

  const { key } = await recover(shop, code);
  expect(await read(`${tollbar.origin}/account`, bearer(key))).toMatchObject({ balance_micros: 5 * DOLLAR, calls: [] });
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - 2 * PRICE);
});

test("the unspent part of a recovered payment is what its new key has left", async () => {
  const shop = await stripeShop();
  const agent = await shop.newProspect();
  const { code } = await payAt(shop, agent.paymentUrl);
  await agent.call("echo");
  await shop.stranger.withKey((await recover(shop, code)).key).call("echo");
  await shop.owner("payment", "refund", "1", "--unspent");

  expect(shop.stripe.refunds).toMatchObject([{ amount: 498 }]);
  expect(await shop.balances()).toEqual([0, 0]);
});

test("a refund follows credit that was recovered", async () => {
  const shop = await stripeShop();
  const { code, session } = await payAt(shop, (await shop.newProspect()).paymentUrl);
  await recover(shop, code);
  shop.stripe.refund(session);
  await shop.stripe.flush();

  expect(await shop.balances()).toEqual([0, 0]);
  await shop.tollbar.run("audit");
});

test("the code of a refunded payment cannot take the key's other credit", async () => {
  const shop = await paidShop();
  const { code, session } = await payAt(shop, shop.buyer.paymentUrl);
  shop.stripe.refund(session);
  await shop.stripe.flush();

  expect((await recover(shop, code)).status).toBe(409);
  expect(await shop.balances()).toEqual([5 * DOLLAR]);
});

test("a refund that fails after a recovery gives its credit to the new key", async () => {
  const shop = await stripeShop();
  const agent = await shop.newProspect();
  const { code, session } = await payAt(shop, agent.paymentUrl);
  const refund = shop.stripe.refund(session, 200);
  await shop.stripe.flush();
  const { key } = await recover(shop, code);
  shop.stripe.failRefund(refund);
  await shop.stripe.flush();

  expect((await shop.stranger.withKey(key).call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - PRICE);
  expect((await agent.call("echo")).status).toBe(402);
  await shop.tollbar.run("audit");
});

test("a key that the owner issued gets no recovery code, and a revoked key's code moves nothing", async () => {
  const shop = await stripeShop();
  const { code } = await payAt(shop, (await shop.newProspect()).paymentUrl);
  const [buyer] = await shop.owner<{ keys: { key_id: string }[] }[]>("buyer", "list");
  await shop.owner("key", "revoke", `${buyer?.keys[0]?.key_id}`);
  expect((await recover(shop, code)).status).toBe(409);

  const { key } = await shop.owner<{ key: string }>("key", "create", "guest");
  const { offer } = await shop.stranger.withKey(key).call("echo");
  expect((await payAt(shop, offer.payment_url)).code).toBeNull();
});
