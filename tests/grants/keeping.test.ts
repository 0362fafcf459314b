import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { backUp, takeOver } from "../backups/support";
import { installProject, openReachingShop, PUBLISH, plant, reach, shown } from "../support/reaching-shop";
import { Tollbar } from "../support/tollbar";

const NOTE = { path: "~/note", text: "kept in the private home" };

test("what a server keeps in its private home outlasts a restart and unpublishing, and only its cache goes with it", async () => {
  const { tollbar, buyer } = await openReachingShop();
  await tollbar.run(...PUBLISH);
  await reach(buyer, "write", NOTE);
  expect(existsSync(join(tollbar.home, "note"))).toBe(false);

  expect((await tollbar.attempt("unpublish", "server", "shop")).stderr).toContain("It stays confined");
  await tollbar.restart();
  expect(await reach(buyer, "read", NOTE)).toBe(NOTE.text);

  const sandbox = join(tollbar.dataDir, "sandboxes", (await shown(tollbar)).id);
  writeFileSync(join(sandbox, "cache/package"), "downloaded");
  chmodSync(join(sandbox, "cache"), 0o500);
  const owners = plant(tollbar, "downloads/file");
  symlinkSync(dirname(owners), join(sandbox, "home/.cache"));
  await tollbar.run("server", "remove", "shop");
  expect(existsSync(owners)).toBe(true);
  expect(existsSync(join(sandbox, "cache"))).toBe(false);
  expect(readFileSync(join(sandbox, "home/note"), "utf8")).toBe(NOTE.text);
});

test.for(["shared", "per-buyer"])(
  "a backup holds the private homes of a %s server, and no cache",
  async (isolation) => {
    const { tollbar, buyer } = await openReachingShop({ flags: ["--isolation", isolation] });
    await tollbar.run(...PUBLISH);
    await reach(buyer, "write", NOTE);
    const folders = readdirSync(tollbar.dataDir, { recursive: true, encoding: "utf8" });
    const caches = folders
      .filter((path) => /\/(cache|home)$/.test(path))
      .map((path) => path.replace(/home$/, "home/.cache"));
    expect(caches).toHaveLength(isolation === "shared" ? 2 : 4);
    for (const cache of caches) {
      mkdirSync(join(tollbar.dataDir, cache), { recursive: true });
      writeFileSync(join(tollbar.dataDir, cache, "package"), "a download");
    }

    const { path } = await backUp(tollbar);
    expect(readFileSync(path).includes("a download")).toBe(false);
    const { target } = await takeOver(tollbar, path);
    await target.run("resume");
    expect(await reach(buyer, "read", NOTE)).toBe(NOTE.text);
    expect((await shown(target)).confinement).toBe("full");
  },
);

test("a server that cannot be added confined leaves no folder behind", async () => {
  const tollbar = Tollbar.forTest();
  const path = plant(tollbar, "elsewhere/settings");
  const { command } = installProject(tollbar, "project", { read: { path } });

  const refusal = await tollbar.refusal("server", "add", "shop", "--confine", "yes", "--", ...command);
  expect(refusal).toContain(`add \`--allow-read ${path}\` to the command`);
  expect(readdirSync(join(tollbar.dataDir, "sandboxes"))).toEqual([]);
});
