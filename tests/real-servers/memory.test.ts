import { expect, test } from "vitest";
import { sell, type ToolClient } from "../clients/buying";
import { connectSdk1, connectSdk2, STATELESS } from "../clients/connect";
import { npmProgram } from "../clients/installed";

function remember(client: ToolClient, name: string) {
  const entities = [{ name, entityType: "secret", observations: [] }];
  return client.callTool({ name: "create_entities", arguments: { entities } });
}

async function recall(client: ToolClient): Promise<string[]> {
  const { structuredContent } = await client.callTool({ name: "read_graph", arguments: {} });
  return (structuredContent as { entities: { name: string }[] }).entities.map(({ name }) => name);
}

test("server-memory under per-buyer keeps two buyers' data apart, also after Tollbar restarts", async () => {
  const flags = ["--isolation", "per-buyer", "--env", "MEMORY_FILE_PATH={buyer_dir}/memory.jsonl"];
  const { tollbar, url, newKey } = await sell([...flags, "--", npmProgram("mcp-server-memory")]);
  const [adaKey, bobKey] = [await newKey(), await newKey()];
  const [ada, bob] = [await connectSdk1(url, { key: adaKey }), await connectSdk2(url, STATELESS, { key: bobKey })];
  await remember(ada, "Ada's plan");
  await remember(bob, "Bob's plan");

  expect([await recall(ada), await recall(bob)]).toEqual([["Ada's plan"], ["Bob's plan"]]);
  const graph = JSON.stringify(await bob.readResource({ uri: "memory://knowledge-graph" }));
  expect(graph).toContain("Bob's plan");
  expect(graph).not.toContain("Ada's plan");

  await tollbar.restart();

  // In the other order, so that a folder given out by turn would be the wrong one.
  expect([await recall(bob), await recall(ada)]).toEqual([["Bob's plan"], ["Ada's plan"]]);
  expect(await recall(await connectSdk1(url, { key: await newKey() }))).toEqual([]);
});
