import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { BuyerView } from "../../ui/src/api/generated";
import { DOLLAR, stripeShop } from "../stripe/support/shop";
import { Clock, HOUR } from "../support/clock";
import { send } from "../support/http";
import { Provider, refundOf } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { backUp, damageTable, PASSPHRASE, pauseOf, restore, takeOver, testLedger } from "./support";

const labels = async (tollbar: Tollbar, ...flags: string[]) =>
  (await tollbar.json<BuyerView[]>("buyer", "list", ...flags)).map(({ label }) => label);

test("what a restore replaces is kept, and opens as a data folder", async () => {
  const [source, other] = [Tollbar.forTest(), Tollbar.forTest()];
  await Promise.all([source.createKey("ada"), other.createKey("bob")]);
  const { kept_at } = await restore(other, (await backUp(source)).path);

  expect(await labels(other)).toEqual(["ada"]);
  expect(await labels(other, "--data-dir", `${kept_at}`)).toEqual(["bob"]);
});

test("a restore starts paused, states the gap, and takes webhooks until it is resumed", async () => {
  const { tollbar, fixture, newBuyer, newProspect } = await openShop();
  const [provider, buyer, prospect] = [await Provider.connect(tollbar), await newBuyer(), await newProspect()];
  const payment = await provider.collect(prospect.paymentUrl);
  const { path } = await backUp(tollbar, { passphrase: PASSPHRASE });
  await tollbar.owner.end("SIGTERM");

  const target = Object.assign(Tollbar.forTest(), { port: tollbar.port });
  new Clock(target).advance(5.5 * HOUR);
  const restoring = target.start(["restore", path, "--passphrase"], { stdin: PASSPHRASE }, target.launcher);
  expect(await restoring.output()).toMatch(/paused.*a gap of 5 hours.*tollbar resume/s);
  target.launcher = [];
  await target.serve();
  await target.restart();

  expect(await target.run("status")).toContain("paused");
  expect((await buyer.call("echo")).text).toContain("paused");
  expect((await send(`${target.origin}/health`)).status).toBe(503);
  expect(await provider.report(payment)).toBe(200);
  expect(fixture.runs()).toEqual([]);

  await target.run("resume");
  expect(await pauseOf(target)).toBeNull();
  expect((await prospect.call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - PRICE);
  await target.run("audit");
});

test("resume reads the payments and refunds of the gap from Stripe, and stays paused while it cannot", async () => {
  const { tollbar, stripe, atCheckout } = await stripeShop();
  const { path } = await backUp(tollbar, { passphrase: PASSPHRASE });
  const { buyer, session } = await atCheckout("5");
  stripe.pay(session);
  stripe.refund(session, 100);
  await stripe.flush();
  await tollbar.owner.end("SIGTERM");

  const target = Object.assign(Tollbar.forTest(), { port: tollbar.port });
  await restore(target, path, PASSPHRASE);
  stripe.fail("GET /v1/events", 401);
  expect(await target.refusal("resume")).toContain("--force");
  expect(await pauseOf(target)).not.toBeNull();

  await target.run("resume");
  expect(await target.earnings()).toMatchObject({ received_micros: 4 * DOLLAR });
  await target.serve();
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(4 * DOLLAR - PRICE);
  await target.run("audit");
});

test("while a rail's secret is lacking, its webhooks are left for the provider to send again", async () => {
  const { tollbar, newProspect } = await openShop();
  const [provider, prospect] = [await Provider.connect(tollbar), await newProspect()];
  const payment = await provider.collect(prospect.paymentUrl);
  const { target } = await takeOver(tollbar, (await backUp(tollbar)).path);
  expect(await provider.report(payment)).toBe(503);

  await Provider.connect(target, [], provider.secret);
  expect(await provider.report(payment)).toBe(200);
  expect(await target.earnings()).toMatchObject({ received_micros: 5 * DOLLAR });
});

/** After its backup, a stranger paid $5, got $1 back and bought a call. */
async function shopThatWentOn() {
  const { tollbar, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar);
  const { path } = await backUp(tollbar);
  const buyer = await newProspect();
  const payment = await provider.pay(buyer.paymentUrl);
  await provider.report(refundOf(payment, DOLLAR));
  await buyer.call("echo");

  /** Resumes, has the payment reported again, and gives the balance after one more call. */
  async function balanceOnResuming() {
    await tollbar.serve();
    await tollbar.run("resume");
    expect(await provider.report(payment)).toBe(200);
    await tollbar.run("audit");
    return (await buyer.call("echo", { text: "no retry" })).receipt?.balance_micros;
  }
  return { tollbar, path, balanceOnResuming };
}

test.for(["SIGTERM", "SIGKILL"] as const)("nothing is lost from a sound ledger that %s left", async (signal) => {
  const { tollbar, path, balanceOnResuming } = await shopThatWentOn();
  await tollbar.owner.end(signal);

  expect((await restore(tollbar, path)).pause?.explanation).toContain("test ledger that it replaced was sound");
  expect(await balanceOnResuming()).toBe(4 * DOLLAR - 2 * PRICE);
});

test("payments and refunds are taken over from a damaged ledger, once", async () => {
  const { tollbar, path, balanceOnResuming } = await shopThatWentOn();
  await tollbar.owner.end("SIGTERM");
  await damageTable(testLedger(tollbar), "entries");

  expect((await restore(tollbar, path)).pause?.explanation).toContain("from the replaced test ledger: 1.");
  expect(await balanceOnResuming()).toBe(4 * DOLLAR - PRICE);
});

test("a restore that is killed at any of its renames is finished or undone", { timeout: 180_000 }, async () => {
  const [source, other] = [Tollbar.forTest(), Tollbar.forTest()];
  await source.run("server", "add", "docs", "--sample", "docs");
  await Promise.all([source.createKey("ada"), other.createKey("bob")]);
  const [{ path }, pristine] = [await backUp(source), join(other.scratch, "pristine")];
  cpSync(other.dataDir, pristine, { recursive: true });

  const outcomes = new Set<string>();
  for (let rename = 1, isKilled = true; isKilled; rename++) {
    rmSync(other.dataDir, { recursive: true });
    cpSync(pristine, other.dataDir, { recursive: true });
    const calls = "/^rename(at2?)?$";
    const killer = ["strace", "-f", `--trace=${calls}`, `--inject=${calls}:signal=KILL:when=${rename}`];
    const { code, stderr } = await other.start(["restore", path], {}, killer).ended;
    expect(code, stderr).toBeOneOf([0, null]);
    isKilled = code === null;

    const found = [await labels(other), (await other.server("docs"))?.name, Boolean(await pauseOf(other))];
    const isFinished = found[2];
    expect(found).toEqual(isFinished ? [["ada"], "docs", true] : [["bob"], undefined, false]);
    if (isFinished) {
      const [kept = ""] = readdirSync(join(other.dataDir, "replaced"));
      expect(await labels(other, "--data-dir", join(other.dataDir, "replaced", kept))).toEqual(["bob"]);
    }
    if (isKilled) outcomes.add(isFinished ? "finished" : "undone");
  }
  expect([...outcomes].sort()).toEqual(["finished", "undone"]);
});
