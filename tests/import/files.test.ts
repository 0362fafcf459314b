import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { config, namesIn, newOwner, SECRET } from "./owner";

const SAVED_AS: [string, (text: string) => Buffer][] = [
  ["UTF-8 with a byte order mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ["CRLF lines", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
];

const JSON_FILE = `// My servers
{
  "mcpServers": { /* "old": {"command": "x"}, */
    "notes": { "command": "notes-mcp", "args": ["Café // 日本",], }, // Daily
  },
}`;
const TOML_FILE = '# My servers\n[mcp_servers.notes]\ncommand = "notes-mcp"\nargs = [\n  "Café // 日本",\n]\n';
const ENV_FILE = `# Keys
export PLAIN = a b # note

DOLLAR=pa$word#1
QUOTED="Café\\n日本"
LITERAL='one
two'
FOLDER=C:\\new dir
EMPTY=
`;
const ENV = {
  PLAIN: "a b",
  DOLLAR: "pa$word#1",
  QUOTED: "Café\n日本",
  LITERAL: "one\ntwo",
  FOLDER: "C:\\new dir",
  EMPTY: "",
};

test.for(SAVED_AS)("configs with comments and trailing commas are read as %s", async ([, encode]) => {
  const { write, preview } = newOwner();
  const report = { servers: [{ name: "notes", args: ["Café // 日本"] }], problems: [] };

  expect(await preview(write("mcp.json", encode(JSON_FILE)))).toMatchObject(report);
  expect(await preview(write("config.toml", encode(TOML_FILE)))).toMatchObject(report);
});

test.for(SAVED_AS)("a .env file saved as %s reaches a lone imported server whole", async ([, encode]) => {
  const { write, entry, paste, launch } = newOwner();
  await paste(config({ shop: entry() }), "--env-file", write(".env", encode(ENV_FILE)));

  expect((await launch("shop"))?.env).toMatchObject(ENV);
});

test("server add takes a .env file, and --env comes before it", async () => {
  const { tollbar, fixture, write } = newOwner();
  write(".env", ENV_FILE);
  await tollbar.run("server", "add", "shop", "--env-file", ".env", "--env", "PLAIN=mine", "--", ...fixture.command);

  expect(fixture.starts()[0]?.env).toMatchObject({ ...ENV, PLAIN: "mine" });
});

test("a bad line in a .env file is named without its text, and nothing is imported", async () => {
  const { tollbar, write, entry, saved } = newOwner();
  write(".cursor/mcp.json", config({ shop: entry() }));
  const reason = await tollbar.refusal("server", "import", "--env-file", write(".env", `A=1\n${SECRET}\n`));

  expect(reason).toContain("Line 2");
  expect(reason).not.toContain(SECRET);
  expect(await saved()).toEqual([]);
});

test("each bad entry is pointed out, and the rest import", async () => {
  const { paste, saved } = newOwner();
  const bad = {
    bare: {},
    words: { command: "a", args: `--token ${SECRET}` },
    nested: { command: "a", env: { A: { value: SECRET } } },
    nothing: null,
    endless: { command: "a", args: Array(20_000).fill("$A") },
    socket: { url: "ws://127.0.0.1:9" },
  };
  const report = await paste(config({ first: { command: "a" }, ...bad, last: { command: "b" } }));

  expect((await saved()).map(({ name }) => name).sort()).toEqual(["first", "last"]);
  expect(namesIn(report)).toEqual(["first", "last"]);
  expect(report.problems).toHaveLength(6);
  for (const name of Object.keys(bad)) expect(report.problems).toContainEqual(expect.stringContaining(name));
  expect(JSON.stringify(report)).not.toContain(SECRET);
});

test("what is missing, not text or past a limit is refused with its cause", async () => {
  const { tollbar, write, saved } = newOwner();
  const many = Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [`s${at}`, { command: "a" }]));
  truncateSync(write("huge.json", ""), 2 ** 32);
  const causes = {
    "missing.json": "cannot be read",
    [tollbar.folder("folder")]: "cannot be read",
    [write("latin.json", Buffer.from(config({ café: { command: "a" } }), "latin1"))]: "Save it as UTF-8",
    "huge.json": "64 MiB",
    [write("many.json", config(many))]: "more than 1000 servers",
    [write("deep.json", "[".repeat(200_000))]: "nesting",
  };

  for (const [path, cause] of Object.entries(causes)) {
    expect(await tollbar.refusal("server", "import", path)).toContain(cause);
  }
  const piped = await tollbar.start(["server", "import", "-"], { stdin: " ".repeat(5 << 20) }).ended;
  expect(piped.stderr).toContain("4 MiB");
  expect(await saved()).toEqual([]);
});
