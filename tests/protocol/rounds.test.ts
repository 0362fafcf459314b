import { describe, expect, test } from "vitest";
import { catchUp } from "../support/catch-up";
import { speedUp } from "../support/clock";
import { ERAS, speaking } from "../support/revisions";
import { PRICE } from "../support/shop";
import { STATELESS } from "../support/stateless-caller";
import { tampered } from "../support/tampered";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { ANSWERS_ANYTHING, answersIn, COMPLETION, converse, FORM, NAME, nextRound, ROOTS, SAMPLE } from "./questions";
import { openProtocolShop, type Setup } from "./shop";
import { subscribe } from "./subscribing";

const ONE_QUESTION = { questions: [FORM] };
const PAIRINGS = ERAS.flatMap((server) => ERAS.map((buyer) => [server, buyer] as const));

/** The buyer has credit for one call, so a hold that is left behind shows. */
async function askingShop({ flags = [], ...setup }: Setup = {}) {
  const shop = await openProtocolShop({ ...setup, flags: ["--isolation", "exclusive", ...flags] });
  const buyer = await shop.newBuyer("0.01");
  const untilCreditIsBack = () => until("the hold is released", async () => (await buyer.call("echo")).receipt);
  return { ...shop, buyer, untilCreditIsBack, client: await speaking(STATELESS, buyer, ANSWERS_ANYTHING) };
}

describe.for(PAIRINGS)("between a server of %s and a buyer of %s", ([revision, era]) => {
  test("a call of three rounds is charged once", async () => {
    const { buyer } = await askingShop({ revision });
    const client = await speaking(era, buyer, ANSWERS_ANYTHING);
    const reply = await converse(client, { questions: [FORM, SAMPLE] }, [NAME, COMPLETION]);

    expect(answersIn(reply)).toEqual([NAME, COMPLETION]);
    expect(reply.receipt).toMatchObject({ charged_micros: PRICE, balance_micros: 0 });
  });

  test("a buyer's roots never reach the server", async () => {
    const { fixture, buyer } = await askingShop({ revision });
    const client = await speaking(era, buyer, ANSWERS_ANYTHING);
    const roots = { roots: [{ uri: "file:///buyers-own" }] };
    // Only a stateless server's request for them is passed on at all.
    const reply = await (revision === STATELESS
      ? converse(client, { questions: [ROOTS] }, [roots])
      : client.call("ask", { questions: [ROOTS] }));

    expect(answersIn(reply)).toMatchObject([revision === STATELESS ? { roots: [] } : { error: { code: -32601 } }]);
    expect(fixture.received().join()).not.toMatch(/buyers-own|"roots":\{/);
  });
});

describe.for(ERAS)("with a server of %s", (revision) => {
  test("a handle that is altered, or comes with another key or request, is refused and harms nothing", async () => {
    const { buyer, client, stranger, newBuyer } = await askingShop({ revision });
    const asked = await client.call("ask", ONE_QUESTION);
    const round = nextRound(asked, ONE_QUESTION);
    const theirs = nextRound(asked, ONE_QUESTION, { action: "decline" });
    for (const [fault, caller, params] of [
      ["altered", client, { ...theirs, requestState: tampered(round.requestState) }],
      ["not a string", client, { ...theirs, requestState: {} }],
      ["another key", await speaking(STATELESS, await newBuyer(), ANSWERS_ANYTHING), theirs],
      ["no key", await speaking(STATELESS, stranger, ANSWERS_ANYTHING), theirs],
      ["other arguments", client, { ...theirs, arguments: { ...ONE_QUESTION, more: 1 } }],
      ["another tool", client, { ...theirs, name: "echo" }],
    ] as const) {
      expect.soft((await caller.request("tools/call", params)).error?.code, fault).toBe(-32602);
    }
    expect([asked.receipt, await buyer.callsCharged()]).toEqual([undefined, 0]);

    expect(answersIn(await client.request("tools/call", round))).toEqual([NAME]);
  });

  test("a handle works once, even when it is sent many times at once", async () => {
    const { buyer, client } = await askingShop({ revision });
    const round = nextRound(await client.call("ask", ONE_QUESTION), ONE_QUESTION);
    const replies = [
      ...(await times(4, () => client.request("tools/call", round))),
      await client.request("tools/call", round),
    ];

    expect(replies.map(({ error }) => error?.code ?? "sold").sort()).toEqual([-32602, -32602, -32602, -32602, "sold"]);
    expect(await buyer.callsCharged()).toBe(1);
  });

  test("the last round's lost reply is free on retry", async () => {
    const { fixture, buyer, client } = await askingShop({ revision });
    const [args, connection] = [{ ...ONE_QUESTION, held: true }, new AbortController()];
    const round = nextRound(await client.call("ask", args), args);
    const lost = client.request("tools/call", round, { signal: connection.signal });
    await until("the answer reaches the server", () => fixture.received().join().includes("Ada"));
    connection.abort();
    await expect(lost).rejects.toThrow();
    await catchUp(buyer);
    const runs = fixture.runs().length;
    fixture.release();

    expect(answersIn(await client.request("tools/call", round))).toEqual([NAME]);
    expect(fixture.runs()).toHaveLength(runs);
    expect(await buyer.callsCharged()).toBe(1);
  });

  test("under an idempotency key, lost questions are asked again and the result is kept", async () => {
    const { buyer, client } = await askingShop({ revision });
    const ordering = client.with({ "idempotency-key": "order-1" });
    await ordering.call("ask", ONE_QUESTION);
    const sold = await converse(ordering, ONE_QUESTION, [NAME]);

    expect(answersIn(sold)).toEqual([NAME]);
    expect((await ordering.call("ask", ONE_QUESTION)).said).toBe(sold.said);
    expect(await buyer.callsCharged()).toBe(1);
  });

  test("a buyer who hangs up on a question pays nothing", async () => {
    const { buyer, untilCreditIsBack } = await askingShop({ revision });
    const session = await buyer.session("2025-11-25", ANSWERS_ANYTHING);
    const stream = await session.stream("tools/call", { name: "ask", arguments: ONE_QUESTION });
    await stream.heard(FORM.method);
    stream.hangUp();

    expect(await untilCreditIsBack()).toMatchObject({ charged_micros: PRICE, balance_micros: 0 });
  });
});

test("a question that is not answered in time costs nothing, and its handle expires", async () => {
  const { client, untilCreditIsBack } = await askingShop({ flags: ["--timeout", "1"] });
  const round = nextRound(await client.call("ask", ONE_QUESTION), ONE_QUESTION);

  expect(await untilCreditIsBack()).toMatchObject({ charged_micros: PRICE, balance_micros: 0 });
  expect((await client.request("tools/call", round)).error).toBeDefined();
});

test("a stateless server's question that is abandoned costs nothing, and its handle expires", async () => {
  const tollbar = Tollbar.forTest();
  // A person has five minutes to answer. The long timeout keeps every other deadline out of reach.
  speedUp(tollbar, 100);
  const { client, untilCreditIsBack } = await askingShop({
    tollbar,
    revision: STATELESS,
    flags: ["--timeout", "3600"],
  });
  const round = nextRound(await client.call("ask", ONE_QUESTION), ONE_QUESTION);

  expect(await untilCreditIsBack()).toMatchObject({ charged_micros: PRICE, balance_micros: 0 });
  expect((await client.request("tools/call", round)).error).toBeDefined();
});

test("a question that the buyer cannot answer gets -32021, and costs nothing", async () => {
  const { buyer } = await askingShop({ revision: STATELESS });

  expect(await (await speaking(STATELESS, buyer, { sampling: {} })).call("ask", ONE_QUESTION)).toMatchObject({
    status: 400,
    error: { code: -32021, data: { requiredCapabilities: { elicitation: {} } } },
  });
  expect(await buyer.callsCharged()).toBe(0);
});

test("a server's own requestState never reaches the buyer, and a buyer's never reaches the server", async () => {
  const { fixture, newBuyer } = await openProtocolShop({ revision: STATELESS });
  const client = await speaking(STATELESS, await newBuyer(), ANSWERS_ANYTHING);
  const asked = await client.call("ask", ONE_QUESTION);
  const round = nextRound(asked, ONE_QUESTION);
  await client.request("tools/call", { ...round, requestState: 'private-state:["forged"]' });
  const sold = await client.request("tools/call", round);

  expect(asked.text + Buffer.from(round.requestState, "base64url") + sold.text).not.toContain("private-state");
  expect(fixture.paramsOf("tools/call").map(({ requestState }) => requestState)).toEqual([
    undefined,
    "private-state:[]",
  ]);
});

test("open streams and questions do not keep Tollbar from stopping, and cost nothing", async () => {
  const { tollbar, newBuyer } = await askingShop();
  const buyer = await newBuyer();
  const stateless = await speaking(STATELESS, buyer, ANSWERS_ANYTHING);
  const session = await speaking("2025-11-25", buyer, ANSWERS_ANYTHING);
  const round = nextRound(await stateless.call("ask", ONE_QUESTION), ONE_QUESTION);
  const asking = await session.stream("tools/call", { name: "ask", arguments: ONE_QUESTION });
  await asking.heard(FORM.method);
  await Promise.all([subscribe(stateless), subscribe(session), speaking("2024-11-05", buyer)]);

  const ending = tollbar.owner.end("SIGTERM");
  // The port has closed, so no answer could come.
  expect((await asking.ended()).error?.message).toContain("Nothing was charged");
  expect((await ending).code).toBe(0);
  await tollbar.serve();
  expect((await stateless.request("tools/call", round)).error?.code).toBe(-32602);
  expect(await buyer.callsCharged()).toBe(0);
});
