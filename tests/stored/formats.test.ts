// Each `format-N` folder is what a Tollbar of that format wrote, and is never written again once it is released.
// WRITE_FORMAT=N writes a new one.

import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { Provider, refundOf } from "../support/provider";
import { customersOf } from "../support/shop";
import { Tollbar } from "../support/tollbar";

const FILES = ["settings.json", "secrets.json"];
const LEDGERS = ["ledger-test", "ledger-live"];
const READINGS = [
  ...["earnings", "calls", "payment list", "buyer list", "buyer list --live", "seller", "limits"],
  ...["price show docs search_docs", "price history docs"],
];
const SEARCH = ["search_docs", { query: "webhook" }] as const;

async function readings(tollbar: Tollbar): Promise<object> {
  const lasting = (key: string, value: unknown) => (key.includes("today") ? undefined : value);
  const read = async (words: string) => [words, JSON.parse(await tollbar.run("--json", ...words.split(" ")), lasting)];
  return Object.fromEntries(await Promise.all(READINGS.map(read)));
}

async function write(folder: string): Promise<void> {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  await tollbar.run("server", "add", "docs", "--sample", "docs");
  await tollbar.run("price", "set", "docs", "search_docs", "0.002", "--cost", "0.0005");
  await tollbar.run("price", "set", "docs", "search_docs", "0.01", "--when", "limit > 20");
  await tollbar.run("seller", "--name", "Example Docs");
  await tollbar.createKey("live partner", "--credit", "3", "--live");
  const [provider, { stranger, newBuyer }] = [await Provider.connect(tollbar), customersOf(tollbar, "docs")];
  const [buyer, session] = [await newBuyer(), await stranger.session()];
  const { payment_url } = (await session.call(...SEARCH)).offer;
  const payment = await provider.pay(payment_url);
  await Promise.all([buyer.call(...SEARCH), session.call(...SEARCH), provider.report(refundOf(payment, 1_000_000))]);
  await tollbar.restart();

  const held = { callers: [buyer.headers, session.headers], secret: provider.secret, payment };
  mkdirSync(folder);
  writeFileSync(join(folder, "expected.json"), JSON.stringify({ held, readings: await readings(tollbar) }, null, 2));
  await tollbar.owner.end("SIGTERM");
  for (const name of FILES) cpSync(join(tollbar.dataDir, name), join(folder, name));
  for (const name of LEDGERS) {
    const version = "SELECT 'PRAGMA user_version = ' || user_version || ';' FROM pragma_user_version";
    const dump = await new Program("sqlite3", [join(tollbar.dataDir, `${name}.db`), ".dump", version]).output();
    writeFileSync(join(folder, `${name}.sql`), dump);
  }
}

const formats = readdirSync(testsPath("stored")).filter((name) => name.startsWith("format-"));
const newFormat = process.env.WRITE_FORMAT && `format-${process.env.WRITE_FORMAT}`;

test.for(newFormat ? [newFormat] : formats)("a data folder of %s opens whole, and sells on", async (format) => {
  const folder = testsPath("stored", format);
  if (newFormat) await write(folder);
  const tollbar = Tollbar.forTest();
  tollbar.folder("data");
  for (const name of FILES) cpSync(join(folder, name), join(tollbar.dataDir, name));
  for (const name of LEDGERS) {
    const stdin = readFileSync(join(folder, `${name}.sql`), "utf8");
    await new Program("sqlite3", [join(tollbar.dataDir, `${name}.db`)], { stdin }).output();
  }
  const { held, readings: expected } = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));
  await tollbar.serve();

  const provider = new Provider(`${tollbar.origin}/webhooks/test/custom`, held.secret);
  expect(await provider.report(held.payment)).toBe(200);
  expect(await readings(tollbar)).toMatchObject(expected);
  const { stranger } = customersOf(tollbar, "docs");
  const replies = await Promise.all(held.callers.map((headers: never) => stranger.with(headers).call(...SEARCH)));
  expect(replies.map(({ receipt }) => receipt?.balance_micros)).toEqual([996_000, 3_996_000]);
  await tollbar.run("audit");
});
