import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { BackupMade, BackupsView, Check, Checkup } from "../../ui/src/api/generated";
import { FakeStripe } from "../stripe/fake-stripe";
import { Clock, HOUR, MINUTE } from "../support/clock";
import { Disk } from "../support/disk";
import { send } from "../support/http";
import { newSecret, Provider } from "../support/provider";
import { openShop } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { listen } from "../wallets/support/listen";
import { startWalletWorld } from "../wallets/support/rail";
import { freePorts, untilTunnel } from "./support/public";
import { SshHost } from "./support/ssh-host";
import { openSshShop } from "./support/ssh-shop";
import { StandIn } from "./support/stand-in";

/** The checks by id. Every address and rail that it asks must be on loopback. */
async function doctor(tollbar: Tollbar, ...args: string[]): Promise<Record<string, Check>> {
  const { stdout, code } = await tollbar.attempt("--json", "doctor", ...args);
  const { checks }: Checkup = JSON.parse(stdout);
  expect(code === 0).toBe(checks.every(({ state }) => state !== "failed"));
  for (const { id, state, fix } of checks) expect(fix === "", id).toBe(state === "passed");
  return Object.fromEntries(checks.map((check) => [check.id, check]));
}

function failed(detail: string, fix: string) {
  return { state: "failed", detail: expect.stringContaining(detail), fix: expect.stringContaining(fix) };
}

async function addCustomRail(tollbar: Tollbar, status = () => 200): Promise<void> {
  const checkout = await listen(async () => ({ status: status(), json: {} }));
  const args = ["rail", "add", "custom", "--live", "--checkout-url", checkout];
  await tollbar.start(args, { stdin: `${newSecret()}\n` }).output();
}

test("a shop that is ready passes every check, and fails once its tunnel is down", async () => {
  const [{ tollbar, host }, stripe] = await Promise.all([openSshShop(), FakeStripe.forTest({ live: true })]);
  await Promise.all([addCustomRail(tollbar), stripe.addTo(tollbar).output(), tollbar.run("backup")]);

  const { disk, ...checks } = await doctor(tollbar);
  const ids = ["reachable", "rail-custom", "rail-stripe", "server/shop", "confinement/shop", "clock", "backup"];
  expect(checks).toEqual(Object.fromEntries(ids.map((id) => [id, expect.objectContaining({ state: "passed" })])));
  // How much room there is depends on the computer.
  expect(disk?.detail).toMatch(/\d+ [GM]iB are free/);

  await host.stopSshd();
  await untilTunnel(tollbar, "reconnecting");
  expect((await doctor(tollbar)).reachable).toMatchObject(failed("ssh ended", "works in a terminal"));
});

test("a new shop is told all that it lacks", async () => {
  const { tollbar } = await openShop();

  expect(await doctor(tollbar)).toMatchObject({
    reachable: failed("Only this computer", "tollbar publish tunnel"),
    rail: failed("no live rail", "tollbar rail add stripe --live"),
    published: failed("Nothing is public", "tollbar publish server"),
    backup: failed("None has been made", "tollbar backup"),
    clock: { state: "warning" },
  });
  expect((await tollbar.attempt("doctor")).stdout).toMatch(/failed +There is no recent backup\n.*\n +Fix: Run/);
});

test("only this Tollbar's public listener passes the round trip", async () => {
  const { tollbar } = await openShop();
  const [port] = await freePorts(1);
  const at = async (address: string) => {
    await tollbar.run("publish", "address", address, "--port", `${port}`);
    return doctor(tollbar);
  };
  const impostor = await listen(async ({ url }) => ({ status: 200, json: url?.split("/").pop() }));
  const route = `at port ${port}`;

  expect((await at(impostor)).reachable).toMatchObject(failed("not with this Tollbar's signature", route));
  expect((await at(await listen(async () => undefined))).reachable).toMatchObject(failed("cannot be reached", route));
  expect((await at(tollbar.origin)).reachable).toMatchObject(failed("published or not", route));
  expect(await at(`http://127.0.0.1:${port}`)).toMatchObject({
    reachable: { state: "passed" },
    https: failed("in the clear", "TLS proxy"),
    forwarding: { state: "warning", fix: expect.stringContaining("--forwarding") },
  });

  await tollbar.owner.end("SIGTERM");
  expect((await doctor(tollbar)).reachable).toMatchObject(failed("not running", "tollbar serve"));
});

test("a certificate that is not trusted fails the round trip", async () => {
  const [{ tollbar }, stranger] = await Promise.all([openSshShop(), SshHost.start()]);
  tollbar.env.SSL_CERT_FILE = stranger.caFile;
  await tollbar.restart();
  await untilTunnel(tollbar, "connected");

  expect((await doctor(tollbar)).reachable).toMatchObject(failed("certificate", "Point https://127.0.0.1"));
});

test("a quick tunnel fails, because its name does not last", async () => {
  const tollbar = Tollbar.forTest();
  const host = await SshHost.start();
  const client = new StandIn(tollbar, "cloudflared");
  // The round trip must stay on loopback, so the stand-in announces nginx as its name, and takes the port behind it.
  client.announce(new URL(host.address).host, host.remotePort);
  await tollbar.serve({ SSL_CERT_FILE: host.caFile });
  await tollbar.run("publish", "tunnel", "cloudflare-quick", "--port", "0");

  expect(await doctor(tollbar)).toMatchObject({
    reachable: { state: "passed" },
    lasting: failed("no live credit", "fixed name"),
  });
});

test("a custom rail and Stripe each fail when they stop answering", async () => {
  const [{ tollbar }, stripe] = await Promise.all([openShop(), FakeStripe.forTest({ live: true })]);
  await addCustomRail(tollbar, () => 503);
  await stripe.addTo(tollbar).output();
  Object.assign(stripe, { key: "sk_live_rolled" });

  expect(await doctor(tollbar)).toMatchObject({
    "rail-custom": failed("server error", "checkout's URL"),
    "rail-stripe": { state: "failed", title: "Stripe does not work", remedy: { type: "open_payments" } },
  });
});

test("a custom rail passes only on a checkout that is there", async () => {
  const { tollbar } = await openShop();
  let status = 200;
  await addCustomRail(tollbar, () => status);
  const states = { 200: "passed", 404: "failed", 410: "failed", 400: "warning", 403: "warning" };

  for (const [given, state] of Object.entries(states)) {
    status = Number(given);
    expect((await doctor(tollbar))["rail-custom"]?.state, given).toBe(state);
  }
});

test("a custom rail warns while its latest webhook was refused", async () => {
  const { tollbar } = await openShop();
  await addCustomRail(tollbar);
  await new Provider(`${tollbar.origin}/webhooks/live/custom`, newSecret()).report({ type: "ping" });

  expect((await doctor(tollbar))["rail-custom"]).toMatchObject({
    state: "warning",
    fix: expect.stringContaining("signing secret"),
  });
});

test("Stripe fails when its endpoint could not be pointed at the public address", async () => {
  const [{ tollbar }, stripe] = await Promise.all([openShop(), FakeStripe.forTest({ live: true })]);
  await stripe.addTo(tollbar).output();
  stripe.fail("POST /v1/webhook_endpoints", ...Array(50).fill(403));
  const [port] = await freePorts(1);
  await tollbar.run("publish", "address", `https://127.0.0.1:${port}`, "--port", `${port}`);

  expect((await doctor(tollbar))["rail-stripe"]).toMatchObject(failed("", "tollbar rail check --live"));
});

test("a wallet rail passes while its facilitator answers", async () => {
  const [{ tollbar }, world] = await Promise.all([openShop(), startWalletWorld(8453)]);
  let isUp = true;
  const facilitator = await listen(async ({ url }) =>
    isUp ? { status: 200, json: JSON.parse((await send(world.facilitator.url + url)).text) } : undefined,
  );
  const hosts = ["--facilitator", facilitator, "--rpc", world.node.url];
  await tollbar.run("rail", "add", "wallet", "--live", "--network", "eip155:8453", "--pay-to", world.seller, ...hosts);
  expect((await doctor(tollbar))["rail-wallet"]?.state).toBe("passed");

  isUp = false;
  expect((await doctor(tollbar))["rail-wallet"]).toMatchObject(failed("facilitator", ""));
});

test("a clock that is ahead of a rail's fails", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  await tollbar.serve();
  await addCustomRail(tollbar);
  expect((await doctor(tollbar)).clock?.state).toBe("passed");

  clock.advance(10 * MINUTE);
  expect((await doctor(tollbar)).clock).toMatchObject(failed("seconds ahead of 127.0.0.1", "automatic time"));
});

test("a clock that is behind the ledger fails", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  clock.advance(10 * MINUTE);
  await tollbar.serve();
  await tollbar.createKey("buyer", "--credit", "1", "--live");
  clock.advance(-10 * MINUTE);

  expect((await doctor(tollbar)).clock).toMatchObject(failed("last entry in the ledger", "automatic time"));
});

test("a backup that is days old fails", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  await tollbar.serve();
  await tollbar.run("backups", "--daily", "no");
  await tollbar.run("backup");
  clock.advance(73 * HOUR);

  expect((await doctor(tollbar)).backup).toMatchObject(failed("3 days old", "tollbar backup"));
});

test("only a backup that is still there counts", async () => {
  const { tollbar } = await openShop();
  const inFolder = await tollbar.json<BackupMade>("backup");
  const elsewhere = await tollbar.json<BackupMade>("backup", join(tollbar.scratch, "backup.tar"));
  truncateSync(elsewhere.path);
  expect((await doctor(tollbar)).backup?.state).toBe("passed");

  rmSync(inFolder.path);
  expect((await doctor(tollbar)).backup).toMatchObject(failed("where it was made", "tollbar backup"));
  expect((await tollbar.json<BackupsView>("backups")).last_at_ms).toBeNull();
});

test("a ledger that cannot be written fails the disk's check and /health", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const buyer = await (await openShop({ tollbar })).newBuyer();
  await disk.fill();
  expect((await buyer.call("echo")).said).not.toBe("hello");

  expect((await doctor(tollbar)).disk).toMatchObject({ state: "failed", title: "The ledger cannot be written" });
  expect(await send(`${tollbar.origin}/health`)).toMatchObject({ status: 503, text: '{"status":"ledger_failing"}' });
});

test("a restored shop fails the check and /health until it resumes", async () => {
  const { tollbar } = await openShop();
  const file = join(tollbar.scratch, "backup.tar");
  await tollbar.run("backup", file);
  await tollbar.owner.end("SIGTERM");
  await tollbar.run("restore", file);
  await tollbar.serve();
  expect((await doctor(tollbar)).paused).toMatchObject(failed("", "tollbar resume"));
  expect(await send(`${tollbar.origin}/health`)).toMatchObject({ status: 503, text: '{"status":"paused"}' });

  await tollbar.run("resume");
  expect(await doctor(tollbar)).not.toHaveProperty("paused");
  expect((await send(`${tollbar.origin}/health`)).status).toBe(200);
});

test("a server fails if it sells nothing or is stopped, and warns of a new tool", async () => {
  const { tollbar, newBuyer } = await openShop();
  const check = async () => (await doctor(tollbar, "shop"))["server/shop"];
  await (await newBuyer()).call("grow");
  await until("the new tool is seen", async () => (await tollbar.server("shop"))?.flagged);
  expect(await check()).toMatchObject({ state: "warning", detail: "New or changed: 1." });

  await tollbar.run("price", "set", "shop", "--all", "hidden");
  expect(await check()).toMatchObject(failed("hidden", "tollbar price list shop"));
  await tollbar.run("server", "stop", "shop");
  expect(await check()).toMatchObject(failed("stopped", "Start it"));
});

async function liveShop() {
  const shop = await openShop();
  await shop.tollbar.run("server", "mode", "shop", "live");
  const check = async () => (await doctor(shop.tollbar, "shop"))["server/shop"];
  return { ...shop, check, buyer: await shop.newBuyer("1", "--live") };
}

test("a server whose calls keep failing warns, then fails, until they succeed", async () => {
  const { tollbar, buyer, check } = await liveShop();
  await times(4, () => buyer.call("fail"));
  await times(20, () => buyer.call("absent"));
  expect((await check())?.state).toBe("passed");
  await buyer.call("reject");
  expect((await check())?.state).toBe("warning");
  await times(15, () => buyer.call("fail"));
  expect(await check()).toMatchObject(failed("The last 20 calls", "feed"));

  await buyer.call("echo");
  expect(await check()).toMatchObject({ state: "warning", detail: "The last 19 calls of fail have all failed." });
  await tollbar.run("price", "set", "shop", "fail", "hidden");
  expect((await check())?.state).toBe("passed");
});

test("a server is not called ready in test mode, after a crash, or while Tollbar is not running", async () => {
  const { tollbar, buyer, check } = await liveShop();
  await tollbar.run("server", "mode", "shop", "test");
  expect(await check()).toMatchObject({ state: "warning", title: "shop is in test mode" });

  await tollbar.run("server", "mode", "shop", "live");
  await buyer.call("crash");
  await buyer.call("echo");
  expect(await check()).toMatchObject({ state: "warning", title: "shop crashed within the last hour" });

  await tollbar.owner.end("SIGTERM");
  expect(await check()).toMatchObject({ state: "warning", title: "shop was not checked" });
});
