import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { config, namesIn, newOwner, SECRET } from "./owner";

const URL = "http://127.0.0.1:9/mcp";
const local = { command: "npx", args: ["-y", "weather-mcp"], env: { API_KEY: SECRET } };
const headers = { Authorization: `Bearer ${SECRET}` };
const both = (remote: object) => ({ weather: local, search: { ...remote, headers } });
const typed = both({ type: "http", url: URL });

const CODEX = `model = "o3"

[mcp_servers.weather]
command = "npx"
args = ["-y", "weather-mcp"]

[mcp_servers.weather.env]
API_KEY = "${SECRET}"

[mcp_servers.search]
url = "${URL}"
http_headers = { Authorization = "Bearer ${SECRET}" }
`;

const FILES: [string, string, string | object][] = [
  ["Claude Desktop", ".config/Claude/claude_desktop_config.json", { globalShortcut: "", mcpServers: typed }],
  ["Claude Code", ".claude.json", { numStartups: 3, mcpServers: typed }],
  ["Cursor", ".cursor/mcp.json", config(both({ url: URL }))],
  ["VS Code", ".config/Code/User/mcp.json", { inputs: [], servers: typed }],
  ["VS Code", ".config/Code/User/settings.json", { "editor.fontSize": 13, mcp: { servers: typed } }],
  ["VS Code", ".copilot/mcp-config.json", config(typed)],
  ["Windsurf", ".codeium/windsurf/mcp_config.json", config(both({ serverUrl: URL }))],
  ["Windsurf", ".config/devin/mcp_config.json", config(both({ serverUrl: URL }))],
  ["Zed", ".config/zed/settings.json", `// Zed settings\n${JSON.stringify({ context_servers: both({ url: URL }) })}`],
  ["Codex", ".codex/config.toml", CODEX],
  ["Gemini CLI", ".gemini/settings.json", { theme: "Default", mcpServers: both({ httpUrl: URL }) }],
];

test.for(FILES)("the servers of %s are found in ~/%s", async ([source, path, content]) => {
  const { write, preview } = newOwner();
  write(path, content);
  const { servers, problems } = await preview();

  expect(problems).toEqual([]);
  expect(Object.fromEntries(servers.map((server) => [server.name, server]))).toMatchObject({
    weather: { source, command_line: "npx -y weather-mcp", env_names: ["API_KEY"] },
    search: { source, url: URL, header_names: ["Authorization"] },
  });
  expect(JSON.stringify(servers)).not.toContain(SECRET);
});

test.for([
  ["Claude Code", ".mcp.json", config(typed)],
  ["Cursor", ".cursor/mcp.json", config(typed)],
  ["VS Code", ".vscode/mcp.json", JSON.stringify({ servers: typed })],
  ["Zed", ".zed/settings.json", JSON.stringify({ context_servers: typed })],
  ["Codex", ".codex/config.toml", CODEX],
  ["Gemini CLI", ".gemini/settings.json", config(typed)],
] as const)("%s's %s is found in the current project, where its server runs", async ([source, path, content]) => {
  const { tollbar, write } = newOwner();
  const cwd = tollbar.folder("My Project");
  write(join(cwd, path), content);
  const { servers } = JSON.parse(await tollbar.start(["--json", "server", "import", "--dry-run"], { cwd }).output());

  expect(servers).toHaveLength(2);
  expect(servers).toContainEqual(expect.objectContaining({ name: "weather", source, cwd }));
});

test("the projects that Claude Code knows bring their entries and their files", async () => {
  const { tollbar, write, preview } = newOwner();
  const cwd = tollbar.folder("project");
  write(".claude.json", { projects: { [cwd]: { mcpServers: { inline: local } }, "/gone": { mcpServers: {} } } });
  write(join(cwd, ".mcp.json"), config({ shared: { command: "shared-mcp" } }));

  expect((await preview()).servers).toMatchObject([
    { name: "inline", cwd },
    { name: "shared", cwd },
  ]);
});

test("CODEX_HOME and CLAUDE_CONFIG_DIR are followed", async () => {
  const { tollbar, write, preview } = newOwner();
  Object.assign(tollbar.env, { CODEX_HOME: tollbar.folder("codex"), CLAUDE_CONFIG_DIR: tollbar.folder("claude") });
  write("../codex/config.toml", CODEX);
  write("../claude/.claude.json", config({ moved: { command: "moved-mcp" } }));

  expect(namesIn(await preview())).toEqual(["moved", "search", "weather"]);
});

test("Zed's older nested command is read, and an extension is pointed out", async () => {
  const { write, preview } = newOwner();
  const old = { command: { path: "npx", args: ["old-mcp"], env: { A: "1" } }, settings: {} };
  write(".config/zed/settings.json", { context_servers: { old, postgres: { source: "extension", settings: {} } } });

  expect(await preview()).toMatchObject({
    servers: [{ command_line: "npx old-mcp", env_names: ["A"] }],
    problems: [expect.stringMatching(/"postgres".*extension/)],
  });
});

test("an entry that is turned off is left out until it is named", async () => {
  const { write, save, saved } = newOwner();
  write(".cursor/mcp.json", config({ off: { command: "a", disabled: true }, on: { command: "b", disabled: false } }));
  write(".codex/config.toml", '[mcp_servers.idle]\ncommand = "c"\nenabled = false\n');
  const report = await save();

  expect(namesIn(report)).toEqual(["on"]);
  expect(report.problems).toEqual(["Cursor", "Codex"].map((host) => expect.stringContaining(`turned off in ${host}`)));
  await save("--only", "off");
  expect((await saved()).map(({ name }) => name).sort()).toEqual(["off", "on"]);
});

test("the same server in two hosts is imported once, and two of one name both are", async () => {
  const { write, save } = newOwner();
  write(".cursor/mcp.json", config({ weather: local, "My Notes": { command: "notes-a" } }));
  write(".gemini/settings.json", config({ weather: local, "My Notes": { command: "notes-b" } }));

  expect(namesIn(await save())).toEqual(["My-Notes", "My-Notes-2", "weather"]);
  expect(namesIn(await save())).toEqual([]);
  expect(namesIn(await save(".cursor/mcp.json", "--only", "weather"))).toEqual(["weather-2"]);
});

test("one host's broken file is named, and empty files and the other hosts are unaffected", async () => {
  const { write, save } = newOwner();
  const broken = write(".cursor/mcp.json", '{\n"mcpServers": {\n');
  write(".codeium/windsurf/mcp_config.json", "");
  write(".config/zed/settings.json", "// Nothing yet\n");
  write(".codex/config.toml", CODEX);
  const report = await save();

  expect(namesIn(report)).toEqual(["search", "weather"]);
  expect(report.problems).toEqual([expect.stringContaining(`${broken}: It is not valid JSON`)]);
});

test("import changes no host's file, and starts and publishes nothing, also after a restart", async () => {
  const { tollbar, fixture, write, entry, preview, save, saved } = newOwner();
  const path = write(".cursor/mcp.json", config({ shop: entry() }));
  const home = () => [readdirSync(tollbar.home, { recursive: true }), readFileSync(path), statSync(path).mtimeMs];
  const before = home();
  await tollbar.serve();

  await preview();
  expect(await saved()).toEqual([]);
  await save();
  await tollbar.restart();
  expect(await saved()).toMatchObject([{ name: "shop", state: "stopped", mode: "test", published: false }]);
  expect(fixture.starts()).toEqual([]);
  expect(home()).toEqual(before);
});
