import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import type { Checkup } from "../../ui/src/api/generated";
import { backUp, restore } from "../backups/support";
import { control } from "../support/control";
import { ProtocolFixture } from "../support/protocol-fixture";
import {
  followAdvice,
  noticesOf,
  openReachingShop,
  PLANTED,
  PUBLISH,
  plant,
  reach,
  shown,
  WITHOUT_NAMESPACES,
} from "../support/reaching-shop";
import { Tollbar } from "../support/tollbar";

const SET = ["server", "set", "shop"];

async function checkOf(tollbar: Tollbar) {
  const { checks }: Checkup = JSON.parse((await tollbar.attempt("--json", "doctor")).stdout);
  return checks.find(({ id }) => id === "confinement/shop");
}

/** The words of a `docker run`, through a stand-in that runs `command`. */
function inContainer(tollbar: Tollbar, command: string[]): string[] {
  const docker = plant(tollbar, "bin/docker", `#!/bin/sh\nexec ${command.join(" ")}\n`);
  chmodSync(docker, 0o755);
  return ["--", docker, "run", "-i", "example/shop"];
}

async function atLoopbackUrl(tollbar: Tollbar): Promise<string[]> {
  const fixture = new ProtocolFixture(tollbar.folder("remote"), { transport: "http" });
  await fixture.listen();
  return ["--url", fixture.url()];
}

test("a container or a loopback URL is published only with consent, which doctor keeps reporting", async () => {
  const { tollbar, project } = await openReachingShop();
  for (const [reason, source] of [
    ["runs in a container", inContainer(tollbar, project.command)],
    ["only what it starts", await atLoopbackUrl(tollbar)],
  ] as const) {
    await tollbar.run(...SET, ...source);
    expect(await tollbar.refusal(...PUBLISH)).toMatch(new RegExp(`${reason}.*local network.*--unconfined`, "s"));
    expect((await shown(tollbar)).published).toBe(false);

    const { stdout, stderr } = await tollbar.attempt("--json", ...PUBLISH, "--unconfined");
    expect(JSON.parse(stdout)).toMatchObject({ published: true, confinement: "none", accepted_confinement: "none" });
    expect(stderr).toContain("local network");
    expect(await checkOf(tollbar)).toMatchObject({ state: "warning", detail: expect.stringContaining("You agreed") });
    await tollbar.run("unpublish", "server", "shop");
  }
});

test("no edit leaves a published server less confined than was agreed", async () => {
  const { tollbar, buyer, project } = await openReachingShop();
  const path = plant(tollbar, "private/key");
  expect(await tollbar.json(...PUBLISH, "--unconfined")).toMatchObject({
    confinement: "full",
    accepted_confinement: null,
  });

  const container = inContainer(tollbar, project.command);
  for (const edit of [["--confine", "no"], container, await atLoopbackUrl(tollbar)]) {
    expect.soft(await tollbar.refusal(...SET, ...edit)).toContain("--unconfined");
  }
  expect(await reach(buyer, "read", { path })).toBeUndefined();

  // The consent ends with the need for it.
  await tollbar.run(...SET, "--unconfined", ...container);
  expect(await tollbar.json(...SET, "--", ...project.command)).toMatchObject({ confinement: "full" });
  expect(await tollbar.refusal(...SET, ...container)).toContain("--unconfined");
});

test("it takes both --confine no and --unconfined to sell with no confinement", async () => {
  const { tollbar, buyer } = await openReachingShop({ flags: ["--confine", "no"] });
  const path = plant(tollbar, "private/key");
  expect(await tollbar.refusal(...PUBLISH, "--confine", "no")).toMatch(/all the files that you can.*--unconfined/s);

  await tollbar.run(...PUBLISH, "--confine", "no", "--unconfined");
  await tollbar.restart();
  expect(await reach(buyer, "read", { path })).toBe(PLANTED);
  expect(await noticesOf(tollbar)).toEqual([]);

  await followAdvice(tollbar, (await checkOf(tollbar))?.fix);
  expect(await reach(buyer, "read", { path })).toBeUndefined();
  expect(await tollbar.refusal(...SET, "--confine", "no")).toContain("--unconfined");
});

test("a public remote server needs no consent, and gives none for a later URL", async () => {
  const tollbar = Tollbar.forTest();
  // Imported, it stays stopped, so nothing is sent to this address.
  const config = plant(tollbar, "mcp.json", JSON.stringify({ mcpServers: { shop: { url: "https://1.2.3.4/mcp" } } }));
  await tollbar.run("server", "import", config);

  expect(await tollbar.json(...PUBLISH)).toMatchObject({
    published: true,
    state: "stopped",
    accepted_confinement: null,
  });
  expect(await checkOf(tollbar)).toMatchObject({ state: "passed", title: "shop does not run on this computer" });
  expect(await tollbar.refusal(...SET, ...(await atLoopbackUrl(tollbar)))).toContain("--unconfined");
});

test("without namespaces, publishing needs consent to that level, and files are still confined", async () => {
  const tollbar = Tollbar.forTest();
  tollbar.launcher = WITHOUT_NAMESPACES;
  const { buyer } = await openReachingShop({ tollbar });
  const path = plant(tollbar, "private/key");
  const publish = (accept?: "full" | "files") =>
    control(tollbar, "publish_server", { server: "shop", remembers: "nothing", confinement: { accept } });

  expect(await tollbar.refusal(...PUBLISH)).toMatch(/ports and your local network.*--unconfined/s);
  expect((await publish("full")).Err).toMatchObject({ code: "needs_consent", field: { level: "files" } });
  expect(await reach(buyer, "read", { path })).toBe(PLANTED);

  expect((await publish("files")).Ok).toMatchObject({ confinement: "files", accepted_confinement: "files" });
  expect(await reach(buyer, "read", { path })).toBeUndefined();
  expect(await checkOf(tollbar)).toMatchObject({
    state: "warning",
    detail: expect.stringMatching(/could not read a file.*You agreed/s),
  });
  expect(await tollbar.refusal(...SET, "--confine", "no")).toContain("--unconfined");
});

test("restored on a computer that confines less, a server stays down with the reason until its owner accepts", async () => {
  const { tollbar } = await openReachingShop();
  await tollbar.run(...PUBLISH);
  const lesser = Tollbar.forTest();
  await restore(lesser, (await backUp(tollbar)).path);
  lesser.launcher = WITHOUT_NAMESPACES;
  await lesser.serve();

  expect((await shown(lesser)).state).not.toBe("running");
  expect((await checkOf(lesser))?.state).toBe("failed");
  const [notice] = await noticesOf(lesser);
  expect(notice).toMatchObject({ kind: "blocked", text: expect.stringContaining("cannot confine it as fully") });

  await followAdvice(lesser, notice?.next_step);
  expect(await shown(lesser)).toMatchObject({ state: "running", confinement: "files" });
  expect(await noticesOf(lesser)).toEqual([]);
});

test("once it is unpublished, such a server starts at the level that there is", async () => {
  const { tollbar } = await openReachingShop();
  await tollbar.run(...PUBLISH);
  tollbar.launcher = WITHOUT_NAMESPACES;
  await tollbar.restart();
  expect(await tollbar.refusal("server", "start", "shop")).toContain("--unconfined");

  await tollbar.run("unpublish", "server", "shop");
  expect(await tollbar.json("server", "start", "shop")).toMatchObject({ state: "running", confinement: "files" });
});
