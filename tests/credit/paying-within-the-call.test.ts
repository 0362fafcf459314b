import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, test, vi } from "vitest";
import { connectSdk1, connectSdk2, HANDSHAKE, type Revision, STATELESS } from "../clients/connect";
import { payWithPlayMoney } from "../support/checkout";
import { speedUp } from "../support/clock";
import { openShop, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";

const ECHO = { name: "echo", arguments: {} };
const OPENS_LINKS = { elicitation: { url: {} } };
const OFFER = { isError: true, _meta: { "tollbar/payment-required": { price_micros: PRICE } } };

type Action = "accept" | "decline" | "cancel";
type User = (question: { params: { message: string; url?: string } }) => { action: Action };
type Options = Parameters<typeof connectSdk1>[1];

async function withSdk1(url: string, options: Options, user: User) {
  const client = await connectSdk1(url, options);
  client.setRequestHandler(ElicitRequestSchema, user);
  return () => client.callTool(ECHO);
}

function withSdk2(revision: Revision) {
  return async (url: string, options: Options, user: User) => {
    const client = await connectSdk2(url, revision, options);
    client.setRequestHandler("elicitation/create", user);
    return () => client.callTool(ECHO);
  };
}

const answering = (action: Action) => vi.fn<User>(() => ({ action }));

describe.for([
  ["SDK 1", withSdk1],
  [`SDK 2 in ${HANDSHAKE}`, withSdk2(HANDSHAKE)],
  [`SDK 2 in ${STATELESS}`, withSdk2(STATELESS)],
] as const)("%s", ([, connect]) => {
  test("a user opens the link, pays afterwards, and the same call goes on", async () => {
    const { tollbar, stranger, newProspect } = await openShop();
    const { key } = await newProspect();
    const user = answering("accept");
    const call = await connect(stranger.url, { key, capabilities: OPENS_LINKS }, user);

    const result = call();
    await vi.waitUntil(() => user.mock.lastCall, { timeout: 10_000 });
    const question = user.mock.lastCall?.[0].params;
    expect(question).toMatchObject({ mode: "url", message: expect.stringContaining("echo costs $0.01.") });
    expect(JSON.stringify(question)).not.toContain(key);
    await payWithPlayMoney(`${question?.url}`);

    expect(await result).toMatchObject({ _meta: { "tollbar/receipt": { balance_micros: 5_000_000 - PRICE } } });
    await call();
    expect(user).toHaveBeenCalledOnce();
    expect(await tollbar.earnings()).toMatchObject({ paid_calls: 2 });
  });

  test.for(["decline", "cancel"] as const)("a user who chooses to %s gets the offer", async (action) => {
    const { stranger, newProspect } = await openShop();
    const user = answering(action);
    const call = await connect(stranger.url, { key: (await newProspect()).key, capabilities: OPENS_LINKS }, user);

    expect(await call()).toMatchObject(OFFER);
    expect(user).toHaveBeenCalledOnce();
  });

  test("a user who opens the link and never pays gets the offer in the end", async () => {
    const tollbar = Tollbar.forTest();
    speedUp(tollbar, 10);
    const { stranger, newProspect } = await openShop({ tollbar });
    const options = { key: (await newProspect()).key, capabilities: OPENS_LINKS };

    expect(await (await connect(stranger.url, options, answering("accept")))()).toMatchObject(OFFER);
  });

  test("a client without a key, or one that takes only forms, is asked nothing", async () => {
    const { stranger, newProspect } = await openShop();
    const user = answering("accept");
    const takesForms = { key: (await newProspect()).key, capabilities: { elicitation: {} } };

    for (const options of [{ capabilities: OPENS_LINKS }, takesForms]) {
      expect(await (await connect(stranger.url, options, user))()).toMatchObject(OFFER);
    }
    expect(user).not.toHaveBeenCalled();
  });
});

test("a large call gets its offer at once, so that it keeps no memory while a user decides", async () => {
  const { stranger, newProspect } = await openShop();
  const client = await connectSdk1(stranger.url, { key: (await newProspect()).key, capabilities: OPENS_LINKS });
  const user = answering("accept");
  client.setRequestHandler(ElicitRequestSchema, user);

  expect(await client.callTool({ name: "echo", arguments: { text: "x".repeat(500_000) } })).toMatchObject(OFFER);
  expect(user).not.toHaveBeenCalled();
});

test("one caller's calls take only eight of the waiting places", async () => {
  const { newBuyer } = await openShop();
  async function connect() {
    const { url, issued } = await newBuyer("0.001");
    const client = await connectSdk1(url, { key: issued.key, capabilities: OPENS_LINKS });
    const user = answering("accept");
    client.setRequestHandler(ElicitRequestSchema, user);
    return { user, call: () => client.callTool(ECHO).catch(() => undefined) };
  }
  const [eager, other] = [await connect(), await connect()];
  for (let call = 0; call < 8; call++) void eager.call();
  await vi.waitUntil(() => eager.user.mock.calls.length === 8, { timeout: 10_000 });

  expect(await eager.call()).toMatchObject(OFFER);
  expect(eager.user).toHaveBeenCalledTimes(8);
  void other.call();
  await vi.waitUntil(() => other.user.mock.lastCall, { timeout: 10_000 });
});

test("a waiting call holds no credit, and one that is cancelled is not charged when the money comes", async () => {
  const { tollbar, newBuyer } = await openShop();
  await tollbar.run("price", "set", "shop", "unique", "0.75");
  const buyer = await newBuyer("0.01");
  const client = await connectSdk1(buyer.url, { key: buyer.issued.key, capabilities: OPENS_LINKS });
  const user = answering("accept");
  client.setRequestHandler(ElicitRequestSchema, user);
  const leaving = new AbortController();

  const waiting = client.callTool({ name: "unique" }, undefined, { signal: leaving.signal });
  await vi.waitUntil(() => user.mock.lastCall, { timeout: 10_000 });
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(0);
  leaving.abort();
  await expect(waiting).rejects.toThrow();
  await client.ping();
  await payWithPlayMoney(`${user.mock.lastCall?.[0].params.url}`);

  await tollbar.restart();
  expect(await tollbar.balance(buyer.issued.buyer)).toBe(5_000_000);
});
