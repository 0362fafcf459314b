import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FakeStripe } from "../stripe/fake-stripe";
import { Provider } from "../support/provider";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { StandIn } from "../tunnels/support/stand-in";
import { CLOUDFLARE, publishTunnel } from "../tunnels/support/stand-in-shop";
import { backUp, fingerprint, PASSPHRASE, refusedRestore, restore, takeOver } from "./support";

const TOKEN = "the-servers-own-token";
const TUNNEL_TOKEN = "eyJhIjoidGhlLXR1bm5lbHMtdG9rZW4ifQ";

const shopWithSecret = () => openShop({ flags: ["--env", `TOKEN=${TOKEN}`] });

async function shopWithSecrets() {
  const tollbar = Tollbar.forTest();
  new StandIn(tollbar, CLOUDFLARE.program);
  const [, stripe] = await Promise.all([
    openShop({ tollbar, flags: ["--env", `TOKEN=${TOKEN}`] }),
    FakeStripe.forTest(),
  ]);
  const provider = await Provider.connect(tollbar);
  const { secret } = stripe.dashboardEndpoint(`${tollbar.origin}/webhooks/test/stripe`);
  await stripe.addTo(tollbar, `${stripe.key} ${secret}`).output();
  await publishTunnel(tollbar, CLOUDFLARE, TUNNEL_TOKEN).output();
  return { tollbar, secrets: [TOKEN, TUNNEL_TOKEN, provider.secret, stripe.key, secret] };
}

test("no secret of a provider, server or tunnel can be read in a backup, with a passphrase or without", async () => {
  const { tollbar, secrets } = await shopWithSecrets();
  const found = (path: string) => secrets.filter((secret) => readFileSync(path).includes(secret));
  expect(found(join(tollbar.dataDir, "secrets.json"))).toEqual(secrets);

  const [plain, locked] = [await backUp(tollbar), await backUp(tollbar, { passphrase: PASSPHRASE })];
  expect([found(plain.path), found(locked.path)]).toEqual([[], []]);
  expect(readFileSync(plain.path).includes('"secrets": {}')).toBe(true);
  expect(readFileSync(locked.path).includes(PASSPHRASE)).toBe(false);
  expect(plain.left_out.join("\n")).toMatch(/shop: TOKEN.*Stripe.*custom rail.*tunnel/s);
  expect(locked.left_out).toEqual([]);

  const [without, withThem] = [Tollbar.forTest(), Tollbar.forTest()];
  expect((await restore(without, plain.path)).left_out).toEqual(plain.left_out);
  expect(await without.json("rail", "list")).toEqual([]);
  expect((await restore(withThem, locked.path, PASSPHRASE)).left_out).toEqual([]);
  expect(found(join(withThem.dataDir, "secrets.json"))).toEqual(secrets);
});

test("a wrong or missing passphrase changes nothing, and a short one makes no backup", async () => {
  const { tollbar } = await shopWithSecret();
  await expect(backUp(tollbar, { passphrase: "short" })).rejects.toThrow("at least 12 characters");
  await expect(backUp(tollbar, { passphrase: "" })).rejects.toThrow(/passphrase/);
  const { path } = await backUp(tollbar, { passphrase: PASSPHRASE });
  const other = Tollbar.forTest();
  await other.createKey("ada");
  const before = fingerprint(other);

  expect(await refusedRestore(other, path, `${PASSPHRASE}?`)).toContain("has another passphrase");
  expect(await refusedRestore(other, path)).toContain("--passphrase");
  expect(fingerprint(other)).toEqual(before);
});

test("a server that lacks its secrets does not start until they are entered", async () => {
  const { tollbar, fixture, newBuyer } = await shopWithSecret();
  const buyer = await newBuyer();
  const { target } = await takeOver(tollbar, (await backUp(tollbar)).path);
  await target.run("resume");

  expect(await target.refusal("server", "start", "shop")).toContain("TOKEN");
  expect((await buyer.call("echo")).receipt).toBeUndefined();
  expect(fixture.starts()).toHaveLength(1);

  await target.run("server", "set", "shop", "--env", "TOKEN=again");
  await target.run("server", "start", "shop");
  expect((await buyer.call("echo")).said).toBe("hello");
  expect(fixture.starts().at(-1)?.env.TOKEN).toBe("again");
});

test("a restore in the folder that made the backup keeps its secrets, with no passphrase", async () => {
  const { tollbar, fixture } = await shopWithSecret();
  const { path } = await backUp(tollbar);
  await tollbar.owner.end("SIGTERM");
  expect((await restore(tollbar, path)).left_out).toEqual([]);

  await tollbar.serve();
  await tollbar.run("resume");
  expect((await until("the server starts again", () => fixture.starts()[1])).env.TOKEN).toBe(TOKEN);
});
