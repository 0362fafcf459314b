import { expect, test } from "vitest";
import { openShop, PRICE } from "../support/shop";

const BEYOND_A_DOUBLE = "9007199254740993";

test("large numbers and unknown fields pass unchanged in arguments, results and ids", async () => {
  const { fixture, newBuyer } = await openShop();
  const members = `"content":[{"type":"hologram","depth":1.10}],"x-count":${BEYOND_A_DOUBLE}`;
  const args = `{"z":${BEYOND_A_DOUBLE},"a":1e400,"result":${JSON.stringify(`{${members}}`)}}`;
  const reply = await (await newBuyer()).callVerbatim("verbatim", args, BEYOND_A_DOUBLE);

  expect(fixture.received().at(-1)).toContain(`"arguments":${args}`);
  expect(reply.text).toContain(members);
  expect(reply.text).toContain(`"id":${BEYOND_A_DOUBLE}`);
});

test("a tool is listed with the fields that no SDK knows", async () => {
  const { stranger } = await openShop();

  expect((await stranger.tools()).find(({ name }) => name === "echo")).toHaveProperty("x-unknown-to-sdks.kept", true);
});

test("text in any script, with line breaks, arrives and returns as it was", async () => {
  const text = 'naïve 日本語 🚧 \u2028 "quoted" \\ \r\n \u0000';
  const reply = await (await (await openShop()).newBuyer()).call(
    "echo",
    { text },
    { id: "é", meta: { progressToken: "t" } },
  );

  expect([reply.message.id, reply.said]).toEqual(["é", text]);
});

test("a server's own _meta is kept, but it cannot write the receipt", async () => {
  const buyer = await (await openShop()).newBuyer();
  const _meta = { "vendor/trace": "abc", "tollbar/receipt": { charged_micros: 0 } };
  const reply = await buyer.call("verbatim", { result: { content: [], _meta } });

  expect(reply.result?._meta).toMatchObject({ "vendor/trace": "abc", "tollbar/receipt": { charged_micros: PRICE } });
});

test("a body that is not JSON-RPC gets 400, and an unknown server 404", async () => {
  const { tollbar, stranger } = await openShop();
  for (const body of ["", "{", "null", "[]", '{"id":1}']) {
    expect.soft(await stranger.post(body), body).toMatchObject({ status: 400, error: { code: expect.any(Number) } });
  }

  expect((await stranger.at(`${tollbar.origin}/mcp/nonesuch`).call("echo")).status).toBe(404);
});
