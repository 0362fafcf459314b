import { expect, test } from "vitest";
import { read } from "../stripe/support/pages";
import { sharedGateway } from "../support/gateway";
import { send } from "../support/http";
import { addSearchShop, CENT } from "../support/search-shop";

const gateway = sharedGateway();
const SUMMARY = "1 free a day, then $0.002 per call; $0.05 when limit > 100.";

async function shopWithPlan() {
  const shop = await addSearchShop(gateway());
  await shop.setPrice("0.002", "--free-per-day", "1", "--cost", "0.000777");
  await shop.addRule("0.05", "limit > 100");
  return shop;
}

async function pageAt(url: string): Promise<string> {
  return (await send(url)).text.replace(/&gt;|&#62;/g, ">");
}

test("a listing explains the plan in words and figures, and keeps the owner's cost to itself", async () => {
  const { tollbar, name, stranger, plan } = await shopWithPlan();
  await tollbar.run("price", "set", name, "browse", "0.01");
  const [search, browse] = await stranger.tools();

  expect(search?.description).toBe(`Finds things.\n\nPrice: ${SUMMARY}`);
  expect(search?._meta).toEqual({
    "tollbar/price": { price_micros: 2000, max_price_micros: 5 * CENT, currency: "USD", summary: SUMMARY },
  });
  expect(browse?.description).toBe("Finds things.\n\nCosts $0.01 per call.");
  expect((await plan()).summary).toBe(SUMMARY);
});

test("the price comes first in a description that a host would cut short", async () => {
  const { tollbar, name, fixture, setPrice, stranger } = await addSearchShop(gateway());
  const description = "Finds things. ".repeat(200).trim();
  fixture.list({ type: "object" }, description);
  await tollbar.run("server", "stop", name);
  await tollbar.run("server", "start", name);
  await setPrice("0.01");

  expect((await stranger.tools())[0]?.description).toBe(`Costs $0.01 per call.\n\n${description}`);
});

test("a tool that is free but for a rule advertises payment_key", async () => {
  const { setPrice, addRule, stranger } = await addSearchShop(gateway());
  await setPrice("free");
  await addRule("0.05", "limit > 100");
  const [search] = await stranger.tools();

  expect(search?.inputSchema.properties).toHaveProperty("payment_key");
  expect(search?.description).toContain("$0.05 when limit > 100");
});

test("a price per unit is listed with its unit, floor and ceiling", async () => {
  const { setPrice, stranger } = await addSearchShop(gateway());
  await setPrice("0.001", "--per", "rows", "--floor", "0.02", "--ceiling", "0.50");
  const [search] = await stranger.tools();

  expect(search?.description).toMatch(/\$0\.001 .*rows.*\$0\.02.*\$0\.50/);
  expect(search?._meta).toMatchObject({ "tollbar/price": { max_price_micros: 50 * CENT } });
});

test("an offer names its rule, to a program and to a model", async () => {
  const { stranger } = await shopWithPlan();
  const { error, offer } = await stranger.call("search", { limit: 500 });
  const { said } = await (await stranger.session()).call("search", { limit: 500 });

  expect(offer.reason).toContain("limit > 100");
  for (const sentence of [error?.message, said]) {
    expect(sentence).toMatch(/^search costs \$0\.05 when limit > 100\. Pay at /);
  }
});

test("an offer says when the day's free calls are used up", async () => {
  const { stranger } = await shopWithPlan();
  await stranger.call("search", { limit: 5 });
  const { error } = await stranger.call("search", { limit: 5 });

  expect(error?.message).toMatch(/^search costs \$0\.002 \(the free calls for today are used up\)\. Pay at /);
});

test("the payment page shows the price of the call that its link came from", async () => {
  const { stranger, setPrice } = await shopWithPlan();
  await setPrice("free");
  const { payment_url } = (await stranger.call("search", { limit: 500 })).offer;

  expect(await read(payment_url)).toMatchObject({ name: "search", price_micros: 5 * CENT });
  expect(await pageAt(payment_url)).toContain("$0.05");
});

test("the storefront shows each plan in words, and no cost", async () => {
  const { tollbar, name } = await shopWithPlan();
  const url = `${tollbar.origin}/s/${name}`;

  for (const front of [await pageAt(url), JSON.stringify(await read(url))]) {
    expect(front).toContain(SUMMARY);
    expect(front).not.toMatch(/0\.000777|:777\b/);
  }
});

test("a storefront sells credit when only a rule has a price, and shows a rule's markup as text", async () => {
  const { tollbar, name, setPrice, addRule } = await addSearchShop(gateway());
  await setPrice("free");
  await addRule("0.05", "query = '<b>all</b>'");
  const url = `${tollbar.origin}/s/${name}`;

  expect(await read(url)).toMatchObject({ rails: ["test"] });
  expect((await send(url)).text).not.toContain("<b>all");
  expect(await pageAt(url)).toContain("b>all");
});
