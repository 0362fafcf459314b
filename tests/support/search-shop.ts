import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { ItemView, PlanView } from "../../ui/src/api/generated";
import type { Caller } from "./caller";
import { ListedFixture, SCHEMA } from "./listed-fixture";
import { customersOf } from "./shop";
import type { Tollbar } from "./tollbar";

export const CENT = 10_000;
export const REFUSED = "refused";

export interface SearchShopOptions {
  schema?: object;
  /** For `server add`. */
  flags?: string[];
}

export type SearchShop = Awaited<ReturnType<typeof addSearchShop>>;

/** Adds the listed fixture under a new name, with nothing priced. */
export async function addSearchShop(tollbar: Tollbar, { schema = SCHEMA, flags = [] }: SearchShopOptions = {}) {
  const name = `shop-${randomUUID().slice(0, 8)}`;
  const fixture = new ListedFixture(tollbar.folder(name));
  fixture.list(schema);
  await tollbar.run("server", "add", name, ...flags, "--", ...fixture.command);
  return { fixture, ...pricingOf(tollbar, name) };
}

/** What the owner and callers do about the price of one tool. */
export function pricingOf(tollbar: Tollbar, name: string, tool = "search") {
  const customers = customersOf(tollbar, name);
  const setPrice = (...words: string[]) => tollbar.run("price", "set", name, tool, ...words);

  /** Puts a rule after the others. */
  const addRule = (price: string, ...conditions: string[]) =>
    setPrice(price, "--last", ...conditions.flatMap((condition) => ["--when", condition]));

  /** What a stranger is asked to pay, which is zero if the call is answered. */
  async function priceOf(args: string): Promise<number | typeof REFUSED> {
    const reply = await customers.stranger.callVerbatim(tool, args);
    if (reply.error?.code === -32602) return REFUSED;
    return reply.result ? 0 : reply.offer.price_micros;
  }

  /** The keys are arguments, as JSON. */
  async function expectPrices(expected: Record<string, number | typeof REFUSED>): Promise<void> {
    const asked = await Promise.all(Object.keys(expected).map(async (args) => [args, await priceOf(args)]));
    expect(Object.fromEntries(asked)).toEqual(expected);
  }

  const plan = () => tollbar.json<PlanView>("price", "show", name, tool);
  const item = async (wanted = tool) =>
    (await tollbar.json<ItemView[]>("price", "list", name)).find((listed) => listed.name === wanted);
  return { tollbar, name, ...customers, setPrice, addRule, priceOf, expectPrices, plan, item };
}

/** Calls `search` so many times, one after another. */
export async function statusesOf(caller: Caller, count: number, args: object = {}): Promise<number[]> {
  const statuses = [];
  while (statuses.length < count) statuses.push((await caller.call("search", args)).status);
  return statuses;
}

/** How many replies had each status. */
export function tally(replies: { status: number }[]): Record<number, number> {
  const counts: Record<number, number> = {};
  for (const { status } of replies) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}
