import { expect, test } from "vitest";
import { Clock, MINUTE } from "../support/clock";
import { PRICE } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { isChallenge, paying, refusalOf } from "./support/payment";
import { openWalletShop } from "./support/rail";

const MOST_UNSETTLED = 8;

test("a wallet with eight pending payments is refused more until they settle, and others are not", async () => {
  const { stranger, payer, facilitator, fixture, newPayer, settlements, expectReceived } = await openWalletShop();
  // It settles probes, so it does not count as down.
  facilitator.failPayments("answers 500");
  await times(MOST_UNSETTLED, (index) => payer.buy(stranger, "echo", { text: `${index}` }));
  const refused = await payer.buy(stranger, "echo");

  expect([refusalOf(refused), isChallenge(refused)]).toEqual(["too_many", false]);
  expect(fixture.runs()).toHaveLength(MOST_UNSETTLED);
  await expectReceived(0, MOST_UNSETTLED * PRICE);
  expect(refusalOf(await (await newPayer()).buy(stranger))).toBe("pending");
  facilitator.mend();
  await until("all have settled", async () => (await settlements("--check")).every(({ state }) => state === "settled"));
  expect((await payer.buy(stranger, "echo")).said).toBe("hello");
  await expectReceived((MOST_UNSETTLED + 2) * PRICE);
});

test("a wallet has at most eight calls running unpaid", async () => {
  const { stranger, payer, fixture, expectReceived } = await openWalletShop();
  const running = times(MOST_UNSETTLED, (index) => payer.buy(stranger, "echo", { text: `${index}`, held: true }));
  await fixture.untilRuns(MOST_UNSETTLED);

  expect(refusalOf(await payer.buy(stranger))).toBe("too_many");
  fixture.release();
  await running;
  await expectReceived(MOST_UNSETTLED * PRICE);
});

test("a wallet emptied during its call gets no result and is barred for a while, across a restart", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { stranger, payer, fixture, newPayer, expectReceived } = await openWalletShop({ tollbar });
  const buying = payer.buy(stranger, "echo", { held: true });
  await fixture.untilRuns(1);
  await payer.setBalance(0);
  fixture.release();
  const rejected = await buying;

  expect([refusalOf(rejected), isChallenge(rejected)]).toEqual(["rejected", false]);
  expect(rejected.text).not.toContain("hello");
  await payer.setBalance(PRICE);
  await tollbar.restart();
  expect(refusalOf(await payer.buy(stranger, "echo"))).toBe("barred");
  expect(fixture.runs()).toHaveLength(1);
  expect((await (await newPayer()).buy(stranger, "echo")).said).toBe("hello");

  clock.advance(11 * MINUTE);
  payer.clock = clock;
  expect((await payer.buy(stranger, "echo")).said).toBe("hello");
  await expectReceived(2 * PRICE);
});

test("a flood of forgeries in a wallet's name stops neither that wallet nor a new one", {
  timeout: 180_000,
}, async () => {
  const { stranger, payer, newPayer, facilitator, expectReceived } = await openWalletShop();
  const challenged = await stranger.call("echo");
  const forged = await payer.sign(challenged);
  forged.payload.signature = (await payer.sign(challenged)).payload.signature;
  // It takes hundreds of real checks, so the bound is a count, which a busy machine cannot miss.
  for (let sent = 0; ; sent += 50) {
    expect(sent, "forgeries that were checked").toBeLessThan(1000);
    const refusals = await times(50, () => paying(stranger, forged).call("echo"));
    if (refusals.some((refused) => refusalOf(refused) === "unavailable")) break;
  }

  expect((await payer.buy(stranger, "echo")).said).toBe("hello");
  expect((await (await newPayer()).buy(stranger, "echo")).said).toBe("hello");
  expect(facilitator.asked("settle")).toHaveLength(2);
  await expectReceived(2 * PRICE);
});
