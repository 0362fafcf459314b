import { expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { openLeakyShop } from "../support/leaky-shop";
import { META, StatelessCaller } from "../support/stateless-caller";
import { openProtocolShop } from "./shop";

async function logsAt(level: string | null, caller: Caller) {
  const session = await caller.session();
  if (level) await session.request("logging/setLevel", { level });
  return (await session.call("log", { text: "x" })).logs;
}

const SERVERS = [
  ["an exclusive", { flags: ["--isolation", "exclusive"] }],
  ["a per-buyer", { flags: ["--isolation", "per-buyer"] }],
  ["an HTTP", { transport: "http" }],
] as const;

test.for(SERVERS)("%s server is asked for no log, and relays none, until a caller asks", async ([, setup]) => {
  const { fixture, newBuyer } = await openProtocolShop(structuredClone(setup) as object);
  const buyer = await newBuyer();

  expect(await logsAt(null, buyer)).toEqual([]);
  expect(fixture.paramsOf("logging/setLevel")).toEqual([]);
  expect(await logsAt("warning", buyer)).toEqual(["error x"]);
  expect(fixture.paramsOf("logging/setLevel")).toEqual([{ level: "warning" }]);
});

test("a caller who asks for the log gets it only while the owner shares it", async () => {
  const { tollbar, fixture, setPrice, newBuyer } = await openProtocolShop({ transport: "http", price: null });
  await setPrice("log", "0.01");
  const buyer = await newBuyer();
  const stateless = await new StatelessCaller(buyer).call("log", {}, { meta: { [`${META}logLevel`]: "debug" } });

  expect([stateless.said, stateless.logs, await logsAt("debug", buyer)]).toEqual(["logged", [], []]);
  expect(fixture.paramsOf("logging/setLevel")).toEqual([]);

  expect((await tollbar.attempt("price", "set", "shop", "--all", "0.01")).stderr).toContain("--share-logs no");
  expect(await logsAt("debug", buyer)).toEqual(["debug x", "error x"]);

  await tollbar.run("server", "set", "shop", "--share-logs", "no");
  await setPrice("--all", "0.02");
  expect(await logsAt("debug", buyer)).toEqual([]);
});

test("instructions leave out what names a hidden tool, and the owner sees and can replace them", async () => {
  const { tollbar, stranger } = await openLeakyShop([], null);
  await tollbar.run("price", "set", "shop", "echo", "0.01");
  const sent = async () => JSON.parse((await stranger.initialize("2025-11-25")).text).result.instructions;
  const usual = "Start with echo.\nIt runs in ~/server with [secret].";

  expect(await sent()).toBe(usual);
  expect(await tollbar.run("server", "instructions", "shop")).toContain(usual);
  expect((await tollbar.server("shop"))?.instructions).toMatchObject({ sent: usual, own: /drop_tables/ });

  await tollbar.run("server", "instructions", "shop", "Use echo. <b>Only</b> echo.");
  await tollbar.restart();
  expect(await sent()).toBe("Use echo. <b>Only</b> echo.");
  await tollbar.run("server", "instructions", "shop", "");
  expect(await sent()).toBeUndefined();

  await tollbar.run("server", "instructions", "shop", "--reset");
  await tollbar.run("price", "set", "shop", "drop_tables", "1");
  expect(await sent()).toContain("Call drop_tables to begin anew.");
});
