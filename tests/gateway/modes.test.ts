import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { submit } from "../support/http";
import { Provider } from "../support/provider";
import { openShop, PRICE } from "../support/shop";

test("play money cannot buy a live call", async () => {
  const { tollbar, fixture, stranger, newBuyer, newProspect } = await openShop();
  const [gifted, session] = [await newBuyer(), await stranger.session()];
  await payWithPlayMoney((await session.call("echo")).offer.payment_url);
  await tollbar.run("server", "mode", "shop", "live");

  expect((await gifted.call("echo")).status).toBe(401);
  expect((await stranger.withKey(gifted.issued.key.replace("test", "live")).call("echo")).status).toBe(401);
  expect((await session.call("echo")).offer.key).toMatch(/^tb_live_/);
  expect((await submit((await newProspect()).paymentUrl, { rail: "test", amount: "5" })).status).toBe(400);
  expect(fixture.runs()).toEqual([]);
});

test("a live sale reaches the live totals and feed only", async () => {
  const { tollbar, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar, ["--live"]);
  await tollbar.run("server", "mode", "shop", "live");
  const prospect = await newProspect();
  await provider.pay(prospect.paymentUrl, "5");
  await prospect.call("echo");

  expect(await tollbar.earnings("--live")).toMatchObject({ earned_micros: PRICE, received_micros: 5_000_000 });
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 0, received_micros: 0 });
  expect(await tollbar.feed("--live")).toHaveLength(2);
  expect(await tollbar.feed()).toEqual([]);
  await tollbar.run("audit", "--live");
});

test("a live key is not spent on a server in test mode", async () => {
  const buyer = await (await openShop()).newBuyer("1", "--live");

  expect((await buyer.call("echo")).status).toBe(401);
  expect(await buyer.callsCharged()).toBe(0);
});

test("a test-mode event credits nothing at the live endpoint, even under the live secret", async () => {
  const { tollbar, newProspect } = await openShop();
  const [testProvider, liveProvider] = [await Provider.connect(tollbar), await Provider.connect(tollbar, ["--live"])];
  const payment = await testProvider.collect((await newProspect()).paymentUrl);

  expect(await liveProvider.deliver(testProvider.sign(payment))).toBe(400);
  expect(await liveProvider.report(payment)).toBe(400);
  expect((await tollbar.earnings("--live")).received_micros).toBe(0);
  expect((await tollbar.earnings()).received_micros).toBe(0);
});
