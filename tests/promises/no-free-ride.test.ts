import { expect, test } from "vitest";
import { Disk } from "../support/disk";
import { openShop, PRICE } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

test("no free ride: a result that was delivered is still charged after kill -9", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("1000");
  let delivered = 0;
  const callUntilCutOff = async (worker: number) => {
    for (let round = 0; ; round++) {
      const reply = await buyer.call("echo", { text: `${worker}.${round}` }).catch(() => undefined);
      if (!reply) return;
      if (reply.receipt) delivered++;
    }
  };
  const workers = times(8, callUntilCutOff);
  await until("sales are under way", () => delivered > 100);
  await tollbar.owner.end("SIGKILL");
  await workers;

  const charged = await buyer.callsCharged();
  expect(charged).toBeGreaterThanOrEqual(delivered);
  expect(charged).toBeLessThanOrEqual(delivered + 8);
  await tollbar.run("audit");
});

test("no free ride: a result does not leave while the ledger cannot commit", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const { fixture, newBuyer } = await openShop({ tollbar });
  const buyer = await newBuyer();
  const calling = buyer.call("echo", { text: "the goods", held: true });
  await fixture.untilRuns(1);
  await disk.fill();
  fixture.release();

  const refused = await calling;
  expect(refused.status).toBe(503);
  expect(refused.text).not.toContain("the goods");

  await disk.free();
  expect((await buyer.call("echo")).receipt?.charged_micros).toBe(PRICE);
  expect(await buyer.callsCharged()).toBe(1);
  await tollbar.run("audit");
});

test("no free ride: fifty calls at once on credit for ten run ten times", async () => {
  const { fixture, newBuyer } = await openShop();
  const buyer = await newBuyer("0.10");
  const replies = await times(50, (index) => buyer.call("echo", { text: `${index}` }));

  expect(replies.filter((reply) => reply.receipt)).toHaveLength(10);
  expect(replies.filter((reply) => reply.status === 402)).toHaveLength(40);
  expect(fixture.runs()).toHaveLength(10);
  expect(await buyer.callsCharged()).toBe(10);
});

const params = `"params":{"name":"search","arguments":{}}`;
const call = (members: string) => `{"jsonrpc":"2.0","id":1,"method":"tools/call",${members}}`;
const disguises = {
  "in capitals": call(`"params":{"name":"Search"}`),
  "as the second of two names": call(`"params":{"name":"echo","name":"search"}`),
  "as the first of two names": call(`"params":{"name":"search","name":"echo"}`),
  "under an escaped second name": call(`"params":{"name":"echo","n\\u0061me":"search"}`),
  "under a name in capitals": call(`"params":{"name":"echo","Name":"search"}`),
  "in a second params": call(`"params":{"name":"echo"},${params}`),
  "under a second method": `{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call",${params}}`,
  "inside a batch": `[${call(params)}]`,
  "with no id": `{"jsonrpc":"2.0","method":"tools/call",${params}}`,
  "with a null id": `{"jsonrpc":"2.0","id":null,"method":"tools/call",${params}}`,
};

test("no free ride: a priced tool called in disguise is refused, and nothing runs", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "free");
  const buyer = await newBuyer();
  for (const [disguise, body] of Object.entries(disguises)) {
    expect.soft((await buyer.post(body)).error, disguise).toBeDefined();
  }

  await buyer.call("echo");
  expect(fixture.runs().map(({ name }) => name)).toEqual(["echo"]);
  expect(await buyer.callsCharged()).toBe(0);
});

test.for([
  ["LF", "\n"],
  ["CR", "\r"],
])("no free ride: a paid request between %s breaks in a free call's arguments does not run", async ([, lineBreak]) => {
  const { tollbar, fixture, stranger } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "free");
  const reply = await stranger.callVerbatim("echo", `{"note":${lineBreak}${call(params)}${lineBreak}}`);

  expect(reply.said).toBe("hello");
  expect(fixture.runs()).toEqual([{ name: "echo", arguments: { note: JSON.parse(call(params)) } }]);
});

test("no free ride: hidden resources, hidden prompts and unknown methods never reach the server", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  await tollbar.run("price", "set", "shop", "--all", "hidden");
  await tollbar.run("price", "set", "shop", "echo", "0.01");
  const buyer = await newBuyer();
  const methods = ["resources/read", "resources/subscribe", "prompts/get", "completion/complete", "skills/get"];
  for (const method of methods) {
    const reply = await buyer.request(method, { uri: "fixture://vault", name: "vault" });
    expect.soft(reply.error, method).toBeDefined();
  }

  await buyer.call("echo");
  expect(fixture.received().filter((line) => line.includes("vault"))).toEqual([]);
});

test("no free ride: a tool is hidden until it is priced or marked free", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  await tollbar.run("server", "add", "unpriced", "--", ...fixture.command);
  const buyer = (await newBuyer()).at(`${tollbar.origin}/mcp/unpriced`);
  expect(await buyer.toolNames()).toEqual([]);
  expect((await buyer.call("echo")).error?.message).toMatch(/unknown tool/i);

  await tollbar.run("price", "set", "unpriced", "echo", "free");
  await tollbar.run("price", "set", "unpriced", "search", "0.02");
  expect(await buyer.toolNames()).toEqual(["echo", "search"]);

  await tollbar.run("price", "set", "unpriced", "echo", "hidden");
  expect(await buyer.toolNames()).toEqual(["search"]);
  expect((await buyer.call("echo")).error?.message).toMatch(/unknown tool/i);
  expect(fixture.runs()).toEqual([]);
});

test("no free ride: a tool that appears after --all was set stays hidden", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer();
  await buyer.call("grow");
  await until("the new tool is known", async () => (await tollbar.run("price", "list", "shop")).includes("newcomer"));

  expect(await buyer.toolNames()).not.toContain("newcomer");
  expect((await buyer.call("newcomer")).error?.message).toMatch(/unknown tool/i);
});
