import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { control } from "../support/control";
import {
  installProject,
  openReachingShop,
  PLANTED,
  PUBLISH,
  plant,
  plantPort,
  reach,
  shown,
} from "../support/reaching-shop";

const SET = ["server", "set", "shop"];

test("a server is confined before it is published only if its owner asks", async () => {
  const { tollbar, buyer, project } = await openReachingShop();
  const path = plant(tollbar, "private/key");
  expect(await shown(tollbar)).toMatchObject({ confinement: "none", confined: false, grants: null });
  expect(await tollbar.run("server", "show", "shop")).toContain("not confined yet");

  await tollbar.run(...SET, "--confine", "yes");
  expect(await reach(buyer, "read", { path })).toBeUndefined();
  expect(await shown(tollbar)).toMatchObject({
    confinement: "full",
    published: false,
    grants: { read: [project.folder], write: [], hosts: [], network: "internet" },
  });
  expect(await tollbar.run("server", "show", "shop")).toContain(`- ${project.folder}, to read\n- the public internet`);

  await tollbar.run(...SET, "--confine", "no");
  expect(await reach(buyer, "read", { path })).toBe(PLANTED);
  const added = await tollbar.json("server", "add", "other", "--confine", "yes", "--", ...project.command);
  expect(added).toMatchObject({ confinement: "full" });
});

test("each grant adds to the others, also two at once, and is taken away alone", async () => {
  const { tollbar, buyer, project } = await openReachingShop({ flags: ["--confine", "yes"] });
  const [path, port] = [plant(tollbar, "notes/today"), await plantPort()];
  const [notes, host] = [dirname(path), `localhost:${port}`];
  await Promise.all([tollbar.run(...SET, "--allow-write", notes), tollbar.run(...SET, "--allow-host", host)]);
  await tollbar.run(...SET, "--network", "none");
  expect((await shown(tollbar)).grants).toEqual({
    read: [project.folder],
    write: [notes],
    hosts: [host],
    network: "none",
  });
  expect(await reach(buyer, "connect", { port })).toBe(PLANTED);

  await tollbar.run(...SET, "--revoke", host, "--revoke", notes, "--allow-read", "~/notes");
  expect(await reach(buyer, "connect", { port })).toBeUndefined();
  expect(await reach(buyer, "write", { path })).toBeUndefined();
  expect(await reach(buyer, "read", { path })).toBe(PLANTED);

  rmSync(notes, { recursive: true });
  await tollbar.run(...SET, "--revoke", notes);
  expect((await shown(tollbar)).grants).toMatchObject({ read: [project.folder], write: [], hosts: [] });
});

test("grants follow a new command, and the owner's own edits stay", async () => {
  const { tollbar, project } = await openReachingShop();
  const [unwanted, wanted] = [plant(tollbar, "data/unwanted.csv"), plant(tollbar, "data/wanted.csv")];
  await tollbar.run(...SET, "--", ...project.command, unwanted);
  await tollbar.run(...PUBLISH);
  const paths = async () => {
    const { read = [], write = [] } = (await shown(tollbar)).grants ?? {};
    return [...read, ...write].sort();
  };
  expect(await paths()).toEqual([unwanted, project.folder]);
  await tollbar.run(...SET, "--revoke", unwanted, "--allow-read", wanted);

  const next = installProject(tollbar, "next");
  await tollbar.run(...SET, "--", ...next.command, unwanted);
  expect(await paths()).toEqual([wanted, next.folder]);
});

test("a bad grant is refused with the reason, and nothing changes", async () => {
  const { tollbar, project } = await openReachingShop({ flags: ["--confine", "yes"] });
  const good = plant(tollbar, "good");
  symlinkSync(good, join(project.folder, "link"));
  const settings = () => readFileSync(join(tollbar.dataDir, "settings.json"), "utf8");
  const before = settings();

  for (const [reason, ...words] of [
    ["relative", "--allow-read", "project"],
    ["does not exist", "--allow-write", join(tollbar.home, "absent")],
    ["is a link", "--allow-read", join(project.folder, "link")],
    ["home folder", "--allow-read", tollbar.home],
    ["never granted", "--allow-read", tollbar.scratch],
    ["data folder", "--allow-write", join(tollbar.dataDir, "catalogs")],
    ["port", "--allow-host", "db.test"],
    ["not one of the server's grants", "--revoke", join(project.folder, "server.js")],
  ] as [string, ...string[]][]) {
    for (const command of [SET, PUBLISH]) {
      expect.soft(await tollbar.refusal(...command, "--allow-read", good, ...words)).toMatch(new RegExp(reason, "i"));
    }
  }
  expect(settings()).toBe(before);
});

test("the window is shown the grants and the level before it publishes, and looking saves nothing", async () => {
  const { tollbar, project } = await openReachingShop();
  const look = (edit: object) => control(tollbar, "server_reach", { server: "shop", edit });

  expect((await look({})).Ok).toEqual({
    level: "full",
    runs_here: true,
    cautions: [],
    needs_consent: false,
    reason: null,
    stays_open: [],
    grants: { read: [project.folder], write: [], hosts: [], network: "internet" },
  });
  expect((await look({ confine: false })).Ok).toMatchObject({ level: "none", needs_consent: true, grants: null });
  expect((await look({ allow_read: ["notes"] })).Err?.field).toEqual({ name: "grant", typed: "notes" });
  expect(await shown(tollbar)).toMatchObject({ confined: false, confinement: "none" });
});
