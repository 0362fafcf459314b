import { expect, test } from "vitest";
import type { Trial } from "../../ui/src/api/generated";
import { sell } from "../clients/buying";
import { npmProgram } from "../clients/installed";
import { Caller } from "../support/caller";
import { filesHolding } from "../support/data-folder";
import { ANY_OF_THE_KEY, API_KEY, openLeakyShop } from "../support/leaky-shop";
import type { Reply } from "../support/reply";
import { StatelessCaller } from "../support/stateless-caller";

function expectMasked({ text }: Pick<Reply, "text">, what: string): void {
  expect.soft(text, what).not.toMatch(ANY_OF_THE_KEY);
  expect.soft(text, what).toContain("[secret]");
}

test("secrets stay home: no result or error holds one, however it is spelled", async () => {
  const buyer = await (await openLeakyShop()).newBuyer();
  const tools = [
    "environment",
    "plain",
    "in_url",
    "in_escapes",
    "in_percents",
    "structured",
    "large",
    "fail",
    "reject",
  ];
  for (const tool of tools) expectMasked(await buyer.call(tool), tool);

  const plain = await buyer.call("plain");
  expect(plain.said).toBe("Error: 401 for https://api.example.com/?key=[secret]");
  expect(plain.receipt?.charged_micros).toBe(10_000);
  expect(JSON.parse((await buyer.call("environment")).said ?? "").API_KEY).toBe("[secret]");
});

test("secrets stay home: one inside Base64 is overwritten, and the file keeps its size and its other bytes", async () => {
  const { tollbar, newBuyer } = await openLeakyShop();
  const buyer = await newBuyer();
  const masked = "[secret]".padEnd(Buffer.byteLength(API_KEY), "*");
  const blobOf = async (tool: string, lead: number) =>
    JSON.parse((await buyer.call(tool, { lead })).text).result.content[0].resource.blob;
  const expected = (lead: number) =>
    Buffer.concat([Buffer.alloc(lead, 0xfb), Buffer.from(masked), Buffer.alloc(4, 0xff)]).toString("base64");

  for (const lead of [0, 1, 2, 100_000]) expect(await blobOf("file", lead)).toBe(expected(lead));
  expect(await blobOf("escaped_file", 3)).toBe(expected(3));
  expect((await buyer.call("basic")).said).toBe(`401 for\nBasic ${btoa(`me:${masked}`)}`);
  const json = Buffer.from((await buyer.call("json_file")).said ?? "", "base64url");
  expect(JSON.parse(json.toString())).toEqual({ key: `${masked}*` });
  expect((await tollbar.server("shop"))?.masked_secrets[1]).toMatchObject({ name: "API_KEY", found_in: "file" });
});

test("secrets stay home: no listing, introduction, resource, prompt or completion holds one", async () => {
  const { stranger, newBuyer, tollbar } = await openLeakyShop();
  const buyer = await newBuyer();
  const completion = { ref: { type: "ref/prompt", name: "brief" }, argument: { name: "about", value: "" } };

  expectMasked(await stranger.initialize("2025-11-25"), "initialize");
  expectMasked(await new StatelessCaller(stranger).request("server/discover"), "discover");
  for (const list of ["tools", "resources", "prompts"]) expectMasked(await stranger.request(`${list}/list`), list);
  expectMasked(await buyer.request("resources/read", { uri: "db://notes" }), "resource");
  expectMasked(await buyer.request("prompts/get", { name: "brief" }), "prompt");
  expectMasked(await stranger.request("completion/complete", completion), "completion");
  expectMasked({ text: await (await fetch(`${tollbar.origin}/s/shop`)).text() }, "storefront");
});

test("secrets stay home: no progress, log message or question holds one", async () => {
  const { stranger } = await openLeakyShop(["--isolation", "exclusive"], "free");
  const session = await stranger.session("2025-11-25", { elicitation: {} });
  await session.request("logging/setLevel", { level: "debug" });
  const chatter = await session.call("chatter", {}, { meta: { progressToken: 1 } });

  expect(chatter.progress).toMatchObject([{ message: "using [secret]" }]);
  expect(chatter.logs).toEqual([{ key: "[secret]", file: "~/x" }]);

  const stream = await session.stream("tools/call", { name: "ask", arguments: {} });
  const question = await stream.heard("elicitation/create");
  await session.respond(question.id, { action: "accept", content: { guess: API_KEY } });
  expect(question.params?.message).toBe("Use [secret]?");
  expect(JSON.parse((await stream.ended()).said ?? "").content.guess).toBe(API_KEY);
});

test("secrets stay home: the mask confirms no guess, since what the caller sent comes back as it is", async () => {
  const { tollbar, newBuyer } = await openLeakyShop();
  const buyer = await newBuyer();
  for (const text of [
    API_KEY,
    `one of ${encodeURIComponent(API_KEY)}`,
    `Error: is it ${tollbar.home}?`,
    Buffer.from(API_KEY).toString("base64"),
  ]) {
    expect((await buyer.call("echo", { text })).said).toBe(text);
  }

  expect((await tollbar.server("shop"))?.masked_secrets).toMatchObject([{ found_in: "what it lists" }]);
  expectMasked(await buyer.call("plain"), "the next call");
});

test("secrets stay home: a result that is kept for a retry is kept masked", async () => {
  const { tollbar, newBuyer } = await openLeakyShop();
  const buyer = (await newBuyer()).with({ "idempotency-key": "once" });
  await buyer.call("plain");

  expectMasked(await buyer.call("plain"), "the repeat");
  expect(filesHolding(tollbar, "Zq81planted").filter((file) => !file.includes("secrets"))).toEqual([]);
});

test("secrets stay home: errors hide the home folder, and a path that a tool hands out stays usable", async () => {
  const { tollbar, newBuyer } = await openLeakyShop();
  const buyer = await newBuyer();

  expect((await buyer.call("fail")).said).toBe("[secret] was refused\n  at ~/server/main.py");
  expect((await buyer.call("reject")).error?.message).toBe("[secret] in ~/x");
  expect((await buyer.call("caught")).said).toBe("Error: [Errno 2] No such file: '~/notes.txt'");
  expect((await buyer.call("save")).said).toBe(`Saved as ${tollbar.home}/out.csv`);
});

test("secrets stay home: the owner is told which secret was masked, and where", async () => {
  const { tollbar, newBuyer } = await openLeakyShop();
  await (await newBuyer()).call("plain");

  expect((await tollbar.server("shop"))?.masked_secrets[1]).toMatchObject({ name: "API_KEY", found_in: "plain" });
  expect(await tollbar.run("server", "logs", "shop")).toMatch(/Masked API_KEY/);
  expect((await tollbar.attempt("server", "list")).stderr).toMatch(/shop.*API_KEY.*plain/);
});

test("secrets stay home: the test buyer sees what a buyer sees", async () => {
  const { tollbar, newBuyer } = await openLeakyShop();
  const buyer = await newBuyer();
  for (const [tool, args] of Object.entries({ plain: {}, echo: { text: API_KEY } })) {
    const trial = await tollbar.json<Trial>("try", "shop", tool, JSON.stringify(args));
    expect(trial.result).toBe((await buyer.call(tool, args)).said);
  }
});

test("secrets stay home: a secret that is a word or a number spoils no other part of a message", async () => {
  const variables = ["API_KEY=content", "TOKEN=inputSchema", "DB_PASSWORD=postgres", "PIN=839201"];
  const flags = variables.flatMap((variable) => ["--env", variable]);
  const { url, newKey } = await sell([...flags, "--", npmProgram("mcp-server-everything")]);
  const buyer = new Caller(url).withKey(await newKey());

  expect((await buyer.tools())[0]?.inputSchema).toMatchObject({ type: "object" });
  expect((await buyer.call("get-sum", { a: 1783920000, b: 145 })).said).toContain("1783920145");
  expect(JSON.parse((await buyer.call("get-env")).said ?? "")).toMatchObject({
    DB_PASSWORD: "[secret]",
    PIN: "[secret]",
  });
});

test("secrets stay home: the reference server prints its environment with the plain variables alone", async () => {
  const variables = ["API_KEY=sk-4f9a2c7e1b8d", "DATASET=customers", "DATABASE_URL=postgres://app:Tr0ub4dor@db/shop"];
  const flags = variables.flatMap((variable) => ["--env", variable]);
  const { url, newKey } = await sell([...flags, "--", npmProgram("mcp-server-everything")]);
  const { said } = await new Caller(url).withKey(await newKey()).call("get-env");

  expect(JSON.parse(said ?? "")).toMatchObject({ API_KEY: "[secret]", DATASET: "customers", DATABASE_URL: "[secret]" });
});
