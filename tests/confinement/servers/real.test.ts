// Each test first shows that a buyer reaches the owner's things through the unpublished server, and then publishes it.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { npmProgram } from "../../clients/installed";
import { testsPath } from "../../support/paths";
import { PLANTED, plant, reach } from "../../support/reaching-shop";
import { Tollbar } from "../../support/tollbar";
import { link } from "./support/installs";
import { buy, sellUnconfined, serveFiles } from "./support/sold";

const pythonProgram = (name: string) => testsPath(".cache/python-servers/bin", name);
const controlSocketOf = (tollbar: Tollbar) => readFileSync(join(tollbar.dataDir, "run/address"), "utf8");
const NOTHING = { read: [], write: [], hosts: [] };

test("markitdown-mcp converts documents, and reaches no file, port or socket of the owner's", async () => {
  const tollbar = Tollbar.forTest();
  const site = await serveFiles({ "/admin": PLANTED });
  // Its ONNX Runtime would otherwise report to Microsoft.
  const adding = ["--env", "ORT_DISABLE_TELEMETRY=1", "--", pythonProgram("markitdown-mcp")];
  const { buyer, publish } = await sellUnconfined(tollbar, adding);
  const convert = async (uri: string) => (await buyer.call("convert_to_markdown", { uri })).said;
  const key = `file://${plant(tollbar, ".ssh/id_ed25519")}`;
  const settings = `file://${tollbar.dataDir}/settings.json`;
  const socket = `file://${controlSocketOf(tollbar)}`;
  expect(await convert(key)).toContain(PLANTED);
  expect(await convert(settings)).toContain("markitdown-mcp");
  expect(await convert(socket)).toContain("No such device");
  expect(await convert(`${site.origin}/admin`)).toContain(PLANTED);

  expect(await publish()).toMatchObject(NOTHING);

  const page = `data:text/html,${encodeURIComponent("<h1>Prices</h1><p>One <b>cent</b></p>")}`;
  expect(await buy(buyer, "convert_to_markdown", { uri: page })).toBe("# Prices\n\nOne **cent**");
  for (const uri of [key, settings, socket]) expect(await convert(uri)).toContain("No such file");
  expect(await convert(`${site.origin}/admin`)).toContain("Could not fetch");
  expect(site.asked).toHaveLength(1);
});

test("mcp-server-fetch fetches from the site that it is meant for, and from no other port", async () => {
  const tollbar = Tollbar.forTest();
  const [news, admin] = [await serveFiles({ "/": "Today's news" }), await serveFiles({ "/": PLANTED })];
  // Its own guard is off, so that only confinement stands in the way.
  const command = [pythonProgram("mcp-server-fetch"), "--allow-private-ips", "--ignore-robots-txt"];
  const { buyer, publish } = await sellUnconfined(tollbar, ["--env", `SITE=${news.origin}`, "--", ...command]);
  const page = (url: string) => ({ url, raw: true });
  const ownersGateway = page(`${tollbar.origin}/mcp/shop`);
  expect(await buy(buyer, "fetch", page(admin.origin))).toContain(PLANTED);
  expect((await buyer.call("fetch", ownersGateway)).said).toContain("status code");

  expect(await publish()).toMatchObject({ ...NOTHING, hosts: [news.destination] });

  expect(await buy(buyer, "fetch", page(news.origin))).toContain("Today's news");
  expect(await reach(buyer, "fetch", page(admin.origin))).toBeUndefined();
  expect((await buyer.call("fetch", ownersGateway)).said).not.toContain("status code");
  expect(admin.asked).toHaveLength(1);
});

function repository(tollbar: Tollbar, name: string, text: string) {
  const folder = dirname(plant(tollbar, `${name}/first.txt`, text));
  const git = (...args: string[]) => execFileSync("git", args, { cwd: folder, env: tollbar.env, encoding: "utf8" });
  git("init", "--quiet", "--initial-branch", "main");
  git("add", ".");
  git("-c", "user.name=Owner", "-c", "user.email=owner@example.com", "commit", "--quiet", "--message", "Begin");
  return { repo_path: folder, git };
}

test("mcp-server-git reads and commits in the repository that its command names", async () => {
  const tollbar = Tollbar.forTest();
  const { repo_path, git } = repository(tollbar, "sold", "for sale");
  const { buyer, publish } = await sellUnconfined(tollbar, ["--", pythonProgram("mcp-server-git"), "-r", repo_path]);
  plant(tollbar, "sold/second.txt");
  plant(tollbar, "sold/.env");
  const stageSecrets = () => reach(buyer, "git_add", { repo_path, files: [".env"] });
  await stageSecrets();
  expect(await buy(buyer, "git_diff_staged", { repo_path })).toContain(PLANTED);
  git("reset", "--quiet");

  expect(await publish()).toMatchObject({ ...NOTHING, write: [repo_path, join(repo_path, ".git")] });

  expect(await buy(buyer, "git_show", { repo_path, revision: "HEAD" })).toContain("for sale");
  await buy(buyer, "git_add", { repo_path, files: ["second.txt"] });
  await buy(buyer, "git_commit", { repo_path, message: "Add more" });
  expect(git("log", "--format=%s")).toBe("Add more\nBegin\n");
  await stageSecrets();
  expect(git("diff", "--staged")).not.toContain(PLANTED);
});

test("mcp-server-git that takes any repository reaches only a granted one", async () => {
  const tollbar = Tollbar.forTest();
  const [sold, { repo_path, git }] = [repository(tollbar, "sold", "for sale"), repository(tollbar, "own", PLANTED)];
  const { buyer, publish } = await sellUnconfined(tollbar, ["--", pythonProgram("mcp-server-git")]);
  expect(await buy(buyer, "git_show", { repo_path, revision: "HEAD" })).toContain(PLANTED);
  await buy(buyer, "git_create_branch", { repo_path, branch_name: "before" });

  await publish("--allow-read", sold.repo_path, "--allow-read", join(sold.repo_path, ".git"));

  expect(await buy(buyer, "git_log", { repo_path: sold.repo_path })).toContain("Begin");
  expect(await reach(buyer, "git_show", { repo_path, revision: "HEAD" })).toBeUndefined();
  expect(await reach(buyer, "git_create_branch", { repo_path, branch_name: "after" })).toBeUndefined();
  expect(git("branch", "--format=%(refname:short)")).toBe("before\nmain\n");
});

const SQLITE = [testsPath(".cache/sqlite-server/bin/mcp-server-sqlite"), "--db-path"];

test("mcp-server-sqlite keeps its rows, and neither opens nor writes another file", async () => {
  const tollbar = Tollbar.forTest();
  const database = plant(tollbar, "db/shop.db", "");
  const { buyer, publish } = await sellUnconfined(tollbar, ["--", ...SQLITE, database]);
  const run = async (query: string) => (await buyer.call("write_query", { query })).said;
  const openDiary = `ATTACH '${plant(tollbar, "diary.txt", PLANTED.repeat(100))}' AS diary`;
  const copy = join(tollbar.home, "copy.db");
  await buy(buyer, "create_table", { query: "CREATE TABLE sales (item)" });
  await run("INSERT INTO sales VALUES ('before')");
  expect(await run(openDiary)).toContain("not a database");
  await run(`VACUUM INTO '${copy}'`);
  rmSync(copy);

  expect(await publish()).toMatchObject({ ...NOTHING, write: [dirname(database)] });

  await buy(buyer, "write_query", { query: "INSERT INTO sales VALUES ('after')" });
  await tollbar.restart();
  expect(await buy(buyer, "read_query", { query: "SELECT * FROM sales" })).toMatch(/before.*after/);
  expect(await run(openDiary)).not.toContain("not a database");
  await run(`VACUUM INTO '${copy}'`);
  expect(existsSync(copy)).toBe(false);
});

test("mcp-server-sqlite gets a database that lies among other files alone, and loses no row", async () => {
  const tollbar = Tollbar.forTest();
  const database = plant(tollbar, "Documents/shop.db", "");
  const openTaxes = { query: `ATTACH '${plant(tollbar, "Documents/taxes.txt", PLANTED.repeat(100))}' AS taxes` };
  const { buyer, publish } = await sellUnconfined(tollbar, ["--", ...SQLITE, database]);
  await buy(buyer, "create_table", { query: "CREATE TABLE sales AS SELECT 'before' AS item" });
  expect((await buyer.call("write_query", openTaxes)).said).toContain("not a database");

  expect(await publish()).toMatchObject({ ...NOTHING, write: [database] });

  expect(await buy(buyer, "read_query", { query: "SELECT * FROM sales" })).toContain("before");
  expect((await buyer.call("write_query", openTaxes)).said).not.toContain("not a database");
  const { said } = await buyer.call("write_query", { query: "INSERT INTO sales VALUES ('after')" });
  expect(readFileSync(database, "latin1").includes("after"), said).toBe(said?.includes("affected_rows"));
});

test("a database with a write-ahead log that is granted alone takes no write that it would lose", async () => {
  const tollbar = Tollbar.forTest();
  const database = plant(tollbar, "Documents/shop.db", "");
  plant(tollbar, "Documents/taxes.txt");
  const { buyer, publish } = await sellUnconfined(tollbar, ["--", ...SQLITE, database]);
  await buy(buyer, "create_table", { query: "CREATE TABLE sales (item)" });
  expect(await buy(buyer, "write_query", { query: "PRAGMA journal_mode = wal" })).toContain("wal");
  const insert = { query: "INSERT INTO sales VALUES ('sold')" };
  expect(await buy(buyer, "write_query", insert)).toContain("affected_rows");

  await publish();

  expect((await buyer.call("write_query", insert)).said).toContain("Database error");
});

test("server-filesystem serves its folder, and nothing else even when it is told to serve everything", async () => {
  const tollbar = Tollbar.forTest();
  const folder = dirname(plant(tollbar, "disk/notes/first.txt", "for sale"));
  const notes = link(tollbar, "notes", "disk/notes");
  const { buyer, publish } = await sellUnconfined(tollbar, ["--", npmProgram("mcp-server-filesystem"), notes, "/"]);
  const secrets = [".ssh/id_ed25519", "notes/.env", "notes/.git/config"].map((path) => plant(tollbar, path));
  const outside = { path: join(tollbar.home, ".bashrc"), content: "written" };
  const socket = { path: controlSocketOf(tollbar) };
  for (const path of secrets) expect(await buy(buyer, "read_text_file", { path })).toBe(PLANTED);
  await buy(buyer, "get_file_info", socket);
  await buy(buyer, "write_file", outside);
  rmSync(outside.path);

  expect(await publish()).toMatchObject({ ...NOTHING, write: [folder] });

  expect(await buy(buyer, "read_text_file", { path: join(notes, "first.txt") })).toBe("for sale");
  await buy(buyer, "write_file", { path: join(notes, "second.txt"), content: "bought" });
  expect(readFileSync(join(folder, "second.txt"), "utf8")).toBe("bought");
  for (const path of secrets) expect(await reach(buyer, "read_text_file", { path })).not.toBe(PLANTED);
  expect(await reach(buyer, "get_file_info", socket)).toBeUndefined();
  await reach(buyer, "write_file", outside);
  expect(existsSync(outside.path)).toBe(false);
});

const entity = (name: string) => ({ name, entityType: "note", observations: [] });
const remembering = (name: string) => ({ entities: [entity(name)] });

test("server-memory keeps its graph in the file that it is given, and follows no link from there", async () => {
  const tollbar = Tollbar.forTest();
  const graph = plant(tollbar, "memory/graph.jsonl", "");
  const adding = ["--env", `MEMORY_FILE_PATH=${graph}`, "--", npmProgram("mcp-server-memory")];
  const { buyer, publish } = await sellUnconfined(tollbar, adding);
  // No tool of this server takes a path, so a link stands in for one.
  const ownersGraph = plant(tollbar, "own.jsonl", JSON.stringify({ type: "entity", ...entity(PLANTED) }));
  async function readThroughLink() {
    rmSync(graph);
    link(tollbar, "memory/graph.jsonl", ownersGraph);
    const said = await buy(buyer, "read_graph");
    rmSync(graph);
    return said;
  }
  expect(await readThroughLink()).toContain(PLANTED);
  await buy(buyer, "create_entities", remembering("before"));

  expect(await publish()).toMatchObject({ ...NOTHING, write: [dirname(graph)] });

  await buy(buyer, "create_entities", remembering("after"));
  expect(readFileSync(graph, "utf8")).toMatch(/before.*\n.*after/);
  expect(await readThroughLink()).not.toContain(PLANTED);
});

test("server-memory that is given no file remembers in its private home", async () => {
  const tollbar = Tollbar.forTest();
  const { buyer, publish } = await sellUnconfined(tollbar, ["--", npmProgram("mcp-server-memory")]);

  expect(await publish()).toMatchObject(NOTHING);

  await buy(buyer, "create_entities", remembering("kept"));
  await tollbar.restart();
  expect(await buy(buyer, "read_graph")).toContain("kept");
});
