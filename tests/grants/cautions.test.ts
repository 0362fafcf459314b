import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { installProject, openReachingShop, PUBLISH, plant, shown } from "../support/reaching-shop";

test("publishing says which databases cannot be changed, until they have folders of their own", async () => {
  const { tollbar } = await openReachingShop();
  const inProject = plant(tollbar, "project/data/cache.db");
  const alone = plant(tollbar, "shop/orders", "SQLite format 3\0");
  const graph = plant(tollbar, "shop/memory.jsonl");
  plant(tollbar, "project/node_modules/words.db");

  const { stderr } = await tollbar.attempt(...PUBLISH, "--allow-write", alone, "--allow-write", graph);
  for (const path of [inProject, alone]) expect(stderr).toContain(`The database ${path} cannot be changed there`);
  expect(stderr).toMatch(/a folder of its own.*`tollbar server set shop --allow-write FOLDER`/);
  expect(stderr).toContain(`${graph}, to read, and to write in place`);
  expect(stderr).not.toMatch(/to read and write|words\.db/);

  await tollbar.run("server", "set", "shop", "--allow-write", dirname(inProject), "--allow-write", dirname(alone));
  expect(await tollbar.run("server", "show", "shop")).not.toMatch(/cannot be changed|in place/);
});

test("a grant that has gone missing is marked, and a failed start names it and not its folder", async () => {
  const { tollbar, project } = await openReachingShop();
  const path = plant(tollbar, "project/server.log");
  installProject(tollbar, "project", { write: { path } });
  await tollbar.run(...PUBLISH, "--allow-write", path);
  await tollbar.run("server", "stop", "shop");
  rmSync(path);

  expect((await shown(tollbar)).grants?.missing).toEqual([path]);
  expect(await tollbar.run("server", "show", "shop")).toContain(`${path}, which is missing`);
  const refusal = await tollbar.refusal("server", "start", "shop");
  expect(refusal.split("\n")[0]).toContain(`${path} is granted, but is missing`);
  expect(refusal).not.toContain(`--allow-write ${project.folder}`);
  expect(refusal).not.toContain("--confine no");

  plant(tollbar, "project/server.log");
  await tollbar.run("server", "start", "shop");
  expect((await shown(tollbar)).grants).not.toHaveProperty("missing");
});

test("status names the grant of a project that has moved", async () => {
  const { tollbar, project } = await openReachingShop();
  await tollbar.run(...PUBLISH);
  rmSync(project.folder, { recursive: true });
  await tollbar.restart();

  expect(await tollbar.run("status")).toContain(`${project.folder} is granted, but is missing`);
});

test("server set says apart whether a server is private and how it is isolated", async () => {
  const { tollbar } = await openReachingShop();
  expect(await tollbar.run("server", "set", "shop", "--confine", "yes")).toContain(
    "shop is not private. Its isolation is shared",
  );
});
