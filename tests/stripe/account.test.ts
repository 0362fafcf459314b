import { expect, test } from "vitest";
import { send, submit } from "../support/http";
import { PRICE } from "../support/shop";
import { tampered } from "../support/tampered";
import { AS_JSON, bearer, begin, cookieFrom, read } from "./support/pages";
import { DOLLAR, paidShop } from "./support/shop";

test("the account shows a key's own balance, calls and payments, and nobody else's", async () => {
  const { tollbar, buyer, newBuyer } = await paidShop();
  const { receipt } = await buyer.call("echo");
  await (await newBuyer()).call("unique");

  expect(await read(`${tollbar.origin}/account`, bearer(buyer.key))).toMatchObject({
    balance_micros: 5 * DOLLAR - PRICE,
    calls: [{ call_id: receipt?.call_id, server: "shop", name: "echo", charged_micros: PRICE }],
    payments: [{ rail: "stripe", credited_micros: 5 * DOLLAR }],
  });
});

test("no account opens without its key, with a changed one or with a payment link", async () => {
  const { tollbar, buyer } = await paidShop();
  const token = `${buyer.paymentUrl.split("/").pop()}`;
  for (const headers of [{}, bearer(tampered(buyer.key)), bearer(token), { cookie: `tollbar_account=${token}` }]) {
    expect.soft((await send(`${tollbar.origin}/account`, { headers: { ...AS_JSON, ...headers } })).status).toBe(401);
  }
});

test("a new key takes over the credit and history, and ends the old key and its sign-ins", async () => {
  const { tollbar, buyer, stranger } = await paidShop();
  const url = `${tollbar.origin}/account`;
  const cookie = cookieFrom(await submit(url, { action: "sign_in", key: buyer.key }));
  expect(cookie.cookie).not.toContain(buyer.key);
  expect(await read(url, cookie)).toMatchObject({ balance_micros: 5 * DOLLAR });
  const { key } = JSON.parse((await submit(url, { action: "new_key" }, { ...AS_JSON, ...bearer(buyer.key) })).text);
  await tollbar.restart();

  expect((await buyer.call("echo")).status).toBe(401);
  expect((await send(url, { headers: { ...AS_JSON, ...cookie } })).status).toBe(401);
  expect((await stranger.withKey(key).call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - PRICE);
  expect((await read(url, bearer(key))).payments).toHaveLength(1);
});

test("a top-up that clears after its key was replaced reaches the new key", async () => {
  const { tollbar, stripe, buyer } = await paidShop();
  const url = `${tollbar.origin}/account`;
  const { session } = await begin(stripe, url, bearer(buyer.key));
  const { key } = JSON.parse((await submit(url, { action: "new_key" }, { ...AS_JSON, ...bearer(buyer.key) })).text);
  stripe.pay(session);
  await stripe.flush();

  expect((await read(url, bearer(key))).balance_micros).toBe(10 * DOLLAR);
});

test("another site's form cannot use the account", async () => {
  const { tollbar, buyer } = await paidShop();
  const headers = { origin: "https://elsewhere.test" };

  expect((await submit(`${tollbar.origin}/account`, { action: "sign_in", key: buyer.key }, headers)).status).toBe(403);
});
