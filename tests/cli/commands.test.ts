import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Caller } from "../support/caller";
import { Fixture } from "../support/fixture";
import { binaryPath } from "../support/paths";
import { untilEnded } from "../support/processes";
import { Program } from "../support/program";
import { Provider } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";

test("what is set up with no Tollbar running leaves no process, and is sold once one runs", async () => {
  const tollbar = Tollbar.forTest();
  const fixture = new Fixture(tollbar.folder("fixture"));
  await tollbar.run("server", "add", "shop", "--", ...fixture.command);
  await tollbar.run("price", "set", "shop", "echo", "0.05");
  const { key, buyer } = await tollbar.createKey("ada", "--credit", "1");
  await untilEnded(fixture.starts().map(({ pid }) => pid));

  await tollbar.serve();
  expect((await new Caller(`${tollbar.origin}/mcp/shop`).withKey(key).call("echo")).said).toBe("hello");
  await tollbar.owner.end("SIGTERM");
  expect(await tollbar.balance(buyer)).toBe(950_000);
});

test("commands given at once with no Tollbar running all take effect", async () => {
  const tollbar = Tollbar.forTest();
  await times(5, (index) => tollbar.createKey(`buyer-${index}`, "--credit", "1"));

  expect(await tollbar.json("buyer", "list")).toHaveLength(5);
  await tollbar.run("audit");
});

test("a second serve on one data folder is refused, and the first goes on", async () => {
  const { tollbar, stranger } = await openShop();
  const second = await tollbar.attempt("serve", "--port", "0");

  expect(second.code).not.toBe(0);
  expect(second.stderr).toMatch(/already/i);
  expect((await stranger.call("echo")).status).toBe(402);
  expect(await tollbar.json("status")).toMatchObject({ local: { url: tollbar.origin, listening: true } });
});

test("--data-dir comes before TOLLBAR_DATA_DIR, and may be longer than a socket's path", async () => {
  const tollbar = Tollbar.forTest();
  const dataDir = ["--data-dir", join(tollbar.scratch, "a long folder name ".repeat(8), "data")];
  const owner = tollbar.start([...dataDir, "serve", "--port", "0"]);
  await owner.printed(/^listening on/);
  await tollbar.run(...dataDir, "key", "create", "ada");

  expect(await tollbar.json(...dataDir, "buyer", "list")).toMatchObject([{ label: "ada" }]);
  expect(existsSync(tollbar.dataDir)).toBe(false);
  expect((await owner.end("SIGTERM")).code).toBe(0);
});

test("--json gives the documented shapes", async () => {
  const { tollbar, fixture, stranger } = await openShop();
  const [command, ...args] = fixture.command;
  const issued = await tollbar.createKey("ada", "--credit", "2.50");
  const buyer = { id: issued.buyer, label: "ada", balance_micros: 2_500_000 };

  expect(issued).toEqual({
    key: expect.stringMatching(/^tb_test_/),
    key_id: expect.any(String),
    buyer: expect.any(String),
  });
  expect(await tollbar.json("server", "list")).toMatchObject([
    { name: "shop", state: "running", mode: "test", url: stranger.url, command, args },
  ]);
  expect(await tollbar.json("buyer", "list")).toMatchObject([buyer]);
  expect(await tollbar.json("buyer", "show", "ada")).toMatchObject(buyer);
  expect((await Provider.connect(tollbar)).webhookUrl).toBe(`${tollbar.origin}/webhooks/test/custom`);
});

test("commands about money say when they act on test mode", async () => {
  const tollbar = Tollbar.forTest();
  for (const command of ["earnings", "audit", "buyer list", "key create ada", "payment list"]) {
    const { stdout, stderr } = await tollbar.attempt(...command.split(" "));
    expect.soft(stdout + stderr, command).toMatch(/test mode/i);
  }
});

test("prices are read as people type them", async () => {
  const { tollbar, stranger } = await openShop();
  const prices = { "0.29": 290_000, "0.5": 500_000, ".05": 50_000, "$0.06": 60_000, "0,07": 70_000, "0.000001": 1 };
  for (const [typed, micros] of Object.entries(prices)) {
    await tollbar.run("price", "set", "shop", "echo", typed);
    expect.soft((await stranger.call("echo")).offer.price_micros, typed).toBe(micros);
  }

  expect(await tollbar.run("price", "list", "shop")).toMatch(/echo.*\$0\.000001/);
});

test("feed streams each call as it happens", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  await stranger.call("echo");
  const feed = tollbar.start(["--json", "feed"]);
  await feed.printed(/payment_required.*\n/);
  const { receipt } = await (await newBuyer()).call("search");
  const [line = ""] = await feed.printed(/^.*"paid".*\n/m);

  expect(JSON.parse(line)).toMatchObject({
    server: "shop",
    name: "search",
    amount_micros: PRICE,
    call_id: receipt?.call_id,
  });
  expect(feed.stdout.trim().split("\n")).toHaveLength(2);
});

test("tollbar links no WebKit or GTK", async () => {
  const libraries = await new Program("ldd", [binaryPath("tollbar")]).output();

  expect(libraries).toContain("libc.so");
  expect(libraries).not.toMatch(/webkit|gtk/i);
});
