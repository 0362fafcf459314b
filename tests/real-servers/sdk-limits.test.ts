import { expect, test } from "vitest";
import { sell } from "../clients/buying";
import { npmProgram } from "../clients/installed";
import { Caller } from "../support/caller";
import { until } from "../support/until";

async function everything() {
  const { tollbar, url, newKey } = await sell(["--timeout", "3", "--", npmProgram("mcp-server-everything")]);
  return { tollbar, buyer: new Caller(url).withKey(await newKey()) };
}

test("a request that the TypeScript SDK cannot read brings its server down once at most", async () => {
  const { tollbar, buyer } = await everything();
  const huge = () => buyer.call("echo", { message: "x".repeat(11 << 20) });
  expect((await huge()).error?.message).toContain("cannot take a request of 10 MiB");
  await until("it sells again", async () => (await buyer.call("echo", { message: "hi" })).receipt);

  const logs = await tollbar.run("server", "logs", "sold");
  expect((await huge()).status).toBe(413);
  expect(await tollbar.run("server", "logs", "sold")).toBe(logs);
  expect((await tollbar.earnings()).paid_calls).toBe(1);
});

test("a tool that runs only as a task is not for sale", async () => {
  const names = await (await everything()).buyer.toolNames();

  expect(names).toContain("echo");
  expect(names).not.toContain("simulate-research-query");
});
