import { expect, test } from "vitest";
import { connectSdk2, HANDSHAKE } from "../clients/connect";
import { payWithPlayMoney } from "../support/checkout";
import { addShop, openShop, PRICE } from "../support/shop";
import { StatelessCaller } from "../support/stateless-caller";

const REFUSED = { isError: true, _meta: { "tollbar/payment-status": "key_refused" } };

test("a key is found wherever a client can put it, and never reaches the server", async () => {
  const { fixture, stranger, newBuyer } = await openShop();
  const { key } = (await newBuyer()).issued;
  const basic = (text: string) => `Basic ${Buffer.from(text).toString("base64")}`;
  const authorizations = [
    key,
    `Token ${key}`,
    `Bearer Bearer ${key}`,
    `bearer  "${key}"`,
    basic(`${key}:`),
    basic(`me:${key}`),
  ];
  const calls = {
    ...Object.fromEntries(
      authorizations.map((authorization) => [authorization, stranger.with({ authorization }).call("echo")]),
    ),
    "another header": stranger.with({ "x-payment-key": key }).call("echo"),
    "beside another token": stranger.with({ authorization: "Bearer of-a-proxy", "api-key": key }).call("echo"),
    "the query": stranger.at(`${stranger.url}?key=${key}`).call("echo"),
    "an unfilled header": stranger.withKey("$TOLLBAR_KEY").call("echo", { payment_key: key }),
    "another spelling": stranger.call("echo", { paymentKey: key }),
    "a sentence": stranger.call("echo", { payment_key: `Bearer ${key.toUpperCase()}.` }),
    _meta: stranger.call("echo", {}, { meta: { payment_key: key } }),
  };
  for (const [where, reply] of Object.entries(calls))
    expect.soft((await reply).receipt?.charged_micros, where).toBe(PRICE);

  expect(fixture.received().join().toLowerCase()).not.toContain(key);
});

test("text that is plainly no key counts as no key", async () => {
  const session = await (await openShop()).stranger.session();
  await payWithPlayMoney((await session.call("echo")).offer.payment_url, "1");
  for (const payment_key of ["none", "null", "N/A", "", "<your key here>", null, false, 0, {}]) {
    expect.soft((await session.call("echo", { payment_key })).receipt?.charged_micros, `${payment_key}`).toBe(PRICE);
  }

  expect((await session.withKey("undefined").call("echo")).receipt?.charged_micros).toBe(PRICE);
});

test("a bad key that a model typed is answered in band, with no new offer and no run", async () => {
  const { tollbar, fixture, stranger, newBuyer } = await openShop();
  await addShop(tollbar, "other");
  const [good, revoked, scoped] = [await newBuyer(), await newBuyer(), await newBuyer("1", "--server", "other")];
  await tollbar.run("key", "revoke", revoked.issued.key_id);
  const { key } = good.issued;
  const keys = [key.slice(0, -1), key.slice(8), key.replace("test", "live"), revoked.issued.key, scoped.issued.key];
  for (const caller of [stranger, await stranger.session(), new StatelessCaller(stranger)]) {
    for (const typed of keys) {
      const inMeta = { "tollbar/payment-key": typed };
      const read = await caller.request("resources/read", { uri: "fixture://vault", _meta: inMeta });
      expect(await caller.call("echo", { payment_key: typed })).toMatchObject({ status: 200, result: REFUSED });
      expect(await caller.call("echo", {}, { meta: inMeta })).toMatchObject({ status: 200, result: REFUSED });
      expect([read.status, read.error?.code]).toEqual([200, -32602]);
    }
  }

  expect(fixture.runs()).toEqual([]);
});

test("an SDK's session goes on after a mistyped key, and after its own key is replaced", async () => {
  const { tollbar, stranger } = await openShop();
  const client = await connectSdk2(stranger.url, HANDSHAKE);
  const echo = (args = {}) => client.callTool({ name: "echo", arguments: args });
  const offer = (await echo())._meta?.["tollbar/payment-required"] as { payment_url: string; key: string };
  await payWithPlayMoney(offer.payment_url, "1");
  expect(await echo({ payment_key: offer.key.slice(0, -1) })).toMatchObject(REFUSED);

  const [buyer] = await tollbar.json<{ keys: { key_id: string }[] }[]>("buyer", "list");
  const { key } = await tollbar.json<{ key: string }>("key", "rotate", buyer?.keys[0]?.key_id ?? "");
  expect(await echo()).toMatchObject(REFUSED);
  expect((await client.listTools()).tools).not.toEqual([]);
  expect(await echo({ payment_key: key })).toMatchObject({ content: [{ text: "hello" }] });
  await client.close();
});
