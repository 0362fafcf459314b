import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Fixture } from "../support/fixture";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { lineOf } from "./real-servers";

const SERVERS = `${labelled("Servers")} li`;
const DIALOG = "[role=dialog]";
const CARD = labelled("Import your servers");

function save({ home }: Tollbar, name: string, content: string | Buffer | object): string {
  const path = join(home, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return path;
}

function entryOf({ command: [command, ...args] }: Fixture, env: object = {}) {
  return { command, args, env };
}

function setUp() {
  const tollbar = Tollbar.forTest();
  return { tollbar, fixture: new Fixture(tollbar.folder("fixture")) };
}

test("servers in other programs are grouped, previewed and imported stopped, past a bad entry and a bad file", async () => {
  const { tollbar, fixture } = setUp();
  const weather = entryOf(fixture, { TOKEN: "from-claude" });
  const claude = save(tollbar, ".config/Claude/claude_desktop_config.json", {
    mcpServers: { weather, broken: { args: [] } },
  });
  save(tollbar, ".cursor/mcp.json", {
    mcpServers: { geocode: { url: "http://127.0.0.1:9/mcp" }, old: { command: "uvx", args: ["old"], disabled: true } },
  });
  save(tollbar, ".gemini/settings.json", '{"mcpServers": {');
  const before = readFileSync(claude, "utf8");
  const app = await openWindow(tollbar);

  await app.seesOnly(`${CARD} fieldset`, [/Claude Desktop.*weather.*1 problem/, /Cursor.*geocode.*old/, "Gemini CLI"]);
  await app.photograph("import-found");
  await app.click("geocode", CARD);
  await app.click("Review 1 server");
  await app.seesOnly(labelled("Problems"), ['"broken" was left out', "not valid JSON"]);
  await app.sees(`${DIALOG} ${labelled("weather")}`, /server\.js.*Variables: TOKEN/);
  await app.sees(`${DIALOG} ${labelled("old")}`, "turned off in Cursor");
  expect(await app.browser.getPageSource()).not.toContain("from-claude");
  await app.fill("Name for weather", "forecast");
  await app.photograph("import-review");
  await app.click("Import 1 server");

  await app.seesOnly(SERVERS, ["forecast Stopped"]);
  await app.sees("main", "Start it to see its tools");
  await app.photograph("import-stopped");
  expect(fixture.starts()).toEqual([]);
  await app.click("Start forecast");
  await app.sees(labelled("Tools"), "echo");
  expect(fixture.starts()).toMatchObject([{ env: { TOKEN: "from-claude" } }]);
  expect(await tollbar.server("forecast")).toMatchObject({ published: false, priced: 0 });
  expect(readFileSync(claude, "utf8")).toBe(before);

  await app.click("Add a server");
  await app.sees(CARD, "It is here already, as forecast.");
});

test("a README's snippet asks for its blanks, keeps what imported, and fills the rest from a .env file", async () => {
  const { tollbar, fixture } = setUp();
  const mcpServers = {
    keyed: entryOf(fixture, { API_KEY: "<YOUR_API_KEY>" }),
    plain: { command: "uvx", args: ["plain"] },
  };
  const app = await openWindow(tollbar);

  await app.fill("Command line", `Add this:\n\`\`\`json\n${JSON.stringify({ mcpServers }, null, 2)}\n\`\`\``);
  await app.sees("main", "Found keyed, plain");
  await app.photograph("import-pasted");
  await app.click("Review 2 servers");
  await app.click("Import 2 servers");
  await app.sees(`${DIALOG} ${labelled("keyed")} [role=alert]`, "It needs a value for API_KEY");
  await app.sees(`${DIALOG} ${labelled("plain")}`, "Imported");
  await app.photograph("import-needs-value");

  await app.chooseFile("Load a .env file", save(tollbar, ".env", "API_KEY=a$b\r\nREGION=eu\r\n"), DIALOG);
  await app.sees(DIALOG, "Took 2 variables");
  await app.seesOnly(`${DIALOG} input[type=password]`, [""]);
  await app.click("Import 1 server");
  await app.click("Start keyed");
  await app.seesOnly(SERVERS, ["plain Stopped", /keyed.* Running/]);
  expect(fixture.starts()).toMatchObject([{ env: { API_KEY: "a$b", REGION: "eu" } }]);
});

test("a pasted `claude mcp add` line is imported, and broken JSON is explained", async () => {
  const { tollbar, fixture } = setUp();
  const app = await openWindow(tollbar);
  await app.photograph("import-none");

  await app.fill("Command line", '{ "mcpServers": { "a": ');
  await app.sees("[role=alert]", "not valid JSON");
  await app.fill("Command line", `claude mcp add notes -e TOKEN=abc -- ${lineOf(fixture.command)}`);
  await app.click("Review 1 server");
  await app.click("Import 1 server");
  await app.click("Start notes");
  await app.sees(labelled("Tools"), "echo");
  expect(fixture.starts()).toMatchObject([{ env: { TOKEN: "abc" } }]);
});

test("a chosen file is read as Notepad saves it, and one that is not text or is too large is refused", async () => {
  const { tollbar, fixture } = setUp();
  const app = await openWindow(tollbar);

  await app.chooseFile("Choose a file", save(tollbar, "huge.json", Buffer.alloc(5 << 20)));
  await app.sees("[role=alert]", "huge.json is larger than 4 MiB");
  await app.chooseFile("Choose a file", save(tollbar, "photo.png", Buffer.from([0x89, 0x50, 0, 0xff])));
  await app.sees(`${DIALOG} [role=alert]`, "not UTF-8 text");
  await app.photograph("import-refused");
  await app.press("Escape");

  const config = `\ufeff// Mine\r\n${JSON.stringify({ servers: { mine: entryOf(fixture) } })}\r\n`;
  await app.chooseFile("Choose a file", save(tollbar, "mine.json", Buffer.from(config, "utf16le")));
  await app.click("Import 1 server");
  await app.seesOnly(SERVERS, ["mine Stopped"]);
});

test("a file dropped on the window is previewed, with its project's folder", async () => {
  const { tollbar, fixture } = setUp();
  const path = save(tollbar, "project/.vscode/mcp.json", { servers: { mine: entryOf(fixture) } });
  const app = await openWindow(tollbar);
  await app.click("Feed");

  await app.drag("enter", path);
  await app.sees("[role=status]", "Drop a config file");
  await app.photograph("import-drop");
  await app.drag("drop", path);
  await app.sees(`${DIALOG} ${labelled("VS Code")}`, `Folder: ${join(tollbar.home, "project")}`);
  await app.press("Enter");
  await app.seesOnly(SERVERS, ["mine Stopped"]);
});

test("a .env file fills a server's variables when it is added, and in its Settings", async () => {
  const { tollbar, fixture } = setUp();
  const app = await openWindow(tollbar);

  await app.fill("Command line", lineOf(fixture.command));
  await app.chooseFile("Load a .env file", save(tollbar, "bad.env", "A=1\nsk-secret\n"));
  await app.sees("[role=alert]", "Line 2 is not NAME=value");
  await app.chooseFile("Load a .env file", save(tollbar, "first.env", "A=1\nexport B='two words'\n"));
  await app.sees("main", "Took 2 variables");
  await app.photograph("add-env");
  await app.click("Add server");
  await app.sees(labelled("Tools"), "echo");

  await app.click("Settings", "main");
  await app.chooseFile("Load a .env file", save(tollbar, "second.env", "B=2\nC=3\n"));
  await app.click("Save and restart");
  await app.sees(labelled("Command"), "Saved");
  expect(fixture.starts()).toMatchObject([{ env: { A: "1", B: "two words" } }, { env: { A: "1", B: "2", C: "3" } }]);
});

test("a pasted Windows command shows its three arguments, backslashes kept, before launch", async () => {
  const app = await openWindow(Tollbar.forTest());
  await app.fill("Command line", 'python "C:\\My Data\\srv.py" --title "a b"');
  await app.seesOnly("dl code", ["python", "C:\\My Data\\srv.py", "--title", "a b"]);
});

test("with a bare PATH, a program under ~/.nvm is found through the login shell, and a miss says where it looked", async () => {
  const { tollbar, fixture } = setUp();
  const bin = tollbar.folder("home/.nvm/bin");
  symlinkSync(process.execPath, join(bin, "managed-npx"));
  save(tollbar, ".profile", 'export PATH="$HOME/.nvm/bin:$PATH"\n');
  tollbar.env.PATH = "/usr/bin:/bin";
  const app = await openWindow(tollbar);

  await app.fill("Command line", "managed-npz");
  await app.click("Add server");
  await app.sees("[role=alert]", bin);
  await app.fill("Command line", `managed-npx ${lineOf(fixture.command.slice(1))}`);
  await app.sees("dl", "Program managed-npx");
  await app.click("Add server");
  await app.sees(labelled("Tools"), "echo");
});
