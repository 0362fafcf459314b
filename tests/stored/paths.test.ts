import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";

test("a released data folder whose path is not UTF-8 opens, sells, is backed up and is restored", async () => {
  const tollbar = Tollbar.forTest();
  const data = tollbar.folder("data");
  for (const name of ["settings.json", "secrets.json"]) cpSync(testsPath("stored/format-1", name), join(data, name));
  for (const name of ["ledger-test", "ledger-live"]) {
    const stdin = readFileSync(testsPath("stored/format-1", `${name}.sql`), "utf8");
    await new Program("sqlite3", [join(data, `${name}.db`)], { stdin }).output();
  }

  // Latin-1, with marks that mean something in a URI. Node passes on only UTF-8, so a script names it.
  const folder = Buffer.concat([Buffer.from(`${tollbar.scratch}/`), Buffer.from("caf\u00e9 %41?#", "latin1")]);
  renameSync(data, folder);
  const script = join(tollbar.scratch, "tollbar");
  const lines = [Buffer.from("#!/bin/sh\nTOLLBAR_DATA_DIR='"), folder, Buffer.from(`' exec '${tollbar.binary}' "$@"`)];
  writeFileSync(script, Buffer.concat(lines), { mode: 0o755 });
  tollbar.binary = script;

  const sell = () => tollbar.run("try", "docs", "search_docs", '{"query": "webhook"}');
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 2 });
  expect(readdirSync(folder)).toContain("ledger-test.format-1.db");
  const backup = join(tollbar.home, "backup.tar");
  await tollbar.run("backup", backup);
  await tollbar.serve();
  await sell();

  // The last sale is then only in the ledger's log, which the restore has to find.
  await tollbar.owner.end("SIGKILL");
  await tollbar.run("restore", backup);
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 3 });
  await tollbar.run("audit");
});
