import { expect, test } from "vitest";
import type { Status } from "../../ui/src/api/generated";
import { speedUp } from "../support/clock";
import { ScriptedRemote, searchTool } from "../support/scripted-remote";
import { pricingOf } from "../support/search-shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

const BROKEN = { error: { code: -32603, message: "the index is offline" } };
const RESOURCES = { result: { resources: [{ uri: "doc://secret", name: "secret" }] } };
const TEMPLATES = { result: { resourceTemplates: [{ uriTemplate: "doc://{page}", name: "page" }] } };

/** With `isFast`, a minute of Tollbar's passes in two seconds. */
async function sell(remote: ScriptedRemote, { isFast = false } = {}) {
  const tollbar = Tollbar.forTest();
  if (isFast) speedUp(tollbar, 30);
  await tollbar.serve();
  const added = await tollbar.attempt("server", "add", "shop", "--url", remote.url);
  expect(added.code, added.stderr).toBe(0);
  const warnings = async () => (await tollbar.json<Status>("status")).catalog_warnings;
  return { added, warnings, ...pricingOf(tollbar, "shop") };
}

test("a remote that is redeployed without a word is listed again, and its new default is priced", async () => {
  const remote = await ScriptedRemote.start();
  const { setPrice, priceOf } = await sell(remote, { isFast: true });
  await setPrice("0.001", "--per", "limit", "--ceiling", "5");
  expect(await priceOf("{}")).toBe(10_000);
  remote.answers["tools/list"] = { result: { tools: [searchTool(1000)] } };

  await until("the new default is priced", async () => (await priceOf("{}")) === 1_000_000);
  expect(await priceOf('{"limit":10}')).toBe(10_000);
});

test("a prompt whose priced argument is renamed by a redeployment is paused", async () => {
  const remote = await ScriptedRemote.start();
  const listPrompt = (argument: string) => ({
    result: { prompts: [{ name: "brief", arguments: [{ name: argument }] }] },
  });
  remote.introduce("2025-06-18", { prompts: {} });
  remote.answers["prompts/list"] = listPrompt("topic");
  const { tollbar, newBuyer, warnings } = await sell(remote, { isFast: true });
  await tollbar.run("price", "set", "shop", "brief", "0.001", "--per", "topic", "--ceiling", "1");
  remote.answers["prompts/list"] = listPrompt("subject");
  await until("the owner is warned", async () => (await warnings())[0]?.kind === "paused");

  const buyer = await newBuyer();
  const { error } = await buyer.request("prompts/get", { name: "brief", arguments: { subject: "tolls" } });
  expect(error?.message).toContain("brief is paused");
  expect([remote.count("prompts/get"), await buyer.callsCharged()]).toEqual([0, 0]);
});

test("listing again disturbs nothing when only the order has changed", async () => {
  const remote = await ScriptedRemote.start();
  const tools = [searchTool(), { ...searchTool(), name: "browse" }];
  remote.answers["tools/list"] = { result: { tools } };
  const { tollbar, stranger } = await sell(remote, { isFast: true });
  await tollbar.run("price", "set", "shop", "--all", "0.01");
  const seen = () => Promise.all([tollbar.server("shop"), tollbar.run("server", "logs", "shop"), stranger.tools()]);
  const before = await seen();
  remote.answers["tools/list"] = { result: { tools: tools.toReversed() } };
  const listings = remote.count("tools/list");
  await until("it is listed twice more", () => remote.count("tools/list") >= listings + 2);

  expect(await seen()).toEqual(before);
  expect(remote.count("initialize")).toBe(1);
});

test.for([
  ["resources/list", "resources"],
  ["resources/templates/list", "resource templates"],
  ["prompts/list", "prompts"],
] as const)("when %s fails the tools are sold, with a warning until it works", async ([method, noun]) => {
  const remote = await ScriptedRemote.start();
  remote.introduce("2025-06-18", { resources: {}, prompts: {} });
  remote.answers[method] = BROKEN;
  const { tollbar, added, setPrice, newBuyer, warnings } = await sell(remote);
  await setPrice("0.01");

  expect((await (await newBuyer()).call("search")).said).toBe("found");
  const warning = new RegExp(`shop did not list its ${noun}.*${method}.*the index is offline`);
  expect(added.stderr).toMatch(warning);
  expect(await tollbar.run("status")).toMatch(warning);
  remote.answers[method] = { result: {} };
  await until("the warning goes", async () => (await warnings()).length === 0);
});

test("when the tools cannot be listed the prompts are sold, and with nothing at all the server's error is shown", async () => {
  const remote = await ScriptedRemote.start();
  remote.answers["tools/list"] = BROKEN;
  const refusal = await Tollbar.forTest().refusal("server", "add", "shop", "--url", remote.url);
  expect(refusal).toContain("error -32603: the index is offline");
  expect(refusal).not.toContain("does not speak MCP");

  remote.introduce("2025-06-18", { prompts: {} });
  remote.answers["prompts/list"] = { result: { prompts: [{ name: "summarize" }] } };
  const { item, warnings } = await sell(remote);
  expect(await item("summarize")).toMatchObject({ kind: "prompt" });
  expect(await warnings()).toMatchObject([{ kind: "unlisted", title: "shop did not list its tools" }]);
});

test("a list that fails later takes nothing off sale", async () => {
  const remote = await ScriptedRemote.start();
  const { setPrice, priceOf, warnings } = await sell(remote, { isFast: true });
  await setPrice("0.01");
  remote.answers["tools/list"] = BROKEN;
  await until("the owner is warned", async () => (await warnings()).length > 0);

  expect(await priceOf("{}")).toBe(10_000);
});

test("a template is no way to a hidden resource whose list has failed", async () => {
  const remote = await ScriptedRemote.start();
  remote.introduce("2025-06-18", { resources: {} });
  remote.answers["resources/list"] = RESOURCES;
  remote.answers["resources/templates/list"] = TEMPLATES;
  remote.answers["resources/read"] = { result: { contents: [] } };
  const { tollbar, stranger } = await sell(remote);
  await tollbar.run("price", "set", "shop", "doc://{page}", "free");
  remote.answers["resources/list"] = BROKEN;
  await tollbar.run("server", "stop", "shop");
  await tollbar.run("server", "start", "shop");

  expect((await stranger.request("resources/read", { uri: "doc://intro" })).result).toBeDefined();
  expect((await stranger.request("resources/read", { uri: "doc://secret" })).error?.message).toContain("Unknown");
});

test("a list whose cursor never moves on has ended", async () => {
  const remote = await ScriptedRemote.start();
  remote.answers["tools/list"] = { result: { tools: [searchTool()], nextCursor: "1" } };
  const { warnings } = await sell(remote);

  expect([remote.count("tools/list"), await warnings()]).toEqual([2, []]);
});
