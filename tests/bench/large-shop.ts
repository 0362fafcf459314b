import { cpSync, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ServerView } from "../../ui/src/api/generated";
import { ListedFixture, SCHEMA } from "../support/listed-fixture";
import { ECHO_SERVER } from "../support/load";
import { binaryPath, testsPath } from "../support/paths";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";

export const CALLS = Number(process.env.BENCH_CALLS ?? 10_000_000);
const SERVERS = 50;
const TOOLS = Array.from({ length: 500 }, (_, index) => `find_${String(index).padStart(3, "0")}`);

const FILL = join(dirname(binaryPath("tollbar")), "examples/fill");
const MIGRATIONS = testsPath("../src-tauri/crates/store/migrations");

/**
 * A Tollbar, not yet serving, with a year of sales on file and a buyer for every hundred. Its server `catalog` has 500 tools, and `echo-1` to
 * `echo-49` echo. Filling the ledger takes minutes, so the folder is kept until the ledger's tables change.
 */
export async function largeShop(calls = CALLS): Promise<Tollbar> {
  const data = testsPath(`.cache/large-shop-${calls}/data`);
  if (!existsSync(data) || statSync(data).mtimeMs < statSync(MIGRATIONS).mtimeMs) await fill(data, calls);
  const tollbar = Tollbar.forTest();
  cpSync(data, tollbar.dataDir, { recursive: true });
  await new Program("sync", []).output();
  // The day's backup would start a minute in.
  await tollbar.run("backups", "--daily", "no");
  return tollbar;
}

async function fill(data: string, calls: number): Promise<void> {
  const kept = dirname(data);
  rmSync(kept, { recursive: true, force: true });
  mkdirSync(kept, { recursive: true });
  const tools = TOOLS.map((name) => ({ name, description: `Finds the things of ${name}.`, inputSchema: SCHEMA }));
  writeFileSync(join(kept, "tools.json"), JSON.stringify(tools));

  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  for (let index = 0; index < SERVERS; index++) {
    const [name, command] = index ? [`echo-${index}`, [ECHO_SERVER]] : ["catalog", new ListedFixture(kept).command];
    await tollbar.run("server", "add", name, "--cwd", kept, "--", ...command);
    await tollbar.run("price", "set", name, "--all", "0.002");
  }
  const products = (await tollbar.json<ServerView[]>("server", "list")).flatMap(({ id, name }) =>
    (name === "catalog" ? TOOLS : ["echo"]).map((tool) => `${id} ${name} ${tool}\n`),
  );
  await tollbar.owner.end("SIGTERM");
  const ledger = join(tollbar.dataDir, "ledger-test.db");
  await new Program(FILL, [ledger, `${calls}`, `${calls / 100}`], { stdin: products.join("") }).output();
  cpSync(tollbar.dataDir, data, { recursive: true, filter: (path) => !path.endsWith(".sock") });
  await tollbar.dispose();
}
