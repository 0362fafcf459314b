import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PAGES, readPage } from "../manual/pages";
import { Fixture } from "../support/fixture";
import { binaryPath } from "../support/paths";
import { Program } from "../support/program";
import { newSecret } from "../support/provider";
import { Tollbar } from "../support/tollbar";

/** Where a command's own words begin. `tb` is the manual's alias for the service's account. */
const TOLLBAR = /(?<![\w/.-])(?:tollbar|tb) (?!tollbar)(?=[a-z]|--)/;
const LOCAL_CURL = /^curl http:\/\/127\.0\.0\.1:8402\//;

/** Commands that are parsed and never run. */
const OUT_OF_REACH = [
  // A public host, or a rail that needs one.
  /\b(rail (add|remove) (stripe|wallet)|publish tunnel|doctor|npx|uvx)\b|--url /,
  // Root, or another machine, disk, interface or port.
  /\b(sudo|tb|ssh|docker) |\bserve +-|--data-dir | \/(mnt|srv|var|etc)\//,
  // A build, or an id from the reader's own ledger.
  /\b(make|cargo) |\b(payment|call) (refund|accept) \d/,
];

const addSample = (tollbar: Tollbar, name: string) => tollbar.run("server", "add", name, "--sample", name);
const write = (tollbar: Tollbar, file: string, text: string) => writeFileSync(join(tollbar.home, file), text);

/** Stands for the reader's own server. It is one file, since it is published with only the proposed grants. */
const WEATHER = `
  const results = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "weather", version: "1" } },
    "tools/list": { tools: [{ name: "forecast", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: "Rain" }] },
  };
  require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "Unknown" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
`;

/** What a page's commands take for granted. */
const SET_UP: Record<string, (tollbar: Tollbar) => unknown> = {
  "docs/start/go-live.md": (tollbar) => {
    tollbar.env.API_KEY = "made-up";
    write(tollbar, "weather.js", WEATHER);
  },
  "docs/reference/buying.md": async (tollbar) => {
    await tollbar.serve();
    await addSample(tollbar, "docs");
    await tollbar.run("price", "set", "docs", "search_docs", "0.01");
  },
  "docs/start/install.md": (tollbar) => tollbar.folder("home/.config/fish/completions"),
  "docs/sell/confinement.md": async (tollbar) => {
    tollbar.folder("home/stations");
    write(tollbar, "weather.js", WEATHER);
    await tollbar.run("server", "add", "weather", "--", "node", "weather.js");
  },
  "docs/sell/earnings.md": async (tollbar) => {
    await addSample(tollbar, "docs");
    await tollbar.createKey("Acme");
  },
  "docs/sell/import.md": (tollbar) => {
    const [command, ...args] = new Fixture(tollbar.folder("weather")).command;
    tollbar.folder("home/.cursor");
    write(tollbar, ".cursor/mcp.json", JSON.stringify({ mcpServers: { weather: { command, args } } }));
    write(tollbar, ".env", "API_KEY=made-up\n");
    write(tollbar, "clipboard", "http://127.0.0.1:9/mcp");
  },
  "docs/reference/pages.md": (tollbar) => write(tollbar, "secret.txt", newSecret()),
  "docs/sell/prices.md": async (tollbar) => {
    await addSample(tollbar, "docs");
    await addSample(tollbar, "market");
  },
  "docs/sell/publishing.md": (tollbar) => addSample(tollbar, "docs"),
  "docs/sell/secrets.md": (tollbar) => addSample(tollbar, "docs"),
};

/** One command goes on past a backslash, and inside quotes. */
function commandsOf(page: string): string[] {
  const blocks = readPage(page).matchAll(/^ *```sh\n(.*?)^ *```/gms);
  return [...blocks]
    .flatMap(([, block = ""]) => block.match(/(?: #.*|^#.*|\\\n|'[^']*'|"[^"]*"|.)+/gm) ?? [])
    .map((command) => command.trim())
    .filter((command) => !command.startsWith("#") && (TOLLBAR.test(command) || LOCAL_CURL.test(command)));
}

function shell(tollbar: Tollbar, script: string): Program {
  const prelude = `tollbar() { "$0" "$@"; }; pbpaste() { cat clipboard; }`;
  const options = { cwd: tollbar.home, env: tollbar.env, stdin: "a long enough passphrase\n" };
  return new Program("bash", ["-eo", "pipefail", "-c", `${prelude}\n${script}`, binaryPath("tollbar")], options);
}

const ACCEPTED = { code: 1, stdout: "", stderr: expect.stringContaining("no-folder") };

/** With a file for its data folder, a command ends before it does anything: with 2 for bad words, else with 1. */
async function parse(tollbar: Tollbar, command: string): Promise<Program> {
  const words = command.slice(command.search(TOLLBAR)).replace(/^\w+ | < \S+/g, " ");
  write(tollbar, "no-folder", "");
  return shell(tollbar, `tollbar --data-dir no-folder ${words}`).ended;
}

/** Only the ports differ from what is written: free ones, since a real Tollbar may hold the usual two. */
async function run(tollbar: Tollbar, command: string): Promise<void> {
  if (/^tollbar serve *(#|$)/.test(command)) {
    await tollbar.serve();
    await tollbar.owner.end("SIGTERM");
  } else if (LOCAL_CURL.test(command)) {
    const answer = await shell(tollbar, command.replace(":8402", `:${tollbar.port}`)).output();
    expect(JSON.parse(answer).error.code).toBe(402);
  } else {
    await shell(tollbar, command.replace("publish address", "$& --port 0")).output();
  }
  if (command.includes(" --move")) tollbar.env.TOLLBAR_DATA_DIR = tollbar.folder("new-computer");
}

const isOutOfReach = (command: string) => OUT_OF_REACH.some((pattern) => pattern.test(command.replace(/ #.*/, "")));

for (const page of new Set([...PAGES, ...Object.keys(SET_UP)])) {
  const commands = commandsOf(page);
  const parsed = commands.filter(isOutOfReach).length;
  if (commands.length === 0 && !SET_UP[page]) continue;

  test(`${page}: ${commands.length - parsed} commands run, and ${parsed} more parse`, async () => {
    expect(commands).not.toEqual([]);
    const tollbar = Tollbar.forTest();
    await SET_UP[page]?.(tollbar);
    for (const command of commands) {
      if (isOutOfReach(command)) {
        expect(await parse(tollbar, command), command).toMatchObject(ACCEPTED);
      } else {
        await run(tollbar, command);
      }
    }
  });
}

test("parsing tells good words from bad, and runs nothing", async () => {
  const tollbar = Tollbar.forTest();
  expect(await parse(tollbar, "tb key create Acme")).toMatchObject(ACCEPTED);
  for (const bad of ["key create Acme --wrong", "key create", "key invent Acme", "backups --keep many"]) {
    expect((await parse(tollbar, `tollbar ${bad}`)).code, bad).toBe(2);
  }
});
