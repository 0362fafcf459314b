import { join } from "node:path";
import { expect, test } from "vitest";
import { config, newOwner } from "../import/owner";
import { fixtureGrant } from "../support/publish";
import { openShop } from "../support/shop";
import { openStandInShop, QUICK } from "../tunnels/support/stand-in-shop";

test("starting a running server, or stopping a stopped one, says that it is so already", async () => {
  const { tollbar, fixture } = await openShop();
  expect(await tollbar.run("server", "start", "shop")).toBe("shop is already running.\n");
  expect(fixture.starts()).toHaveLength(1);

  expect(await tollbar.run("server", "stop", "shop")).toBe("Stopped shop.\n");
  expect(await tollbar.run("server", "stop", "shop")).toBe("shop is already stopped.\n");
  expect(await tollbar.run("server", "start", "shop")).toBe("Started shop.\n");
});

test("while Tollbar is not running, no server is said to have been started or stopped", async () => {
  const { tollbar } = await openShop();
  await tollbar.owner.end("SIGTERM");

  expect(await tollbar.run("server", "stop", "shop")).toContain("will stay stopped");
  expect(await tollbar.run("server", "start", "shop")).toContain("will run whenever Tollbar does");
});

test("pricing all of a server that never started fails, and says to start it", async () => {
  const { tollbar, entry, paste } = newOwner();
  await paste(config({ notes: entry() }));

  for (const more of [[], ["--cost", "0.001"]]) {
    const refusal = await tollbar.refusal("price", "set", "notes", "--all", "0.01", ...more);
    expect(refusal).toMatch(/nothing to price.*tollbar server start notes/s);
  }
});

test("setting the price that a tool has says that it is so already", async () => {
  const { tollbar } = await openShop();

  expect(await tollbar.run("price", "set", "shop", "echo", "0.01")).toBe("echo is already $0.01.\n");
  expect(await tollbar.run("price", "set", "shop", "echo", "0.02")).toBe("echo is now $0.02.\n");
});

test("publishing says when there is no address to close, or the server is not running", async () => {
  const { tollbar } = await openShop();
  expect(await tollbar.run("unpublish", "address")).toContain("nothing changed");

  await tollbar.run("server", "stop", "shop");
  const { stderr } = await tollbar.attempt(
    "publish",
    "server",
    "shop",
    "--remembers",
    "no",
    ...fixtureGrant(tollbar, "shop"),
  );
  expect(stderr).toContain("It is not running");
});

test("a new tunnel names the servers that it makes public", async () => {
  const { tollbar } = await openStandInShop(QUICK);

  expect(await tollbar.run("publish", "tunnel", "cloudflare-quick")).toContain("Published there: shop.");
});

test("the status of a Tollbar that has moved does not say that it is listening", async () => {
  const { tollbar } = await openShop();
  await tollbar.run("backup", "--move", join(tollbar.scratch, "move.tar"));

  expect(await tollbar.run("status")).toContain(`${tollbar.origin} (not selling)`);
});
