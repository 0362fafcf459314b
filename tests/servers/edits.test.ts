import { expect, test } from "vitest";
import { ProtocolFixture } from "../support/protocol-fixture";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";

const NAMES = ["A", "B", "C", "D"];

test("variables that are set at once all hold, in the settings and in the running process", async () => {
  const { tollbar, fixture } = await openShop();
  await Promise.all(NAMES.map((name) => tollbar.run("server", "set", "shop", "--env", `${name}=1`)));

  expect((await tollbar.server("shop"))?.env_names).toEqual(NAMES);
  expect(fixture.starts().at(-1)?.env).toMatchObject({ A: "1", B: "1", C: "1", D: "1" });
});

test("a variable and an isolation that are set at once both reach the running server", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  await Promise.all([
    tollbar.run("server", "set", "shop", "--env", "A=1"),
    tollbar.run("server", "set", "shop", "--isolation", "exclusive"),
  ]);
  await (await newBuyer()).call("echo");

  expect(await tollbar.server("shop")).toMatchObject({ env_names: ["A"], pooled_processes: 1 });
  expect(fixture.starts().at(-1)?.env.A).toBe("1");
});

test("headers that are set at once all hold, and one can be removed", async () => {
  const tollbar = Tollbar.forTest();
  const remote = new ProtocolFixture(tollbar.folder("remote"), { transport: "http" });
  await Promise.all([remote.listen(), tollbar.serve()]);
  await tollbar.run("server", "add", "far", "--url", remote.url());
  await Promise.all(NAMES.map((name) => tollbar.run("server", "set", "far", "--header", `X-${name}: 1`)));
  expect((await tollbar.server("far"))?.header_names).toEqual(["X-A", "X-B", "X-C", "X-D"]);

  await tollbar.run("server", "set", "far", "--unset-header", "x-a");
  expect((await tollbar.server("far"))?.header_names).toEqual(["X-B", "X-C", "X-D"]);
});
