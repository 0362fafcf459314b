import { appendFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { followAdvice, openReachingShop, PUBLISH, plant, reach, shown } from "../support/reaching-shop";
import { until } from "../support/until";

const KEY = "sk-owners-own-0123456789";

test("a .env that is not granted is said to be hidden, with the command that grants it", async () => {
  const { tollbar, buyer } = await openReachingShop();
  const path = plant(tollbar, "project/.env", "CITY=Lyon");

  const { stderr } = await tollbar.attempt(...PUBLISH);
  const shows = await tollbar.run("server", "show", "shop");
  for (const output of [stderr, shows, (await tollbar.attempt("doctor")).stdout]) {
    expect(output).toContain(`${path} is hidden`);
  }
  await followAdvice(tollbar, shows);
  expect(await reach(buyer, "read", { path })).toBe("CITY=Lyon");
  expect(await tollbar.run("server", "show", "shop")).not.toContain("hidden");
});

test("a server that exits without its .env is steered to granting that", async () => {
  const { tollbar, project } = await openReachingShop();
  const path = plant(tollbar, "project/.env", "CITY=Lyon");
  const check = 'if (!readFileSync(new URL(".env", import.meta.url), "utf8")) process.exit(1);';
  appendFileSync(join(project.folder, "server.js"), check);

  const refusal = await tollbar.refusal(...PUBLISH);
  expect(refusal).toContain(`${path} is hidden`);
  expect(refusal).not.toContain("--confine no");
  await followAdvice(tollbar, refusal);
  expect(await tollbar.json(...PUBLISH)).toMatchObject({ published: true, confinement: "full" });
});

test("the secrets in a granted .env are masked, also those that are saved while the server runs", async () => {
  const { tollbar, buyer } = await openReachingShop();
  const path = plant(tollbar, "project/.env", `not a variable\nAPI_KEY=${KEY}\nCITY=Lyon`);
  await tollbar.run(...PUBLISH, "--allow-read", path);
  expect(await reach(buyer, "read", { path })).toBe("not a variable\nAPI_KEY=[secret]\nCITY=Lyon");

  plant(tollbar, "project/.env", "API_KEY=sk-rotated-9876543210\nCITY=Nice");
  const masked = "API_KEY=[secret]\nCITY=Nice";
  await until("the new key is masked", async () => (await reach(buyer, "read", { path })) === masked);
  expect(await reach(buyer, "read", { path: plant(tollbar, "project/old.txt", KEY) })).toBe("[secret]");
  expect(JSON.stringify(await shown(tollbar))).toContain("API_KEY");
});

test("a granted .env that an editor saves by renaming its draft can still be read", async () => {
  const { tollbar, buyer } = await openReachingShop();
  const path = plant(tollbar, "project/.env", "CITY=Lyon");
  await tollbar.run(...PUBLISH, "--allow-read", path);

  for (const text of ["CITY=Nice", "CITY=Metz"]) {
    const draft = plant(tollbar, "project/.env.tmp", text);
    await until("the draft is hidden", async () => (await reach(buyer, "read", { path: draft })) === "");
    renameSync(draft, path);
    await until("the saved file is read", async () => (await reach(buyer, "read", { path })) === text);
  }
});
