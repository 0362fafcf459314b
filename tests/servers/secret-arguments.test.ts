import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backUp } from "../backups/support";
import { config, newOwner } from "../import/owner";
import { filesHolding } from "../support/data-folder";
import type { Tollbar } from "../support/tollbar";

const KEY = "Zk3j9XqL0pW7vB2nR8tY";
const FORMS = [
  ["--api-key", `${KEY}-1`],
  ["--config", JSON.stringify({ apiKey: `${KEY}-"2"`, region: "eu" })],
  ["--settings", JSON.stringify(JSON.stringify({ token: `${KEY}-3` }))],
  [`http://127.0.0.1:9/s/${KEY}4/mcp`],
  [`Server=db;Password=${KEY}-5`],
  [`${KEY}6`],
].flat();

/** Runs each command as text and as JSON, and gives all that they printed. */
async function printedBy(tollbar: Tollbar, ...commands: string[][]): Promise<string> {
  let printed = "";
  for (const words of commands.flatMap((words) => [words, ["--json", ...words]])) {
    const { stdout, stderr } = await tollbar.attempt(...words);
    printed += stdout + stderr;
  }
  return printed;
}

test.for(["import", "add", "set"])("keys in arguments given to server %s are stored as secrets", async (way) => {
  const { tollbar, fixture, write, entry, launch } = newOwner();
  const file = write("mcp.json", config({ shop: entry({}, ...FORMS) }));
  if (way === "set") await tollbar.run("server", "add", "shop", "--", ...fixture.command);
  const commands =
    way === "import"
      ? [
          ["server", "import", file, "--dry-run"],
          ["server", "import", file],
        ]
      : [["server", way, "shop", "--", ...fixture.command, ...FORMS]];

  expect(await printedBy(tollbar, ...commands, ["server", "list"])).not.toContain(KEY);
  expect((await launch("shop"))?.args).toEqual(FORMS);
  expect(filesHolding(tollbar, KEY)).toEqual([join(tollbar.dataDir, "secrets.json")]);
  expect(readFileSync((await backUp(tollbar)).path).includes(KEY)).toBe(false);
});

test("a command that is set again as it was listed keeps its key, and a new key replaces the old", async () => {
  const { tollbar, fixture } = newOwner();
  await tollbar.run("server", "add", "shop", "--", ...fixture.command, "--api-key", "first-key");
  const { command, args = [] } = (await tollbar.server("shop")) ?? {};
  expect(args.at(-1)).toBe("{env:ARG_API_KEY}");

  await tollbar.run("server", "set", "shop", "--", command ?? "", ...args, "--verbose");
  expect(fixture.starts().at(-1)?.args).toEqual(["--api-key", "first-key", "--verbose"]);
  await tollbar.run("server", "set", "shop", "--", ...fixture.command, "--api-key", "second-key");
  expect((await tollbar.server("shop"))?.env_names).toEqual(["ARG_API_KEY"]);
  expect(filesHolding(tollbar, "first-key")).toEqual([]);
});

test.for([
  { program: "mysql-mcp", words: ["-p", "hunter2"] },
  { program: "notes", words: ["--user", "root", "-p", "hunter2"] },
  { program: "notes", words: ["-p", "hunter2", "-u", "root"] },
  { program: "notes", words: ["--run", "mysql -phunter2 shop"] },
])("the password in $program $words is stored as a secret, and masked", async ({ program, words }) => {
  const { tollbar, fixture } = newOwner();
  const [node = "", ...args] = fixture.command;
  const command = join(tollbar.home, program);
  symlinkSync(node, command);
  await tollbar.serve();
  await tollbar.run("server", "add", "shop", "--", command, ...args, ...words);
  await tollbar.run("price", "set", "shop", "--all", "free");
  await tollbar.run("try", "shop", "log", JSON.stringify({ text: "denied for hunter2" }));

  expect(fixture.starts().at(-1)?.args).toEqual(words);
  expect(await printedBy(tollbar, ["server", "list"])).not.toContain("hunter2");
  expect(filesHolding(tollbar, "hunter2")).toEqual([join(tollbar.dataDir, "secrets.json")]);
  await expect.poll(() => tollbar.run("server", "logs", "shop")).toContain("denied for [secret]");
});

test("a key in a remote server's path is never printed", async () => {
  const { tollbar, write } = newOwner();
  const file = write("mcp.json", config({ far: { url: `http://127.0.0.1:9/s/${KEY}/mcp` } }));
  const printed = await printedBy(
    tollbar,
    ["server", "import", file, "--dry-run"],
    ["server", "import", file],
    ["server", "start", "far"],
    ["server", "add", "other", "--url", `http://127.0.0.1:9/s/${KEY}/mcp`],
    ["server", "logs", "far"],
    ["server", "list"],
  );

  expect(printed).toContain("cannot be reached");
  expect(printed).toContain("http://127.0.0.1:9/s/[secret]/mcp");
  expect(printed).not.toContain(KEY);
});
