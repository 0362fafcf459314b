// Each `backups-N` folder holds two backups that a Tollbar of that backup format made of one shop, gzipped. It is
// never written again once it is released. WRITE_BACKUPS=N writes a new one.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { backUp, PASSPHRASE, restore } from "../backups/support";
import { Fixture } from "../support/fixture";
import { testsPath } from "../support/paths";
import { Provider, refundOf } from "../support/provider";
import { customersOf, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";

const TOKEN = "the-stored-servers-own-token";
const READINGS = ["earnings", "calls", "payment list", "buyer list", "buyer list --live", "seller"];
const PASSPHRASES = { plain: undefined, passphrase: PASSPHRASE };

/** The stored command names no path but the home folder's, so it runs on any computer. */
function installServer(tollbar: Tollbar): Fixture {
  const fixture = new Fixture(tollbar.folder("shop"));
  const words = fixture.command.map((word) => `'${word}'`);
  writeFileSync(join(tollbar.home, "server"), `#!/bin/sh\nexec ${words.join(" ")}\n`, { mode: 0o755 });
  return fixture;
}

async function readings(tollbar: Tollbar): Promise<object> {
  const lasting = (key: string, value: unknown) => (key.includes("today") ? undefined : value);
  const read = async (words: string) => [words, JSON.parse(await tollbar.run("--json", ...words.split(" ")), lasting)];
  return Object.fromEntries(await Promise.all(READINGS.map(read)));
}

async function write(folder: string): Promise<void> {
  const tollbar = Tollbar.forTest();
  tollbar.env.PATH = "/usr/bin:/bin";
  installServer(tollbar);
  await tollbar.serve();
  const command = ["sh", "-c", 'exec "$HOME/server"'];
  await tollbar.run("server", "add", "shop", "--cwd", "/", "--env", `TOKEN=${TOKEN}`, "--", ...command);
  await tollbar.run("price", "set", "shop", "--all", "0.01");
  await tollbar.run("seller", "--name", "Example Shop");
  await tollbar.createKey("live partner", "--credit", "3", "--live");
  const provider = await Provider.connect(tollbar);
  const { newBuyer, newProspect } = customersOf(tollbar, "shop");
  const [partner, customer] = [await newBuyer(), await newProspect()];
  const payment = await provider.pay(customer.paymentUrl);
  await provider.report(refundOf(payment, 1_000_000));
  await partner.call("echo");
  await customer.call("echo");
  const rotated = await tollbar.json<{ key: string }>("key", "rotate", partner.issued.key_id);
  await tollbar.restart();

  const held = { keys: [rotated.key, customer.key], revokedKey: partner.issued.key, secret: provider.secret, payment };
  mkdirSync(folder);
  writeFileSync(join(folder, "expected.json"), JSON.stringify({ held, readings: await readings(tollbar) }, null, 2));
  for (const [name, passphrase] of Object.entries(PASSPHRASES)) {
    const { path } = await backUp(tollbar, { passphrase });
    writeFileSync(join(folder, `${name}.gz`), gzipSync(readFileSync(path)));
  }
}

/** Restores on a new computer, and finds all that the shop had. */
async function restored(format: string, name: keyof typeof PASSPHRASES) {
  const folder = testsPath("stored", format);
  const { held, readings: expected } = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));
  const tollbar = Tollbar.forTest();
  const fixture = installServer(tollbar);
  const file = join(tollbar.home, "backup");
  writeFileSync(file, gunzipSync(readFileSync(join(folder, `${name}.gz`))));
  const { left_out } = await restore(tollbar, file, PASSPHRASES[name]);
  expect(await readings(tollbar)).toMatchObject(expected);

  async function expectKeysToBuy() {
    await tollbar.run("resume");
    const { stranger } = customersOf(tollbar, "shop");
    const replies = await Promise.all(held.keys.map((key: string) => stranger.withKey(key).call("unique")));
    expect(replies.map(({ receipt }) => receipt?.balance_micros)).toEqual([1e6 - 2 * PRICE, 4e6 - 2 * PRICE]);
    expect((await stranger.withKey(held.revokedKey).call("echo")).status).toBe(401);
    await tollbar.run("audit");
  }
  return { tollbar, fixture, held, left_out, expectKeysToBuy };
}

const newFormat = process.env.WRITE_BACKUPS && `backups-${process.env.WRITE_BACKUPS}`;
const formats = newFormat ? [newFormat] : readdirSync(testsPath("stored")).filter((name) => /^backups-\d/.test(name));

test.for(formats)("the one of %s with a passphrase restores whole, and its keys still buy", async (format) => {
  if (newFormat) await write(testsPath("stored", format));
  const { tollbar, fixture, held, left_out, expectKeysToBuy } = await restored(format, "passphrase");
  expect(left_out).toEqual([]);
  await tollbar.serve();

  expect(await new Provider(`${tollbar.origin}/webhooks/test/custom`, held.secret).report(held.payment)).toBe(200);
  await expectKeysToBuy();
  expect(fixture.starts().at(-1)?.env.TOKEN).toBe(TOKEN);
});

test.for(formats)("the one of %s without a passphrase restores whole, and its keys still buy", async (format) => {
  const { tollbar, left_out, expectKeysToBuy } = await restored(format, "plain");
  expect(left_out.join("\n")).toMatch(/shop: TOKEN.*custom rail/s);
  await tollbar.serve();
  await tollbar.run("server", "set", "shop", "--env", `TOKEN=${TOKEN}`);
  await tollbar.run("server", "start", "shop");

  await expectKeysToBuy();
});
