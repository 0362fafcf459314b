import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { send } from "../support/http";
import { addShop, openShop, PRICE } from "../support/shop";
import { tampered } from "../support/tampered";

test("a key works as a bearer token, as X-API-Key, and as an argument that is not forwarded", async () => {
  const { fixture, stranger, newBuyer } = await openShop();
  const buyer = await newBuyer();
  await buyer.call("echo", { text: "a" });
  await stranger.with({ "x-api-key": buyer.issued.key }).call("echo", { text: "b" });
  await stranger.call("echo", { text: "c", payment_key: buyer.issued.key });
  await stranger.request("tools/call", { name: "echo", arguments: { text: "d" }, payment_key: buyer.issued.key });

  expect(await buyer.callsCharged()).toBe(4);
  expect(fixture.runs().map((run) => run.arguments)).toEqual([..."abcd"].map((text) => ({ text })));
});

test("a header's key comes before the argument's, and that before the session's", async () => {
  const { stranger, newBuyer } = await openShop();
  const [inHeader, inArgument, session] = [await newBuyer("1"), await newBuyer("2"), await stranger.session()];
  await payWithPlayMoney((await session.call("echo")).offer.payment_url, "3");
  const args = { payment_key: inArgument.issued.key };

  expect((await session.withKey(inHeader.issued.key).call("echo", args)).receipt?.balance_micros).toBe(990_000);
  expect((await session.call("echo", args)).receipt?.balance_micros).toBe(1_990_000);
  expect((await session.call("echo")).receipt?.balance_micros).toBe(2_990_000);
});

test("a forged key in a header, or another Tollbar's, gets 401", async () => {
  const [{ fixture, stranger, newBuyer }, elsewhere] = await Promise.all([openShop(), openShop()]);
  const keys = ["nonsense", tampered((await newBuyer()).issued.key), (await elsewhere.newBuyer()).issued.key];
  for (const key of keys) {
    expect((await stranger.withKey(key).call("echo")).status).toBe(401);
  }

  expect(fixture.runs()).toEqual([]);
});

test("a revoked key gets 401 at once and after a restart, and its link takes no more money", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("0.001");
  const { payment_url } = (await buyer.call("echo")).offer;
  await tollbar.run("key", "revoke", buyer.issued.key_id);

  expect((await buyer.call("echo")).status).toBe(401);
  expect((await send(payment_url)).status).toBe(410);
  await tollbar.restart();
  expect((await buyer.call("echo")).status).toBe(401);
});

test("a private server answers only keys that were issued for it", async () => {
  const { tollbar, stranger, newBuyer } = await openShop({ flags: ["--private"] });
  const [invited, uninvited] = [await newBuyer("1", "--server", "shop"), await newBuyer()];

  expect((await stranger.request("tools/list")).status).toBe(401);
  expect((await stranger.call("echo")).status).toBe(401);
  expect((await uninvited.call("echo")).status).toBe(403);
  expect((await invited.call("echo")).receipt?.charged_micros).toBe(PRICE);

  await tollbar.run("server", "set", "shop", "--private", "false");
  expect((await stranger.call("echo")).status).toBe(402);
});

test("a scoped key works on no other server", async () => {
  const { tollbar, newBuyer } = await openShop();
  const { stranger: other } = await addShop(tollbar, "other");

  expect((await (await newBuyer("1", "--server", "shop")).at(other.url).call("echo")).status).toBe(403);
  expect((await (await newBuyer()).at(other.url).call("echo")).status).toBe(200);
});

test("a new server with a removed one's name inherits neither its keys nor its links", async () => {
  const { tollbar, newBuyer, newProspect } = await openShop();
  const [scoped, { paymentUrl }] = [await newBuyer("1", "--server", "shop"), await newProspect()];
  await tollbar.run("server", "remove", "shop");
  await addShop(tollbar, "shop");

  expect((await scoped.call("echo")).status).toBe(403);
  expect((await send(paymentUrl)).status).toBe(410);
});
