import { createHash, randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join, relative } from "node:path";
import type { BackupMade, Restored, Status } from "../../ui/src/api/generated";
import { dataFiles } from "../support/data-folder";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";

export const PASSPHRASE = "a long way from home";

interface Options {
  passphrase?: string;
  move?: boolean;
}

function start(tollbar: Tollbar, words: string[], { passphrase, move }: Options): Program {
  const flags = [
    ...(move ? ["--move", `${randomUUID()}.tar`] : []),
    ...(passphrase === undefined ? [] : ["--passphrase"]),
  ];
  return tollbar.start(["--json", ...words, ...flags], { stdin: `${passphrase ?? ""}\n` });
}

export async function backUp(tollbar: Tollbar, options: Options = {}): Promise<BackupMade> {
  return JSON.parse(await start(tollbar, ["backup"], options).output());
}

export async function restore(tollbar: Tollbar, file: string, passphrase?: string): Promise<Restored> {
  return JSON.parse(await start(tollbar, ["restore", file], { passphrase }).output());
}

/** Gives the reason for which a restore fails. */
export async function refusedRestore(tollbar: Tollbar, file: string, passphrase?: string): Promise<string> {
  const { code, stderr, stdout } = await start(tollbar, ["restore", file], { passphrase }).ended;
  if (code !== 1) throw new Error(`Expected ${file} to be refused, and got ${code}: ${stdout}${stderr}`);
  return stderr;
}

/** Restores on another computer that has the address of `source`, which ends. */
export async function takeOver(source: Tollbar, file: string, passphrase?: string) {
  await source.owner.end("SIGTERM");
  const target = Tollbar.forTest();
  const restored = await restore(target, file, passphrase);
  target.port = source.port;
  await target.serve();
  return { target, restored };
}

export async function pauseOf(tollbar: Tollbar): Promise<Status["pause"]> {
  return (await tollbar.json<Status>("status")).pause;
}

export function modeOf(path: string): number {
  return statSync(path).mode & 0o777;
}

/** The hash of every file in the data folder. */
export function fingerprint(tollbar: Tollbar): Record<string, string> {
  const hash = (path: string) => createHash("sha256").update(readFileSync(path)).digest("hex");
  const files = dataFiles(tollbar).filter((path) => !path.endsWith("owner.lock"));
  return Object.fromEntries(files.map((path) => [relative(tollbar.dataDir, path), hash(path)]));
}

export function testLedger({ dataDir }: Tollbar): string {
  return join(dataDir, "ledger-test.db");
}

/** Overwrites the first page of one table in a ledger that is closed. */
export async function damageTable(ledger: string, table: string): Promise<void> {
  const sql = `SELECT (rootpage - 1) * page_size, page_size FROM sqlite_schema, pragma_page_size WHERE name = '${table}'`;
  const [offset, bytes] = (await new Program("sqlite3", [ledger, sql]).output()).split("|").map(Number);
  if (!offset || !bytes) throw new Error(`The ledger has no table ${table}.`);
  const file = openSync(ledger, "r+");
  writeSync(file, Buffer.alloc(bytes, 0xff), 0, bytes, offset);
  closeSync(file);
}

/** A whole backup with other contents, made by the system's tar as the docs describe the format. */
export async function repacked(tollbar: Tollbar, file: string, change: (folder: string) => unknown): Promise<string> {
  const folder = mkdtempSync(join(tollbar.scratch, "unpacked-"));
  const path = `${folder}.tar`;
  await new Program("tar", ["-xf", file, "-C", folder]).output();
  await change(folder);
  const rest = readdirSync(folder).filter((name) => name !== "backup.json");
  await new Program("tar", ["-cf", path, "-C", folder, "backup.json", ...rest]).output();
  appendFileSync(path, Buffer.from(await new Program("b3sum", ["--no-names", path]).output(), "hex"));
  return path;
}

export function editJson(path: string, changes: object): void {
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), ...changes }));
}
