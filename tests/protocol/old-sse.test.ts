import { expect, test } from "vitest";
import { catchUp } from "../support/catch-up";
import { payWithPlayMoney } from "../support/checkout";
import { OldSseCaller } from "../support/old-sse-caller";
import { addShop, PRICE } from "../support/shop";
import { tampered } from "../support/tampered";
import { times } from "../support/times";
import { until } from "../support/until";
import { ANSWERS_ANYTHING, answersIn, COMPLETION, SAMPLE } from "./questions";
import { openProtocolShop } from "./shop";

test("a stranger on /sse gets an offer, pays, and a plain retry is sold", async () => {
  const client = await OldSseCaller.connect((await openProtocolShop()).stranger);
  const refused = await client.call("echo");
  expect(refused.said).toContain(refused.offer.payment_url);
  await payWithPlayMoney(refused.offer.payment_url, "1");

  expect((await client.call("echo")).receipt).toMatchObject({ charged_micros: PRICE, balance_micros: 1e6 - PRICE });
});

test("a buyer who hangs up on /sse gets the result free on a new stream", async () => {
  const { fixture, newBuyer } = await openProtocolShop();
  const buyer = await newBuyer();
  const first = await OldSseCaller.connect(buyer);
  await buyer.at(first.url).call("unique", { held: true });
  await fixture.untilRuns(1);
  first.events.hangUp();
  await catchUp(buyer);
  fixture.release();

  expect((await (await OldSseCaller.connect(buyer)).call("unique", { held: true })).said).toMatch(/^[\da-f-]{36}$/);
  expect(fixture.runs()).toHaveLength(1);
  expect(await buyer.callsCharged()).toBe(1);
});

test("an address that is forged, another server's or a closed stream's gets 404", async () => {
  const { tollbar, fixture, stranger, newBuyer } = await openProtocolShop();
  const other = await addShop(tollbar, "other");
  const client = await OldSseCaller.connect(await newBuyer());

  expect((await stranger.at(tampered(client.url)).call("echo")).status).toBe(404);
  expect((await stranger.at(client.url.replace("/shop/", "/other/")).call("echo")).status).toBe(404);
  client.events.hangUp();
  await until("the address closes", async () => (await stranger.at(client.url).request("ping")).status === 404);
  expect((await stranger.at(client.url).call("echo")).status).toBe(404);
  expect([...fixture.runs(), ...other.fixture.runs()]).toEqual([]);
});

test("a forged key opens no stream on /sse", async () => {
  const { stranger, newBuyer } = await openProtocolShop();
  const forger = stranger.withKey(tampered((await newBuyer()).issued.key));

  expect((await forger.at(`${stranger.url}/sse`).listen()).status).toBe(401);
});

test("a server's question reaches a buyer on /sse, and the answer returns", async () => {
  const buyer = await (await openProtocolShop({ flags: ["--isolation", "exclusive"] })).newBuyer();
  const client = await OldSseCaller.connect(buyer, ANSWERS_ANYTHING);
  const calling = client.call("ask", { questions: [SAMPLE] });
  await client.respond((await client.events.heard(SAMPLE.method)).id, COMPLETION);

  expect(answersIn(await calling)).toEqual([COMPLETION]);
});

test("calls under way on one stream are bounded, and there is room again when they end", async () => {
  const { fixture, stranger } = await openProtocolShop({ price: "free" });
  const [client, bound] = [await OldSseCaller.connect(stranger), 32];
  const underWay = times(bound, () => client.call("echo", { held: true }));
  await fixture.untilRuns(bound);
  const refused = await client.call("echo");
  fixture.release();

  expect((await underWay).map(({ said }) => said)).toEqual(Array(bound).fill("hello"));
  expect(refused.error?.message).toMatch(/too many/i);
  expect(fixture.runs()).toHaveLength(bound);
  await until("a call is taken again", async () => (await client.call("echo")).said === "hello");
});
