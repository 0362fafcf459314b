// `published-in-format-1` is what 0.1.0 wrote for these servers, with {home} and {url} in place of the real ones:
// `shop` (node {home}/project/server.js), the sample `docs` and the loopback server `nearby`, all priced and published,
// and `draft`, which is like `shop` but not published.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { ServerView } from "../../ui/src/api/generated";
import { control } from "../support/control";
import { testsPath } from "../support/paths";
import { ProtocolFixture } from "../support/protocol-fixture";
import {
  followAdvice,
  installProject,
  noticesOf,
  PLANTED,
  plant,
  plantPort,
  reach,
  shown,
  WITHOUT_NAMESPACES,
} from "../support/reaching-shop";
import { customersOf } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

async function folderOfFormat1(tollbar = Tollbar.forTest(), needs = {}) {
  const project = installProject(tollbar, "project", needs);
  const nearby = new ProtocolFixture(tollbar.folder("nearby"), { transport: "http" });
  await Promise.all([nearby.listen(), tollbar.run("server", "list")]);
  for (const name of ["settings.json", "secrets.json"]) {
    const text = readFileSync(testsPath("stored/published-in-format-1", name), "utf8");
    writeFileSync(join(tollbar.dataDir, name), text.replaceAll("{home}", tollbar.home).replace("{url}", nearby.url()));
  }
  return { tollbar, project };
}

async function levels(tollbar: Tollbar): Promise<Record<string, string>> {
  const servers = await tollbar.json<ServerView[]>("server", "list");
  return Object.fromEntries(servers.map(({ name, state, confinement }) => [name, `${state}, ${confinement}`]));
}

test("the upgrade confines what was published, goes on selling it, and shows the grants until they are dismissed", async () => {
  const { tollbar, project } = await folderOfFormat1();
  const path = plant(tollbar, ".shop/stored-earlier");
  await tollbar.serve();

  expect(await levels(tollbar)).toEqual({
    shop: "running, full",
    docs: "running, full",
    nearby: "running, none",
    draft: "running, none",
  });
  const buyer = await customersOf(tollbar, "shop").newBuyer();
  expect(await reach(buyer, "read", { path })).toBeUndefined();
  expect(await reach(buyer, "read", { path: join(project.folder, "package.json") })).toContain("module");
  expect(readFileSync(path, "utf8")).toBe(PLANTED);

  const titles = ["shop is now confined", "docs is now confined", "nearby is on sale unconfined"];
  expect((await control(tollbar, "tray_status", {})).Ok?.attention.map(({ title }) => title)).toEqual(titles);
  for (const output of [tollbar.owner.stderr, await tollbar.run("status"), (await tollbar.attempt("doctor")).stdout]) {
    for (const text of [...titles, `${project.folder}, to read`]) expect(output).toContain(text);
  }

  await tollbar.run("server", "dismiss", "shop");
  await tollbar.restart();
  expect((await noticesOf(tollbar)).map(({ server }) => server)).toEqual(["docs", "nearby"]);
  expect(JSON.parse(readFileSync(join(tollbar.dataDir, "settings.json"), "utf8")).format).toBe(3);
  await tollbar.run("server", "dismiss", "nearby");
  expect((await tollbar.attempt("doctor")).stdout).toMatch(
    /nearby is not confined.*published before Tollbar confined/s,
  );
});

test("a server that cannot start after the upgrade is mended by the command in its alert", async () => {
  const tollbar = Tollbar.forTest();
  const path = plant(tollbar, ".shop/stored-earlier");
  await folderOfFormat1(tollbar, { read: { path } });
  await tollbar.serve();

  const notice = (await noticesOf(tollbar)).find(({ kind }) => kind === "blocked");
  expect((await noticesOf(tollbar)).filter(({ server }) => server === "shop")).toEqual([notice]);
  expect(tollbar.owner.stderr).not.toContain("shop is now confined");
  await until("serve prints the command", () => tollbar.owner.stderr.includes(`server set shop --allow-read ${path}`));
  await followAdvice(tollbar, notice?.next_step);
  expect(await shown(tollbar)).toMatchObject({ state: "running", confinement: "full", published: true });
});

test("a failure comes before the upgrade's other notices", async () => {
  const tollbar = Tollbar.forTest();
  await folderOfFormat1(tollbar, { read: { path: plant(tollbar, ".shop/stored-earlier") } });
  const file = join(tollbar.dataDir, "settings.json");
  const settings = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...settings, servers: settings.servers.reverse() }));
  await tollbar.serve();

  expect((await noticesOf(tollbar)).map(({ kind }) => kind)).toEqual(["blocked", "upgraded", "upgraded"]);
});

test("a project that loads its .env goes on reading it after the upgrade", async () => {
  const { tollbar } = await folderOfFormat1();
  plant(tollbar, "project/package.json", '{"type": "module", "dependencies": {"dotenv": "*"}}');
  const path = plant(tollbar, "project/.env", "CITY=Lyon");
  await tollbar.serve();

  expect(await reach(await customersOf(tollbar, "shop").newBuyer(), "read", { path })).toBe("CITY=Lyon");
  expect(await tollbar.run("status")).toContain(`${path}, to read`);
});

test("a destination that is refused after the upgrade reaches the log of serve, with its command", async () => {
  const [{ tollbar }, port] = await Promise.all([folderOfFormat1(), plantPort()]);
  await tollbar.serve();
  await reach(await customersOf(tollbar, "shop").newBuyer(), "connect", { port });

  await until("it is logged", () => tollbar.owner.stderr.includes(`server set shop --allow-host localhost:${port}`));
  expect(tollbar.owner.stderr).toContain("A buyer may have caused this");
});

test("where Tollbar first serves without namespaces, the upgrade sells on with files confined, and says so", async () => {
  const { tollbar } = await folderOfFormat1();
  // A terminal that could confine fully opens the folder first.
  expect(await tollbar.run("status")).toContain("shop is now confined.");
  tollbar.launcher = WITHOUT_NAMESPACES;
  await tollbar.serve();

  expect(await levels(tollbar)).toMatchObject({ shop: "running, files", docs: "running, files" });
  expect(await tollbar.run("status")).toMatch(/shop is now confined, but not fully.*local network/s);
});

test("a level that the upgrade has served at is kept to", async () => {
  const { tollbar } = await folderOfFormat1();
  await tollbar.serve();
  tollbar.launcher = WITHOUT_NAMESPACES;
  await tollbar.restart();

  expect((await shown(tollbar)).state).not.toBe("running");
  expect(await tollbar.run("status")).toContain("tollbar server set shop --unconfined");
});
