// A random history of trade, played on a real Tollbar and on the model alike.

import { createHash } from "node:crypto";
import { expect } from "vitest";
import { stripeShop } from "../stripe/support/shop";
import { Caller } from "../support/caller";
import { openCheckout } from "../support/checkout";
import { Clock, HOUR, MINUTE } from "../support/clock";
import { addShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { ask } from "./books";
import { Model, type Sale, type Server } from "./model";

const CENT = 10_000;
const TOP_UP_CENTS = 500;
const TOOLS = [
  { tool: "echo", price: 35 * CENT, cost: 2 * CENT },
  { tool: "search", price: 120 * CENT, cost: 0 },
];
export const TOOL_NAMES = TOOLS.map(({ tool }) => tool);

/** The same choices for the same seed. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  below(limit: number): number {
    return (
      createHash("sha256")
        .update(`${this.seed} ${this.throws++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  /** Undefined if there is nothing to choose from. */
  pick<T>(choices: T[]): T | undefined {
    return choices[this.below(choices.length || 1)];
  }
}

export type History = Awaited<ReturnType<typeof startHistory>>;

export async function startHistory(dice: Dice) {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  // Everything happens soon after five past an hour, so that nothing is near the edge of a day.
  const toFivePast = () => clock.advance(HOUR + 5 * MINUTE - (Math.floor(+clock.now() / 1000) % HOUR));
  toFivePast();
  const { stripe, stranger } = await stripeShop({ tollbar });
  stripe.now = () => clock.now();
  // No buyer can afford this, so it always gives a link to top up at.
  await tollbar.run("price", "set", "shop", "echo", "400");

  const model = new Model(() => clock.now());
  const servers: Server[] = [];
  const refundable: Sale[] = [];
  type Session = ReturnType<typeof stripe.sessionAt>;
  const payments: { buyer: string; session: Session; centsLeft: number }[] = [];
  const disputes: { buyer: string; dispute: ReturnType<typeof stripe.dispute>; cents: number }[] = [];
  const buyers = await Promise.all(["Ada", "Bo", "Cy"].map((label) => tollbar.createKey(label)));

  const one = <T>(choices: T[]) => dice.pick(choices) as T;
  const take = <T>(choices: T[]) => choices.splice(dice.below(choices.length || 1), 1)[0];
  const current = () => servers.filter(({ isRemoved }) => !isRemoved);

  async function addServer(name: string) {
    await addShop(tollbar, name);
    for (const { tool, price, cost } of TOOLS) {
      await tollbar.run("price", "set", name, tool, `${price / 1e6}`, "--cost", `${cost / 1e6}`);
    }
    servers.push({ id: `${(await tollbar.server(name))?.id}`, name, isRemoved: false });
  }

  const actions = {
    async sell() {
      const [{ buyer, key }, server, { tool, price, cost }] = [one(buyers), one(current()), one(TOOLS)];
      const { status, receipt } = await new Caller(`${tollbar.origin}/mcp/${server.name}`).withKey(key).call(tool);
      expect(status).toBe(model.balance(buyer) >= price ? 200 : 402);
      if (receipt) refundable.push(model.sell({ id: Number(receipt.call_id), server, tool, buyer, price }, cost));
    },
    async refundCall() {
      const sale = take(refundable);
      if (!sale) return;
      await ask(tollbar, "call_refund", { mode: "test", call_id: sale.id });
      model.refundCall(sale);
    },
    async pay({ buyer, key } = one(buyers)) {
      const { payment_url } = (await stranger.withKey(key).call("echo")).offer;
      const session = stripe.sessionAt(await openCheckout(payment_url, "stripe", `${TOP_UP_CENTS / 100}`));
      stripe.pay(session);
      await stripe.flush();
      payments.push({ buyer, session, centsLeft: TOP_UP_CENTS });
      model.receive(buyer, TOP_UP_CENTS * CENT);
    },
    async refundPayment() {
      const payment = dice.pick(payments.filter(({ centsLeft }) => centsLeft > 0));
      if (!payment) return;
      const cents = Math.min(payment.centsLeft, 100 + dice.below(TOP_UP_CENTS));
      stripe.refund(payment.session, cents);
      await stripe.flush();
      payment.centsLeft -= cents;
      model.takeBack(payment.buyer, cents * CENT);
    },
    async dispute() {
      const payment = take(payments);
      if (!payment?.centsLeft) return;
      disputes.push({ buyer: payment.buyer, dispute: stripe.dispute(payment.session), cents: payment.centsLeft });
      await stripe.flush();
      model.takeBack(payment.buyer, payment.centsLeft * CENT);
    },
    async endDispute() {
      const open = take(disputes);
      if (!open) return;
      const ending = one(["won", "won", "lost"] as const);
      stripe.closeDispute(open.dispute, ending);
      await stripe.flush();
      if (ending === "won") model.receive(open.buyer, open.cents * CENT);
    },
    async give() {
      const [{ buyer }, cents] = [one(buyers), 10 + dice.below(100)];
      await ask(tollbar, "buyer_credit", { mode: "test", buyer, amount: `${cents / 100}` });
      model.give(buyer, cents * CENT);
    },
    async replaceServer() {
      const server = one(current());
      await tollbar.run("server", "remove", server.name);
      server.isRemoved = true;
      await addServer(server.name);
    },
    async wait() {
      clock.advance(dice.below(30) * HOUR);
      toFivePast();
    },
  };
  const weights: Record<keyof typeof actions, number> = {
    sell: 44,
    refundCall: 10,
    pay: 8,
    refundPayment: 7,
    dispute: 6,
    endDispute: 4,
    give: 6,
    replaceServer: 3,
    wait: 8,
  };
  const lots = Object.entries(actions).flatMap(([name, act]) => Array(weights[name as keyof typeof actions]).fill(act));

  for (const name of ["docs", "market"]) await addServer(name);
  for (const buyer of buyers) await actions.pay(buyer);
  return {
    tollbar,
    clock,
    model,
    servers,
    buyers: buyers.map(({ buyer }) => buyer),
    async play(steps: number) {
      for (let step = 0; step < steps; step++) await one<() => Promise<void>>(lots)();
    },
  };
}
