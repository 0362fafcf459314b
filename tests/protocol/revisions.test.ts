import { expect, test } from "vitest";
import { ERAS, REVISIONS, speaking } from "../support/revisions";
import { PRICE } from "../support/shop";
import { META, STATELESS } from "../support/stateless-caller";
import { inspect, openProtocolShop, type Setup } from "./shop";

const SERVERS: [string, Setup][] = [
  ...REVISIONS.map((revision): [string, Setup] => [`of ${revision} on stdio`, { revision }]),
  ["of 2024-11-05 on HTTP+SSE", { revision: "2024-11-05", transport: "sse" }],
  ["of 2025-03-26 that answers in plain JSON", { revision: "2025-03-26", transport: "http", quirks: ["plain-json"] }],
  ["of 2025-11-25 on HTTP", { revision: "2025-11-25", transport: "http" }],
  ["of 2026-07-28 on HTTP", { revision: STATELESS, transport: "http" }],
  ["that ignores server/discover", { revision: "2025-06-18", quirks: ["ignores-discover"] }],
  ["that exits on server/discover", { revision: "2025-06-18", quirks: ["exits-on-discover"] }],
  ["that starts slowly and needs a handshake", { revision: "2025-11-25", quirks: ["slow"] }],
  ["that starts slowly and is stateless", { revision: STATELESS, quirks: ["slow"] }],
];

test.for(SERVERS)("a server %s is sold to buyers of every revision", async ([, setup]) => {
  const buyer = await (await openProtocolShop(setup)).newBuyer();
  for (const revision of REVISIONS) {
    const client = await speaking(revision, buyer);

    expect(await client.toolNames(), revision).toContain("inspect");
    expect((await inspect(client)).revision, revision).toBe(setup.revision);
  }

  expect(await buyer.callsCharged()).toBe(REVISIONS.length);
});

test.for([
  ["exits on server/discover", { quirks: ["exits-on-discover"] }],
  ["is stateless only", { revision: STATELESS }],
] satisfies [string, Setup][])("a pooled server that %s serves both eras, also after a restart", async ([, setup]) => {
  const { tollbar, newBuyer } = await openProtocolShop({ ...setup, flags: ["--isolation", "exclusive"] });
  const buyer = await newBuyer();
  await tollbar.restart();

  for (const era of ERAS) {
    expect((await (await speaking(era, buyer)).call("echo")).receipt?.charged_micros, era).toBe(PRICE);
  }
});

test.for(ERAS)("the results of a server of %s take the shape of each buyer's era", async (revision) => {
  const buyer = await (await openProtocolShop({ revision })).newBuyer();
  const read = async (era: (typeof ERAS)[number]) =>
    (await (await speaking(era, buyer)).request("resources/read", { uri: "note://1" })).result;

  expect(Object.keys((await read("2025-11-25")) ?? {}).sort()).toEqual(["_meta", "contents"]);
  expect(JSON.stringify(await read("2025-11-25"))).not.toContain(META);
  expect(await read(STATELESS)).toMatchObject({
    resultType: "complete",
    ttlMs: expect.any(Number),
    cacheScope: "private",
    _meta: { [`${META}serverInfo`]: { name: "shop" } },
  });
});

test.for(ERAS)("the errors of a server of %s get each buyer's code, and cost nothing", async (revision) => {
  const buyer = await (await openProtocolShop({ revision })).newBuyer();
  const own = { code: 7, message: "Out of stock", data: { until: "Monday" } };
  for (const [era, code] of [
    ["2025-11-25", -32002],
    [STATELESS, -32602],
  ] as const) {
    const client = await speaking(era, buyer);

    expect((await client.request("resources/read", { uri: "note://missing" })).error?.code).toBe(code);
    expect((await client.request("resources/read", { uri: "nowhere://1" })).error?.code).toBe(code);
    expect((await client.call("refuse", { error: own })).error).toEqual(own);
  }

  expect(await buyer.callsCharged()).toBe(0);
});

test("a stateless buyer never gets the codes that its revision forbids", async () => {
  const client = await speaking(STATELESS, await (await openProtocolShop()).newBuyer());
  for (const code of [-32002, -32042]) {
    const { error } = await client.call("refuse", { error: { code, message: "No" } });

    expect(error).toEqual({ code: expect.toBeOneOf([-32602, -32603]), message: "No" });
  }
});

test("content that a buyer's revision lacks arrives in a form that it has", async () => {
  const buyer = await (await openProtocolShop({ revision: STATELESS })).newBuyer();
  const audio = { type: "audio", mimeType: "audio/wav", data: "AA==" };
  const link = { type: "resource_link", name: "menu", uri: "file:///menu.txt" };
  const audioAsResource = { type: "resource", resource: { mimeType: "audio/wav", blob: "AA==" } };
  const linkAsText = { type: "text", text: expect.stringContaining(link.uri) };
  const expected = {
    "2024-11-05": [audioAsResource, linkAsText],
    "2025-03-26": [audio, linkAsText],
    "2025-06-18": [audio, link],
    "2025-11-25": [audio, link],
    [STATELESS]: [audio, link],
  };
  for (const revision of REVISIONS) {
    const { result } = await (await speaking(revision, buyer)).call("verbatim", { result: { content: [audio, link] } });

    expect(result?.content, revision).toMatchObject(expected[revision]);
  }
});

test("structured content that is no object is wrapped for older buyers, who are not shown its schema", async () => {
  const buyer = await (await openProtocolShop({ revision: STATELESS })).newBuyer();
  const seenIn = async (era: (typeof ERAS)[number]) => {
    const client = await speaking(era, buyer);
    const { result } = await client.call("verbatim", { result: { content: [], structuredContent: [1] } });
    return { ...result, ...(await client.tools()).find(({ name }) => name === "verbatim") };
  };
  const [older, stateless] = [await seenIn("2025-11-25"), await seenIn(STATELESS)];

  expect(stateless).toMatchObject({ structuredContent: [1], outputSchema: { type: "array" } });
  expect(older).toMatchObject({ structuredContent: { result: [1] } });
  expect(older).not.toHaveProperty("outputSchema");
});
