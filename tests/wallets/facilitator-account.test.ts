// What happens when the facilitator turns the seller's account down, as PayAI does after its free settlements,
// or keeps failing.

import { expect, test } from "vitest";
import type { Status } from "../../ui/src/api/generated";
import { Clock, HOUR } from "../support/clock";
import { send } from "../support/http";
import { openShop, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { FAULTS, type Facilitator } from "./support/facilitator";
import type { Answer } from "./support/listen";
import { isChallenge, refusalOf } from "./support/payment";
import { openWalletShop, startWalletWorld } from "./support/rail";

const refusing = (errorReason: string) => ({ success: false, errorReason, transaction: "" });
const EXHAUSTED = { status: 403, json: refusing("free_tier_exhausted") };
const NO_PAYMENT_METHOD = {
  errorType: "invalid_request",
  errorMessage: "A valid payment method is required to complete the request.",
  errorLink: "https://docs.cdp.coinbase.com/api-reference/v2/errors#payment-method-required",
};

const problemOf = async (tollbar: Tollbar) => (await tollbar.json<Status>("status")).wallet_problem;

/** One call has run, and the facilitator would not settle it. */
async function refusedShop(answer: Answer = EXHAUSTED) {
  const shop = await openWalletShop();
  const other = await shop.newPayer();
  const signedBefore = await other.order(shop.stranger);
  shop.facilitator.fail("settle", async () => answer);
  const refused = await shop.payer.buy(shop.stranger);
  await shop.tollbar.run("settlements", "--check");
  return { ...shop, refused, signedBefore };
}

test.for<[string, Answer, string]>([
  ["PayAI's used-up free tier", EXHAUSTED, "free_tier_exhausted"],
  ["the same with status 200", { ...EXHAUSTED, status: 200 }, "free_tier_exhausted"],
  ["Coinbase's error type", { status: 402, json: { errorType: "payment_method_required" } }, "payment method"],
  ["Coinbase's link to that error", { status: 402, json: NO_PAYMENT_METHOD }, "payment method"],
  ["used-up credits", { status: 200, json: refusing("insufficient_credits") }, "no credit left"],
  ["a refused key", { status: 401, json: {} }, "API key"],
])("after %s at settle, no tool runs for any wallet, and the owner is told", async ([, answer, cause]) => {
  const { tollbar, stranger, fixture, refused, signedBefore, newBuyer, expectReceived } = await refusedShop(answer);

  expect([refusalOf(refused), isChallenge(refused)]).toEqual(["rejected", false]);
  expect(refusalOf(await signedBefore.send())).toBe("unavailable");
  expect(fixture.runs()).toHaveLength(1);
  const unpaid = await stranger.call("echo");
  expect(unpaid.headers).not.toHaveProperty("payment-required");
  expect((await send(unpaid.offer.payment_url)).text).not.toContain("USDC");

  expect((await problemOf(tollbar))?.message).toContain(cause);
  expect(await tollbar.run("status")).toContain(cause);
  expect(await tollbar.run("rail", "list")).toContain(cause);
  expect((await (await newBuyer()).call("echo")).said).toBe("hello");
  await expectReceived(0);
});

test("the refusal outlasts a restart, and ends by itself once the account is mended", async () => {
  const { tollbar, stranger, payer, facilitator, fixture, signedBefore, expectReceived } = await refusedShop();
  await tollbar.owner.end("SIGKILL");
  expect(await problemOf(tollbar)).not.toBeNull();
  await tollbar.serve();
  expect(refusalOf(await signedBefore.send())).toBe("unavailable");
  expect(fixture.runs()).toHaveLength(1);

  facilitator.mend();
  await until("the problem has gone", async () => (await problemOf(tollbar)) === null);
  // The payer who met the refusal is not barred, and is not charged for it later.
  expect((await payer.buy(stranger, "echo")).said).toBe("hello");
  await expectReceived(PRICE);
});

test("setting the rail up again ends the refusal only if the facilitator agrees", async () => {
  const { tollbar, stranger, payer, facilitator, addRail } = await refusedShop();
  expect(await addRail(tollbar).output()).toContain("free_tier_exhausted");

  facilitator.mend();
  await addRail(tollbar).output();
  expect((await payer.buy(stranger, "echo")).said).toBe("hello");
});

test("a facilitator that looks at the account last is probed too, and no buyer's call is the probe", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { stranger, payer, facilitator, fixture, chain, expectReceived } = await openWalletShop({ tollbar });
  facilitator.fail("settle", async () => {
    const body = facilitator.asked("settle").at(-1)?.body;
    const { isValid } = await (await fetch(`${facilitator.url}/verify`, { method: "POST", body })).json();
    return isValid ? EXHAUSTED : { status: 200, json: refusing("invalid_exact_evm_signature") };
  });
  await payer.buy(stranger);
  clock.advance(HOUR);
  payer.clock = clock;
  await chain.advance(HOUR);
  await tollbar.run("settlements", "--check");
  expect((await stranger.call("echo")).headers).not.toHaveProperty("payment-required");
  expect((await problemOf(tollbar))?.next_step).toContain("resume by themselves");

  facilitator.mend();
  await tollbar.run("settlements", "--check");
  expect(await problemOf(tollbar)).toBeNull();
  expect(fixture.runs()).toHaveLength(1);
  await expectReceived(0);
});

test("where probes tell nothing, wallets stay off until the owner saves the rail, and the alert says so", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { stranger, payer, facilitator, addRail } = await openWalletShop({ tollbar });
  const tooSmall = { status: 200, json: refusing("amount_too_low") };
  facilitator.fail("settle", async (_, isProbe) => (isProbe ? tooSmall : EXHAUSTED));
  await payer.buy(stranger);
  await until("the alert says so", async () => (await problemOf(tollbar))?.next_step?.includes("save the rail"));
  clock.advance(HOUR);
  expect((await stranger.call("echo")).headers).not.toHaveProperty("payment-required");

  clock.advance(-HOUR);
  facilitator.fail("settle", async (work, isProbe) => (isProbe ? tooSmall : work()));
  await addRail(tollbar).output();
  expect((await payer.buy(stranger, "echo")).said).toBe("hello");
});

const OUT_OF_GAS = { ...refusing("unexpected_settle_error"), errorMessage: "insufficient funds for gas" };

test.for<[string, Parameters<Facilitator["fail"]>[1]]>([
  ["answers 500", "answers 500"],
  ["drops the connection", "drops the connection"],
  ["has no gas", async () => ({ status: 200, json: OUT_OF_GAS })],
])("when settling %s three times in a row, tools stop and the owner is told, until it works", async ([, fault]) => {
  const { tollbar, stranger, payer, facilitator, fixture, settlements, expectReceived } = await openWalletShop();
  const signedBefore = await payer.order(stranger, "echo");
  facilitator.fail("settle", fault);
  for (const text of ["a", "b", "c"]) expect(refusalOf(await payer.buy(stranger, "echo", { text }))).toBe("pending");

  expect(refusalOf(await signedBefore.send())).toBe("unavailable");
  expect(fixture.runs()).toHaveLength(3);
  expect((await problemOf(tollbar))?.message).toContain("keeps failing");

  facilitator.mend();
  await until("all have settled", async () => (await settlements("--check")).every(({ state }) => state === "settled"));
  await until("the problem has gone", async () => (await problemOf(tollbar)) === null);
  expect((await signedBefore.send()).said).toBe("hello");
  await expectReceived(4 * PRICE);
});

test("errors at verify are told only if a probe meets them too, so no stranger can turn wallets off", async () => {
  const { tollbar, stranger, payer, facilitator } = await openWalletShop();
  const { send } = await payer.order(stranger, "echo");
  const problemAfterThree = async () => {
    for (let count = 0; count < 3; count++) expect(refusalOf(await send())).toBe("unavailable");
    return problemOf(tollbar);
  };

  facilitator.fail("verify", (work, isProbe) => (isProbe ? work() : FAULTS["answers 500"]()));
  expect(await problemAfterThree()).toBeNull();
  expect(facilitator.asked("settle")).toEqual([]);
  facilitator.fail("verify", "answers 500");
  expect((await problemAfterThree())?.message).toContain("keeps failing");

  facilitator.mend();
  await until("the problem has gone", async () => (await problemOf(tollbar)) === null);
  expect((await send()).said).toBe("hello");
});

test("a payer's own fault stops no other wallet, whatever its contract says", async () => {
  const { tollbar, stranger, payer, facilitator, newPayer } = await openWalletShop();
  const json = { ...refusing("invalid_exact_evm_signature"), errorMessage: "reverted: free_tier_exhausted" };
  facilitator.fail("settle", async () => ({ status: 200, json }));
  expect(refusalOf(await payer.buy(stranger))).toBe("rejected");
  facilitator.mend();

  expect(await problemOf(tollbar)).toBeNull();
  expect((await (await newPayer()).buy(stranger, "echo")).said).toBe("hello");
});

test("a refusal at verify is told too, and fails doctor until it is mended", async () => {
  const [{ tollbar, stranger }, world] = await Promise.all([openShop(), startWalletWorld(8453)]);
  await world.addRail(tollbar, { flags: ["--live"] }).output();
  await tollbar.run("server", "mode", "shop", "live");
  for (const route of ["verify", "settle"] as const) {
    world.facilitator.fail(route, async () => ({ status: 402, json: NO_PAYMENT_METHOD }));
  }
  const doctor = async () => (await tollbar.attempt("doctor")).stdout;

  expect(refusalOf(await (await world.newPayer()).buy(stranger))).toBe("unavailable");
  expect(await doctor()).toContain("payment_method_required");
  world.facilitator.mend();
  expect(await doctor()).not.toContain("payment_method_required");
  expect(await problemOf(tollbar)).toBeNull();
});
