import { Agent } from "node:http";
import { setTimeout as pause } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { descendants, untilEnded } from "../support/processes";
import { Provider, type ProviderEvent } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { times } from "../support/times";
import { until } from "../support/until";

const ROUNDS = Number(process.env.KILL_ROUNDS ?? 4);
const CALLERS = 8;
const FIVE_DOLLARS = 5_000_000;

/** Calls until the gateway dies. A call that got no answer is the first of the next round. */
class Agency {
  answered = 0;

  constructor(
    private readonly buyer: Caller,
    private readonly name: number,
  ) {}

  async callUntilCutOff(): Promise<void> {
    const agent = new Agent({ keepAlive: true });
    while (await this.call(agent));
    agent.destroy();
  }

  /** Every other caller sends an idempotency key. */
  async call(agent?: Agent): Promise<boolean> {
    const text = `${this.name}-${this.answered}`;
    const caller = this.name % 2 ? this.buyer.with({ "idempotency-key": text }) : this.buyer;
    const reply = await caller.call("echo", { text }, { agent }).catch(() => undefined);
    if (!reply) return false;
    expect(reply.said, reply.text).toBe(text);
    this.answered++;
    return true;
  }
}

test("kill -9 under load charges each answered call once, and credits each payment once", {
  timeout: 60_000 + ROUNDS * 10_000,
}, async () => {
  const { tollbar, newBuyer, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar);
  const [buyer, prospect] = [await newBuyer("100000"), await newProspect()];
  const agencies = Array.from({ length: CALLERS }, (_, name) => new Agency(buyer, name));
  const answered = () => agencies.reduce((sum, agency) => sum + agency.answered, 0);
  let [acknowledged, unacknowledged] = [0, undefined as ProviderEvent | undefined];

  async function payUntilCutOff(): Promise<void> {
    for (;;) {
      unacknowledged = await provider.collect(prospect.paymentUrl).catch(() => undefined);
      const status = unacknowledged && (await provider.report(unacknowledged).catch(() => undefined));
      if (!status) return;
      expect(status).toBe(200);
      acknowledged++;
    }
  }

  for (let round = 0; round < ROUNDS; round++) {
    const children = descendants(tollbar.owner.pid);
    expect(children).not.toEqual([]);
    const before = answered();
    const load = Promise.all([payUntilCutOff(), ...agencies.map((agency) => agency.callUntilCutOff())]);
    await until("calls are answered", () => answered() > before + CALLERS);
    await pause((round * 37) % 100);
    await tollbar.owner.end("SIGKILL");
    await Promise.all([load, untilEnded(children)]);

    await tollbar.serve();
    const received = async () => (await tollbar.earnings()).received_micros;
    expect(await received(), `round ${round}`).toBeGreaterThanOrEqual(acknowledged * FIVE_DOLLARS);
    if (unacknowledged) {
      expect(await provider.report(unacknowledged)).toBe(200);
      acknowledged++;
    }
    expect(await times(CALLERS, async (index) => agencies[index]?.call())).toEqual(Array(CALLERS).fill(true));
    expect(await tollbar.earnings(), `round ${round}`).toMatchObject({
      paid_calls: answered(),
      charged_micros: answered() * PRICE,
      received_micros: acknowledged * FIVE_DOLLARS,
    });
  }
  expect(await buyer.callsCharged()).toBe(answered());
  await tollbar.run("audit");
  if (process.env.KILL_ROUNDS) console.log(`${ROUNDS} kills, ${answered()} calls, ${acknowledged} payments`);
});
