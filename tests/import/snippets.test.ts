import { expect, test } from "vitest";
import { config, newOwner, SECRET } from "./owner";

const weather = { command: "npx", args: ["-y", "weather"] };
const ENTRY = JSON.stringify(weather);

test.for([
  ["a whole config", config({ weather })],
  ["a fenced block in prose", `Add this:\n\n\`\`\`json\n${config({ weather })}\n\`\`\`\n\nThen restart.`],
  ["a list without its braces", `"mcpServers": {"weather": ${ENTRY}}`],
  ["one member and its comma", `"weather": ${ENTRY},`],
  ["servers by name", `{"weather": ${ENTRY}}`],
  ["a bare entry", ENTRY],
  ["a TOML table", '[mcp_servers.weather]\ncommand = "npx"\nargs = ["-y", "weather"]'],
  ["a command line", "npx -y weather\n"],
  ["a command over several lines, with a prompt and a comment", "# Run it\n$ npx -y \\\n  weather"],
  ["a command that is one text", config({ weather: { command: "npx -y weather" } })],
  ["claude mcp add", "claude mcp add --scope user weather -- npx -y weather"],
  ["claude mcp add-json", `claude mcp add-json weather '${ENTRY}'`],
  ["code --add-mcp", `code --add-mcp '${JSON.stringify({ name: "weather", ...weather })}'`],
  ["codex mcp add", "codex mcp add weather -- npx -y weather"],
  ["gemini mcp add", "gemini mcp add weather npx -y weather"],
] as const)("%s is read from a README", async ([, text]) => {
  expect(await newOwner().paste(text)).toMatchObject({ servers: [{ name: "weather", ...weather }], problems: [] });
});

test.for([
  [`A=${SECRET} B=${SECRET} npx -y weather`],
  [JSON.stringify({ command: `A=${SECRET} B=${SECRET} npx -y weather` })],
  [`claude mcp add weather -e A=${SECRET} --env=B=${SECRET} -- npx -y weather`],
  [`claude mcp add weather -e A=${SECRET} B=${SECRET} -- npx -y weather`],
] as const)("the variables of `%s` become secrets", async ([line]) => {
  const report = await newOwner().paste(line);

  expect(report.servers).toMatchObject([{ ...weather, env_names: ["A", "B"] }]);
  expect(JSON.stringify(report)).not.toContain(SECRET);
});

test("a URL, alone or in claude mcp add, is a remote server", async () => {
  const { paste } = newOwner();
  const url = "http://127.0.0.1:9/mcp";
  const added = `claude mcp add --transport http far ${url} --header "Authorization: Bearer ${SECRET}"`;

  expect((await paste(`${url}?a=1&b=2`)).servers).toMatchObject([{ url, command: null }]);
  expect((await paste(added)).servers).toMatchObject([{ name: "far", url, header_names: ["Authorization"] }]);
});

test.for([
  ["claude mcp add weather -e KEY=$TOKEN -- npx -y weather", "TOKEN"],
  ["claude mcp add weather -e TOKEN=<YOUR_TOKEN> -- npx -y weather", "TOKEN"],
  ["TOKEN=<YOUR_TOKEN> npx -y weather", "TOKEN"],
  ['claude mcp add --transport http far http://127.0.0.1:9/mcp --header "Authorization: Bearer $TOKEN"', "TOKEN"],
  ['{"url": "http://127.0.0.1:9/mcp?key=YOUR_API_KEY"}', "YOUR_API_KEY"],
  ['{"url": "http://127.0.0.1:9/<YOUR_KEY>/mcp"}', "YOUR_KEY"],
] as const)("`%s` asks for %s", async ([text, name]) => {
  expect((await newOwner().paste(text, "--dry-run")).servers).toMatchObject([
    { variables: [{ name, required: true }] },
  ]);
});

test("a Windows path with doubled backslashes is kept", async () => {
  const notes = { command: "C:\\Program Files\\nodejs\\node.exe", args: ["D:\\tools\\", "--root=C:\\new"] };

  expect((await newOwner().paste(config({ notes }))).servers).toMatchObject([notes]);
});

test("a pasted Windows command has three arguments and its backslashes, shown before launch", async () => {
  const { paste, saved } = newOwner();
  const { servers } = await paste('python "C:\\My Data\\srv.py" --title "a b"', "--dry-run");

  expect(servers).toMatchObject([{ command: "python", args: ["C:\\My Data\\srv.py", "--title", "a b"] }]);
  expect(await saved()).toEqual([]);
});

test("a command in a folder named mcp_servers is still a command", async () => {
  const { servers } = await newOwner().paste("python /opt/mcp_servers/notes.py");

  expect(servers).toMatchObject([{ command: "python", args: ["/opt/mcp_servers/notes.py"] }]);
});

test.for([
  ["", "empty"],
  ["cd notes && npm start", "only a shell"],
  ["Install it first.\nThen run it.", "neither a config nor one command line"],
  ['{"theme": "dark"}', "lists no MCP server"],
  [`A=${SECRET}\nB=2\n`, "variables, but no server"],
  ["{“mcpServers”: {}}", "curly quotes"],
  ['{"a": {"command": "C:\\Users\\me\\a.exe"}}', "each backslash twice"],
  [`{\n"a": {"env": {"A": ${SECRET}}}}`, "line 2"],
  [`[mcp_servers.a]\n\nenv = { A = ${SECRET} }`, "line 3"],
] as const)("%j is refused with its cause", async ([stdin, cause]) => {
  const { code, stderr } = await newOwner().tollbar.start(["server", "import", "-"], { stdin }).ended;

  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stderr).not.toContain(SECRET);
});
