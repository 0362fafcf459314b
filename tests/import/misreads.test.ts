import { expect, test } from "vitest";
import { ProtocolFixture } from "../support/protocol-fixture";
import { config, namesIn, newOwner, SECRET } from "./owner";

const weather = { command: "npx", args: ["-y", "weather"] };
const fenced = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\`\n\n`;
const TOML = 'model = "o3"\n\n[mcp_servers.weather]\ncommand = "npx"\nargs = ["-y", "weather"]\n';

test.for([
  ["servers with no list around them", ".mcp.json", JSON.stringify({ weather })],
  ["servers with no list around them", ".cursor/mcp.json", JSON.stringify({ weather })],
  ["CR line ends", "config.toml", TOML.replaceAll("\n", "\r")],
  ["CR line ends", "mcp.json", `// Mine\n${config({ weather })}`.replaceAll("\n", "\r")],
  ["a no-break space", "config.toml", TOML.replace("command =", "command\u00a0=")],
  ["dotted keys", "config.toml", 'mcp_servers.weather.command = "npx"\nmcp_servers.weather.args = ["-y", "weather"]'],
  ["Markdown in a string", "config.toml", `notes = """\n${fenced("sh", "ls")}"""\n${TOML}`],
  [
    "a command that is a list",
    "opencode.json",
    JSON.stringify({ mcp: { weather: { type: "local", command: ["npx", "-y", "weather"] } } }),
  ],
  ["an option in its command", "mcp.json", config({ weather: { command: "npx -y", args: ["weather"] } })],
  [
    "an install block first",
    "README.md",
    `[![CI](ci.svg)](ci)\n${fenced("sh", "npm install -g weather")}${fenced("json", config({ weather }))}`,
  ],
  [
    "a command before its config",
    "README.md",
    `${fenced("sh", "npx weather --help")}${fenced("json", config({ weather }))}`,
  ],
  ["the same server for two hosts", "README.md", `${fenced("json", config({ weather }))}${fenced("toml", TOML)}`],
  [
    "a tool's arguments first",
    "README.md",
    `${fenced("json", '{"url": "https://example.com"}')}${fenced("sh", "npx -y weather")}`,
  ],
  ["words and no fence", "notes.txt", `Add this:\n\n${config({ weather })}\n\nThen restart.`],
  ["a comment after the command", "notes.txt", "npx -y weather  # starts it"],
] as const)("a config with %s is read the same from %s and from stdin", async ([, name, text]) => {
  const { write, preview, paste } = newOwner();
  const report = { servers: [{ name: "weather", ...weather }], problems: [] };

  expect(await preview(write(name, text))).toMatchObject(report);
  expect(await paste(text, "--dry-run")).toMatchObject(report);
});

test("options after a path with a space are arguments, so that a key among them is kept secret", async () => {
  const command = "C:\\Program Files\\weather.exe";
  const report = await newOwner().paste(config({ weather: { command: `${command} --token ${SECRET}` } }));

  expect(report.servers).toMatchObject([{ command, args: ["--token", "{env:ARG_TOKEN}"] }]);
});

test("of the ways that a README shows to run one server, the first is imported and the others are named", async () => {
  const docker = { command: "docker", args: ["run", "-i", "weather"] };
  const report = await newOwner().paste(
    fenced("json", config({ weather })) + fenced("json", config({ weather: docker })),
  );

  expect(report).toMatchObject({ servers: [weather], problems: [expect.stringContaining("another way to run")] });
});

test("several lines of claude mcp add are several servers, and exported variables reach a command", async () => {
  const { paste } = newOwner();

  expect(namesIn(await paste("claude mcp add a -- npx a\nclaude mcp add b -- npx b\n"))).toEqual(["a", "b"]);
  expect((await paste("npm install\nexport REGION=eu\nnode weather.js\n")).servers).toMatchObject([
    { command: "node", env_names: ["REGION"], notes: [expect.stringContaining("left out")] },
  ]);
});

test.for([
  ["a sentence", "Install it first."],
  ["a line that installs", "npm install -g weather-mcp"],
  ["a line that clones", "git clone https://example.com/weather-mcp"],
  ["a line of TOML", 'model = "o3"'],
  ["a line of YAML", "name: weather"],
  ["a line of a table", "name,price"],
  ["a key", SECRET],
  ["a repository's page", "https://github.com/example/weather-mcp"],
  ["a README that only installs", fenced("sh", "pip install weather") + fenced("sh", "cd weather")],
  [
    "a package.json",
    '{"name": "a", "repository": {"type": "git", "url": "https://example.com/a"}, "bugs": {"url": "https://example.com/a/issues"}}',
  ],
  ["a description of a web API", '{"openapi": "3.1.0", "servers": [{"url": "https://api.example.com"}]}'],
  ["a record with a URL", '{"id": 7, "title": "A page", "url": "https://example.com/7"}'],
] as const)("%s is not saved as a server", async ([, stdin]) => {
  const { tollbar, saved } = newOwner();
  const { code, stdout, stderr } = await tollbar.start(["server", "import", "-"], { stdin }).ended;

  expect([code, await saved()]).toEqual([1, []]);
  expect(stdout + stderr).not.toContain(SECRET);
});

test("a Docker line's passed variable and its mount's source are asked for", async () => {
  const line = "docker run -i --rm -e BRAVE_API_KEY --mount type=bind,src=/path/to/dir,dst=/data,ro mcp/brave-search";
  const { paste, saved } = newOwner();
  await expect(paste(line)).rejects.toThrow("needs a value for BRAVE_API_KEY, path_to_dir");
  await paste(line, "--env", `BRAVE_API_KEY=${SECRET}`, "--env", "path_to_dir=/srv/data");

  expect(await saved()).toMatchObject([{ name: "brave-search", env_names: ["BRAVE_API_KEY"] }]);
  expect((await saved())[0]?.args).toContain("type=bind,src=/srv/data,dst=/data,ro");
});

test("an address without its scheme is a URL, by every way in", async () => {
  const { tollbar, paste } = newOwner();
  const remote = new ProtocolFixture(tollbar.folder("remote"), { transport: "http" });
  await remote.listen();
  const typed = remote.url().replace("http://", "");

  for (const text of [
    "localhost:3000/mcp",
    config({ far: { url: "localhost:3000/mcp" } }),
    "claude mcp add -t http far localhost:3000/mcp",
  ]) {
    expect((await paste(text, "--dry-run")).servers).toMatchObject([
      { url: "http://localhost:3000/mcp", command: null },
    ]);
  }
  expect(await tollbar.json("server", "add", "far", "--url", typed)).toMatchObject({ endpoint_url: remote.url() });
});

test("one command with other variables, or one URL with other headers, is another server", async () => {
  const { paste } = newOwner();
  const servers = (suffix: string) => ({
    [`db-${suffix}`]: { ...weather, env: { DATABASE: suffix } },
    [`pg-${suffix}`]: { command: "npx", args: ["pg", "--password", `${SECRET}-${suffix}`] },
    [`far-${suffix}`]: { url: "http://127.0.0.1:9/mcp", headers: { "X-Team": suffix } },
  });
  await paste(config(servers("a")));

  expect(namesIn(await paste(config({ ...servers("a"), ...servers("b") })))).toEqual(["db-b", "far-b", "pg-b"]);
});

test("a header that was copied from a web page reaches the server with ordinary spaces", async () => {
  const { tollbar, paste } = newOwner();
  const remote = new ProtocolFixture(tollbar.folder("remote"), { transport: "http" });
  await remote.listen();
  await paste(config({ far: { url: remote.url(), headers: { Authorization: `Bearer\u00a0${SECRET}` } } }));
  await tollbar.run("server", "start", "far");

  expect(remote.httpRequests().at(-1)?.headers.authorization).toBe(`Bearer ${SECRET}`);
});

test("a variable that Codex passes on stays unset if it has no value", async () => {
  const { tollbar, fixture, write, save, launch } = newOwner();
  const [command, ...args] = fixture.command;
  const toml = `[mcp_servers.shop]\ncommand = '${command}'\nargs = ${JSON.stringify(args)}\nenv_vars = ["REGION", "PROXY"]`;
  tollbar.env.REGION = "eu";
  const report = await save(write(".codex/config.toml", toml));

  expect(report.servers).toMatchObject([{ notes: ["PROXY has no value here, so it stays unset."] }]);
  const env = (await launch("shop"))?.env;
  expect([env?.REGION, env?.PROXY]).toEqual(["eu", undefined]);
});

test("import says which settings, headers and variables it leaves out", async () => {
  const { write, paste } = newOwner();
  const far = { url: "http://127.0.0.1:9/mcp", headers: { Accept: "*/*" }, env: { REGION: "eu" }, oauth: {} };
  const servers = config({ far, near: { ...weather, excludeTools: ["erase"] } });
  const report = await paste(servers, "--env-file", write(".env", "SPARE=1\n"));

  expect(report.servers.map(({ notes }) => notes.join(" "))).toEqual([
    expect.stringMatching(/oauth.*REGION.*Accept/),
    expect.stringContaining("excludeTools"),
  ]);
  expect(report.problems).toEqual([expect.stringContaining("SPARE")]);
});
