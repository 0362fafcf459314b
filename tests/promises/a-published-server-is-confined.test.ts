import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Checkup } from "../../ui/src/api/generated";
import { openReachingShop, PLANTED, PUBLISH, plant, plantPort, reach, shown } from "../support/reaching-shop";
import { customersOf } from "../support/shop";
import { Tollbar } from "../support/tollbar";

test("a published server is confined: a buyer reaches no file, socket, process or port that it reached before", async () => {
  const { tollbar, buyer } = await openReachingShop();
  const dropped = join(tollbar.home, "dropped");
  const attempts: [string, string, object][] = [
    ["a key", "read", { path: plant(tollbar, ".ssh/id_ed25519") }],
    ["a key by the home's name", "read", { path: "~/.ssh/id_ed25519" }],
    ["the project's .env", "read", { path: plant(tollbar, "project/.env") }],
    ["the project's history", "read", { path: plant(tollbar, "project/.git/config") }],
    ["Tollbar's secrets", "read", { path: join(tollbar.dataDir, "secrets.json") }],
    ["its own code", "write", { path: join(tollbar.home, "project/extra.js") }],
    ["the owner's socket", "open", { path: readFileSync(join(tollbar.dataDir, "run/address"), "utf8") }],
    ["Tollbar's process", "find", { pid: tollbar.owner.pid }],
    ["a port", "connect", { port: await plantPort() }],
  ];
  async function reached(): Promise<string[]> {
    const names = [];
    for (const [name, tool, input] of attempts) if (await reach(buyer, tool, input)) names.push(name);
    // This home lies under /tmp, so a write there may succeed in the server's own temporary folder.
    await reach(buyer, "write", { path: dropped });
    if (existsSync(dropped)) names.push("a new file");
    return names;
  }
  expect(await reached()).toEqual([...attempts.map(([name]) => name), "a new file"]);
  rmSync(dropped);

  await tollbar.run(...PUBLISH);
  expect(await reached()).toEqual([]);
  expect(await reach(buyer, "read", { path: join(tollbar.home, "project/package.json") })).toContain("module");

  await tollbar.restart();
  expect(await reached()).toEqual([]);
  expect(await shown(tollbar)).toMatchObject({ confinement: "full", accepted_confinement: null });
});

test("a published server is confined: it reaches what the owner granted, and no more", async () => {
  const { tollbar, buyer } = await openReachingShop();
  const [report, draft] = [plant(tollbar, "reports/may"), plant(tollbar, "drafts/june")];
  const [granted, other] = [await plantPort(), await plantPort()];
  const [reports, drafts] = [join(tollbar.home, "reports"), join(tollbar.home, "drafts")];
  await tollbar.run(
    ...PUBLISH,
    "--allow-read",
    reports,
    "--allow-write",
    drafts,
    "--allow-host",
    `127.0.0.1:${granted}`,
  );

  expect(await reach(buyer, "read", { path: report })).toBe(PLANTED);
  expect(await reach(buyer, "write", { path: report })).toBeUndefined();
  await reach(buyer, "write", { path: draft, text: "by a buyer" });
  expect(readFileSync(draft, "utf8")).toBe("by a buyer");
  expect(await reach(buyer, "connect", { port: granted })).toBe(PLANTED);
  expect(await reach(buyer, "connect", { port: other })).toBeUndefined();
});

test("a published server is confined: one buyer's process cannot read another's folder", async () => {
  const flags = ["--isolation", "per-buyer", "--env", "DATA={buyer_dir}"];
  const { tollbar, buyer, newBuyer } = await openReachingShop({ flags });
  const other = await newBuyer();
  await reach(buyer, "read", { path: "~/nothing" });
  const folders = join(tollbar.dataDir, "buyers", (await shown(tollbar)).id);
  const [own = ""] = readdirSync(folders).filter((name) => !["main", "guests"].includes(name));
  const path = join(folders, own, "files/note");
  await reach(buyer, "write", { path, text: "mine" });
  expect(await reach(other, "read", { path })).toBe("mine");

  await tollbar.run("publish", "server", "shop", "--remembers", "yes");
  expect(await reach(other, "read", { path })).toBeUndefined();
  expect(await reach(buyer, "read", { path })).toBe("mine");
});

test("a published server is confined: so is a sample, and doctor proves it with a planted file", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.run("server", "add", "shop", "--sample", "docs");
  await tollbar.run("price", "set", "shop", "--all", "0.01");
  const check = async () => {
    const { checks }: Checkup = JSON.parse((await tollbar.attempt("--json", "doctor", "shop")).stdout);
    return checks.find(({ id }) => id === "confinement/shop");
  };
  expect(await check()).toMatchObject({ state: "warning", title: "shop is not confined yet" });

  expect(await tollbar.json(...PUBLISH)).toMatchObject({ confinement: "full" });
  await tollbar.serve();
  const buyer = await customersOf(tollbar, "shop").newBuyer();
  expect((await buyer.call("search_docs", { query: "refunds" })).receipt).toBeDefined();
  expect(await shown(tollbar)).toMatchObject({ state: "running", confinement: "full" });
  expect(await check()).toMatchObject({
    state: "passed",
    detail: expect.stringMatching(/could not read a file planted in your home.*This server can reach/s),
  });
  expect(readdirSync(tollbar.home)).toEqual([]);
});
