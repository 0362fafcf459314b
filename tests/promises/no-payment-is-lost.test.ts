import { expect, test } from "vitest";
import { Clock, HOUR } from "../support/clock";
import { Disk } from "../support/disk";
import { send, submit } from "../support/http";
import { Provider } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";

/** A buyer has paid $5, and the provider has not said so yet. */
async function unreportedPayment(tollbar = Tollbar.forTest()) {
  const { newProspect } = await openShop({ tollbar });
  const provider = await Provider.connect(tollbar);
  const prospect = await newProspect();
  const payment = await provider.collect(prospect.paymentUrl, "5");
  const isCredited = async () => (await prospect.call("echo")).receipt?.balance_micros === 5_000_000 - PRICE;
  return { tollbar, provider, prospect, payment, isCredited };
}

test("no payment is lost: not to kill -9 right after the webhook is acknowledged", async () => {
  const { tollbar, provider, payment, isCredited } = await unreportedPayment();
  expect(await provider.report(payment)).toBe(200);
  await tollbar.restart("SIGKILL");

  expect(await isCredited()).toBe(true);
});

test("no payment is lost: not to kill -9 between the checkout and its webhook", async () => {
  const { tollbar, provider, payment, isCredited } = await unreportedPayment();
  await tollbar.restart("SIGKILL");

  expect(await provider.report(payment)).toBe(200);
  expect(await isCredited()).toBe(true);
});

test("no payment is lost: not to a full disk, which answers 5xx so that the provider tries again", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const { provider, prospect, payment, isCredited } = await unreportedPayment(tollbar);
  await disk.fill();
  expect(await provider.report(payment)).toBeGreaterThanOrEqual(500);
  expect((await prospect.call("echo")).status).toBe(503);

  await disk.free();
  expect(await provider.report(payment)).toBe(200);
  expect(await isCredited()).toBe(true);
  await tollbar.run("audit");
});

test("no payment is lost: not to a link that expired while the laptop slept", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { provider, prospect, payment, isCredited } = await unreportedPayment(tollbar);
  clock.advance(72 * HOUR);
  expect(await send(prospect.paymentUrl)).toMatchObject({ status: 410, text: expect.stringContaining("expired") });
  expect((await submit(prospect.paymentUrl, { rail: "custom", amount: "5" })).status).toBe(410);

  expect(await provider.report(payment, clock.now())).toBe(200);
  expect(await isCredited()).toBe(true);
});

test("no payment is lost: not to the server's removal, which only stops new checkouts", async () => {
  const { tollbar, provider, prospect, payment } = await unreportedPayment();
  await tollbar.run("server", "remove", "shop");

  expect((await submit(prospect.paymentUrl, { rail: "custom", amount: "5" })).status).toBe(410);
  expect(await provider.report(payment)).toBe(200);
  expect((await tollbar.earnings()).unspent_micros).toBe(5_000_000);
});

test("no payment is lost: not to the server leaving live mode", async () => {
  const { tollbar, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar, ["--live"]);
  await tollbar.run("server", "mode", "shop", "live");
  const { paymentUrl } = await newProspect();
  const payment = await provider.collect(paymentUrl, "5");
  await tollbar.run("server", "mode", "shop", "test");

  expect((await submit(paymentUrl, { rail: "custom", amount: "5" })).status).toBe(410);
  expect(await provider.report(payment)).toBe(200);
  expect((await tollbar.earnings("--live")).unspent_micros).toBe(5_000_000);
});
