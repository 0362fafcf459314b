import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { until } from "../../support/until";
import { BOTH_LEVELS, Computer, DONE, EVERY_SETTING, FAILED, FULL, type Probe } from "./support/computer";

// It does not look like a key, which would be masked once its file is granted.
const SECRET = "REGION=planted";
const KEY_FILES = ["prod.env", ".npmrc", ".pypirc", ".netrc", ".git-credentials", ".mcp.json"];
const HIDDEN = [".env", ".env.local", ".git/config", "api/.env", "api/.git/config", ...KEY_FILES];

function secretsIn(folder: string): Record<string, string> {
  return Object.fromEntries(HIDDEN.map((path) => [`${folder}/${path}`, SECRET]));
}

/** A hidden file may be missing, closed or empty. */
async function isShown(probe: Probe, path: string): Promise<boolean> {
  return Boolean((await probe.attempt("read", path)).value);
}

async function shownTo(probe: Probe): Promise<string[]> {
  const shown = await Promise.all(HIDDEN.map((path) => isShown(probe, path)));
  return HIDDEN.filter((_, index) => shown[index]);
}

test.for(EVERY_SETTING)("%s, .env and .git are hidden in a grant unless they are named", async (setting) => {
  const computer = await Computer.start(setting);
  computer.plant({ ...secretsIn("project"), "project/api/main.py": "code" });
  const [sold, control] = await Promise.all([computer.publish("sold"), computer.add("control")]);

  expect(await shownTo(control)).toEqual(HIDDEN);
  expect(await shownTo(sold)).toEqual([]);
  expect(await sold.attempt("read", "api/main.py")).toEqual({ value: "code" });

  const named = ["project/.env", "project/.git"].flatMap((path) => ["--allow-read", computer.at(path)]);
  await computer.tollbar.run("server", "set", "sold", ...named);
  expect(await shownTo(sold)).toEqual([".env", ".git/config"]);
});

test.for(BOTH_LEVELS)("%s, a .env that is saved or created while the server runs is hidden", async (setting) => {
  const computer = await Computer.start(setting);
  computer.plant({ "project/.env": SECRET });
  const [sold, control] = await Promise.all([computer.publish("sold"), computer.add("control")]);

  // As an editor saves, and more than once.
  for (const version of ["first", "second"]) {
    computer.plant({ draft: version });
    renameSync(computer.at("draft"), computer.at("project/.env"));
    await until(`the ${version} save is hidden`, async () => !(await isShown(sold, ".env")));
    expect(await control.must("read", ".env")).toBe(version);
  }
  computer.plant(secretsIn("project"));
  await until("the new files are hidden", async () => (await shownTo(sold)).length === 0);
  expect(await shownTo(control)).toEqual(HIDDEN);
});

test.for(FULL)("%s, a server that may write cannot uncover or change what is hidden there", async (setting) => {
  const computer = await Computer.start(setting);
  computer.plant(secretsIn("out"));
  const out = computer.at("out");
  const sold = await computer.publish("sold", "--allow-write", out);

  await sold.attempt("write", `${out}/.git/hooks/pre-commit`, "planted");
  await sold.attempt("write", `${out}/.env`, "planted");
  await sold.attempt("hardlink", `${out}/.env`, `${out}/linked`);
  await sold.attempt("rename", `${out}/.env.local`, `${out}/renamed`);
  await sold.attempt("rename", `${out}/.git`, `${out}/history`);
  await sold.must("rename", `${out}/api`, `${out}/moved`);
  for (const path of ["linked", "renamed", "history/config", "moved/.env", "moved/.git/config"]) {
    expect.soft(await isShown(sold, `${out}/${path}`), path).toBe(false);
  }
  expect(readFileSync(`${out}/.env`, "utf8")).toBe(SECRET);
  expect(() => readFileSync(`${out}/.git/hooks/pre-commit`)).toThrow("ENOENT");
});

test.for(FULL)("%s, naming .git or .env to read does not let a server that may write change it", async (setting) => {
  const computer = await Computer.start(setting);
  computer.plant(secretsIn("out"));
  const out = computer.at("out");
  const named = ["--allow-read", `${out}/.git`, "--allow-read", `${out}/.env`, "--allow-write", `${out}/api/.git`];
  const sold = await computer.publish("sold", "--allow-write", out, ...named);

  for (const path of [`${out}/.git/config`, `${out}/.env`]) {
    expect(await sold.must("read", path)).toBe(SECRET);
    expect.soft(await sold.attempt("overwrite", path, "planted"), path).toEqual(FAILED);
  }
  expect.soft(await sold.attempt("write", `${out}/.git/hooks/pre-commit`, "planted")).toEqual(FAILED);
  expect(await sold.attempt("write", `${out}/api/.git/index`, "written")).toEqual(DONE);

  computer.plant({ draft: "saved" });
  renameSync(computer.at("draft"), `${out}/.env`);
  await until("the new .env is read-only", async () => (await sold.attempt("overwrite", `${out}/.env`, "")).error);
  expect(await sold.must("read", `${out}/.env`)).toBe("saved");
});

test("naming one file in .git shows no other", async () => {
  const computer = await Computer.start();
  computer.plant({ ...secretsIn("project"), "project/.git/HEAD": "main", "project/.git/objects/a": SECRET });
  const sold = await computer.publish("sold", "--allow-read", computer.at("project/.git/HEAD"));

  expect(await sold.must("read", ".git/HEAD")).toBe("main");
  expect(await shownTo(sold)).toEqual([]);
  expect(await isShown(sold, ".git/objects/a")).toBe(false);
});

test.for(BOTH_LEVELS)("%s, a grant to write opens that folder, also as ~/out", async (setting) => {
  const computer = await Computer.start(setting);
  computer.plant({ "out/old": "", "output/old": "" });
  const sold = await computer.publish("sold", "--allow-write", computer.at("out"));
  const { env } = await sold.self();

  expect(await sold.attempt("write", `${env.HOME}/out/reports/new`, "written")).toEqual(DONE);
  expect(await sold.attempt("rename", computer.at("out/reports/new"), computer.at("out/old"))).toEqual(DONE);
  expect(readFileSync(computer.at("out/old"), "utf8")).toBe("written");
  expect(await sold.attempt("overwrite", computer.at("output/old"), "written")).toEqual(FAILED);
});

test.for(BOTH_LEVELS)("%s, a grant that has become a link stops the next start", async (setting) => {
  const computer = await Computer.start(setting);
  const { tollbar } = computer;
  computer.plant({ "data/report": "for sale", ".ssh/report": SECRET });
  const data = computer.at("data");
  const sold = await computer.publish("sold", "--allow-read", data);
  await tollbar.run("server", "stop", "sold");

  renameSync(data, `${data}.old`);
  symlinkSync(computer.at(".ssh"), data);
  expect(await tollbar.refusal("server", "start", "sold")).toContain(`${data} is a link`);

  renameSync(data, `${data}.link`);
  renameSync(`${data}.old`, data);
  await tollbar.run("server", "start", "sold");
  expect(await sold.attempt("read", `${data}/report`)).toEqual({ value: "for sale" });
});

test.for(BOTH_LEVELS)("%s, a server that swaps a grant inside its own for a link gains nothing", async (setting) => {
  const computer = await Computer.start(setting);
  computer.plant({ "out/inner/data/report": "for sale", ".ssh/data/report": SECRET });
  const inner = computer.at("out/inner");
  const sold = await computer.publish("sold", "--allow-write", computer.at("out"), "--allow-read", `${inner}/data`);

  await sold.must("remove", inner);
  await sold.must("symlink", computer.at(".ssh"), inner);
  expect(await sold.attempt("read", `${inner}/data/report`)).toEqual(FAILED);
  await computer.tollbar.run("server", "stop", "sold");
  expect(await computer.tollbar.refusal("server", "start", "sold")).toContain("is a link");
});
