import { expect, test } from "vitest";
import type { Headers } from "../support/http";
import { REVISIONS } from "../support/revisions";
import { PRICE } from "../support/shop";
import { META, STATELESS, StatelessCaller } from "../support/stateless-caller";
import { openProtocolShop, type Setup } from "./shop";

const MISMATCH = { status: 400, error: { code: -32020 } };
const base64 = (text: string) => `=?base64?${Buffer.from(text).toString("base64")}?=`;

async function statelessShop(setup?: Setup) {
  const shop = await openProtocolShop(setup);
  const buyer = await shop.newBuyer();
  return { ...shop, buyer, client: new StatelessCaller(buyer) };
}

test("server/discover names every revision, and opens no session", async () => {
  const { result, headers } = await (await statelessShop()).client.request("server/discover");

  expect(result).toMatchObject({ resultType: "complete", supportedVersions: REVISIONS.toReversed() });
  expect(headers).not.toHaveProperty("mcp-session-id");
});

test("a header that is missing or disagrees with the body gets -32020, and nothing runs", async () => {
  const { fixture, buyer, client } = await statelessShop();
  const right: Headers = { "mcp-protocol-version": STATELESS, "mcp-method": "tools/call", "mcp-name": "echo" };
  const wrong: Headers = { "mcp-protocol-version": "2025-11-25", "mcp-method": "tools/list", "mcp-name": "Echo" };
  const call = (headers: Headers) => buyer.with(headers).request("tools/call", client.withMeta({ name: "echo" }));
  for (const [name, value] of Object.entries(wrong)) {
    const { [name]: _, ...others } = right;
    expect.soft(await call(others), `no ${name}`).toMatchObject(MISMATCH);
    expect.soft(await call({ ...others, [name]: value }), `wrong ${name}`).toMatchObject(MISMATCH);
  }
  const misnamed = client.with({ "mcp-name": "note://2" });

  expect(await misnamed.request("resources/read", { uri: "note://1" })).toMatchObject(MISMATCH);
  expect(await misnamed.request("prompts/get", { name: "greet" })).toMatchObject(MISMATCH);
  expect(fixture.runs()).toEqual([]);
  expect((await call(right)).receipt?.charged_micros).toBe(PRICE);
});

test("an unknown revision gets -32022 with those that are known", async () => {
  const { client } = await statelessShop();
  const meta = { [`${META}protocolVersion`]: "2099-01-01" };

  expect(await client.with({ "mcp-protocol-version": "2099-01-01" }).call("echo", {}, { meta })).toMatchObject({
    status: 400,
    error: { code: -32022, data: { requested: "2099-01-01", supported: REVISIONS.toReversed() } },
  });
});

test("_meta that lacks what the revision needs gets -32602", async () => {
  const { client } = await statelessShop();
  for (const meta of [
    { [`${META}protocolVersion`]: undefined },
    { [`${META}clientCapabilities`]: undefined },
    { [`${META}clientCapabilities`]: "all" },
    { [`${META}logLevel`]: "loud" },
  ]) {
    const reply = await client.call("echo", {}, { meta, id: "mine" });

    expect
      .soft(reply, Object.keys(meta)[0])
      .toMatchObject({ status: 400, message: { id: "mine", error: { code: -32602 } } });
  }
});

test("an unknown or removed method gets -32601, with 404 only when stateless, and never reaches the server", async () => {
  const { fixture, buyer, client } = await statelessShop();
  const session = await buyer.session();
  const before = fixture.received().length;
  for (const method of ["skills/get", "tasks/get", "initialize", "ping", "logging/setLevel", "resources/subscribe"]) {
    expect.soft(await client.request(method), method).toMatchObject({ status: 404, error: { code: -32601 } });
  }
  for (const method of ["skills/get", "tasks/list", "subscriptions/listen"]) {
    expect.soft(await session.request(method), method).toMatchObject({ status: 200, error: { code: -32601 } });
  }

  expect(fixture.received()).toHaveLength(before);
});

test("Mcp-Name may come in base64, and goes to a server that way when it is not ASCII", async () => {
  const { fixture, client } = await statelessShop({ revision: STATELESS, transport: "http" });

  expect((await client.with({ "mcp-name": base64("echo") }).call("echo")).said).toBe("hello");
  expect(await client.with({ "mcp-name": base64("cafe") }).call("café")).toMatchObject(MISMATCH);
  expect(await client.with({ "mcp-name": "=?base64?!?=" }).call("café")).toMatchObject(MISMATCH);
  expect((await client.with({ "mcp-name": base64("café") }).call("café")).said).toBe("served");
  expect(fixture.httpRequests().at(-1)?.headers["mcp-name"]).toBe(base64("café"));
});

test("a buyer's Mcp-Param headers must agree with its arguments", async () => {
  const { fixture, client } = await statelessShop();
  const call = (headers: Headers, args: object) => client.with(headers).call("regional", args);

  expect(await call({}, { region: "eu" })).toMatchObject(MISMATCH);
  expect(await call({ "mcp-param-region": "us" }, { region: "eu" })).toMatchObject(MISMATCH);
  expect(await call({ "mcp-param-region": "eu" }, {})).toMatchObject(MISMATCH);
  expect(fixture.runs()).toEqual([]);
  expect((await call({}, { region: null })).said).toBe("routed");
  const agreeing = { "mcp-param-region": base64("Zürich"), "mcp-param-shard": "42" };
  expect((await call(agreeing, { region: "Zürich", shard: 42 })).said).toBe("routed");
});

test("a stateless HTTP server gets headers made from the body, even when the buyer is older", async () => {
  const { fixture, buyer } = await statelessShop({ revision: STATELESS, transport: "http" });
  const session = (await buyer.session()).with({ "mcp-param-shard": "1", "mcp-name": "echo" });
  await session.call("regional", { region: "eu\r\nx-smuggled: 1", shard: 42 });

  expect(fixture.httpRequests().at(-1)?.headers).toMatchObject({
    "mcp-protocol-version": STATELESS,
    "mcp-method": "tools/call",
    "mcp-name": "regional",
    "mcp-param-region": base64("eu\r\nx-smuggled: 1"),
    "mcp-param-shard": "42",
  });
});
