import { join } from "node:path";
import { expect, test } from "vitest";
import { AS_JSON, bearer, cookieFrom, read } from "../stripe/support/pages";
import { payWithPlayMoney } from "../support/checkout";
import { Clock, HOUR } from "../support/clock";
import { type Headers, redirectOf, send, submit } from "../support/http";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";

async function openAccounts(tollbar = Tollbar.forTest()) {
  const shop = await openShop({ tollbar });
  const url = `${tollbar.origin}/account`;
  return {
    ...shop,
    url,
    signIn: async (key: string, cookie?: Headers) => cookieFrom(await submit(url, { action: "sign_in", key }, cookie)),
    signOut: async (cookie: Headers) => redirectOf(await submit(url, { action: "sign_out" }, cookie)),
    opens: async (cookie: Headers) => (await send(url, { headers: { ...AS_JSON, ...cookie } })).status === 200,
  };
}

test("signing out ends every copy of the cookie for good, and no other browser's", async () => {
  const { tollbar, url, newBuyer, signIn, signOut, opens } = await openAccounts();
  const buyer = await newBuyer();
  const [copy, other] = [await signIn(buyer.issued.key), await signIn(buyer.issued.key)];
  expect(await opens(copy)).toBe(true);

  await signOut(copy);
  expect([await opens(copy), await opens(other)]).toEqual([false, true]);
  await tollbar.restart("SIGKILL");
  expect([await opens(copy), await opens(other)]).toEqual([false, true]);

  const forms: Record<string, string>[] = [{ action: "new_key" }, { rail: "test", amount: "5" }];
  for (const form of forms) expect((await submit(url, form, { ...AS_JSON, ...copy })).status).toBe(401);
  await signOut(copy);
  expect(await opens(await signIn(buyer.issued.key))).toBe(true);
  expect(await opens(copy)).toBe(false);
});

test("a cookie that was signed out before its key was paid for stays so afterwards", async () => {
  const { newProspect, signIn, signOut, opens } = await openAccounts();
  const { key, paymentUrl } = await newProspect();
  const [copy, kept] = [await signIn(key), await signIn(key)];
  await signOut(copy);
  await payWithPlayMoney(paymentUrl);
  expect([await opens(copy), await opens(kept)]).toEqual([false, true]);

  await signOut(kept);
  expect(await opens(kept)).toBe(false);
});

test("restoring an earlier backup brings back no cookie that was signed out", async () => {
  const { tollbar, newBuyer, signIn, signOut } = await openAccounts();
  const { key } = (await newBuyer()).issued;
  const copy = await signIn(key);
  const file = join(tollbar.scratch, "backup.tar");
  await tollbar.run("backup", file);
  await signOut(copy);

  const restored = Tollbar.forTest();
  await restored.run("restore", file);
  await restored.serve();
  const statusWith = async (headers: Headers) =>
    (await send(`${restored.origin}/account`, { headers: { ...AS_JSON, ...headers } })).status;
  expect([await statusWith(copy), await statusWith(bearer(key))]).toEqual([401, 200]);
});

test("signing in over another sign-in leaves its cookie as it was, and signing out ends both", async () => {
  const { url, newBuyer, signIn, signOut, opens } = await openAccounts();
  const [one, other] = [(await newBuyer()).issued, (await newBuyer()).issued];
  const first = await signIn(one.key);
  // The answer to the first of two clicks is lost.
  await signIn(other.key, first);
  const second = await signIn(other.key, first);
  const buyerAt = async (keyId: string, cookie: Headers) => (await read(`${url}?account=${keyId}`, cookie)).buyer;
  expect([await buyerAt(one.key_id, second), await buyerAt(other.key_id, second)]).toEqual([one.buyer, other.buyer]);
  expect(await buyerAt(other.key_id, first)).toBe(one.buyer);

  await signOut(second);
  expect([await opens(first), await opens(second)]).toEqual([false, false]);
});

test("the cookie that comes with a new key can be signed out too", async () => {
  const { url, newBuyer, signOut, opens } = await openAccounts();
  const { issued } = await newBuyer();
  const cookie = cookieFrom(await submit(url, { action: "new_key" }, { ...AS_JSON, ...bearer(issued.key) }));
  expect(await opens(cookie)).toBe(true);

  await signOut(cookie);
  expect(await opens(cookie)).toBe(false);
});

test("a sign-in ends when the owner revokes or rotates its key, and after a day", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { newBuyer, signIn, opens } = await openAccounts(tollbar);
  for (const action of ["revoke", "rotate"]) {
    const { key, key_id } = (await newBuyer()).issued;
    const cookie = await signIn(key);
    await tollbar.run("key", action, key_id);
    expect(await opens(cookie), action).toBe(false);
  }

  const cookie = await signIn((await newBuyer()).issued.key);
  clock.advance(23 * HOUR);
  expect(await opens(cookie)).toBe(true);
  clock.advance(2 * HOUR);
  expect(await opens(cookie)).toBe(false);
});

test("a key keeps its 20 latest sign-ins", async () => {
  const { newBuyer, signIn, opens } = await openAccounts();
  const { key } = (await newBuyer()).issued;
  const [oldest, next] = [await signIn(key), await signIn(key)];
  for (let more = 0; more < 19; more++) await signIn(key);

  expect([await opens(oldest), await opens(next)]).toEqual([false, true]);
});

test("a checkout's cookie no longer shows a key that has been replaced", async () => {
  const { tollbar, url } = await openAccounts();
  const begun = await submit(`${tollbar.origin}/s/shop`, { rail: "test", amount: "5" });
  const returnUrl = redirectOf(await submit(redirectOf(begun), {}));
  const { key } = await read(returnUrl, cookieFrom(begun));
  await submit(url, { action: "new_key" }, { ...AS_JSON, ...bearer(key) });

  expect(await read(returnUrl, cookieFrom(begun))).toMatchObject({ status: "credited", key: null });
  expect((await send(returnUrl, { headers: cookieFrom(begun) })).text).toContain("replaced or revoked");
});
