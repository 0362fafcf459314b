import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import type { BackupsView } from "../../ui/src/api/generated";
import { speedUp } from "../support/clock";
import { Program } from "../support/program";
import { openShop, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { backUp, fingerprint, PASSPHRASE, refusedRestore, restore, takeOver, testLedger } from "./support";

const TOKEN = "the-servers-own-token";
const BUYERS_NOTE = "what a buyer keeps in a folder";

async function shopWithSecrets() {
  const shop = await openShop({ flags: ["--env", `TOKEN=${TOKEN}`] });
  const { dataDir } = shop.tollbar;
  const buyer = await shop.newBuyer();
  await buyer.call("echo");
  mkdirSync(join(dataDir, "buyers"), { recursive: true });
  writeFileSync(join(dataDir, "buyers", "note"), BUYERS_NOTE);
  const signingSecret: string = JSON.parse(readFileSync(join(dataDir, "secrets.json"), "utf8")).signing_secret;
  const telltales = [signingSecret, TOKEN, BUYERS_NOTE, buyer.issued.buyer, "SQLite format", "settings.json"];
  const readableIn = (path: string) => telltales.filter((text) => readFileSync(path).includes(text));
  return { ...shop, buyer, telltales, readableIn };
}

function setDailyPassphrase(tollbar: Tollbar, passphrase = PASSPHRASE): Program {
  return tollbar.start(["--json", "backups", "--passphrase"], { stdin: `${passphrase}\n` });
}

test("nothing in a backup can be read without its passphrase, and no readable copy is left", async () => {
  const { tollbar, buyer, readableIn } = await shopWithSecrets();
  const temporary = tollbar.folder("temporary");
  tollbar.env.TMPDIR = temporary;
  await tollbar.restart();
  const { path, encrypted } = await backUp(tollbar, { passphrase: PASSPHRASE });

  expect({ readable: readableIn(path), encrypted }).toEqual({ readable: [], encrypted: true });
  expect(readdirSync(dirname(path))).toHaveLength(1);
  expect([...readdirSync(temporary), ...readdirSync(join(tollbar.dataDir, "scratch"))]).toEqual([]);

  const { target } = await takeOver(tollbar, path, PASSPHRASE);
  await target.run("resume");
  expect((await buyer.call("unique")).receipt?.balance_micros).toBe(1_000_000 - 2 * PRICE);
  expect(readFileSync(join(target.dataDir, "buyers", "note"), "utf8")).toBe(BUYERS_NOTE);
});

test("the standard age tool opens a backup, and what it gives is a backup too", async () => {
  const { tollbar, telltales, readableIn } = await shopWithSecrets();
  const { path } = await backUp(tollbar, { passphrase: PASSPHRASE });
  const opened = join(tollbar.home, "opened.tar");
  // age takes a passphrase only from a terminal, which `script` gives it.
  const command = `age --decrypt --output '${opened}' '${path}'`;
  await new Program("script", ["-qec", command, "/dev/null"], { stdin: `${PASSPHRASE}\n` }).output();

  expect(readableIn(opened)).toEqual(telltales);
  const manifest = JSON.parse(await new Program("tar", ["-xOf", opened, "backup.json"]).output());
  expect(Object.values(manifest.secrets)).toEqual([TOKEN]);
  expect((await restore(Tollbar.forTest(), opened)).left_out).toEqual([]);
});

test("an encrypted backup that is cut short or changed says so, and changes nothing", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.createKey("ada");
  const whole = readFileSync((await backUp(tollbar, { passphrase: PASSPHRASE })).path);
  // The payload starts after the header's last line and a nonce, and is in chunks of 64 KiB with a tag each.
  const firstChunkEnd = whole.indexOf("\n", whole.indexOf("\n--- ") + 1) + 1 + 16 + 65_536 + 16;
  const files = {
    "part of the header": whole.subarray(0, 40),
    "one whole chunk": whole.subarray(0, firstChunkEnd),
    "all but a byte": whole.subarray(0, -1),
    "a bit changed": whole.map((byte, index) => (index === firstChunkEnd + 100 ? byte ^ 1 : byte)),
  };
  const before = fingerprint(tollbar);

  for (const [name, bytes] of Object.entries(files)) {
    writeFileSync(join(tollbar.home, name), bytes);
    expect(await refusedRestore(tollbar, name, PASSPHRASE), name).toMatch(/damaged or cut short.*Nothing was changed/s);
  }
  expect(fingerprint(tollbar)).toEqual(before);
});

test("daily backups with a passphrase are encrypted from that day on, and carry the secrets", async () => {
  const { tollbar, readableIn } = await shopWithSecrets();
  await tollbar.run("server", "stop", "shop");
  speedUp(tollbar, 300);
  tollbar.launcher.push("NO_FAKE_STAT=1");
  await tollbar.restart();
  const files = async () => (await tollbar.json<BackupsView>("backups")).files;
  await until("a readable one is made", async () => (await files()).length === 1);

  expect((await setDailyPassphrase(tollbar, "short").ended).stderr).toContain("at least 12 characters");
  expect(JSON.parse(await setDailyPassphrase(tollbar).output())).toMatchObject({ has_passphrase: true });
  const { path } = await until("an encrypted one is made", async () => (await files()).find((file) => file.encrypted));

  expect(readableIn(path)).toEqual([]);
  expect((await tollbar.attempt("backups")).stderr).toContain("not encrypted");
  expect(readFileSync(join(tollbar.dataDir, "settings.json"), "utf8")).not.toContain(PASSPHRASE);
  const elsewhere = Tollbar.forTest();
  expect(await refusedRestore(elsewhere, path)).toContain("--passphrase");
  expect((await restore(elsewhere, path, PASSPHRASE)).left_out).toEqual([]);
  expect(await elsewhere.json("backups")).toMatchObject({ daily: true, has_passphrase: true });
});

test("the daily passphrase encrypts and opens whatever goes into the folder, until it is removed", async () => {
  const tollbar = Tollbar.forTest();
  const { buyer } = await tollbar.createKey("ada", "--credit", "2");
  await setDailyPassphrase(tollbar).output();
  const { path, encrypted } = await backUp(tollbar);
  expect(encrypted).toBe(true);

  rmSync(testLedger(tollbar));
  await restore(tollbar, path);
  expect(await tollbar.balance(buyer)).toBe(2_000_000);
  expect(await tollbar.json("backups", "--no-passphrase")).toMatchObject({ has_passphrase: false });
  expect((await backUp(tollbar)).encrypted).toBe(false);
});

test("a restore that lacks the daily passphrase turns daily backups off rather than write readable ones", async () => {
  const [tollbar, elsewhere] = [Tollbar.forTest(), Tollbar.forTest()];
  await setDailyPassphrase(tollbar).output();
  await tollbar.run("backup", "plain.tar");
  const plain = join(tollbar.home, "plain.tar");
  expect(readFileSync(plain).includes(PASSPHRASE)).toBe(false);

  expect((await restore(elsewhere, plain)).left_out).toEqual([expect.stringContaining("passphrase of daily backups")]);
  expect(await elsewhere.json("backups")).toMatchObject({ daily: false, has_passphrase: false });
});
